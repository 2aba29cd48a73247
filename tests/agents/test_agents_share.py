"""After `adopt --share`, different agents share one process of a server."""

from pathlib import Path

import pytest
from agents import AGENTS, CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE
from counted_servers import a_tool_of_each
from harness import BINARY
from processes import children, descendants, program_of
from scene import allowed_directories, answer, pid_seen_by

CLIENT_NAMES = {
    CLAUDE: "claude-code",
    CODEX: "codex-mcp-client",
    GEMINI: "gemini-cli-mcp-client",
    OPENCODE: "opencode",
    COPILOT: "copilot-cli",
}


def share(scene, agents, commands, *options):
    for agent in agents:
        scene.user.add(agent, commands)
    scene.mcpkeep("adopt", "--share", "--yes", *options)
    # It has started each server, to check its tools.
    scene.stop_servers()


def parent_of_mcpkeep(conversation):
    """Some agents are started by a script, so this may be a descendant of the first process."""
    def is_mcpkeep(pid):
        return program_of(pid) == Path(BINARY).resolve()

    tree = [conversation.pid, *descendants(conversation.pid)]
    return next(pid for pid in tree if any(map(is_mcpkeep, children(pid))))


# Codex drops XDG_RUNTIME_DIR. The daemon must be found whether Codex or another has started it.
@pytest.mark.parametrize("order", [
    pytest.param(AGENTS, id="claude first"),
    pytest.param([CODEX, COPILOT, OPENCODE, GEMINI, CLAUDE], id="codex first"),
])
def test_five_agents_share_one_process_and_one_daemon(scene, order):
    share(scene, AGENTS, scene.servers.commands("python"))
    pids, clients = [], []
    for agent in order:
        conversation = scene.user.converse(agent)
        pids.append(pid_seen_by(conversation))
        clients.append({
            "agent": CLIENT_NAMES[agent],
            "pid": parent_of_mcpkeep(conversation),
            "project": str(scene.user.project()),
        })
    assert pids == 5 * scene.servers.pids("python")
    [row] = scene.ps()
    assert set(scene.box.daemons()) == {row["host_pid"]}
    assert row["pid"] == pids[0]
    assert sorted(row["client_list"], key=lambda client: client["pid"]) == clients


def test_projects_share_only_a_server_that_does_not_depend_on_its_folder(scene):
    names = ["memory", "python"]
    commands = scene.servers.commands(*names)
    share(scene, [CLAUDE, CODEX], commands)
    for agent, project in [(CLAUDE, "project"), (CODEX, "project"), (CLAUDE, "other")]:
        conversation = scene.user.converse(agent, project)
        for tool in a_tool_of_each(names):
            conversation.call(*tool)
    assert scene.servers.starts() == {"memory": 1, "python": 2}


def test_projects_share_a_server_that_the_user_names(scene):
    share(scene, [CLAUDE, CODEX], scene.servers.commands("python"), "--across-projects", "python")
    here, there = scene.user.converse(CLAUDE), scene.user.converse(CODEX, "other")
    assert [pid_seen_by(here), pid_seen_by(there)] == 2 * scene.servers.pids("python")


def test_agents_with_the_same_roots_share_a_server_that_asks_for_them(scene):
    agents = [CLAUDE, GEMINI, OPENCODE]
    share(scene, agents, {"files": scene.servers.command("files", scene.user.project("given"))})
    for agent in agents:
        assert allowed_directories(scene.user.converse(agent)) == [str(scene.user.project())]
    assert scene.servers.starts() == {"files": 1}


def test_the_models_key_is_withheld_and_another_profile_still_splits(scene):
    share(scene, [CLAUDE, OPENCODE], scene.servers.commands("python"))
    pids = []
    for agent, profile in [(CLAUDE, "work"), (OPENCODE, "work"), (CLAUDE, "private")]:
        conversation = scene.user.converse(agent, variables={"AWS_PROFILE": profile})
        assert answer(conversation, "variable", name="AWS_PROFILE") == profile
        assert answer(conversation, "variable", name="ANTHROPIC_API_KEY") == "unset"
        pids.append(pid_seen_by(conversation))
    work, private = scene.servers.pids("python")
    assert pids == [work, work, private]
