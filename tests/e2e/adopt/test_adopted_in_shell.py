"""`tools`, `call` and `check` without a config: they use the clients' adopted entries."""

import json
import os

import pytest
from attached import attach, folder, outcome
from client_files import CLAUDE, adopt, claude, codex, cursor, put, servers_in, share, wrapped
from scripted import Scripted

OWN = "home/.config/mcpkeep/mcp.json"
PID = "server.tool(lambda *_: str(os.getpid()), 'pid')"


def listed(box, *arguments, code=0, **options):
    result = box.run("tools", "--json", *arguments, **options)
    assert result.returncode == code, result.stderr
    return [server["server"] for server in json.loads(result.stdout)]


def test_they_use_the_enabled_adopted_entries_of_the_user_and_of_this_project(box):
    server = Scripted(box, "s")
    adopted = wrapped("s", *server.command)
    here, elsewhere = folder(box, "here"), folder(box, "elsewhere")
    (here / ".git").mkdir()
    put(box, CLAUDE, {
        "mcpServers": {"user": adopted, "direct": server.entry},
        "projects": {
            str(here): {"mcpServers": {"local": adopted, "off": adopted},
                        "disabledMcpServers": ["off"]},
            str(elsewhere): {"mcpServers": {"other": adopted}},
        },
    })
    codex(box, codex=adopted, disabled={**adopted, "enabled": False})
    put(box, "here/.cursor/mcp.json", {"mcpServers": {"project": adopted}})
    put(box, "elsewhere/.cursor/mcp.json", {"mcpServers": {"far": adopted}})
    inside = folder(box, "here/src")

    assert listed(box, cwd=inside) == ["user", "local", "codex", "project"]
    assert outcome(box.run("call", "project", "echo", "text=hi", cwd=inside)) == (0, "hi", "")
    assert outcome(box.run("check", "codex", cwd=inside)) == (
        0, "OK: codex -> scripted 1.0, 1 tools\n", ""
    )
    assert box.run("check", cwd=inside).stderr == "4 of 4 servers passed\n"
    assert box.daemons() == []


def test_with_nothing_adopted_there_is_still_no_config(box):
    cursor(box, s=Scripted(box, "s").entry)
    message = (f"no config found: looked for ./.mcp.json, ./mcp.json, {box.folder / OWN}; "
               "create one, or name one with --config FILE\n")
    assert outcome(box.run("tools")) == (1, "", "mcpkeep: " + message)
    assert outcome(box.run("check")) == (3, "FAIL: " + message, "")


def test_a_config_with_servers_comes_first_and_one_with_settings_still_applies(box):
    server = Scripted(box, "s", "server.tool(text, 'second')")
    cursor(box, s=wrapped("s", *server.command))
    settings = put(box, OWN, {"mcpkeep": {"max_tools": 1}})
    for arguments in ([], ["-c", settings]):
        result = box.run("tools", "s", "--json", "--refresh", *arguments)
        assert [tool["name"] for tool in json.loads(result.stdout)["tools"]] == ["echo"]
    assert box.run("check", put(box, "empty.json", {"mcpServers": {}})).returncode == 5
    put(box, OWN, {"mcpServers": {"own": server.entry}})
    assert listed(box) == ["own"]


def test_stdio_and_serve_never_use_them(box):
    server = Scripted(box, "s")
    put(box, ".cursor/mcp.json", {"mcpServers": {"s": wrapped("s", *server.command)}})
    for arguments in (["stdio"], ["serve", "--port", "0"]):
        result = box.run(*arguments)
        assert (result.returncode, "no config found" in result.stderr) == (1, True)
    put(box, OWN, {"mcpkeep": {"max_tools": 9}})
    assert attach(box).names() == []
    assert (box.serve().names(), server.pids) == ([], [])


def test_namesakes_count_once_and_are_refused_if_they_differ(box):
    same, other = Scripted(box, "same"), Scripted(box, "other")
    first = claude(box, same=same.entry, other={**other.entry, "env": {"TOKEN": "hunter2"}})
    second = codex(box, other={**other.entry, "env": {"TOKEN": "hunter3"}}, same=same.entry)
    adopt(box)
    line = first.read_text().split("\n").index('    "other": {') + 1
    problem = (f"{first}:{line}: it differs in $TOKEN from the entry of that name in {second}:1; "
               "choose a file with --config")

    assert outcome(box.run("call", "same", "echo", "text=hi", env={"ONLY_CLAUDE": "1"})) == (
        0, "hi", ""
    )
    assert listed(box, code=1) == ["same", "other"]
    result = box.run("call", "other", "echo")
    assert result.returncode == 1 and problem in result.stderr and "hunter" not in result.stderr
    assert outcome(box.run("check", "other")) == (
        5, f'FAIL: Server "other" cannot be used: {problem}.\n', ""
    )
    assert other.pids == []
    assert box.run("call", "-c", second, "other", "echo").returncode == 0


def test_the_clients_tool_filter_and_the_wrappers_settings_apply(box):
    server = Scripted(box, "s", "for name in 'ab': server.tool(text, name)")
    entry = wrapped("s", *server.command, settings=['deny_tools=["a"]'])
    codex(box, s={**entry, "disabled_tools": ["b"]})
    tools = json.loads(box.run("tools", "s", "--json").stdout)["tools"]
    assert [tool["name"] for tool in tools] == ["echo"]


def test_a_call_goes_to_the_process_that_the_agents_share(box):
    server = Scripted(box, "s", PID, env={"OWN": "1"})
    path, _ = claude(box, s=server.entry), codex(box, s=server.entry)
    share(box)
    agent = attach(box, *servers_in(path)["s"]["args"][1:], env={"OWN": "1", "AI_AGENT": "x"})
    pid = agent.call("pid")
    assert outcome(box.run("call", "s", "pid", env={"EDITOR": "vi"})) == (0, pid, "")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_in_a_folder_above_is_not_used(box):
    server = Scripted(box, "s")
    cursor(box, own=wrapped("own", *server.command))
    (box.folder / ".git").mkdir()
    path = put(box, ".mcp.json", {"mcpServers": {"theirs": wrapped("s", *server.command)}})
    os.chown(path, 1234, 1234)
    result = box.run("tools", "--json", cwd=folder(box, "below"))
    assert [server["server"] for server in json.loads(result.stdout)] == ["own"]
    assert result.stderr == (
        f"mcpkeep: warning: {path}:1: it is another user's file; name it with --config to use it\n"
    )
