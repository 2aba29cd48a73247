"""What changes between a server and a client of another revision, and what must not."""

import base64
import json

import pytest
from mcp_client import KEY, LEGACY, MODERN, connect, message, text_of
from scripted import talker

ELICIT = "elicitation/create"
IDENTITY = {KEY + "serverInfo": {"name": "scripted", "version": "1.0"}}
WORDS = {"type": "text", "text": "hi"}
AUDIO = {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}
LINK = {"type": "resource_link", "uri": "s://own", "name": "own"}
VISIT = {"mode": "url", "url": "http://localhost/login", "message": "Log in"}
# A request's `say` is the text of its reply, after the id.
PARROT = """
def parrot(request):
    said = request["params"]["arguments"]["say"]
    write('{"jsonrpc":"2.0","id":%s,%s}\\n' % (json.dumps(request["id"]), said))
def add_parrot(name, **definition):
    server.tool(lambda _, request: parrot(request), name, **definition)
add_parrot("parrot")
for method in ("prompts/get", "resources/read"):
    server.handlers[method] = parrot
"""


@pytest.fixture
def serve(box):
    def start(era, script=""):
        server = talker(box, "s", era, PARROT + script)
        return server, box.serve({"s": server.entry})

    return start


@pytest.fixture
def pair(serve):
    """A client of `version`, connected to a server of `era`."""
    return lambda version, era, script="", **traits: connect(
        serve(era, script)[1], "/mcp/s", version=version, **traits
    )


def exchange(client, said, method="tools/call", name="parrot"):
    subject = {"uri": "s://own"} if method == "resources/read" else {"name": name}
    return client.begin(method, **subject, arguments={"say": said}).wait()


def result_for(client, result, *request):
    """What the client gets when the server gives `result`."""
    return exchange(client, '"result":' + json.dumps(result), *request).reply()["result"]


def error_for(client, error, *request):
    return exchange(client, '"error":' + json.dumps(error), *request).reply()["error"]


# Calls


def test_each_member_that_comes_alone_beside_a_calls_arguments_reaches_the_server(serve):
    server, service = serve("legacy")
    client = connect(service, "/mcp/s")
    members = {"other": 1, "uri": "s://own", "ref": {}, "requestState": "", "_meta": {"a/b": 1}}
    calls = [{"name": "echo", "arguments": {"text": "hi"}, key: members[key]} for key in members]
    for params in calls:
        assert text_of(client.result("tools/call", **params)) == "hi"
    assert [call["params"] for call in server.received("tools/call")] == calls


# Results


@pytest.mark.parametrize("version, era", [(LEGACY, "legacy"), (MODERN, "modern")])
def test_within_an_era_a_result_keeps_its_bytes(pair, version, era):
    result = (
        '{"z": 1.50, "content":[ {"text":"\\u00e9\\/é","type":"text"} ],"resultType":"complete",'
        '"structuredContent":{"n":123456789012345678901234567890,"e":1E+2},"_meta":{"a/b":-0}}'
    )
    (text,) = exchange(pair(version, era), '"result":' + result).texts
    assert text.partition('"result":')[2] == result + "}"


def test_a_modern_client_gets_a_type_on_each_result_and_a_lifetime_on_what_can_be_cached(pair):
    client = pair(MODERN, "legacy")
    complete = {"resultType": "complete", "_meta": IDENTITY}
    lifetime = {"ttlMs": 0, "cacheScope": "private"}
    assert result_for(client, {"content": []}) == {"content": [], **complete}
    assert result_for(client, {"messages": []}, "prompts/get") == {"messages": [], **complete}
    read = result_for(client, {"contents": []}, "resources/read")
    assert read == {"contents": [], **complete, **lifetime}
    for kind in ("tools", "prompts", "resources", "resources/templates"):
        assert client.result(f"{kind}/list").items() >= (complete | lifetime).items()
    assert result_for(client, {"content": [], "_meta": {"a/b": 1}})["_meta"] == {"a/b": 1}


