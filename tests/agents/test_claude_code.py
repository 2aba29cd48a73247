"""Servers that are slow, ask for roots, have failed, or speak first, under Claude Code."""

import json
import shlex

import pytest
from agents import CLAUDE
from harness import BINARY, until
from processes import SIGUSR1, send_signal
from scene import allowed_directories, pid_seen_by

CHANNEL_EVENT = "notifications/claude/channel"


def test_a_server_that_starts_slower_than_the_wait_for_discover_runs_once(scene):
    # After 3 s without an answer to server/discover, Claude Code sends initialize.
    scene.add_adopted(CLAUDE, {"python": scene.servers.command("python", first="sleep 5")})
    assert [pid_seen_by(scene.user.converse(CLAUDE))] == scene.servers.pids("python")


@pytest.mark.parametrize("first", ["", "sleep 5"], ids=["quick", "slow"])
def test_a_server_that_asks_for_roots_runs_once_for_each_project_and_gets_them(scene, first):
    given = scene.user.project("given")
    scene.add_adopted(CLAUDE, {"files": scene.servers.command("files", given, first=first)})
    for project, starts in [("project", 1), ("project", 1), ("other", 2)]:
        conversation = scene.user.converse(CLAUDE, project)
        assert allowed_directories(conversation) == [str(scene.user.project(project))]
        assert scene.servers.starts() == {"files": starts}


@pytest.mark.parametrize("seconds, first_stays", [(40, True), (8, False)])
def test_a_start_that_one_conversation_gave_up_on_is_found_ready_by_the_next(
    scene, seconds, first_stays
):
    # Claude Code gives up on a server after 30 s, or when the conversation ends.
    scene.add_adopted(CLAUDE, {"python": scene.servers.command("python", first=f"sleep {seconds}")})
    first = scene.user.converse(CLAUDE)
    [pid] = until(lambda: scene.servers.pids("python"), "the server to start")
    if not first_stays:
        first.end()
    until(lambda: [(row.get("pid"), row["state"]) for row in scene.ps()] == [(pid, "running")],
          "the server to be ready", seconds + 30)
    assert pid_seen_by(scene.user.converse(CLAUDE)) == pid
    assert scene.servers.pids("python") == [pid]


def test_mcp_list_does_not_say_connected_while_a_cached_server_fails_to_start(scene):
    def status():
        lines = scene.user.run(CLAUDE, ["mcp", "list"]).splitlines()
        [line] = [line for line in lines if line.startswith("python: ")]
        return line.partition(" - ")[2][2:]

    fault = scene.folder / "fault"
    first = f"if [ -e {shlex.quote(str(fault))} ]; then echo no database >&2; exit 3; fi"
    scene.add_adopted(CLAUDE, {"python": scene.servers.command("python", first=first)})
    # It checks servers only in a folder that the user has said they trust.
    path = scene.user.home / ".claude.json"
    projects = {str(scene.user.project()): {"hasTrustDialogAccepted": True}}
    path.write_text(json.dumps({**json.loads(path.read_text()), "projects": projects}))
    assert status() == "Connected"
    scene.stop_servers()

    fault.touch()
    conversation = scene.user.converse(CLAUDE)
    assert "no database" in json.dumps(conversation.call("python", "pid"))
    conversation.end()
    assert status().startswith("Failed to connect")
    scene.stop_servers()
    assert status().startswith("Failed to connect")

    fault.unlink()
    until(lambda: status() == "Connected", "the back-off to end")


def test_each_conversation_gets_its_own_channels_events_without_a_call(scene):
    """Offline, Claude Code hands no event to the model, so `tee` records what it is sent."""
    folder = scene.user.project("channel")
    command = [BINARY, "stdio", "--name", "channel", "--",
               *scene.servers.command("channel", folder)]
    line = f"{shlex.join(command)} | tee {shlex.quote(str(folder))}/sent-to-$PPID"
    scene.user.add(CLAUDE, {"channel": ["sh", "-c", line]})

    def converse():
        conversation = scene.user.converse(CLAUDE)
        conversation.await_tools([("channel", "reply")])
        return conversation

    def sent_to(conversation):
        lines = (folder / f"sent-to-{conversation.pid}").read_text().split("\n")[:-1]
        return list(map(json.loads, lines))

    def events(conversation):
        return [message["params"] for message in sent_to(conversation)
                if message.get("method") == CHANNEL_EVENT]

    def check(conversations, pids):
        for conversation, pid in zip(conversations, pids, strict=True):
            until((folder / f"{pid}.ready").exists, "the channel's handshake")
            send_signal(pid, SIGUSR1)
            until(lambda: events(conversation), "the event")
        for conversation, pid in zip(conversations, pids):
            assert events(conversation) == [{"content": f"from {pid}"}]
            # Claude Code ignores a channel unless it is declared in the answer to initialize.
            results = [message.get("result", {}) for message in sent_to(conversation)]
            [greeting] = [result for result in results if "protocolVersion" in result]
            assert greeting["capabilities"]["experimental"] == {"claude/channel": {}}

    cold = converse()
    check([cold], scene.servers.pids("channel"))
    cold.end()
    scene.stop_servers()

    warm = []
    for count in (1, 2):
        warm.append(converse())
        until(lambda: len(scene.servers.pids("channel")) == count, "the channel to start")
    check(warm, scene.servers.pids("channel"))
