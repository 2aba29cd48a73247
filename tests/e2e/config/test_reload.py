"""A saved config takes effect without a restart."""

import json
import os
from types import SimpleNamespace

import pytest
from attached import CHANGED, attach, await_log, log_of, pid_of, save, the_daemon
from harness import await_end, until
from mcp_client import LEGACY, MODERN, connect, text_of
from processes import SIGHUP, alive, send_signal
from scripted import talker
from timing import gated, open_gate

RELOADED = "reloaded the config"
REFUSED = "the config is not reloaded, and nothing changes"
VARIABLE = "server.tool(lambda *_: os.environ.get('V', ''), 'variable')"


def open_on(box, way, config, **traits):
    """A client of all servers that hears of changes, with the log and the pid of its host."""
    if way == "serve":
        service = box.serve(None, "-c", config)
        client = connect(service, listens=traits.get("version") != MODERN, **traits)
        client.log_file, pid = service.log_file, service.pid
    else:
        alone = ["--no-daemon"] if way == "alone" else []
        client = attach(box, "-c", config, "--log-level", "info", *alone, **traits)
        pid = client.process.pid if alone else the_daemon(box)
    if client.version == MODERN:
        client.begin("subscriptions/listen", notifications={"toolsListChanged": True})
        client.await_heard("notifications/subscriptions/acknowledged")
    return SimpleNamespace(client=client, pid=pid)


def servers_of(client):
    return sorted({name.partition("_")[0] for name in client.names()})


def changes_heard(client, server):
    """Whatever has been announced by now comes before a mark on the same stream."""
    before = len(client.heard("notifications/prompts/list_changed"))
    client.names("prompts")
    client.call(server + "_grow", list="prompts")
    client.await_heard("notifications/prompts/list_changed", before + 1)
    return len(client.heard(CHANGED))


ways = pytest.mark.parametrize("way", ["daemon", "alone", "serve"])


@ways
@pytest.mark.parametrize("era", [LEGACY, MODERN])
def test_one_save_changes_many_servers_and_is_announced_once(box, way, era):
    servers = {name: talker(box, name, script=VARIABLE) for name in "kept changed gone new".split()}
    entries = {name: server.entry for name, server in servers.items()}
    new = entries.pop("new")
    config = box.config(entries, list_wait_ms=50_000)
    client = open_on(box, way, config, version=era).client
    assert servers_of(client) == ["changed", "gone", "kept"]
    kept, changed, gone = (pid_of(client, name + "_pid") for name in entries)
    before = len(client.heard(CHANGED))

    entries = {"kept": entries["kept"], "changed": {**entries["changed"], "env": {"V": "2"}}}
    save(config, {"new": new, **entries}, list_wait_ms=50_000)
    client.await_heard(CHANGED, before + 1)
    assert servers_of(client) == ["changed", "kept", "new"]
    assert (client.call("changed_variable"), pid_of(client, "kept_pid")) == ("2", kept)
    assert client.error("tools/call", name="gone_pid")["code"] == -32602
    await_end(changed, gone)
    if era == LEGACY:
        assert changes_heard(client, "kept") == before + 1
    else:
        client.call("kept_grow", list="tools")
        until(lambda: "kept_new" in client.names(), "the new tool")
        assert len(client.await_heard(CHANGED, before + 2)) == before + 2


@ways
def test_a_changed_server_finishes_its_open_call_first(box, way):
    script = gated("""
        @server.tool
        def slow(*_):
            gate()
            return str(os.getpid())
    """)
    server = talker(box, script=script, stop_grace_ms=1)
    config = box.config({"s": server.entry})
    client = open_on(box, way, config).client
    call = client.begin_call("s_slow")
    server.await_received("tools/call")
    save(config, {"s": {**server.entry, "env": {"V": "2"}}})
    await_log(client, RELOADED)
    new = pid_of(client, "s_pid")
    open_gate(server)
    assert [int(text_of(call.reply()["result"])), new] == server.pids
    await_end(server.pids[0])


def test_a_new_process_waits_for_the_end_of_the_idle_one_that_it_replaces(box):
    script = """
        os.mkdir(FOLDER + "/lock")
        server.serve()
        time.sleep(0.2)
        os.rmdir(FOLDER + "/lock")
    """
    server = talker(box, script=script, stop_grace_ms=30_000)
    config = box.config({"s": server.entry})
    client = open_on(box, "daemon", config).client
    pid_of(client, "s_pid")
    save(config, {"s": {**server.entry, "env": {"V": "2"}}})
    await_log(client, RELOADED)
    assert pid_of(client, "s_pid") == server.pids[1]


@ways
def test_new_policy_or_timeouts_keep_the_process(box, way):
    server = talker(box)
    config = box.config({"s": server.entry}, list_wait_ms=50_000)
    client = open_on(box, way, config).client
    client.names()
    save(config, {"s": {**server.entry, "timeout_ms": 99_000}})
    await_log(client, RELOADED)
    save(config, {"s": {**server.entry, "deny_tools": ["echo"]}})
    await_log(client, RELOADED, 2)
    assert "s_echo" not in client.names()
    assert (changes_heard(client, "s"), [pid_of(client, "s_pid")]) == (1, server.pids)