@pytest.mark.parametrize("info", [{"name": "n"}, {"name": 5, "version": "1"}])
def test_a_server_without_a_name_or_a_version_is_not_named_in_results(pair, info):
    script = f"server.on('initialize')(lambda r: server.initialize(r) | dict(serverInfo={info}))"
    result = result_for(pair(MODERN, "legacy", script), {"content": []})
    assert result == {"content": [], "resultType": "complete"}


def test_a_modern_servers_type_lifetime_and_identity_reach_only_a_modern_client(serve):
    _, service = serve("modern")
    legacy, modern = (connect(service, "/mcp/s", version=each) for each in (LEGACY, MODERN))
    read = {"contents": [], "resultType": "complete", "ttlMs": 9, "cacheScope": "public"}
    for own in ({}, {"a/b": 1}):
        given = {**read, "_meta": IDENTITY | own}
        assert result_for(modern, given, "resources/read") == given
        kept = {"_meta": own} if own else {}
        assert result_for(legacy, given, "resources/read") == {"contents": [], **kept}


@pytest.mark.parametrize("path, name", [("/mcp/s", "rows"), ("/mcp", "s_rows")])
def test_output_that_is_no_object_goes_under_result_for_a_legacy_client_only(serve, path, name):
    def schema(root):
        row = {"anyOf": [{"type": "integer"}, {"$ref": root}]}
        return {"type": "array", "items": {"$ref": root + "/$defs/row"}, "$defs": {"row": row}}

    _, service = serve("modern", f"add_parrot('rows', outputSchema={schema('#')!r})")
    inner = schema("#/properties/result")
    wrapped = {"type": "object", "properties": {"result": inner}, "required": ["result"]}
    for version, listed, output in [(LEGACY, wrapped, {"result": [1]}), (MODERN, schema("#"), [1])]:
        client = connect(service, path, version=version)
        given = {"content": [], "structuredContent": [1]}
        assert result_for(client, given, "tools/call", name)["structuredContent"] == output
        tools = {tool["name"]: tool for tool in client.result("tools/list")["tools"]}
        assert tools[name]["outputSchema"] == listed


def test_an_object_goes_under_result_only_if_its_schema_did(pair):
    client = pair(LEGACY, "modern", "add_parrot('any', outputSchema={'type': ['object', 'null']})")
    for name, output, expected in [
        ("any", {"a": 1}, {"result": {"a": 1}}),
        ("any", None, {"result": None}),
        ("parrot", {"a": 1}, {"a": 1}),
        ("parrot", "bare", {"result": "bare"}),
    ]:
        given = {"content": [], "structuredContent": output}
        result = result_for(client, given, "tools/call", name)
        assert result == {"content": [], "structuredContent": expected}


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_audio_and_links_become_text_only_for_revisions_that_lack_them(serve, era):
    _, service = serve(era)
    audio = {"type": "text", "text": "[audio: audio/wav, 3 bytes]"}
    link = {"type": "text", "text": "[resource link: s://own, own]"}
    given = [WORDS, AUDIO, LINK]
    for version, expected in [
        ("2024-11-05", [WORDS, audio, link]),
        ("2025-03-26", [WORDS, AUDIO, link]),
        ("2025-06-18", given),
        (MODERN, given),
    ]:
        client = connect(service, "/mcp/s", version=version)
        assert result_for(client, {"content": given})["content"] == expected
        prompt = {"messages": [{"role": "user", "content": block} for block in given]}
        messages = result_for(client, prompt, "prompts/get")["messages"]
        assert messages == [{"role": "user", "content": block} for block in expected]


REPAIRS = {
    "no content": ({"isError": True}, {"isError": True, "content": []}),
    "null content": ({"content": None}, {"content": []}),
    "a string for content": ({"content": "hi"}, {"content": [WORDS]}),
    "one block for content": ({"content": WORDS}, {"content": [WORDS]}),
    "a string for a block": ({"content": ["hi", AUDIO]}, {"content": [WORDS, AUDIO]}),
    "a string for the result": ("hi", {"content": [WORDS]}),
    "null for the result": (None, {"content": []}),
    "null output": ({"content": [], "structuredContent": None}, {"content": []}),
}


