"""GET and POST /tools, as llama.cpp's clients expect them."""

import base64
import json
import re

import pytest
from scripted import Scripted
from timing import starts

# `result` answers with its arguments as the whole result.
MIRROR = """
    server.tool(lambda arguments, request: arguments, "result")
    server.tool(lambda _, request: send(id=request["id"], error=_), "error")
    server.tool(lambda _, request: os._exit(7), "die")
"""


@pytest.fixture
def server(box):
    return Scripted(box, "s", MIRROR)


@pytest.fixture
def service(box, server):
    return box.serve({"s": server.entry})


def with_tools(box, server, names):
    """Each of its tools answers with its server's name and its own."""
    script = f"""
        server.definitions.clear()
        for name in {names!r}:
            server.tool(lambda _, call: json.dumps([{server!r}, call["params"]["name"]]), name)
    """
    return Scripted(box, server.encode().hex()[:100], script)


def targets(service):
    """Where each published name leads."""
    return {name: tuple(json.loads(service.call(name))) for name in service.names()}


def events(reply):
    assert (reply.status, reply.headers["Content-Type"]) == (200, "text/event-stream")
    assert re.fullmatch(rb"(data: [^\r\n]+\n\n)+", reply.body), reply.body
    return [json.loads(line.removeprefix(b"data: ")) for line in reply.body.split(b"\n\n")[:-1]]


def test_a_listed_tool_has_the_members_that_llama_cpp_gives_it(box):
    schema = {"type": "object", "properties": {"q": {"type": "string"}}, "required": ["q"], "x": 1}
    script = f"""
        server.definitions.clear()
        server.tool(None, "find", title="Find it", description="Finds", inputSchema={schema},
                    annotations={{"readOnlyHint": True}})
    """
    reply = box.serve({"s": Scripted(box, "s", script).entry}).request("GET", "/tools")
    assert reply.headers.get_content_type() == "application/json"
    assert reply.json == [
        {
            "tool": "s_find",
            "display_name": "Find it",
            "type": "mcp",
            "server": "s",
            "permissions": {"write": False},
            "definition": {
                "type": "function",
                "function": {"name": "s_find", "description": "Finds", "parameters": schema},
            },
        }
    ]


def test_a_tool_may_write_unless_it_declares_that_it_only_reads(box):
    script = """
        for name, hint in [("yes", True), ("no", False), ("text", "true"), ("null", None)]:
            server.tool(None, name, annotations={"readOnlyHint": hint, "destructiveHint": False})
    """
    tools = box.serve({"s": Scripted(box, "s", script).entry}).tools()
    assert {tool["display_name"]: tool["permissions"]["write"] for tool in tools} == {
        "s_echo": True,
        "s_yes": False,
        "s_no": True,
        "s_text": True,
        "s_null": True,
    }


def test_type_and_properties_are_supplied_where_a_schema_lacks_them(box):
    script = """
        server.tool(None, "empty", inputSchema={})
        server.tool(None, "null", inputSchema={"type": "object", "properties": None})
        server.definitions.append({"name": "absent"})
        server.tool(None, "untyped", inputSchema={"properties": {"a": {}}})
    """
    tools = box.serve({"s": Scripted(box, "s", script).entry}).tools()
    functions = [tool["definition"]["function"] for tool in tools]
    assert [function["parameters"] for function in functions] == [
        *[{"type": "object", "properties": {}}] * 4,
        {"type": "object", "properties": {"a": {}}},
    ]
    assert {function["description"] for function in functions} == {""}


def test_the_order_is_the_configs_and_then_each_servers_whichever_started_first(box):
    servers = {name: with_tools(box, name, ["z", "a", "m"]).entry for name in ("y", "b")}
    service = box.serve(servers, "--tools", "mcp")
    service.call("b_a")
    assert service.names() == ["mcp", "y_z", "y_a", "y_m", "b_z", "b_a", "b_m"]
    assert service.request("GET", "/tools").body == service.request("GET", "/tools").body


def test_odd_and_long_names_are_made_valid_and_the_server_gets_the_original(box):
    names = ["a.b", "a/b", "a b", "a_b", "日本", "中国", 'q"\\', "x" * 62, "x" * 63, "x" * 99 + "1"]
    names.append("x" * 99 + "2")
    found = targets(box.serve({"s": with_tools(box, "s", names).entry}))
    assert list(found.values()) == [("s", name) for name in names]
    assert [name for name in found if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name)] == []
    assert (found["s_a_b"], found["s_" + "x" * 62]) == (("s", "a_b"), ("s", "x" * 62))


