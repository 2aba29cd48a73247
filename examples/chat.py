#!/usr/bin/env python3
"""A chat in which a model uses the tools of `mcpkeep serve`. Each line on stdin is one message.

    mcpkeep serve --config mcp.json &
    llama-server --jinja --model MODEL.gguf &
    examples/chat.py --endpoint http://127.0.0.1:8080/v1

Every call that the model asks for is made, without asking you. OPENAI_API_KEY goes to the endpoint,
and MCPKEEP_API_KEY to mcpkeep, if they are set.
"""

import argparse
import json
import os
import sys
import urllib.error
import urllib.request

MAX_ROUNDS = 20


def fetch(url, key_variable, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    if key := os.environ.get(key_variable):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def printable(text):
    """What a model or a server has written must not steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def run_tool(options, function):
    """The text for the model. A failure is text too, so that it can try something else."""
    print(printable(f"[{function['name']} {function['arguments']}]"), file=sys.stderr)
    try:
        body = {"tool": function["name"], "params": json.loads(function["arguments"] or "{}")}
    except json.JSONDecodeError as error:
        return f"Error: the arguments are not JSON: {error}"
    try:
        answer = fetch(f"{options.mcpkeep}/tools", "MCPKEEP_API_KEY", body)
    except urllib.error.HTTPError as refusal:
        if refusal.code not in (400, 404):
            raise
        return f"Error: {json.load(refusal)['error']}"
    return f"Error: {answer['error']}" if "error" in answer else answer["plain_text_response"]


def reply_to(options, messages):
    for _ in range(MAX_ROUNDS):
        body = {"model": options.model, "messages": messages}
        # Listed each time, as a call may have changed them.
        if tools := fetch(f"{options.mcpkeep}/tools", "MCPKEEP_API_KEY"):
            body["tools"] = [tool["definition"] for tool in tools]
        answer = fetch(f"{options.endpoint}/chat/completions", "OPENAI_API_KEY", body)
        message = answer["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            return message.get("content") or ""
        for call in message["tool_calls"]:
            text = run_tool(options, call["function"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    return f"(The model was still calling tools after {MAX_ROUNDS} rounds.)"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--endpoint", default="http://127.0.0.1:8080/v1", help="%(default)s")
    parser.add_argument("--mcpkeep", default="http://127.0.0.1:7427", help="%(default)s")
    parser.add_argument("--model", default="default", help="its name at the endpoint")
    options = parser.parse_args()
    messages = []
    for line in filter(None, map(str.strip, sys.stdin)):
        messages.append({"role": "user", "content": line})
        try:
            print(printable(reply_to(options, messages)), flush=True)
        except urllib.error.HTTPError as error:
            sys.exit(printable(f"{error.url}: {error}: {error.read().decode(errors='replace')}"))
        except OSError as error:
            sys.exit(f"cannot reach {options.mcpkeep} or {options.endpoint}: {error}")


if __name__ == "__main__":
    main()
