"""What mcpkeep writes to a server, and how it reads the answers."""

import json
import socket

import pytest
from harness import DEADLINE, until
from mcp_client import KEY
from processes import alive
from scripted import Scripted
from timing import HOLDING, background, gated, open_call, open_gate, together

LEGACY_START = ["initialize", "notifications/initialized", "tools/list"]
MODERN = """
    del server.handlers["initialize"]
    server.on("server/discover")(lambda request: {
        "supportedVersions": ["2026-07-28"], "capabilities": server.capabilities})
"""


def serve(box, script="", limits=None, **settings):
    server = Scripted(box, "s", script, **settings)
    return server, box.serve({"s": server.entry}, limits=limits)


def answering(version):
    return f"""
        server.on("initialize")(lambda request: {{
            **server.initialize(request), "protocolVersion": {version!r}}})
    """


def test_no_call_is_written_before_the_handshake_has_finished(box):
    script = """
        def late(request):
            gate()
            note("received", '{"method": "(answered)"}')
            send(id=request["id"], result=server.initialize(request))
        server.on("initialize")(lambda r: threading.Thread(target=late, args=(r,)).start())
    """
    server, service = serve(box, gated(script))
    call = background(service.call, "s_echo", text="after")
    server.await_received("initialize")
    open_gate(server)
    assert call.result(DEADLINE) == "after"
    assert server.methods() == [
        "server/discover",
        "initialize",
        "(answered)",
        "notifications/initialized",
        "tools/list",
        "tools/call",
    ]


def test_a_modern_server_gets_no_handshake_and_the_version_on_every_request(box):
    server, service = serve(box, MODERN, protocol="modern")
    assert service.call("s_echo", text="hi") == "hi"
    assert server.methods() == ["server/discover", "tools/list", "tools/call"]
    for message in server.received():
        meta = message["params"]["_meta"]
        assert meta[KEY + "protocolVersion"] == "2026-07-28"
        assert meta[KEY + "clientCapabilities"] == {}
        assert meta[KEY + "clientInfo"]["name"] == "mcpkeep"


def test_a_server_that_has_changed_its_era_since_the_last_run_still_starts(box):
    server = Scripted(box, "s")
    for script, version in [("", "2025-11-25"), (MODERN, "2026-07-28"), ("", "2025-11-25")]:
        server.mutate(script)
        service = box.serve({"s": server.entry})
        assert service.call("s_echo", text="hi") == "hi"
        assert service.status("s")["catalog"]["protocol_version"] == version
        service.stop()
    assert len(server.pids) == 3


def test_a_server_that_exits_on_the_probe_gets_one_fresh_start_and_no_failure(box):
    server, service = serve(box, 'server.on("server/discover")(lambda request: os._exit(1))')
    assert service.call("s_echo", text="hi") == "hi"
    assert (len(server.pids), "last_failure" in service.status("s")) == (2, False)
    assert server.methods() == ["server/discover", *LEGACY_START, "tools/call"]


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_each_legacy_revision_is_accepted(box, version):
    _, service = serve(box, answering(version))
    assert service.call("s_echo", text="hi") == "hi"
    assert service.status("s")["catalog"]["protocol_version"] == version


def test_a_server_that_answers_with_an_unknown_version_is_stopped_and_gets_no_call(box):
    server, service = serve(box, answering("1999-01-01"))
    failure = service.fail("s_echo")
    assert (failure["kind"], failure["stage"]) == ("unsupported_version", "handshake")
    assert '"1999-01-01"' in failure["error"] and failure["may_have_run"] is False
    until(lambda: not alive(server.pids[0]), "it to be stopped")
    assert server.methods() == ["server/discover", "initialize"]


def test_pages_are_followed_by_their_cursors_the_empty_one_included(box):
    script = """
        server.tool(lambda *_: "found", "last")
        pages = {None: {"tools": server.definitions[:1], "nextCursor": 'a "b"'},
                 'a "b"': {"tools": [], "nextCursor": ""},
                 "": {"tools": server.definitions[1:]}}
        server.on("tools/list")(lambda request: pages[request["params"].get("cursor")])
    """
    server, service = serve(box, script)
    assert (service.call("s_last"), service.names()) == ("found", ["s_echo", "s_last"])
    assert len(server.received("tools/list")) == 3


def test_endless_pages_stop_at_the_cap_and_the_log_says_so(box):
    script = """
        @server.on("tools/list")
        def page(request):
            n = int(request["params"].get("cursor", 0))
            return {"tools": [{"name": f"t{n}", "inputSchema": {}}], "nextCursor": str(n + 1)}
    """
    server, service = serve(box, script, {"max_tools": 5})
    assert service.names() == [f"s_t{n}" for n in range(5)]
    assert len(server.received("tools/list")) == 6
    until(lambda: "over 5 tools (max_tools)" in service.log, "the warning")


def test_an_announced_change_is_followed_without_being_asked_for(box):
    script = """
        @server.tool
        def swap(arguments, request):
            del server.definitions[0]
            server.tool(lambda *_: "fresh", "new")
            send(method="notifications/tools/list_changed")
            return ""
    """
    server, service = serve(box, script)
    service.call("s_swap")
    server.await_received("tools/list", 2)
    until(lambda: service.names() == ["s_swap", "s_new"], "the new list")
    assert (len(server.pids), len(server.received("tools/list"))) == (1, 2)
    assert (service.call("s_new"), service.post({"tool": "s_echo"}).status) == ("fresh", 404)