def test_colliding_names_are_the_same_in_any_order_of_config_and_start(box):
    tools = {"a": ["b_c", "d"], "a_b": ["c"], "a.b": ["c"], "a b": ["c"], "L" * 70: ["c"]}
    servers = {name: with_tools(box, name, own).entry for name, own in tools.items()}
    found = targets(box.serve(servers))
    assert list(found.values()) == [(server, tool) for server in tools for tool in tools[server]]
    assert (found["a_b_c"], found["a_d"]) == (("a_b", "c"), ("a", "d"))

    # With no cache and no listing, the name alone must lead to the owner.
    service = box.serve(dict(reversed(servers.items())), env={"HOME": str(box.folder)})
    started = set()
    for name, target in reversed(found.items()):
        assert tuple(json.loads(service.call(name))) == target
        started.add(target[0])
        assert starts(service) == {server: int(server in started) for server in tools}
    assert targets(service) == found


def test_a_published_name_stays_with_its_tool_when_a_rival_appears(box):
    script = """
        server.tool(lambda *_: "dotted", "a.b")
        @server.tool
        def grow(arguments, request):
            server.tool(lambda *_: "plain", "a_b")
            server.definitions.reverse()
            send(method="notifications/tools/list_changed")
            return ""
    """
    service = box.serve({"s": Scripted(box, "s", script).entry})
    dotted = service.names()[1]
    service.call("s_grow")
    assert (service.call("s_a_b"), service.call(dotted)) == ("plain", "dotted")
    assert service.names() == ["s_a_b", "s_grow", dotted, "s_echo"]


def test_any_content_type_will_do(service):
    for kind in [None, "application/json", "text/plain", "application/x-www-form-urlencoded"]:
        reply = service.post(
            {"tool": "s_echo", "params": {"text": "a+b%20&c"}}, kind and {"Content-Type": kind}
        )
        assert (reply.status, reply.json) == (200, {"plain_text_response": "a+b%20&c"})


def test_params_reach_the_server_unchanged_but_for_whitespace(service, server):
    members = [
        '"z":123456789012345678901234567890',
        '"a":[1.0,-0,1E+2,0.10000000000000000001]',
        r'"spaces":"  a : b , \t\"c\" \\"',
        r'"\u0061\/":"\u00e9 é \ud83d\ude00 \ud800 \u0000"',
        '"z":{"id":null,"_meta":{}}',
    ]
    spaced = "{\r\n\t" + " ,\n  ".join(m.replace('":', '" : ', 1) for m in members) + " }"
    assert service.post(f' {{ "params" : {spaced} , "tool" : "s_echo" }}\n'.encode()).status == 200
    arguments = "{" + ",".join(members) + "}"
    assert server.notes("received")[-1].endswith(f'{{"name":"echo","arguments":{arguments}}}}}')


def test_absent_params_are_an_empty_object(service, server):
    for body in ({"tool": "s_echo"}, {"tool": "s_echo", "params": None}):
        assert service.post(body).json == {"plain_text_response": ""}
    sent = [call["params"] for call in server.received("tools/call")]
    assert sent == [{"name": "echo", "arguments": {}}] * 2


def test_text_blocks_are_joined_by_line_feeds(service):
    texts = ["one", "", 'two\n"é"\x00\u2028😀']
    content = [{"type": "text", "text": text} for text in texts]
    assert service.call("s_result", content=content) == "\n".join(texts)
    assert service.call("s_result", content=[], isError=False) == ""


def test_other_blocks_leave_a_marker_with_their_type_and_size(service):
    def data(size):
        return base64.b64encode(b"\xff" * size).decode()

    content = [
        {"type": "image", "mimeType": "image/png", "data": data(4096)},
        {"type": "text", "text": "between"},
        {"type": "audio", "mimeType": "audio/wav", "data": data(5)},
        {"type": "resource", "resource": {"uri": "t:a", "mimeType": "font/ttf", "blob": data(3)}},
        {"type": "resource", "resource": {"uri": "t:b", "text": "embedded"}},
        {"type": "resource_link", "uri": "t:c", "name": "linked"},
        {"type": "hologram", "depth": 3},
    ]
    assert service.call("s_result", content=content).split("\n") == [
        "[image: image/png, 4096 bytes]",
        "between",
        "[audio: audio/wav, 5 bytes]",
        "[resource: t:a, font/ttf, 3 bytes]",
        "[resource: t:b]",
        "embedded",
        "[resource link: t:c, linked]",
        '{"type":"hologram","depth":3}',
    ]


def test_a_result_with_only_structured_content_gives_that_json(service):
    value = {"n": 2**70, "s": 'a "b"'}
    expected = json.dumps(value, separators=(",", ":"))
    assert service.call("s_result", structuredContent=value) == expected
    assert service.call("s_result", content=[], structuredContent=value) == expected
    said = [{"type": "text", "text": "said"}]
    assert service.call("s_result", content=said, structuredContent=value) == "said"


