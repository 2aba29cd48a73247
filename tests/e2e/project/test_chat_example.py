"""examples/chat.py between a real `mcpkeep serve` and a scripted endpoint. No model is run."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import ROOT


def wish(number, name, arguments):
    return {"id": number, "type": "function", "function": {"name": name, "arguments": arguments}}


def test_the_chat_gives_the_tools_to_an_endpoint_and_brings_it_their_results(box):
    wishes = [wish("1", "hello_greet", '{"who": "you"}'), wish("2", "hello_wave", "{}"),
              wish("3", "hello_greet", "{")]
    script = [{"content": None, "tool_calls": wishes}, {"content": "Done\x1b"}, {"content": "Bye"}]
    received = []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.append({**body, "path": self.path, "key": self.headers["Authorization"]})
            self.send_response(200)
            self.end_headers()
            message = {"role": "assistant", **script[len(received) - 1]}
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    service = box.serve(None, "--config", ROOT / "examples/mcp.json")
    with HTTPServer(("127.0.0.1", 0), Endpoint) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        done = box.run(ROOT / "examples/chat.py", "--mcpkeep", service.url,
                       "--endpoint", f"http://127.0.0.1:{endpoint.server_port}/v1",
                       binary=sys.executable, input="Greet me\nThanks\n",
                       env={"OPENAI_API_KEY": "k"})
        endpoint.shutdown()

    assert (done.returncode, done.stdout) == (0, "Done\\x1b\nBye\n"), done.stderr
    first, second, third = received
    assert (first["path"], first["key"]) == ("/v1/chat/completions", "Bearer k")
    assert first["tools"] == [service.tools()[0]["definition"]]
    results = {message["tool_call_id"]: message["content"] for message in second["messages"][2:]}
    assert results["1"] == "Hello, you!"
    assert results["2"].startswith('Error: Server "hello" has no tool "hello_wave".')
    assert results["3"].startswith("Error: the arguments are not JSON")
    assert [message["role"] for message in third["messages"]] == [
        "user", "assistant", "tool", "tool", "tool", "assistant", "user"]
