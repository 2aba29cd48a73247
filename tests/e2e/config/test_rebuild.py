"""A rebuilt server takes effect without a restart."""

import shlex
import shutil

import pytest
from attached import CHANGED, attach, await_log, pid_of, ps, save
from harness import await_end
from mcp_client import connect
from processes import alive
from scripted import talker

# Its last tool is named by a file, as if compiled in.
NAMED = "server.tool(talker.pid, open(FOLDER + '/src/name').read())"


def project(box, script=NAMED, **settings):
    server = talker(box, script=script, **settings)
    (server.folder / "src").mkdir()
    (server.folder / "src/name").write_text("old")
    return server


def touch(path):
    """Appends a line, since a second write within one tick of the clock has the same time."""
    with path.open("a") as file:
        file.write("\n")


@pytest.mark.parametrize("what", ["script", "executable", "shell line", "watch"])
@pytest.mark.parametrize("way", ["daemon", "serve"])
def test_the_next_client_gets_a_rebuilt_server_and_its_new_tools(box, way, what):
    server = project(box)
    program = box.folder / "program"
    line = shlex.join(server.command)
    program.write_text(f"#!/bin/sh\nexec {line}\n")
    program.chmod(0o755)
    entry, changed = {
        "script": (server.entry, server.program),
        "executable": ({"command": "./program"}, program),
        "shell line": ({"command": "sh", "args": ["-c", line]}, server.program),
        "watch": ({**server.entry, "watch": ["server-s/src"]}, server.folder / "src/added"),
    }[what]
    config = box.config({"s": entry})
    service = box.serve(None, "-c", config) if way == "serve" else None

    def visit():
        client = connect(service, "/mcp/s") if service else attach(box, "-c", config, "s")
        seen = client.names()[-1], pid_of(client)
        client.close()
        return seen

    assert [visit(), visit()] == [("old", server.pids[0])] * 2
    (server.folder / "src/name").write_text("new")
    touch(changed)
    assert [visit(), visit()] == [("new", server.pids[1])] * 2
    await_end(server.pids[0])


@pytest.mark.parametrize("command", [
    ["sh", "-c", "exec program"],
    ["env", "A=1", "program"],
    ["sh", "-c", "exec ~/bin/program"],
    ["sh", "-c", 'exec "$HOME/bin/program"'],
    ["sh", "-c", "exec ${HOME}/bin/program"],
], ids=" ".join)
def test_a_rebuild_is_seen_where_a_shell_or_env_finds_the_program(box, command):
    server = talker(box)
    program = box.home / "bin/program"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec {shlex.join(server.command)}\n")
    program.chmod(0o755)
    box.environment["PATH"] += f":{program.parent}"

    def visit():
        client = attach(box, "--", *command)
        pid = pid_of(client)
        client.close()
        return pid

    assert [visit(), visit()] == server.pids * 2
    touch(program)
    assert [visit()] == server.pids[1:]


def test_a_rebuild_is_seen_through_the_cache_of_an_earlier_daemon(box):
    server = project(box)
    assert attach(box, "--", *server.command).names()[-1] == "old"
    box.run("stop")
    (server.folder / "src/name").write_text("new")
    touch(server.program)
    assert attach(box, "--", *server.command).names()[-1] == "new"


def test_a_project_that_was_removed_and_made_again_gets_a_process_that_is_in_it(box):
    server = talker(box, script="server.tool(lambda *_: ' '.join(os.listdir()), 'ls')")
    for name in ("old", "new"):
        (box.folder / "project").mkdir()
        (box.folder / "project" / name).touch()
        client = attach(box, "--", *server.command, cwd=box.folder / "project")
        assert client.call("ls") == name
        client.close()
        shutil.rmtree(box.folder / "project")


def test_a_rebuild_ends_a_back_off(box):
    server = talker(box, script="sys.exit(3)")
    config = box.config({"s": server.entry})
    first = attach(box, "-c", config)
    for _ in range(5):
        box.run("restart", "s")
    assert first.fail("s_pid")["retry_after_ms"] > 0
    server.rewrite("server.tool(lambda *_: 'mended', 'pid')")
    assert attach(box, "-c", config).call("s_pid") == "mended"
    assert first.call("s_pid") == "mended"


def test_an_attached_client_keeps_its_old_process_until_a_restart(box):
    server = project(box)
    command = ["--name", "s", "--", *server.command]
    first = attach(box, *command)
    old = pid_of(first)
    (server.folder / "src/name").write_text("new")
    touch(server.program)
    new = pid_of(attach(box, *command))
    assert pid_of(first) == old
    assert [(row["pid"], row["differs_in"]) for row in ps(box)] == [(old, []), (new, ["build"])]
    assert box.run("restart", "s").returncode == 0
    assert (first.names()[-1], alive(old)) == ("new", False)
    first.await_heard(CHANGED)


def test_an_entry_that_is_kept_while_broken_brings_no_old_build_back(box):
    server = project(box)
    config = box.config({"s": server.entry})
    first = attach(box, "-c", config, "s")
    pid_of(first)
    (server.folder / "src/name").write_text("new")
    touch(server.program)
    second = attach(box, "-c", box.config({"s": server.entry}, "other.json"), "s")
    new = pid_of(second)
    save(config, {"s": {**server.entry, "args": 7}})
    await_log(first, "stays as it was")
    second.close()
    assert pid_of(attach(box, "-c", box.folder / "other.json", "s")) == new


def test_entries_that_watch_different_files_do_not_replace_each_other(box):
    server = project(box)
    # Under one name, the process that no client holds would make way for the other.
    config = box.config({"a": {**server.entry, "watch": ["server-s/src"]}, "b": server.entry})
    pids = []
    for name in "abab":
        client = attach(box, "-c", config, name)
        pids.append(pid_of(client))
        client.close()
    assert pids == server.pids * 2


def test_files_that_the_server_writes_are_no_rebuild(box):
    script = """
        @server.tool
        def store(*_):
            for path in sys.argv[2:]:
                open(path.rpartition("=")[2], "a").write("more")
            return str(os.getpid())
    """
    server = talker(box, script=script)
    data = ["memory.json", "--db=store.sqlite", str(box.folder / "marked")]
    (box.folder / "marked").touch(0o755)
    pids = [pid_of(attach(box, "--", *server.command, *data), "store") for _ in range(3)]
    assert pids == server.pids * 3
