"""ps, logs, restart and stop, with the daemon and with `serve`."""

import json
import re
import subprocess

import pytest
from attached import attach, kill_daemon, outcome, pid_of, ps, states, the_daemon, the_socket
from harness import DEADLINE, await_end, until
from mcp_client import connect, failure_of
from processes import alive
from scripted import talker

SAYS = """
@server.tool
def say(arguments, _):
    print(arguments["text"], file=sys.stderr, flush=True)
    return ""
"""
FAILS_UNTIL_MENDED = "if not os.path.exists(FOLDER + '/mended'): sys.exit('no database')"


@pytest.fixture(params=["daemon", "serve"])
def reach(request, box):
    """Gives a client of the server "s", and the process that it runs in."""

    def reach(server, **others):
        servers = {"s": server.entry, **others}
        if request.param == "serve":
            service = box.serve(servers)
            return connect(service, "/mcp/s", listens=True), service.pid
        return attach(box, "-c", box.config(servers), "s"), the_daemon(box)

    reach.kind = request.param
    return reach


def test_with_nothing_running_they_say_so_and_start_nothing(box):
    nothing = "mcpkeep: neither the daemon nor a `serve` is running\n"
    assert outcome(box.run("ps")) == (0, "Neither the daemon nor a `serve` is running.\n", "")
    assert ps(box) == []
    assert outcome(box.run("stop")) == (0, "The daemon is not running.\n", "")
    for command in ("logs", "restart", "stop"):
        assert outcome(box.run(command, "s")) == (1, "", nothing)
    assert list(box.home.iterdir()) == []


def test_ps_shows_each_servers_state_and_the_memory_of_its_whole_tree(box, reach):
    script = """
        child = subprocess.Popen(
            [sys.executable, "-ISuc", "x = b'x' * (64 << 20); print(); input()"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        child.stdout.readline()
    """
    others = {"idle": {"command": "true"}, "off": {"command": "true", "disabled": True}, "bad": {}}
    server = talker(box, script=script)
    client, host = reach(server, **others)
    pid = pid_of(client)
    (row,) = ps(box, "s")
    assert row.pop("memory_bytes") > 64 << 20
    assert row.pop("idle_ms") >= 0
    assert [client["agent"] for client in row.pop("client_list")] == ["test"]
    assert row == {
        "server": "s", "state": "running", "pid": pid, "clients": 1, "calls": 1, "open_calls": 0,
        "restarts": 0, "directory": str(box.folder), "differs_in": [], "host": reach.kind,
        "host_pid": host,
    }
    assert states(box) == {"s": "running", "idle": "stopped", "off": "disabled", "bad": "broken"}

    client.begin_call("hold")
    server.await_received("tools/call", 2)
    lines = box.run("ps").stdout.splitlines()
    assert f"(process {host}), mcpkeep " in lines[0]
    assert lines[1].split() == "SERVER STATE PID CLIENTS MEMORY CALLS IDLE RESTARTS".split()
    assert re.fullmatch(rf"s +running +{pid} +1 +\d+ MiB +2 +busy +0", lines[-2])


def test_ps_shows_the_last_failure_and_counts_the_restart(box, reach):
    client, _ = reach(talker(box))
    assert client.fail("crash")["kind"] == "exited"
    assert box.run("restart", "s").returncode == 0
    (row,) = ps(box, "s")
    assert (row["state"], row["restarts"], row["last_failure"]["exit_code"]) == ("running", 1, 1)
    assert '  last failure: Server "s" exited with status 1' in box.run("ps").stdout


def test_ps_clears_away_the_socket_of_a_daemon_that_has_died(box):
    attach(box, "--", *talker(box).command).close()
    path = the_socket(box)
    kill_daemon(box)
    assert (ps(box), path.exists()) == ([], False)


def test_logs_shows_stderr_as_text_with_secrets_masked(box, reach):
    client, _ = reach(talker(box, script=SAYS, env={"API_TOKEN": "swordfish-1234"}))
    client.call("say", text="one \x1b[2J\ntwo swordfish-1234")

    def said():
        lines = box.run("logs", "s").stdout.splitlines()
        found = [line.split(" stderr ")[1] for line in lines if " stderr " in line]
        return found if len(found) == 2 else None

    first, second = until(said, "both lines")
    assert (first, second[:4], "swordfish" in second) == ("one \\x1b[2J", "two ", False)
    notes = [json.loads(line) for line in box.run("logs", "--json").stdout.splitlines()]
    assert [(n["server"], n["message"]) for n in notes if n["level"] == "stderr"][0] == (
        "s", "one \x1b[2J"
    )
    assert "has 10 tools" in [note["message"] for note in notes]


