"""Clients of the daemon, and the commands that look at it."""

import json
from types import SimpleNamespace

from harness import BINARY, await_end, until
from mcp_client import StdioClient
from processes import SIGKILL, children, send_signal

CHANGED = "notifications/tools/list_changed"


def launch(box, *arguments, env=None, cwd=None, under=(), binary=BINARY, umask=-1, **traits):
    """A `mcpkeep stdio` client with its own environment. `under` is a command that runs mcpkeep."""
    words = [*under, binary]

    def start(*given, **options):
        place = {"env": env, "cwd": cwd or box.folder, "umask": umask}
        return box.start(*words[1:], *given, binary=words[0], **place, **options)

    return StdioClient(SimpleNamespace(folder=box.folder, start=start), *arguments, **traits)


def attach(box, *arguments, **options):
    """Like `launch`, and then completes the handshake."""
    client = launch(box, *arguments, **options)
    client.greet()
    return client


def pid_of(client, tool="pid"):
    return int(client.call(tool))


def log_of(client):
    return client.log_file.read_text()


def await_log(client, text, count=1):
    until(lambda: log_of(client).count(text) >= count, f"{count} of {text!r} in the log")


def folder(box, name):
    (box.folder / name).mkdir()
    return box.folder / name


def serves_alone(client):
    return bool(children(client.process.pid))


def the_daemon(box):
    (pid,) = box.daemons()
    return pid


def the_socket(box):
    (path,) = box.folder.glob("**/daemon-*.sock")
    return path


def start_daemon(box):
    """Starts a daemon in the foreground, and waits until it listens."""
    with (box.folder / "mcpkeep-daemon.log").open("ab") as log:
        process = box.start("daemon", stderr=log)
    until(lambda: box.daemons() == [process.pid], "the daemon")
    return process


def kill_daemon(box):
    pid = the_daemon(box)
    send_signal(pid, SIGKILL)
    await_end(pid)
    return pid


def ps(box, server=None):
    result = box.run("ps", "--json")
    assert (result.returncode, result.stderr) == (0, "")
    return [row for row in json.loads(result.stdout) if server in (None, row["server"])]


def states(box):
    return {row["server"]: row["state"] for row in ps(box)}


def outcome(result):
    return result.returncode, result.stdout, result.stderr


def save(path, servers, **limits):
    """As most editors do: a new file is renamed into place."""
    draft = path.with_name(path.name + "~")
    draft.write_text(json.dumps({"mcpServers": servers, "mcpkeep": limits}))
    draft.replace(path)