def test_a_result_that_a_strict_client_would_refuse_is_repaired(pair):
    client = pair(LEGACY, "legacy")
    repaired = {case: result_for(client, given) for case, (given, _) in REPAIRS.items()}
    assert repaired == {case: expected for case, (_, expected) in REPAIRS.items()}


# Errors


def test_an_error_without_a_code_or_a_message_is_given_one(pair):
    client = pair(LEGACY, "legacy")
    assert error_for(client, "broken") == {"code": -32603, "message": "broken"}
    assert error_for(client, {"message": "m", "data": 1}) == {
        "code": -32603,
        "message": "m",
        "data": 1,
    }
    assert error_for(client, {"code": 7}) == {"code": 7, "message": '{"code": 7}'}


@pytest.mark.parametrize(
    "version, era, method, data, given, expected",
    [
        (MODERN, "legacy", "resources/read", {"uri": "s://own"}, -32002, -32602),
        (LEGACY, "legacy", "resources/read", {"uri": "s://own"}, -32602, -32602),
        (LEGACY, "modern", "resources/read", {"uri": "s://own"}, -32602, -32002),
        (LEGACY, "modern", "resources/read", {"other": 1}, -32602, -32602),
        (LEGACY, "modern", "prompts/get", {"uri": "s://own"}, -32602, -32602),
        # This client cannot open a page.
        (MODERN, "legacy", "tools/call", {"elicitations": [VISIT]}, -32042, -32603),
    ],
)
def test_an_error_has_its_clients_code(pair, version, era, method, data, given, expected):
    error = {"code": given, "message": "No", "data": data}
    assert error_for(pair(version, era), error, method) == {**error, "code": expected}


# Questions


def test_a_declined_url_elicitation_ends_the_call_without_another_try(serve):
    server, service = serve("legacy")
    client = connect(service, "/mcp/s", version=MODERN, capabilities={"elicitation": {"url": {}}})
    client.answers[ELICIT] = {"action": "decline"}
    error = {"code": -32042, "message": "No", "data": {"elicitations": [VISIT]}}
    assert client.fail("parrot", say='"error":' + json.dumps(error))["kind"] == "needs_input"
    assert (client.heard(ELICIT), len(server.received("tools/call"))) == ([VISIT], 1)


def test_a_legacy_client_is_given_the_id_that_a_modern_servers_url_elicitation_lacks(pair):
    client = pair(LEGACY, "modern", capabilities={"elicitation": {"url": {}}})
    client.answers[ELICIT] = {"action": "accept"}
    assert client.call("ask", method=ELICIT, params=VISIT) == '{"action": "accept"}'
    (asked,) = client.heard(ELICIT)
    assert len(asked.pop("elicitationId")) == 32 and asked == VISIT


@pytest.mark.parametrize("method", ["prompts/get", "resources/read"])
@pytest.mark.parametrize("version, era", [(LEGACY, "modern"), (MODERN, "legacy")])
def test_a_prompt_or_a_resource_may_ask_a_question_too(pair, version, era, method):
    script = f"""
@server.on({method!r})
def ask(request):
    said = talker.ask(request["params"]["arguments"], request)
    return text(said) if isinstance(said, str) else said
"""
    client = pair(version, era, script, capabilities={"elicitation": {}})
    client.answers[ELICIT] = {"action": "cancel"}
    subject = {"uri": "s://own"} if method == "resources/read" else {"name": "greet"}
    result = client.result(method, **subject, arguments={"method": ELICIT, "params": {"n": 1}})
    assert (text_of(result), client.heard(ELICIT)) == ('{"action": "cancel"}', [{"n": 1}])