def test_a_ping_is_answered_under_its_own_id_even_if_an_open_call_has_the_same(box):
    script = """
        @server.tool
        def pinging(arguments, request):
            for id in ("p", request["id"]):
                send(id=id, method="ping")
            send(id="q", method="sampling/createMessage", params={})
            answers = [json.loads(sys.stdin.buffer.readline()) for _ in range(3)]
            return json.dumps(answers)
    """
    server, service = serve(box, script)
    first, second, third = json.loads(service.call("s_pinging"))
    assert first == {"jsonrpc": "2.0", "id": "p", "result": {}}
    assert second == {"jsonrpc": "2.0", "id": server.received("tools/call")[0]["id"], "result": {}}
    assert (third["id"], third["error"]["code"]) == ("q", -32601)


@pytest.mark.parametrize("script", ["", MODERN], ids=["legacy", "modern"])
def test_messages_are_compact_and_requests_begin_with_a_fresh_integer_id(box, script):
    server, service = serve(box, script)
    together(3, lambda n: service.call("s_echo", text="a b", more=[n, {"k": None}]))
    ids = []
    for line in server.notes("received"):
        message = json.loads(line)
        assert (line, message["jsonrpc"]) == (json.dumps(message, separators=(",", ":")), "2.0")
        if not message["method"].startswith("notifications/"):
            assert line.startswith(f'{{"id":{message["id"]:d},')
            ids.append(message["id"])
    assert len(set(ids)) == len(ids) >= 5


def test_calls_to_one_server_run_at_once_and_each_gets_its_own_answer(box):
    script = """
        held = []
        @server.tool
        def meet(arguments, request):
            held.append(request)
            if len(held) == 4:
                for call in reversed(held):
                    send(id=call["id"], result=text(call["params"]["arguments"]["name"]))
    """
    server, service = serve(box, script)
    assert together(4, lambda n: service.call("s_meet", name=str(n))) == ["0", "1", "2", "3"]
    assert len(server.pids) == 1


def test_notifications_around_replies_never_pass_for_one_and_no_flood_loses_one(box):
    script = r"""
        def noise(id):
            inner = {"id": id, "progressToken": id, "progress": 1, "result": text("decoy")}
            return "".join(
                json.dumps({"params": inner, "jsonrpc": "2.0", "method": "notifications/" + name})
                + "\n" for name in ("progress", "message", "unheard_of"))

        for method in ("initialize", "tools/list", "tools/call"):
            def noisy(request, plain=server.handlers[method]):
                reply = json.dumps({"id": request["id"], "result": plain(request)})
                write(noise(request["id"]) * 500 + reply + "\n" + noise(request["id"] + 1) * 500)
            server.on(method)(noisy)
    """
    _, service = serve(box, script)
    assert together(8, lambda n: service.call("s_echo", text=str(n))) == list("01234567")


def test_a_timeout_fails_that_call_alone_and_its_late_reply_is_dropped(box):
    script = """
        server.tool(lambda *_: None, "never")
        @server.on("notifications/cancelled")
        def keep(message):
            server.late = message["params"]["requestId"]
        @server.tool
        def after(arguments, request):
            send(id=server.late, result=text("late"))
            return "own"
    """
    server, service = serve(box, script, timeout_ms=1500)
    assert service.fail("s_never") | {"error": None} == {
        "error": None,
        "kind": "timeout",
        "server": "s",
        "stage": "call",
        "may_have_run": True,
    }
    [cancellation] = server.await_received("notifications/cancelled")
    assert cancellation["params"]["requestId"] == server.received("tools/call")[0]["id"]
    assert service.call("s_after") == "own"
    assert (len(server.pids), len(server.received("tools/call"))) == (1, 2)


@pytest.mark.parametrize("how", [socket.SHUT_WR, socket.SHUT_RDWR], ids=["half", "whole"])
def test_a_callers_end_of_input_cancels_its_call_and_no_other(box, how):
    server, service = serve(box, HOLDING, timeout_ms=3_600_000)
    other = background(service.call, "s_hold")
    server.await_received("tools/call")
    with open_call(service, "s_hold") as connection:
        own = server.await_received("tools/call", 2)[1]
        connection.shutdown(how)
        server.await_received("notifications/cancelled")
    open_gate(server)
    assert other.result(DEADLINE) == "released"
    cancellations = server.received("notifications/cancelled")
    assert [message["params"]["requestId"] for message in cancellations] == [own["id"]]
    assert len(server.pids) == 1


def test_a_call_that_is_given_up_during_the_start_is_never_sent_and_the_start_goes_on(box):
    server, service = serve(box, gated("gate()"))
    with open_call(service, "s_echo") as connection:
        until(lambda: server.pids, "the start")
        connection.shutdown(socket.SHUT_WR)
        failure = json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])
    assert (failure["kind"], failure["may_have_run"]) == ("cancelled", False)
    open_gate(server)
    assert service.call("s_echo", text="next") == "next"
    assert (len(server.pids), len(server.received("tools/call"))) == (1, 1)
