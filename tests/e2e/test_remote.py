"""Remote servers that misbehave, and what mcpkeep sends to those that do not."""

import email.utils
import json
import socket
import threading
import time

import pytest
from harness import DEADLINE, until
from keyed import add_key, call as call_with, get
from mcp_client import LEGACY, MODERN, StdioClient, connect, message
from web_server import Site, WebServer, sites, text  # noqa: F401

eras = pytest.mark.parametrize("era", [LEGACY, MODERN])


@pytest.fixture
def web(sites):  # noqa: F811
    return lambda *traits, kind=WebServer: sites(kind(*traits))


@pytest.fixture
def closed_port():
    """Bound, so that nothing else takes it, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def running(box, server, **options):
    service = box.serve({"s": server.entry}, **options)
    assert service.call("s_echo", text="first") == "first"
    return service


def essence(failure):
    return failure["kind"], failure["may_have_run"]


def once(server, method, handler):
    server.bent[method] = lambda request: (server.bent.pop(method), handler(request))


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
    server.bent["DELETE"] = lambda request: request.await_close()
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
    server.bent["resources/list"] = lambda r: r.answer({"resources": [{"uri": "a:b"}]})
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
    server.bent["tools/call"] = lambda request: request.respond(404)
    assert essence(service.fail("s_echo")) == ("url_not_found", False)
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
    server.bent["tools/call"] = lambda request: request.respond(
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
    server.bent["tools/call"] = refuse
    assert service.fail("s_echo")["rpc_error"] == mismatch
    assert len(server.received("tools/call")) == 5


def test_json_with_line_breaks_reaches_a_stdio_client_as_one_line(box, web):
    server = web()
    client = StdioClient(box, "--no-daemon", "-c", box.config({"s": server.entry}), "s")
    client.greet()

    def pretty(request):
        return json.dumps(request.reply(text("a\nb")), indent=1)

    server.bent["tools/call"] = lambda r: r.respond(200, pretty(r).encode(), "text/html")
    assert client.call("echo") == "a\nb"
    server.bent["tools/call"] = lambda r: (
        r.begin(), r.event(data=pretty(r).replace("\n", "\r\ndata: ")))
    assert client.call("echo") == "a\nb"
    assert client.close() == 0


# Connections that are cut


@eras
@pytest.mark.parametrize("cut", [
    lambda r: r.cut(),
    lambda r: r.reset(),
    lambda r: (r.begin(200, "application/json", Content_Length=99), r.wfile.write(b"{"), r.cut()),
    lambda r: (r.begin(), r.wfile.write(b'data: {"jsonrpc":')),
], ids=["closed", "reset", "in a body", "in an event"])
def test_a_call_that_is_cut_off_is_not_sent_again(box, web, era, cut):
    server = web(era)
    service = running(box, server)
    once(server, "tools/call", cut)
    assert essence(service.fail("s_echo", text="cut")) == ("disconnected", True)
    assert service.call("s_echo", text="next") == "next"
    calls = server.received("tools/call")
    assert [call.message["params"]["arguments"]["text"] for call in calls] == [
        "first", "cut", "next"]
    # libcurl would have tried again only on a connection that it had used before.
    assert calls[1].port in [seen.port for seen in server.seen[:server.seen.index(calls[1])]]


@eras
def test_a_connection_that_is_cut_after_the_reply_or_between_calls_costs_nothing(box, web, era):
    server = web(era)
    service = running(box, server)
    once(server, "tools/call", lambda r: (
        r.begin(Content_Length=999), r.event(r.reply(text("whole"))), r.cut()))
    assert service.call("s_echo") == "whole"
    assert service.call("s_echo", text="again") == "again"
    server.cut_connections()
    assert service.call("s_echo", text="and again") == "and again"


def test_a_list_that_is_cut_off_on_a_used_connection_is_asked_for_again(box, web):
    server = web(MODERN)
    once(server, "tools/list", lambda request: request.cut())
    running(box, server)
    assert len(server.received("tools/list")) == 2


def test_a_call_to_a_server_that_has_gone_was_not_sent(box, web):
    server = web(MODERN)
    service = running(box, server)
    server.close()
    failure = service.fail("s_echo")
    assert essence(failure) == ("unreachable", False)
    assert failure["error"] == (
        f'Server "s" cannot be reached at {server.origin}: Connection refused. '
        "The call was not sent.")


def test_a_reply_is_fetched_from_where_its_stream_broke(box, web):
    server = web()
    service = running(box, server)
    replies = []

    def begin(request):
        replies.append(request.reply(text("resumed")))
        request.begin()
        request.event(id="e1", retry=60)
        request.wfile.write(b"id: e2\ndata: {")

    server.bent["tools/call"] = begin
    server.await_received("GET")
    server.bent["GET"] = lambda request: (request.begin(), request.event(replies[0]))
    assert service.call("s_echo") == "resumed"
    assert server.received("GET")[-1].headers["Last-Event-ID"] == "e1"

    for status in (404, 503):
        server.bent["GET"] = lambda request: request.respond(status)
        assert service.fail("s_echo")["may_have_run"] is True
    assert (len(server.received("tools/call")), len(server.received("initialize"))) == (4, 1)


# Failures


@pytest.mark.parametrize("status, body, kind, words, code", [
    (401, b"", "unauthorized", "Run `mcpkeep login s -c ", 9),
    (403, {"error": {"message": "not\x1b yours"}}, "forbidden", "HTTP 403, not\\x1b yours", 9),
    (404, b"", "url_not_found", "is not at its URL", 9),
    (429, b"slow down", "rate_limited", "HTTP 429, slow down", 9),
    (502, b"<html><title>Bad Gateway</title>", "server_error", "HTTP 502, Bad Gateway", 9),
    (413, b"", "http_error", "HTTP 413", 9),
    (200, b"\n<!DOCTYPE html><title>Sign in</title>", "html_page", "HTTP 200, Sign in", 9),
    (200, b"OK", "bad_reply", "HTTP 200, OK", 12),
])
def test_each_answer_that_is_no_message_has_its_kind(box, web, status, body, kind, words, code):
    server, site = web(MODERN), web(kind=Site)
    site.serve = server.bent["tools/call"] = lambda request: request.respond(status, body)
    service = box.serve({"s": server.entry, "never": {"url": site.origin}})
    late, early = service.fail("s_echo"), service.fail("never_echo")
    assert essence(late) == (kind, status not in (401, 403, 404, 429))
    assert words in late["error"]
    assert (early["stage"], *essence(early)) == ("handshake", kind, False)
    assert len(server.received("tools/call")) == 1
    assert box.run("check", "config.json", "never").returncode == code


def test_a_refused_connection_and_a_name_that_is_not_found_are_told_apart(box, closed_port):
    # No query can hold a label of over 63 bytes, so no resolver is asked.
    config = box.config({
        "refused": {"url": f"http://127.0.0.1:{closed_port}/secret-path?key=secret-key"},
        "nameless": {"url": f"http://{'a' * 64}.invalid/"},
    })
    for name, kind in (("refused", "unreachable"), ("nameless", "name_not_found")):
        done = box.run("call", name, "echo", "--json", "-v", "-c", config)
        assert essence(json.loads(done.stdout)) == (kind, False)
        assert "secret" not in done.stderr
        assert box.run("check", config, name).returncode == 8


def test_a_secret_that_the_server_repeats_is_masked(box, web):
    server = web(MODERN)
    server.entry["headers"] = {"Authorization": "Bearer hunter2hunter2"}
    service = running(box, server)
    server.bent["tools/call"] = lambda r: r.respond(401, b"bad token hunter2hunter2")
    assert service.fail("s_echo")["error"] == (
        'Server "s" refused its credentials: HTTP 401, bad token **************. '
        'Check the credentials in its "headers". The call has not run.')
    assert "hunter2" not in service.log


@pytest.mark.parametrize("url, headers", [
    ("http://{}/s/hunter2hunter2/mcp", {}),
    ("http://{}/mcp?v=1&k=hunter2hunter2", {}),
    ("http://me:hunter2hunter2@{}/mcp", {}),
    ("http://hunter2hunter2:@{}/mcp", {}),
    ("http://{}/mcp", {"X-Access": "Token hunter2hunter2"}),
    ("http://{}/mcp", {"Cookie": "theme=dark; id=hunter2hunter2"}),
], ids=["path", "query", "password", "user", "header", "cookie"])
def test_a_part_of_the_url_or_of_a_header_that_the_server_repeats_is_masked(box, web, url, headers):
    site = web(kind=Site)
    site.serve = lambda request: request.respond(403, b"no mcp for hunter2hunter2 here")
    service = box.serve({"s": {"url": url.format(f"127.0.0.1:{site.port}"), "headers": headers}})
    assert "HTTP 403, no mcp for ************** here" in service.fail("s_echo")["error"]
    assert "hunter2" not in json.dumps(service.status("s")) + service.log


@pytest.mark.parametrize("method, form", [
    ("tools/call", lambda: "900"),
    ("tools/call", lambda: email.utils.formatdate(time.time() + 900, usegmt=True)),
    ("server/discover", lambda: "900"),
])
def test_nothing_is_sent_until_retry_after_has_passed(box, web, method, form):
    server = web(MODERN)
    once(server, method, lambda request: request.respond(429, Retry_After=form()))
    service = box.serve({"s": server.entry})
    for _ in range(2):
        failure = service.fail("s_echo")
        assert essence(failure) == ("rate_limited", False)
        assert 600_000 < failure["retry_after_ms"] <= 900_000
    assert [seen.method for seen in server.seen][-1:] == [method]
    assert len(server.received(method)) == 1


@pytest.mark.parametrize("later", ["another key", "an idle stop"])
def test_retry_after_outlasts_the_connection_that_met_it(box, web, later):
    server = web()
    first, second = add_key(box, "first"), add_key(box, "second")
    once(server, "tools/call", lambda request: request.respond(429, Retry_After=900))
    idling = {"idle_timeout_ms": 1} if later == "an idle stop" else {}
    service = box.serve({"s": {**server.entry, **idling}})
    assert call_with(service, first, "s_echo").json["kind"] == "rate_limited"
    if idling:
        until(lambda: get(service, first, "/api/servers").json[0]["state"] == "stopped", later)
    failure = call_with(service, first if idling else second, "s_echo").json
    assert essence(failure) == ("rate_limited", False)
    assert 600_000 < failure["retry_after_ms"] <= 900_000
    assert len(server.received("tools/call")) == 1


def test_calls_go_on_once_retry_after_has_passed(box, web):
    server = web(MODERN)
    service = running(box, server)
    once(server, "tools/call", lambda request: request.respond(429, Retry_After=1))
    assert service.fail("s_echo")["kind"] == "rate_limited"
    until(lambda: "error" not in service.post({"tool": "s_echo", "params": {}}).json, "a call")


def endless(request, start, piece=b"x" * 4096):
    request.wfile.write(start)
    while True:
        request.wfile.write(piece)


@pytest.mark.parametrize("flood, setting", [
    (lambda r: (r.begin(200, "application/json", Content_Length=10**9), r.await_close()),
     "max_message_bytes"),
    (lambda r: (r.begin(200, "application/json"), endless(r, b'{"a":"')), "max_message_bytes"),
    (lambda r: (r.begin(), endless(r, b"", b"data: more\n" * 400)), "max_message_bytes"),
    (lambda r: (r.begin(), r.event(r.reply(text("x" * 10_001)))), "max_message_bytes"),
    (lambda r: endless(r, b"HTTP/1.1 200 OK\r\n", b"X: y\r\n" * 400), "max_header_bytes"),
], ids=["announced", "body", "endless event", "event", "headers"])
def test_a_reply_past_a_limit_fails_its_call_alone(box, web, flood, setting):
    server = web(MODERN)
    service = running(box, server, limits={"max_message_bytes": 10_000})
    once(server, "tools/call", flood)
    failure = service.fail("s_echo")
    assert essence(failure) == ("limit_exceeded", True)
    assert setting in failure["error"]
    assert service.call("s_echo", text="y" * 9000) == "y" * 9000


def test_large_messages_pass_both_ways(box, web):
    assert running(box, web(MODERN)).call("s_echo", text="é" * 1_500_000) == "é" * 1_500_000


@eras
def test_a_call_that_times_out_is_cancelled_in_the_way_of_its_era(box, web, era):
    server = web(era)
    server.bent["tools/call"] = lambda request: (request.begin(), request.await_close())
    service = box.serve({"s": {**server.entry, "timeout_ms": 4000}})
    failure = service.fail("s_echo")
    assert essence(failure) == ("timeout", True)
    assert "stdin" not in failure["error"]
    until(lambda: server.abandoned == ["tools/call"], "the response to be closed")
    if era == LEGACY:
        [cancelled] = server.await_received("notifications/cancelled")
        [call] = server.received("tools/call")
        assert cancelled.message["params"]["requestId"] == call.message["id"]
    assert service.stop() == 0
    assert len(server.received("notifications/cancelled")) == (era == LEGACY)


def test_calls_run_side_by_side_and_a_hung_server_holds_up_no_other(box, web):
    server, hung = web(), web(kind=Site)
    hung.serve = lambda request: request.await_close()
    together = threading.Barrier(12, timeout=DEADLINE)
    server.bent["tools/call"] = lambda request: (together.wait(), server.serve(request))
    client = connect(box.serve({"s": server.entry, "hung": {"url": hung.origin}}))
    client.begin_call("hung_echo")
    until(lambda: hung.seen, "the hung server to be asked")
    calls = [client.begin_call("s_echo", text=str(number)) for number in range(12)]
    assert [call.reply()["result"] for call in calls] == [text(str(n)) for n in range(12)]


def test_a_flood_of_requests_from_a_server_takes_few_connections(box, web):
    server = web()
    events = server.offer_stream()
    running(box, server)
    for number in range(200):
        events.put({"message": message("ping", id=number)})
    server.await_received("POST", 200)
    assert len(server.connections) <= 20


# Redirects and proxies


def test_credentials_follow_a_redirect_within_the_origin_alone(box, web):
    near, far, front = web(), web(), web(kind=Site)
    serve = near.serve
    near.serve = lambda r: r.respond(307, Location="mcp/") if r.path == "/mcp" else serve(r)
    front.serve = lambda request: request.respond(308, Location=far.url)
    headers = {"Authorization": "Bearer secret", "X-Key": "secret"}
    service = box.serve({
        "near": {"url": near.url, "headers": headers},
        "far": {"url": front.origin, "headers": headers},
    })
    assert (service.call("near_echo", text="a"), service.call("far_echo", text="b")) == ("a", "b")
    [call] = near.received("tools/call")
    assert (call.path, call.headers["X-Key"]) == ("/mcp/", "secret")
    assert front.seen[0].headers["X-Key"] == "secret"
    assert not [seen for seen in far.seen if "secret" in str(seen.headers)]


@pytest.mark.parametrize("status, location, words", [
    (307, "/again", "redirects without end"),
    (307, "file:///nothing", "redirects to a URL that does not start with https://"),
    (302, "/elsewhere", "would lose the request"),
])
def test_a_redirect_that_leads_nowhere_is_explained(box, web, status, location, words):
    server = web(MODERN)
    service = running(box, server)
    server.bent["tools/call"] = lambda request: request.respond(status, Location=location)
    assert words in service.fail("s_echo")["error"]


def test_the_proxy_variables_are_honoured(box, web, closed_port):
    server, proxy = web(MODERN), web(MODERN)
    config = box.config({"s": server.entry})

    def call(**env):
        return box.run("call", "s", "echo", "text=hi", "-c", config, env=env)

    assert call(HTTP_PROXY=f"http://user:word@127.0.0.1:{proxy.port}").returncode == 0
    [seen] = proxy.received("tools/call")
    assert (seen.path, seen.headers["Proxy-Authorization"]) == (server.url, "Basic dXNlcjp3b3Jk")
    assert not server.seen
    dead = f"http://user:word@127.0.0.1:{closed_port}"
    refused = call(all_proxy=dead).stderr
    assert "through the proxy" in refused and "word" not in refused
    assert call(http_proxy=dead, no_proxy="example.test, 127.0.0.0/8").returncode == 0
    assert call(https_proxy=dead).returncode == 0


def test_each_client_of_the_daemon_goes_by_its_own_proxy_variables(box, web):
    server, proxy = web(MODERN), web(MODERN)
    config = box.config({"s": server.entry})
    # The first client starts the daemon, which so inherits the variable.
    box.environment["http_proxy"] = proxy.origin
    first = StdioClient(box, "-c", config, version=MODERN)
    assert first.call("s_echo", text="first") == "first"
    del box.environment["http_proxy"]
    for word in ("second", "third"):
        assert StdioClient(box, "-c", config, version=MODERN).call("s_echo", text=word) == word
    assert len(box.daemons()) == 1
    assert [len(site.received("tools/call")) for site in (proxy, server)] == [1, 2]
    assert len(server.received("server/discover")) == 1
    listed = box.run("ps")
    assert listed.returncode == 0 and "running" in listed.stdout


# HTTP+SSE


def test_an_endpoint_at_another_origin_gets_nothing(box, web):
    site, other = web(kind=Site), web()
    site.bent["GET"] = lambda r: (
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


def test_libcurl_is_loaded_only_for_a_remote_server(box, web):
    service = box.serve({"s": web(MODERN).entry})

    def is_loaded():
        with open(f"/proc/{service.pid}/maps") as maps:
            return "libcurl" in maps.read()

    assert not is_loaded()
    service.call("s_echo")
    assert is_loaded()


def test_a_libcurl_that_cannot_be_loaded_is_explained(box, web):
    (box.folder / "libcurl.so.4").write_text("")
    config = box.config({"s": web().entry})
    done = box.run("check", config, "s", env={"LD_LIBRARY_PATH": str(box.folder)})
    assert done.returncode == 8
    assert "Install libcurl 7.80 or later" in done.stdout + done.stderr
