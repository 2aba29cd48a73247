"""`call` and `tools` use a daemon that is running, and behave as they do without one."""

import base64
import json
import os
import pty
import subprocess

import pytest
from attached import attach, kill_daemon, outcome, pid_of, ps, start_daemon
from harness import DEADLINE, await_end, until
from processes import SIGINT, SIGTERM, alive, send_signal
from scripted import talker

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
PICTURE = b"\x89PNG not really"
TOOLS = f"""
properties = {{"count": {{"type": "integer"}}, "tags": {{"type": "array"}}, "text": {{}}}}
server.tool(lambda given, _: json.dumps(given), "typed", description="Café \\x1b[2J 100%",
            inputSchema={{"type": "object", "properties": properties}})
server.tool(lambda *_: {{**text("no"), "isError": True}}, "refuse")
image = {{"type": "image", "mimeType": "image/png", "data": {base64.b64encode(PICTURE).decode()!r}}}
server.tool(lambda *_: {{"content": [image]}}, "draw")
server.tool(lambda *_: {{"content": [], "structuredContent": {{"n": [1, 2.50]}}}}, "structure")

@server.tool
def work(_, request):
    token = request["params"]["_meta"]["progressToken"]
    for step in (1, 2):
        params = {{"progressToken": token, "progress": step, "total": 2, "message": "é"}}
        send(method="notifications/progress", params=params)
    return "worked"
"""
COMMANDS = [
    (0, "call", "s", "typed", "count=5", "tags=a", "tags=%41é", 'text:={"n":\n1e400}'),
    (0, "call", "s", "typed", "-", "text=@large.txt"),
    (0, "call", "s", "echo", "text=a\x1b\r\nb", "--json"),
    (0, "call", "s", "work"),
    (0, "call", "s", "draw"),
    (0, "call", "s", "structure"),
    (1, "call", "s", "refuse"),
    (1, "call", "slow", "hold", "--timeout", "1", "--json"),
    (1, "call", "s", "crash", "--json"),
    (1, "call", "dead", "echo"),
    (1, "call", "missing", "echo", "--json"),
    (1, "call", "bad", "echo"),
    (2, "call", "s", "typed", "count=many"),
    (2, "call", "s", "ecko", "--json"),
    (2, "call", "s", "log"),
    (2, "call", os.fsdecode(b"\xff"), "echo"),
    (1, "tools"),
    (1, "tools", "--json"),
    (0, "tools", "s", "--refresh"),
    (0, "tools", "s", "typed"),
    (0, "tools", "s", "typed", "--json"),
    (2, "tools", "s", "ecko"),
    (2, "tools", "off"),
]


def configure(box, server, **others):
    path = "home/.config/mcpkeep/mcp.json"
    return box.config({"s": server.entry, **others}, path, list_wait_ms=50_000)


def calls_in_daemon(box):
    return sum(row.get("calls", 0) for row in ps(box))


def test_output_and_exit_codes_are_the_same_either_way(box):
    server = talker(box, script=TOOLS, deny_tools=["log"], colour="an unknown key")
    dead = talker(box, "dead", script="sys.exit('no database')")
    others = {"dead": dead.entry, "slow": talker(box, "slow").entry, "bad": {}}
    others |= {"missing": {"command": "absent"}, "off": {"command": "true", "disabled": True}}
    configure(box, server, **others)
    (box.folder / "large.txt").write_text("é%\n" * 100_000)
    start_daemon(box)
    for code, *words in COMMANDS:
        options = {"input": '{"count":\n 7}', "errors": "surrogateescape"}
        alone = outcome(box.run(*words, "--no-daemon", **options))
        assert (words, alone[0]) == (words, code)
        assert (words, outcome(box.run(*words, **options))) == (words, alone)
    assert calls_in_daemon(box) == 9


def test_they_start_no_daemon(box):
    server = talker(box)
    configure(box, server)
    assert [box.run(*words).returncode for words in (["tools"], ["call", "s", "pid"])] == [0, 0]
    assert (box.daemons(), [alive(pid) for pid in server.pids]) == ([], [False, False])


def test_a_call_shares_the_process_of_an_editor_with_the_same_identity(box):
    config = configure(box, talker(box))
    editor = attach(box, "-c", config, "s", env={"TERM": "editor"})
    pid = str(pid_of(editor))
    assert outcome(box.run("call", "s", "pid", env={"TERM": "shell"})) == (0, pid, "")
    assert box.run("call", "s", "pid", env={"TOKEN": "1"}).stdout not in ("", pid)
    assert box.run("call", "s", "pid", "--no-daemon").stdout not in ("", pid)
    piped = box.run("call", "-c", "/dev/stdin", "s", "pid", input=config.read_text())
    assert piped.stdout not in ("", pid)
    assert str(pid_of(editor)) == pid


def test_with_share_client_each_call_has_a_process_that_ends_with_it(box):
    server = talker(box, share="client")
    configure(box, server)
    start_daemon(box)
    assert [int(box.run("call", "s", "pid").stdout) for _ in range(2)] == server.pids
    await_end(*server.pids)


