"""The front ends, all with the same few methods, so that one test of a fault covers each of them.

A result is its text. A failure is a dict with the members that docs/errors.md lists.
"""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import until
from mcp_client import LEGACY, MODERN, connect
from scripted import Scripted
from timing import await_state, open_call


class Front:
    """A subclass supplies `list`, `exchange` and `open_call`."""

    # Whether a result that is not one text is given as JSON, and not as plain text.
    gives_whole_results = False

    def __init__(self, box):
        self.box = box
        self.entries = {}
        self.service = None
        self.threads = ThreadPoolExecutor(64)

    def add(self, name, script="", **settings):
        """Puts a scripted server in the config."""
        server = Scripted(self.box, name, script, **settings)
        self.entries[name] = server.entry
        return server

    def start(self, *arguments, **options):
        self.service = self.box.serve(self.entries, *arguments, **options)
        return self.service

    def serve(self, script="", limits=None, **settings):
        """Starts mcpkeep with one more scripted server, `s`."""
        server = self.add("s", script, **settings)
        self.start(limits=limits)
        return server

    def names(self):
        return [tool["name"] for tool in self.list()]

    def attempt(self, tool, /, **arguments):
        return self.exchange(tool, json.dumps(arguments).encode())

    def call(self, tool, /, **arguments):
        answer = self.attempt(tool, **arguments)
        assert isinstance(answer, str), answer
        return answer

    def fail(self, tool, /, **arguments):
        answer = self.attempt(tool, **arguments)
        assert isinstance(answer, dict), answer[:200]
        return answer

    def begin(self, tool, /, **arguments):
        """Runs `attempt` on another thread, and returns its future."""
        return self.threads.submit(self.attempt, tool, **arguments)

    def await_state(self, name, state):
        await_state(self.service, name, state)

    def await_log(self, text):
        until(lambda: text in self.service.log, f"the log to say {text!r}")


class ToolsFront(Front):
    def list(self):
        """Each tool's published `name` and its `inputSchema`."""
        functions = [tool["definition"]["function"] for tool in self.service.tools()]
        return [{"name": f["name"], "inputSchema": f["parameters"]} for f in functions]

    def exchange(self, tool, arguments):
        """The result or the failure of a call whose arguments are given as JSON text."""
        reply = self.service.post(b'{"tool":"%s","params":%s}' % (tool.encode(), arguments))
        # Strictly: the default would let half a surrogate pair through.
        answer = json.loads(reply.body.decode())
        return answer.get("plain_text_response", answer)

    def open_call(self, tool, /, **arguments):
        """Makes a call and reads no answer. To close what this returns abandons the call."""
        return open_call(self.service, tool, **arguments)


class McpFront(Front):
    """/mcp, through one legacy session."""

    gives_whole_results = True
    version = LEGACY

    def start(self, *arguments, **options):
        super().start(*arguments, **options)
        self.client = connect(self.service, version=self.version)
        return self.service

    def list(self):
        return self.client.result("tools/list")["tools"]

    def exchange(self, tool, arguments):
        request = self.client.compose("tools/call", name=tool, arguments="ARGUMENTS")
        body = json.dumps(request).encode().replace(b'"ARGUMENTS"', arguments)
        exchange = self.client.send(request, body)
        reply = exchange.reply()
        if error := reply.get("error"):
            is_ours = "may_have_run" in error.get("data", {})
            return error["data"] if is_ours else {"kind": "rpc_error", "rpc_error": error}
        result = reply["result"]
        if failure := result.get("_meta", {}).get("mcpkeep/failure"):
            assert result["isError"] is True
            assert result["content"] == [{"type": "text", "text": failure["error"]}]
            return failure
        blocks = result["content"]
        if [block["type"] for block in blocks] != ["text"] or "structuredContent" in result:
            return exchange.texts[-1]
        text = blocks[0]["text"]
        return {"kind": "tool_error", "error": text} if result.get("isError") else text

    def open_call(self, tool, /, **arguments):
        caller = connect(self.service)
        caller.begin_call(tool, **arguments)
        return contextlib.closing(caller)


class ModernMcpFront(McpFront):
    version = MODERN

    def open_call(self, tool, /, **arguments):
        return contextlib.closing(self.client.begin_call(tool, **arguments))


FRONTS = {"tools": ToolsFront, "mcp": McpFront, "modern": ModernMcpFront}


@pytest.fixture(name="front", params=list(FRONTS))
def front_fixture(request, box):
    front = FRONTS[request.param](box)
    yield front
    front.threads.shutdown(wait=False, cancel_futures=True)


# A legacy session's handshake starts the servers, and waits for them.
without_handshake = pytest.mark.parametrize("front", ["tools", "modern"], indirect=True)


def outline(failure):
    """What every failure must get right."""
    return failure["kind"], failure["stage"], failure["may_have_run"]
