"""Servers that work when run directly, and that a gateway's own requests or guesses could break."""

import json
from concurrent.futures import ThreadPoolExecutor

from harness import DEADLINE, until
from mcp_client import MODERN, HttpClient
from processes import children, suspended
from scripted import Scripted
from timing import HOLDING, await_state, background, gated, open_gate


def test_a_server_that_the_probe_silences_for_good_is_started_again_without_it(box):
    server = Scripted(box, "s", """
        first = json.loads(sys.stdin.buffer.readline())
        if first["method"] != "initialize":
            sys.stdin.buffer.read()
            sys.exit()
        server.handle(first)
    """)
    service = box.serve({"s": server.entry})
    assert service.call("s_echo", text="hi") == "hi"
    assert len(server.pids) == 2


def test_a_silent_server_that_is_only_slow_to_initialize_is_left_to_finish(box):
    server = Scripted(box, "s", """
        sys.stdin = open(0, "rb", buffering=0)
        sys.stdin.buffer = sys.stdin
        server.on("server/discover")(lambda request: None)
        server.on("initialize")(lambda request: time.sleep(5.5) or server.initialize(request))
    """)
    service = box.serve({"s": server.entry})
    assert service.call("s_echo", text="hi") == "hi"
    assert len(server.pids) == 1


def test_a_server_that_the_probe_confuses_gets_initialize_first_at_the_next_attempt(box):
    server = Scripted(box, "s", """
        server.on("server/discover")(lambda request: server.handlers.clear() or {})
    """)
    service = box.serve({"s": server.entry})
    assert service.fail("s_echo")["stage"] == "handshake"
    await_state(service, "s", "stopped")
    assert service.call("s_echo", text="hi") == "hi"
    assert len(server.received("server/discover")) == 1


FATAL_RESOURCES = """
    server.capabilities["resources"] = {}
    server.on("resources/list")(lambda request: sys.exit(3))
"""


def test_a_server_that_is_only_called_is_not_asked_for_its_resources(box):
    server = Scripted(box, "s", FATAL_RESOURCES)
    service = box.serve({"s": server.entry})
    assert [service.call("s_echo", text=text) for text in "ab"] == ["a", "b"]
    assert (len(server.pids), server.received("resources/list")) == (1, [])


def test_a_list_that_kills_its_server_is_asked_for_once(box):
    server = Scripted(box, "s", FATAL_RESOURCES)
    service = box.serve({"s": server.entry})
    assert service.names() == ["s_echo"]
    until(lambda: "will not be again" in service.log, "the death")
    await_state(service, "s", "stopped")
    assert [service.call("s_echo", text=text) for text in "ab"] == ["a", "b"]
    assert (len(server.pids), len(server.received("resources/list"))) == (2, 1)


SLOW_RESOURCES = """
    server.capabilities["resources"] = {}
    server.tool(lambda arguments, request: os._exit(3), "crash")
    listed = {"resources": [{"name": "r", "uri": "s://r"}]}
    server.on("resources/list")(lambda request: listed if os.path.exists("answer") else None)
"""


def crash_while_it_lists(service, server, lists):
    server.await_received("resources/list", lists)
    error = service.fail("s_crash")["error"]
    await_state(service, "s", "stopped")
    return error


def test_a_call_that_kills_its_server_does_not_cost_the_list_that_was_under_way(box):
    server = Scripted(box, "s", SLOW_RESOURCES)
    service = box.serve({"s": server.entry})
    service.tools()
    assert "will not be again" not in crash_while_it_lists(service, server, 1)
    (box.folder / "answer").touch()
    resources = HttpClient(service, version=MODERN).result("resources/list")["resources"]
    assert [resource["uri"] for resource in resources] == ["s://r"]


def test_a_list_that_is_under_way_at_a_second_death_is_blamed_whatever_else_is_open(box):
    server = Scripted(box, "s", SLOW_RESOURCES)
    service = box.serve({"s": server.entry})
    service.tools()
    crash_while_it_lists(service, server, 1)
    listing = HttpClient(service, version=MODERN).begin("resources/list")
    assert "will not be again" in crash_while_it_lists(service, server, 2)
    assert listing.reply()["result"]["resources"] == []


