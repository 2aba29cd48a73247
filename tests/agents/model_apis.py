"""Reads the requests of four model APIs into one form, and writes their streamed answers."""

import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

ParsedJson: TypeAlias = Any

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Tool:
    description: str
    schema: ParsedJson


@dataclass(frozen=True)
class Request:
    tools: dict[str, Tool]
    results: list[ParsedJson]  # of the conversation's calls so far, as the agent sent them
    body: ParsedJson

    @property
    def text(self) -> str:
        """Everything that the model can read."""
        return "\n".join(strings_in(self.body))


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Mapping[str, object]


# Text ends the conversation.
Answer: TypeAlias = Call | str


@dataclass(frozen=True)
class Api:
    read: Callable[[ParsedJson], Request]
    write: Callable[[Answer], list[ParsedJson]]
    last_bytes: bytes = b""


def strings_in(value: ParsedJson) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _tool(definition: ParsedJson, schema_key: str) -> Tool:
    return Tool(definition.get("description", ""), definition.get(schema_key))


def _read_messages(body: ParsedJson) -> Request:
    contents = [message["content"] for message in body["messages"]]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    return Request(
        {tool["name"]: _tool(tool, "input_schema") for tool in body.get("tools", [])},
        [block["content"] for block in blocks if block["type"] == "tool_result"],
        body,
    )


def _write_messages(answer: Answer) -> list[ParsedJson]:
    number = next(_numbers)
    usage = {"input_tokens": 1, "output_tokens": 1}
    block: ParsedJson
    if isinstance(answer, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": answer.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
        reason = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": answer}
        reason = "end_turn"
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted",
               "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _read_responses(body: ParsedJson) -> Request:
    """A tool in a namespace is named NAMESPACE/TOOL here."""
    tools = {}
    for item in body.get("tools", []):
        if item["type"] == "namespace":
            for tool in item["tools"]:
                tools[f"{item['name']}/{tool['name']}"] = _tool(tool, "parameters")
        elif item["type"] == "function":
            tools[item["name"]] = _tool(item, "parameters")
    outputs = [item for item in body["input"] if item.get("type") == "function_call_output"]
    return Request(tools, [item["output"] for item in outputs], body)


def _write_responses(answer: Answer) -> list[ParsedJson]:
    number = next(_numbers)
    item: ParsedJson
    if isinstance(answer, Call):
        namespace, _, name = answer.tool.rpartition("/")
        item = {"type": "function_call", "call_id": f"call_{number}", "name": name,
                "arguments": json.dumps(answer.arguments)}
        if namespace:
            item["namespace"] = namespace
    else:
        item = {"type": "message", "role": "assistant",
                "content": [{"type": "output_text", "text": answer}]}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}"}},
    ]


def _read_chat(body: ParsedJson) -> Request:
    functions = [tool["function"] for tool in body.get("tools", []) if "function" in tool]
    return Request(
        {function["name"]: _tool(function, "parameters") for function in functions},
        [message["content"] for message in body["messages"] if message["role"] == "tool"],
        body,
    )


def _write_chat(answer: Answer) -> list[ParsedJson]:
    number = next(_numbers)
    delta: ParsedJson
    if isinstance(answer, Call):
        function = {"name": answer.tool, "arguments": json.dumps(answer.arguments)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"role": "assistant", "content": answer}, "stop"
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 0,
             "model": "scripted"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


def _read_gemini(body: ParsedJson) -> Request:
    groups = [group.get("functionDeclarations", []) for group in body.get("tools", [])]
    parts = [part for content in body["contents"] for part in content["parts"]]
    return Request(
        {tool["name"]: _tool(tool, "parametersJsonSchema") for group in groups for tool in group},
        [part["functionResponse"]["response"] for part in parts if "functionResponse" in part],
        body,
    )


def _write_gemini(answer: Answer) -> list[ParsedJson]:
    part: ParsedJson = {"text": answer}
    if isinstance(answer, Call):
        part = {"functionCall": {"name": answer.tool, "args": answer.arguments}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]},
                             "finishReason": "STOP"}]}]


_BY_END_OF_PATH = {
    "/messages": Api(_read_messages, _write_messages),
    "/responses": Api(_read_responses, _write_responses),
    "/chat/completions": Api(_read_chat, _write_chat, b"data: [DONE]\n\n"),
    ":streamGenerateContent": Api(_read_gemini, _write_gemini),
}


def api_at(target: str) -> Api | None:
    path = target.partition("?")[0]
    return next((api for end, api in _BY_END_OF_PATH.items() if path.endswith(end)), None)