def test_a_call_does_not_wait_for_a_back_off(box):
    server = talker(box, script="if not os.path.exists(FOLDER + '/mended'): sys.exit(1)")
    configure(box, server)
    start_daemon(box)
    for words in (["tools"], ["call", "s", "pid"]) * 2:
        assert box.run(*words).returncode == 1
    (server.folder / "mended").touch()
    assert int(box.run("call", "s", "pid").stdout) == server.pids[4]


def test_save_writes_where_the_command_runs(box):
    configure(box, talker(box, script=TOOLS))
    start_daemon(box)
    result = box.run("call", "s", "draw", "--save", "shots")
    assert (result.returncode, "mcpkeep: saved shots/draw-1.png" in result.stderr) == (0, True)
    assert (box.folder / "shots/draw-1.png").read_bytes() == PICTURE
    assert calls_in_daemon(box) == 1


def test_refresh_asks_the_running_server_again(box):
    script = "server.tool(lambda *_: server.tool(talker.pid, 'unannounced') and '', 'sneak')"
    server = talker(box, script=script)
    editor = attach(box, "-c", configure(box, server), "s")
    editor.call("sneak")
    assert "unannounced" not in box.run("tools").stdout
    assert "unannounced" in box.run("tools", "--refresh").stdout
    assert (editor.names()[-1], len(server.pids)) == ("unannounced", 1)


def test_verbose_tells_of_the_daemon_and_the_server(box):
    configure(box, talker(box))
    daemon = start_daemon(box)
    lines = box.run("call", "s", "pid", "-v").stderr.splitlines()
    assert lines[0] == f"mcpkeep: through the daemon (process {daemon.pid})"
    assert "mcpkeep: [s] has 9 tools" in lines


def test_a_terminal_gets_the_same_colours_and_progress(box):
    configure(box, talker(box, script=TOOLS))
    start_daemon(box)

    def shown(*words, on):
        ours, theirs = pty.openpty()
        process = box.start(*words, env={"TERM": "xterm"}, **{on: theirs})
        assert process.wait(DEADLINE) == 0
        os.write(theirs, b"$")
        text = b""
        while not text.endswith(b"$"):
            text += os.read(ours, 65536)
        os.close(ours)
        os.close(theirs)
        return text

    listed = shown("tools", on="stdout")
    assert listed.startswith(b"\x1b[32ms\x1b[0m (14 tools)")
    assert listed == shown("tools", "--no-daemon", on="stdout")
    assert "\rProgress: 2/2 é\r".encode() in shown("call", "s", "work", on="stderr")


@pytest.mark.parametrize("how", [SIGINT, SIGTERM])
def test_a_signal_cancels_the_call_and_leaves_the_server_running(box, how):
    server = talker(box)
    configure(box, server)
    start_daemon(box)
    ends = []
    for count, flags in enumerate([["--no-daemon"], []], 1):
        process = box.start("call", "s", "hold", "--json", *flags, **PIPES)
        server.await_received("tools/call", count)
        send_signal(process, how)
        ends.append((*process.communicate(timeout=DEADLINE), process.returncode))
        server.await_received("notifications/cancelled", count)
    assert ends[0] == ends[1]
    assert (json.loads(ends[1][0])["kind"], ends[1][2]) == ("cancelled", 128 + how)
    assert [alive(pid) for pid in server.pids] == [False, True]


@pytest.mark.parametrize("words", [["tools"], ["call", "s", "pid"]])
def test_ctrl_c_ends_the_wait_for_a_start(box, words):
    server = talker(box, script="time.sleep(600)", stop_grace_ms=1)
    configure(box, server)
    start_daemon(box)
    process = box.start(*words, **PIPES)
    until(lambda: server.pids, "the start")
    send_signal(process, SIGINT)
    assert (process.communicate(timeout=DEADLINE)[0], process.returncode) == ("", 130)


def test_a_command_that_is_killed_has_its_call_cancelled(box):
    server = talker(box)
    configure(box, server)
    start_daemon(box)
    process = box.start("call", "s", "hold")
    (call,) = server.await_received("tools/call")
    process.kill()
    assert server.await_received("notifications/cancelled")[0]["params"]["requestId"] == call["id"]


@pytest.mark.parametrize("kind", ["disconnected", "shutting_down"])
def test_a_call_whose_daemon_ends_fails_and_is_not_made_again(box, kind):
    server = talker(box)
    configure(box, server)
    start_daemon(box)
    process = box.start("call", "s", "hold", "--json", **PIPES)
    server.await_received("tools/call")
    kill_daemon(box) if kind == "disconnected" else box.run("stop")
    out, err = process.communicate(timeout=DEADLINE)
    failure = json.loads(out)
    assert (process.returncode, failure["kind"], failure["may_have_run"]) == (1, kind, True)
    assert (err, len(server.pids)) == (f"mcpkeep: {failure['error']}\n", 1)
    await_end(*server.pids)