def test_the_questions_of_one_round_are_answered_together_with_the_servers_state(serve):
    script = """
@server.tool
def both(_, request):
    if "inputResponses" in request["params"]:
        return "done"
    asked = {"a": {"method": "sampling/createMessage"}, "b": {"method": "elicitation/create"}}
    return {"resultType": "input_required", "inputRequests": asked, "requestState": 'é"'}
"""
    server, service = serve("modern", script)
    client = connect(service, "/mcp/s", capabilities={"sampling": {}, "elicitation": {}})
    client.answers |= {"sampling/createMessage": {"n": 1}, ELICIT: {"n": 2}}
    assert client.call("both", x=1) == "done"
    first, retry = server.received("tools/call")
    answered = {"inputResponses": {"a": {"n": 1}, "b": {"n": 2}}, "requestState": 'é"'}
    assert retry["params"] == first["params"] | answered and retry["id"] != first["id"]


# Changes


def test_a_modern_servers_tagged_change_is_a_plain_notification_for_a_legacy_client(serve):
    script = """
@server.tool
def change(*_):
    talker.prompts.append({"name": "new"})
    for id, wanted in talker.listens.items():
        if wanted.get("promptsListChanged"):
            meta = {"io.modelcontextprotocol/subscriptionId": id}
            send(method="notifications/prompts/list_changed", params={"_meta": meta})
    return ""
"""
    server, service = serve("modern", script)
    client = connect(service, "/mcp/s", listens=True)
    assert client.names("prompts") == ["greet"]
    server.await_received("subscriptions/listen")
    client.call("change")
    client.await_heard("notifications/prompts/list_changed")
    assert client.stream.messages == [message("notifications/prompts/list_changed")]
    assert client.names("prompts") == ["greet", "new"]


# Mcp-Param headers

MIRRORS = """
def mirrored(type, header):
    return {"type": type, "x-mcp-header": header}
properties = {
    "region": mirrored("string", "Region"),
    "count": mirrored("integer", "Count"),
    "options": {"type": "object", "properties": {"dry": mirrored("boolean", "Dry")}},
}
server.tool(lambda *_: "ran", "query", inputSchema={"type": "object", "properties": properties})
"""


def encoded(value):
    return f"=?base64?{base64.b64encode(value.encode()).decode()}?="


def query(client, name, arguments, headers):
    request = client.compose("tools/call", name=name, arguments=arguments)
    return client.send(request, **{f"Mcp-Param-{key}": headers[key] for key in headers}).wait()


@pytest.mark.parametrize("path, name", [("/mcp/s", "query"), ("/mcp", "s_query")])
def test_a_call_runs_if_its_param_headers_agree_with_its_arguments(serve, path, name):
    client = connect(serve("modern", MIRRORS)[1], path, version=MODERN)
    for arguments, headers in [
        ({}, {}),
        ({"region": None}, {}),
        ({"region": ""}, {"Region": ""}),
        ({"region": "eu"}, {"rEGION": "eu", "Unknown": "x"}),
        ({"region": " é\n"}, {"Region": encoded(" é\n")}),
        ({"count": -42}, {"Count": "-42"}),
        ({"count": 42.0}, {"Count": "42"}),
        ({"options": {"dry": False}}, {"Dry": "false"}),
    ]:
        assert text_of(query(client, name, arguments, headers).reply()["result"]) == "ran"


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_a_call_whose_param_headers_disagree_never_reaches_the_server(serve, era):
    server, service = serve(era, MIRRORS)
    client = connect(service, "/mcp/s", version=MODERN)
    for arguments, headers, why in [
        ({"region": "eu"}, {}, "Region is missing"),
        ({"region": "eu"}, {"Region": "EU"}, "Region does not match the body"),
        ({}, {"Region": "eu"}, "Region does not match the body"),
        ({"region": "eu"}, {"Region": encoded("us")}, "Region does not match the body"),
        ({"count": 42}, {"Count": "43"}, "Count does not match the body"),
        ({"options": {"dry": True}}, {"Dry": "false"}, "Dry does not match the body"),
    ]:
        refused = query(client, "query", arguments, headers)
        error = {"code": -32020, "message": f"The header Mcp-Param-{why}."}
        assert (refused.status, refused.reply()["error"]) == (400, error)
    assert server.received("tools/call") == []
    assert connect(service, "/mcp/s").call("query", region="eu") == "ran"