def test_calls_that_a_server_never_answers_leave_the_budget_to_others(box):
    mute = Scripted(box, "mute", "server.on('tools/call')(lambda request: None)")
    healthy = Scripted(box, "healthy")
    limits = {"max_buffer_bytes": 2 << 20}
    service = box.serve({"mute": mute.entry, "healthy": healthy.entry}, limits=limits)
    with ThreadPoolExecutor(10) as threads:
        for count in range(1, 11):
            threads.submit(service.fail, "mute_echo", text="x" * 200_000)
            mute.await_received("tools/call", count)
        try:
            assert service.call("healthy_echo", text="y" * 300_000) == "y" * 300_000
        finally:
            service.stop()


def test_a_log_line_shaped_like_a_reply_is_not_the_answer(box):
    server = Scripted(box, "s", """
        @server.tool
        def query(arguments, request):
            write(json.dumps({"id": request["id"], "result": {"rows": 3}}) + "\\n")
            return "the answer"
    """)
    assert box.serve({"s": server.entry}).call("s_query") == "the answer"


def test_a_change_is_listed_even_if_the_server_was_too_busy_when_first_asked(box):
    server = Scripted(box, "s", gated("""
        @server.tool
        def grow(arguments, request):
            server.tool(lambda arguments, request: "", "new")
            send(method="notifications/tools/list_changed")
            gate()
            return "grown"
    """))
    service = box.serve({"s": server.entry}, limits={"list_timeout_ms": 200})
    with ThreadPoolExecutor(1) as threads:
        growing = threads.submit(service.call, "s_grow")
        until(lambda: "keeps its old list" in service.log, "the refresh to time out")
        open_gate(server)
        assert growing.result() == "grown"
    until(lambda: service.names() == ["s_echo", "s_grow", "s_new"], "the new tool")


def test_a_process_that_cannot_be_ended_does_not_hold_up_its_successor(box):
    server = Scripted(box, "s", HOLDING, idle_timeout_ms=500, stop_grace_ms=1)
    service = box.serve({"s": server.entry})
    # The open call keeps it from idling out before its keeper is suspended.
    call = background(service.call, "s_hold")
    server.await_received("tools/call")
    (keeper,) = children(service.pid)
    with suspended(keeper):
        open_gate(server)
        assert call.result(DEADLINE) == "released"
        await_state(service, "s", "stopping")
        assert service.call("s_echo", text="b") == "b"
        assert "could not be ended within" in service.log


def test_a_program_for_another_system_is_named_as_such(box):
    program = box.folder / "foreign"
    program.write_bytes(b"\xcf\xfa\xed\xfe(\x00\x00\x01" + bytes(100))
    program.chmod(0o755)
    failure = box.serve({"s": {"command": str(program)}}).fail("s_echo")
    assert failure["kind"] == "spawn_failed"
    assert "is a program for another system" in failure["error"]


def test_a_shell_script_in_claude_desktops_config_keeps_its_variables(box):
    entry = {"command": "sh", "args": ["-c", "echo ${MODE:-dev} >&2"], "env": {"MODE": "prod"}}
    path = box.config({"s": entry}, "claude_desktop_config.json")
    assert box.serve(None, "--config", path).fail("s_echo")["error"].endswith("stderr:\nprod")


def test_arguments_under_the_wrong_key_run_nothing(box):
    server = Scripted(box, "s")
    service = box.serve({"s": server.entry}, "--tools", "mcp")
    assert service.post({"tool": "s_echo", "arguments": {"text": "a"}}).status == 400
    refusal = service.fail("mcp", action="call", server="s", tool="echo", text="a")
    assert (refusal["kind"], server.pids) == ("invalid_request", [])


def test_infinity_in_a_schema_costs_no_tool(box):
    server = Scripted(box, "s", "server.definitions[0]['inputSchema']['maximum'] = float('inf')")
    (tool,) = box.serve({"s": server.entry}).tools()
    parameters = tool["definition"]["function"]["parameters"]
    assert json.dumps(parameters) == '{"type": "object", "maximum": null, "properties": {}}'


def test_a_call_after_a_reload_outwaits_an_earlier_process_that_is_slow_to_end(box):
    server = Scripted(box, "s", "server.serve()\ntime.sleep(60)")
    service = box.serve({"s": server.entry})
    assert service.call("s_echo", text="old") == "old"
    box.config({"s": {**server.entry, "env": {"EDITION": "2"}, "timeout_ms": 200}})
    until(lambda: "reloaded the config" in service.log, "the reload")
    # On a slow machine it may time out, but only once it has been sent.
    answer = service.post({"tool": "s_echo", "params": {"text": "new"}}).json
    assert answer == {"plain_text_response": "new"} or answer["kind"] == "timeout"
    assert server.await_received("tools/call", 2)[1]["params"]["arguments"] == {"text": "new"}