@ways
def test_a_half_written_invalid_or_missing_file_changes_nothing(box, way):
    server = talker(box)
    config = box.config({"s": server.entry}, list_wait_ms=50_000)
    whole = config.read_text()
    client = open_on(box, way, config).client
    names, pid = client.names(), pid_of(client, "s_pid")
    for text, why in [(whole[:-9], "config.json:"), ("[]", "config.json"), (None, "No such file")]:
        since = len(log_of(client))
        config.unlink() if text is None else config.write_text(text)
        until(lambda: REFUSED in log_of(client)[since:], "the refusal")
        until(lambda: why in log_of(client)[since:], why)
        assert (client.names(), pid_of(client, "s_pid")) == (names, pid)
    save(config, {"s": {**server.entry, "args": 7}})
    await_log(client, "[s] stays as it was, until its entry is mended")
    config.write_text(whole)
    await_log(client, RELOADED, 2)
    assert (pid_of(client, "s_pid"), changes_heard(client, "s")) == (pid, 0)
    if way == "daemon":
        until(lambda: REFUSED in box.daemon_log, "the daemon's own log")


def test_a_linked_config_is_followed_wherever_it_leads(box):
    entry = talker(box).entry
    first, second = (box.config({name: entry}, f"{name}/mcp.json") for name in ("a", "b"))
    current, config = box.folder / "current", box.folder / "linked.json"
    current.symlink_to("a")
    config.symlink_to("current/mcp.json")
    client = open_on(box, "daemon", config).client

    def point(link, target):
        (box.folder / "draft").symlink_to(target)
        (box.folder / "draft").replace(link)

    def replace_folder():
        first.parent.rename(box.folder / "old")
        box.config({"f": entry}, "a/mcp.json")

    steps = {
        "c": lambda: save(first, {"c": entry}),
        "b": lambda: point(current, "b"),
        "d": lambda: second.write_text(json.dumps({"mcpServers": {"d": entry}})),
        "c ": lambda: point(config, first),
        "f": replace_folder,
        "g": lambda: save(config, {"g": entry}),
        "h": lambda: save(config, {"h": entry}),
    }
    for name, step in steps.items():
        step()
        until(lambda: servers_of(client) == [name.strip()], f"the server {name}")


def test_a_saved_env_file_is_a_change_too(box):
    variables = box.folder / ".env"
    variables.write_text("V=1\n")
    server = talker(box, script=VARIABLE, envFile=str(variables))
    client = open_on(box, "daemon", box.config({"s": server.entry})).client
    assert client.call("s_variable") == "1"
    variables.write_text("V=2\n")
    await_log(client, RELOADED)
    assert client.call("s_variable") == "2"


@pytest.mark.parametrize("way", ["daemon", "serve"])
def test_sighup_reloads_what_no_watch_has_seen(box, way):
    entry = talker(box).entry
    config = box.config({"a": entry})
    (box.folder / "elsewhere").mkdir()
    os.link(config, box.folder / "elsewhere/same.json")
    host = open_on(box, way, config)
    assert servers_of(host.client) == ["a"]
    (box.folder / "elsewhere/same.json").write_text(json.dumps({"mcpServers": {"b": entry}}))
    send_signal(host.pid, SIGHUP)
    until(lambda: servers_of(host.client) == ["b"], "the reload")


def test_clients_of_one_config_move_together_and_others_keep_the_old_process(box):
    server = talker(box)
    config = box.config({"s": server.entry})
    movers = [open_on(box, "daemon", config).client for _ in range(2)]
    stayer = open_on(box, "daemon", box.config({"s": server.entry}, "other.json")).client
    (old,) = {pid_of(client, "s_pid") for client in [*movers, stayer]}
    save(config, {"s": {**server.entry, "env": {"V": "2"}}})
    for client in movers:
        await_log(client, RELOADED)
    assert [pid_of(client, "s_pid") for client in movers] == server.pids[1:] * 2
    assert (pid_of(stayer, "s_pid"), stayer.heard(CHANGED)) == (old, [])


def test_a_call_that_waits_for_a_start_goes_to_the_mended_entry(box):
    server = talker(box, script="if 'V' not in os.environ: time.sleep(600)", stop_grace_ms=1)
    config = box.config({"s": server.entry})
    call = open_on(box, "daemon", config).client.begin_call("s_pid")
    until(lambda: server.pids, "the start")
    save(config, {"s": {**server.entry, "env": {"V": "2"}}})
    assert int(text_of(call.reply()["result"])) == server.pids[1]
    assert not alive(server.pids[0])


def test_a_subscription_moves_to_the_new_process(box):
    server = talker(box)
    config = box.config({"s": server.entry})
    client = open_on(box, "daemon", config).client
    client.result("resources/subscribe", uri="s://own")
    save(config, {"s": {**server.entry, "env": {"V": "2"}}})
    server.await_received("resources/subscribe", 2)
    client.call("s_update", uri="s://own")
    assert client.await_heard("notifications/resources/updated") == [{"uri": "s://own"}]


def test_a_client_of_one_server_is_told_when_that_has_left_the_config(box):
    server = talker(box)
    config = box.config({"s": server.entry})
    client = attach(box, "-c", config, "s")
    pid = pid_of(client)
    save(config, {"other": {"command": "true"}})
    await_end(pid)
    assert "is no longer in the config" in client.error("tools/call", name="pid")["message"]
    save(config, {"s": server.entry})
    client.await_heard(CHANGED, 2)
    assert pid_of(client) == server.pids[1]
