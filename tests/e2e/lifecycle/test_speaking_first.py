"""Servers that start with their client, since they may speak without ever being called."""

import pytest
from attached import attach, launch, pid_of, ps, save
from harness import await_end, until
from mcp_client import KEY, LEGACY, MODERN, connect
from processes import SIGKILL, SIGUSR1, alive, send_signal
from scripted import talker

EVENT, LOG = "notifications/claude/channel", "notifications/message"
# At each SIGUSR1 it sends the notification that `{}` is filled with.
SPEAKS = """
params = {{"level": "info", "data": os.getpid()}}
signal.signal(signal.SIGUSR1, lambda *_: send(method={!r}, params=params))
"""
CHANNEL = SPEAKS.format(EVENT) + 'server.capabilities["experimental"] = {"claude/channel": {}}\n'


def warm_cache(box, *arguments):
    client = attach(box, *arguments)
    client.names()
    assert (client.close(), box.run("stop").returncode) == (0, 0)


def await_running(box, count):
    def running():
        pids = [row["pid"] for row in ps(box) if row["state"] == "running"]
        return pids if len(pids) == count else None

    return until(running, f"{count} running servers")


def test_a_server_starts_with_its_client_and_stays_while_that_does(box):
    server = talker(box, script=SPEAKS.format(LOG), start="attach", idle_timeout_ms=50)
    other = talker(box, "other", idle_timeout_ms=200)
    command = ["-c", box.config({"s": server.entry, "other": other.entry})]
    warm_cache(box, *command)
    clients = [attach(box, *command), attach(box, *command)]
    (pid,) = await_running(box, 1)
    assert (pid, len(other.pids)) == (server.pids[1], 1)
    await_end(pid_of(clients[0], "other_pid"))
    send_signal(pid, SIGUSR1)
    for client in clients:
        assert client.await_heard(LOG) == [{"level": "info", "data": pid}]
    assert [client.close() for client in clients] == [0, 0]
    await_end(pid)


def test_what_such_a_server_logs_during_a_call_is_the_callers_alone(box):
    command = ["--set", "start=attach", "--", *talker(box).command]
    a, b = attach(box, *command), attach(box, *command)
    a.call("log", text="private")
    b.result("ping")
    assert (a.heard(LOG), b.heard(LOG)) == ([{"level": "info", "data": "private"}], [])


def test_such_a_server_is_started_again_when_it_dies(box):
    server = talker(box)
    attach(box, "--set", "start=attach", "--", *server.command)
    send_signal(*await_running(box, 1), SIGKILL)
    until(lambda: len(server.pids) == 2, "the second start")


def test_a_session_over_http_starts_it_and_the_broker_does_not(box):
    server = talker(box, start="attach")
    command = ["-c", box.config({"s": server.entry})]
    warm_cache(box, *command)
    service = box.serve({"s": server.entry})
    assert connect(service, "/mcp?mode=broker").names() == ["mcp"]
    assert (service.status("s")["state"], service.status("s")["starts"]) == ("stopped", 0)
    connect(service)
    until(lambda: service.status("s")["state"] == "running", "the start")


def test_a_saved_config_starts_it_for_the_clients_that_are_there(box):
    server = talker(box)
    config = box.config({"s": server.entry})
    warm_cache(box, "-c", config)
    attach(box, "-c", config)
    save(config, {"s": {**server.entry, "start": "attach"}})
    assert await_running(box, 1) == server.pids[1:]


def test_another_value_of_start_is_refused(box):
    result = box.run("stdio", "--no-daemon", "--set", "start=always", "--", "true")
    assert result.returncode == 2
    assert '"start" must be one of "demand", "attach"' in result.stderr


@pytest.mark.parametrize("endpoint", [["s"], []], ids=["its own endpoint", "all as one"])
@pytest.mark.parametrize("is_cached", [False, True])
def test_a_channel_has_a_process_for_each_client_which_alone_hears_it(box, endpoint, is_cached):
    server = talker(box, script=CHANNEL)
    command = ["-c", box.config({"s": server.entry}), *endpoint]
    if is_cached:
        warm_cache(box, *command)
    clients = []
    for count in (1, 2):
        clients.append(launch(box, *command))
        assert clients[-1].greet()["capabilities"]["experimental"] == {"claude/channel": {}}
        await_running(box, count)
    pids = server.pids[is_cached:]
    for pid in pids:
        send_signal(pid, SIGUSR1)
    assert [[event["data"] for event in c.await_heard(EVENT)] for c in clients] == [
        [pids[0]], [pids[1]]
    ]
    assert clients[0].close() == 0
    await_end(pids[0])
    assert (alive(pids[1]), len(pids)) == (True, 2)


def test_claude_code_is_sent_to_the_legacy_era_for_a_channel_and_other_clients_are_not(box):
    server = talker(box, script=CHANNEL)
    client = launch(box, "--", *server.command, version=MODERN)
    meta = {KEY + "clientInfo": {"name": "claude-code", "version": "2"}}
    assert client.error("server/discover", meta=meta)["code"] == -32601
    client.version = LEGACY
    client.greet()
    send_signal(*await_running(box, 1), SIGUSR1)
    assert [event["data"] for event in client.await_heard(EVENT)] == server.pids
    assert pid_of(attach(box, "--", *server.command, version=MODERN)) == server.pids[1]