def test_a_tools_error_is_its_own_text(service):
    content = [{"type": "text", "text": "no such row"}, {"type": "text", "text": "try another"}]
    assert service.fail("s_result", content=content, isError=True) == {
        "error": "no such row\ntry another",
        "kind": "tool_error",
        "server": "s",
        "stage": "call",
        "may_have_run": True,
    }
    assert service.fail("s_result", isError=True)["error"] == "The tool failed and did not say why."


def test_a_json_rpc_error_is_told_and_passed_on_whole(service, server):
    error = {"code": -32602, "message": "Bad row", "data": {"row": 3}}
    failure = service.fail("s_error", **error)
    assert failure.pop("error").startswith('Server "s" reported error -32602: Bad row {"row"')
    assert failure == {
        "kind": "rpc_error",
        "server": "s",
        "stage": "call",
        "may_have_run": True,
        "rpc_error": error,
    }
    assert (service.call("s_echo", text="on"), len(server.pids)) == ("on", 1)


def test_a_death_says_that_the_call_may_have_run_and_when_to_retry(service, server):
    assert service.fail("s_die") == {
        "error": 'Server "s" exited with status 7. The call may have run. '
        "Backing off: next attempt in 1s.",
        "kind": "exited",
        "server": "s",
        "stage": "call",
        "may_have_run": True,
        "retry_after_ms": 1000,
        "exit_code": 7,
    }
    assert len(server.received("tools/call")) == 1


def assert_invalid_request(reply, status):
    assert (reply.status, reply.headers.get_content_type()) == (status, "application/json")
    assert (reply.json["code"], reply.json["type"]) == (status, "invalid_request_error")
    assert reply.json["error"] == reply.json["message"]
    return reply.json["message"]


def test_a_tool_of_no_server_is_404_and_starts_nothing(service):
    for stream in (False, True):
        message = assert_invalid_request(service.post({"tool": "t_echo", "stream": stream}), 404)
        assert message.startswith('There is no tool "t_echo". ')
    assert starts(service) == {"s": 0}


def test_a_tool_that_its_server_lacks_is_404_and_is_not_sent(service, server):
    message = assert_invalid_request(service.post({"tool": "s_ecko"}), 404)
    assert message == 'Server "s" has no tool "s_ecko". Did you mean "s_echo"?'
    assert server.received("tools/call") == []


def test_a_malformed_request_is_400_and_starts_nothing(service):
    for body, reason in [
        (b"", "not valid JSON"),
        (b'{"tool":\n "s_echo",}', "line 2, column 11"),
        (b'{"tool": "s_echo"} {}', "not valid JSON"),
        (b'{"tool": "s_echo", "params": {"a": [1,,2]}}', "not valid JSON"),
        (b'{"tool": "s_echo", "params": {"a": "\xff"}}', "not UTF-8"),
        (b'["s_echo"]', 'needs "tool"'),
        (b'{"params": {}}', 'needs "tool"'),
        (b'{"tool": 1}', 'needs "tool"'),
        (b'{"tool": "s_echo", "t\\u006fol": "s_die"}', '"tool" twice'),
        (b'{"tool": "s_echo", "params": []}', '"params" must be a JSON object'),
        (b'{"tool": "s_echo", "stream": "yes"}', '"stream" must be true or false'),
    ]:
        assert reason in assert_invalid_request(service.post(body), 400), body
    assert starts(service) == {"s": 0}


def test_a_stream_has_the_text_and_then_done(service):
    call = {"tool": "s_echo", "params": {"text": "a\n\ndata: b"}}
    streamed = events(service.post({**call, "stream": True}))
    assert streamed == [{"chunk": "a\n\ndata: b"}, {"done": True}]
    assert service.post({**call, "stream": False}).json == {"plain_text_response": "a\n\ndata: b"}


def test_a_stream_that_fails_has_the_error_beside_done(service):
    params = {"content": [{"type": "text", "text": "no"}], "isError": True}
    streamed = events(service.post({"tool": "s_result", "params": params, "stream": True}))
    assert streamed == [{"done": True, **service.fail("s_result", **params)}]
    [last] = events(service.post({"tool": "s_die", "stream": True}))
    assert (last["done"], last["kind"], last["exit_code"]) == (True, "exited", 7)


def test_a_stream_is_valid_when_the_servers_error_has_carriage_returns_between_tokens(box):
    script = r"""
        @server.tool
        def odd(arguments, request):
            write('{"id":%d,"error":{"code":1,\r"message":"no"}}\n' % request["id"])
    """
    service = box.serve({"s": Scripted(box, "s", script).entry})
    [last] = events(service.post({"tool": "s_odd", "stream": True}))
    assert last["rpc_error"] == {"code": 1, "message": "no"}
