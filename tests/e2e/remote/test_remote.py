"""What mcpkeep sends to a remote server, over which transport."""

import json

import pytest
from harness import until
from mcp_client import LEGACY, MODERN, StdioClient, connect, message
from processes import has_loaded
from remotes import eras, kind_and_ran, once, running
from web_server import Site, text


# Sessions and headers


def test_a_legacy_session_is_opened_in_order_carried_and_ended(box, web):
    server = web()
    server.entry["headers"] = {"X-Key": "key ${KEY}", "X-Empty": "", "Accept": "text/html"}
    service = running(box, server, env={"KEY": "k1"})
    assert service.stop() == 0
    posts = [seen for seen in server.seen if seen.method != "GET"]
    assert [seen.method for seen in posts] == [
        "server/discover", "initialize", "notifications/initialized", "tools/list", "tools/call",
        "DELETE"]
    assert [seen.headers["Mcp-Session-Id"] for seen in posts] == 2 * [None] + 4 * ["session-1"]
    assert [seen.headers["MCP-Protocol-Version"] for seen in posts] == [MODERN, None] + 4 * [LEGACY]
    assert {(seen.headers["X-Key"], seen.headers["X-Empty"]) for seen in server.seen} == {
        ("key k1", "")}
    assert posts[4].headers.get_all("Accept") == ["application/json, text/event-stream"]


def test_an_unanswered_delete_holds_up_the_end_only_briefly(box, web):
    server = web()
    server.overrides["DELETE"] = lambda request: request.await_close()
    done = box.run("call", "s", "echo", "text=hi", "-c", box.config({"s": server.entry}))
    assert (done.returncode, done.stdout.strip()) == (0, "hi")
    until(lambda: server.abandoned == ["DELETE"], "the DELETE to be given up")


@eras
def test_calls_use_one_connection_again(box, web, era):
    server = web(era)
    service = running(box, server)
    for number in range(20):
        assert service.call("s_echo", text=str(number)) == str(number)
    # The GET of a legacy session may have taken a second one.
    assert len(server.connections) <= (1 if era == MODERN else 2)


def test_a_callers_own_token_does_not_go_upstream(box, web):
    server = web(MODERN)
    service = box.serve({"s": server.entry})
    own = {"Authorization": "Bearer callers-own", "Cookie": "callers-own"}
    assert service.post({"tool": "s_echo", "params": {"text": "a"}}, own).status == 200
    client = connect(service, "/mcp/s", version=MODERN)
    request = client.compose("tools/call", name="echo", arguments={"text": "b"})
    assert client.send(request, **own).reply()["result"]["content"] == text("b")["content"]
    assert len(server.received("tools/call")) == 2
    assert not [seen for seen in server.seen if "callers-own" in str(seen.headers)]


@pytest.mark.parametrize("status, body", [
    (404, b""),
    (400, {"jsonrpc": "2.0", "error": {"code": -32000, "message": "No valid session ID provided"}}),
])
def test_an_expired_session_is_opened_again_and_told_what_the_old_one_knew(box, web, status, body):
    server = web()
    server.capabilities |= {"logging": {}, "resources": {"subscribe": True}}
    server.overrides["resources/list"] = lambda r: r.answer({"resources": [{"uri": "a:b"}]})
    client = connect(box.serve({"s": server.entry}), "/mcp/s", listens=True)
    client.result("logging/setLevel", level="error")
    client.result("resources/subscribe", uri="a:b")
    assert client.call("echo", text="before") == "before"

    server.tools.append({"name": "new", "inputSchema": {"type": "object"}})
    once(server, "tools/call", lambda request: request.respond(status, body))
    assert client.call("echo", text="after") == "after"
    sessions = [seen.headers["Mcp-Session-Id"] for seen in server.received("tools/call")]
    assert sessions == ["session-1", "session-1", "session-2"]
    for method in ("notifications/initialized", "logging/setLevel", "resources/subscribe"):
        until(lambda: server.received(method)[-1].headers["Mcp-Session-Id"] == "session-2", method)
    client.await_heard("notifications/tools/list_changed")
    assert client.names() == ["echo", "new"]


def test_a_server_that_forgets_each_session_is_given_one_more(box, web):
    server = web()
    service = running(box, server)
    server.overrides["tools/call"] = lambda request: request.respond(404)
    assert kind_and_ran(service.fail("s_echo")) == ("url_not_found", False)
    assert len(server.received("initialize")) == 2


