"""No spelling of a request shows the policy one tool and the server another."""

import json

import pytest
from mcp_client import KEY, LEGACY, MODERN, connect
from scripted import Scripted

# It reads as loosely as any server could: the last of what might be the name, in any spelling.
LENIENT = """
def loosely(word):
    return "".join(c for c in word.partition("\\0")[0].lower() if c.isalpha())

def handle(message, strictly=server.handle):
    if loosely(message.get("method", "")) not in ("toolscall", "calltool"):
        return strictly(message)
    name = [value for key, value in message["params"].items() if loosely(key) == "name"][-1]
    note("ran", loosely(name))
    send(id=message.get("id"), result=text(""))

server.handle = handle
server.tool(lambda *_: "", "erase")
server.handlers["custom/status"] = lambda _: {"fine": True}
"""

# Each has the members of the params. `@` is what a tool's name begins with on the route.
WITHHELD = [
    '"name":"@erase"',
    r'"name":"@\u0065rase"',
    r'"n\u0061me":"@erase"',
    '"name":"@ERASE"',
    '"name":"@erase "',
    r'"name":"@erase\u0000"',
    r'"name":"@erase\ud800"',
    '"name":["@erase"]',
    '"Name":"@erase"',
    '"name":"@echo","name":"@erase"',
    r'"name":"@erase","n\u0061me":"@echo"',
]
ALLOWED = [
    r'"name":"@\u0065cho"',
    '"name":"@echo","NAME":"erase"',
    r'"name":"@echo","\u004eame":"erase"',
    '"name":"@echo","na_me":"erase"',
    r'"name":"@echo","name\u0000x":"erase"',
]


@pytest.fixture(params=[{"deny_tools": ["erase"]}, {"allow_tools": ["ech*"]}], ids=str)
def lenient(box, request):
    server = Scripted(box, "s", LENIENT, **request.param)
    return server, box.serve({"s": server.entry}, "--tools", "mcp")


def request_text(members, version=LEGACY, method='"method":"tools/call"', id='"id":1,'):
    if version == MODERN:
        meta = {KEY + "protocolVersion": MODERN, KEY + "clientCapabilities": {}}
        members += ',"_meta":' + json.dumps(meta)
    return '{"jsonrpc":"2.0",%s%s,"params":{%s}}' % (id, method, members)


def test_mcp_runs_only_the_tool_that_the_policy_saw(lenient):
    server, service = lenient
    for path, prefix in (("/mcp", "s_"), ("/mcp/s", "")):
        legacy, modern = connect(service, path), connect(service, path, version=MODERN)
        for spelling in WITHHELD + ALLOWED:
            members = spelling.replace("@", prefix)
            headers = {"Mcp-Method": "tools/call", "Mcp-Name": prefix + "echo"}
            replies = [
                legacy.http("POST", request_text(members), **headers).reply(),
                *legacy.http("POST", f"[{request_text(members)}]").reply(),
                modern.http("POST", request_text(members, MODERN), **headers).reply(),
            ]
            assert ["result" in reply for reply in replies] == [spelling in ALLOWED] * 3, members
    assert server.notes("ran") == ["echo"] * 6 * len(ALLOWED)


def test_no_other_method_and_no_notification_reaches_a_withheld_tool(lenient):
    server, service = lenient
    client = connect(service, "/mcp/s")
    assert client.result("custom/status") == {"fine": True}
    for method in (
        r'"method":"tools\/call"',
        '"method":"Tools/Call"',
        '"method":"tools/call "',
        r'"method":"tools/call\u0000"',
        '"method":"call_tool"',
        '"method":"tools/call","method":"custom/status"',
        '"method":"tools/call","params":{"name":"echo"}',
    ):
        assert "error" in client.http("POST", request_text('"name":"erase"', method=method)).reply()
    assert client.http("POST", request_text('"name":"erase"', id="")).wait().status == 202
    client.call("echo")
    assert server.notes("ran") == ["echo"]


def test_the_tools_api_the_broker_and_the_shell_withhold_it_too(box, lenient):
    server, service = lenient
    broker = connect(service, "/mcp?mode=broker")
    for members in (
        '"tool":"@erase"',
        r'"t\u006fol":"@\u0065rase"',
        '"tool":"@ERASE"',
        '"tool":"@echo","tool":"@erase"',
        r'"tool":"@erase","t\u006fol":"@echo"',
    ):
        assert service.post(("{%s}" % members.replace("@", "s_")).encode()).status in (400, 404)
        asked = '{"action":"call","server":"s",%s}' % members.replace("@", "")
        assert "error" in service.post(('{"tool":"mcp","params":%s}' % asked).encode()).json
        reply = broker.http("POST", request_text('"name":"mcp","arguments":' + asked)).reply()
        assert reply["result"]["isError"] is True
    for name in ("erase", "ERASE"):
        done = box.run("call", "--config", box.folder / "config.json", "s", name)
        assert done.returncode != 0 and "no tool" in done.stderr
    outer = '"name":"mcp","NAME":"erase","arguments":{"action":"call","server":"s","tool":"echo"}'
    broker.http("POST", request_text(outer)).wait()
    assert server.notes("ran") == ["echo"]