def test_logs_follows_through_a_restart_until_the_end(box, reach):
    client, _ = reach(talker(box, script=SAYS))
    output = box.folder / "followed"
    with output.open("wb") as file:
        follower = box.start("logs", "s", "-f", stdout=file)
    for word in ("before", "after"):
        client.call("say", text=word)
        until(lambda: f"stderr {word}\n" in output.read_text(), word)
        assert box.run("restart", "s").returncode == 0
    assert box.run("stop", "--serve").returncode == 0
    assert follower.wait(DEADLINE) == 0
    assert output.read_text().count("stopping: a restart was asked for") == 2


def test_a_server_that_failed_its_only_client_can_still_be_looked_into(box):
    server = talker(box, script=FAILS_UNTIL_MENDED)
    request = '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}\n'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    editor = box.start("stdio", "--name", "s", "--", *server.command, **pipes)
    editor.stdin.write(request)
    editor.stdin.flush()
    assert "no database" in editor.stdout.readline()
    editor.communicate(timeout=DEADLINE)
    assert " stderr no database\n" in box.run("logs", "s").stdout


def test_restart_fails_open_calls_and_leaves_other_servers_alone(box, reach):
    server, other = talker(box), talker(box, "other")
    client, _ = reach(server, other=other.entry)
    assert outcome(box.run("restart", "other")) == (0, 'Restarted "other".\n', "")
    call = client.begin_call("hold")
    server.await_received("tools/call")
    assert outcome(box.run("restart", "s")) == (0, 'Restarted "s".\n', "")
    assert [alive(pid) for pid in server.pids + other.pids] == [False, True, True]
    failure = failure_of(call.reply()["result"])
    assert (failure["kind"], failure["may_have_run"]) == ("cancelled", True)
    assert pid_of(client) == server.pids[1]


def test_restart_ends_a_back_off_and_says_why_a_start_fails(box, reach):
    server = talker(box, "db", script=FAILS_UNTIL_MENDED)
    reach(talker(box), db=server.entry)
    for attempt in range(1, 6):
        result = box.run("restart", "db")
        assert (result.returncode, result.stdout, len(server.pids)) == (1, "", attempt)
        assert "no database" in result.stderr
    (server.folder / "mended").touch()
    assert box.run("restart", "db").returncode == 0
    assert states(box)["db"] == "running"


def test_stop_ends_a_server_until_its_next_call(box, reach):
    server = talker(box)
    client, _ = reach(server)
    pid = pid_of(client)
    assert outcome(box.run("stop", "s")) == (0, 'Stopped "s". Its next call starts it again.\n', "")
    assert not alive(pid)
    assert outcome(box.run("stop", "s")) == (0, '"s" was not running.\n', "")
    assert pid_of(client) == server.pids[1]


def test_a_wrong_name_gets_a_suggestion_and_a_broken_entry_its_reason(box, reach):
    reach(talker(box), files={"command": "true"}, bad={})
    for command in ("logs", "restart", "stop"):
        expected = 'mcpkeep: there is no server "filse"; did you mean "files"?\n'
        assert outcome(box.run(command, "filse")) == (2, "", expected)
        result = box.run(command, "bad")
        assert (result.returncode, "cannot be used: " in result.stderr) == (1, True)


def test_stop_alone_ends_the_daemon_and_a_serve_only_if_asked(box):
    server = talker(box)
    service = box.serve({"s": server.entry})
    served = int(service.call("s_pid"))
    attached = pid_of(attach(box, "--", *server.command))
    daemon = the_daemon(box)
    assert box.run("stop").stdout.splitlines() == [
        f"The daemon (process {daemon}) has stopped.",
        f"A `serve` (process {service.pid}) is left running; --serve stops it.",
    ]
    assert (alive(attached), alive(served)) == (False, True)
    assert box.run("stop", "--serve").stdout == f"A `serve` (process {service.pid}) has stopped.\n"
    assert service.process.wait(DEADLINE) == 0
    await_end(served)