@pytest.mark.parametrize("status, code, words", [
    (400, -32602, "no such browser session"),
    (400, -32000, "Step 3 failed: the browser session crashed"),
    (404, -32000, "Charged the card, but order 7 was not found"),
])
def test_an_error_of_the_call_itself_is_not_taken_for_an_expired_session(
        box, web, status, code, words):
    server = web()
    service = running(box, server)
    error = {"code": code, "message": words}
    server.overrides["tools/call"] = lambda request: request.respond(
        status, {"jsonrpc": "2.0", "id": request.message["id"], "error": error})
    assert service.fail("s_echo")["rpc_error"] == error
    assert (len(server.received("tools/call")), len(server.received("initialize"))) == (2, 1)


def test_the_get_stream_carries_changes_and_requests_and_is_taken_up_again(box, web):
    server = web()
    events = server.offer_stream()
    service = running(box, server)
    events.put({"message": message("ping", id="p"), "id": "e1", "retry": 60})
    assert server.await_received("POST")[0].message == {"jsonrpc": "2.0", "id": "p", "result": {}}
    events.put(None)
    assert server.await_received("GET", 2)[1].headers["Last-Event-ID"] == "e1"
    server.tools.append({"name": "new", "inputSchema": {"type": "object"}})
    events.put({"message": message("notifications/tools/list_changed")})
    until(lambda: service.names() == ["s_echo", "s_new"], "the new tool")

    server.sessions.clear()
    events.put(None)
    until(lambda: server.received("GET")[-1].headers["Mcp-Session-Id"] == "session-2", "a session")
    assert server.received("GET")[-1].headers["Last-Event-ID"] is None


def test_a_server_that_is_replaced_by_one_of_the_other_era_is_greeted_anew(box, web):
    server = web()
    service = running(box, server)
    server.era = MODERN
    once(server, "tools/call", lambda request: request.respond(404))
    until(lambda: "error" not in service.post({"tool": "s_echo", "params": {}}).json, "a call")
    assert server.received("tools/call")[-1].headers["Mcp-Method"] == "tools/call"


def test_a_call_goes_again_with_the_headers_of_a_changed_schema(box, web):
    server = web(MODERN)
    service = running(box, server)
    mirrored = {"text": {"type": "string", "x-mcp-header": "Text"}}
    server.tools = [{"name": "echo", "inputSchema": {"type": "object", "properties": mirrored}}]
    mismatch = {"code": -32020, "message": "Mcp-Param-Text is missing"}

    def refuse(request):
        request.respond(400, {"jsonrpc": "2.0", "id": request.message["id"], "error": mismatch})

    once(server, "tools/call", refuse)
    assert service.call("s_echo", text="a\r\nb: é") == "a\r\nb: é"
    sent = [seen.headers["Mcp-Param-Text"] for seen in server.received("tools/call")]
    assert sent == [None, None, "=?base64?YQ0KYjogw6k=?="]
    server.overrides["tools/call"] = refuse
    assert service.fail("s_echo")["rpc_error"] == mismatch
    assert len(server.received("tools/call")) == 5


def test_json_with_line_breaks_reaches_a_stdio_client_as_one_line(box, web):
    server = web()
    client = StdioClient(box, "--no-daemon", "-c", box.config({"s": server.entry}), "s")
    client.greet()

    def pretty(request):
        return json.dumps(request.reply(text("a\nb")), indent=1)

    server.overrides["tools/call"] = lambda r: r.respond(200, pretty(r).encode(), "text/html")
    assert client.call("echo") == "a\nb"
    server.overrides["tools/call"] = lambda r: (
        r.begin(), r.event(data=pretty(r).replace("\n", "\r\ndata: ")))
    assert client.call("echo") == "a\nb"
    assert client.close() == 0


# HTTP+SSE


def test_an_endpoint_at_another_origin_gets_nothing(box, web):
    site, other = web(kind=Site), web()
    site.overrides["GET"] = lambda r: (
        r.begin(), r.event(event="endpoint", data=other.url), r.await_close())
    failure = box.serve({"s": {"url": site.origin}}).fail("s_echo")
    assert failure["kind"] == "bad_reply" and "named an endpoint" in failure["error"]
    assert not other.seen


@eras
def test_an_entry_that_says_sse_finds_streamable_http_too(box, web, era):
    server = web(era)
    server.entry["type"] = "sse"
    running(box, server)
    assert server.seen[1].method == ("GET" if era == LEGACY else "tools/list")


# libcurl


def test_libcurl_is_loaded_only_for_a_remote_server(box, web):
    service = box.serve({"s": web(MODERN).entry})
    assert not has_loaded(service.pid, "libcurl")
    service.call("s_echo")
    assert has_loaded(service.pid, "libcurl")


def test_a_libcurl_that_cannot_be_loaded_is_explained(box, web):
    (box.folder / "libcurl.so.4").write_text("")
    config = box.config({"s": web().entry})
    done = box.run("check", config, "s", env={"LD_LIBRARY_PATH": str(box.folder)})
    assert done.returncode == 8
    assert "Install libcurl 7.80 or later" in done.stdout + done.stderr
