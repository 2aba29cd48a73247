"""What the tests of scaling, monitoring and draining have in common."""

import os
import shutil
from pathlib import Path

import pytest
from harness import until

# For a scripted server: `work` holds its call until the test releases that job.
WORKER = """
@server.tool
def work(arguments, _):
    note("begun", f"{arguments['job']} {os.getpid()}")
    while not os.path.exists(f"{FOLDER}/release-{arguments['job']}"):
        time.sleep(0.01)
    return str(os.getpid())
server.tool(lambda *_: str(os.getpid()), "pid")
server.tool(lambda *_: {"content": [], "isError": True}, "refuse")
server.tool(lambda _, request: json.dumps(request["params"].get("_meta")), "meta")
server.serve(concurrent=True)
"""


def begun(server, count):
    """Each job that has begun and its process, once there are that many."""
    until(lambda: len(server.notes("begun")) >= count, f"{count} jobs to begin")
    return [(job, int(pid)) for job, pid in map(str.split, server.notes("begun"))]


def release(server, *jobs):
    for job in jobs:
        (server.folder / f"release-{job}").touch()


def metrics(service, headers=None):
    """The value of each series, by its name and labels as they were written."""
    reply = service.request("GET", "/metrics", headers=headers)
    assert reply.status == 200, reply.body
    lines = [line for line in reply.body.decode().splitlines() if line[0] != "#"]
    return {series: float(value) for series, _, value in (line.rpartition(" ") for line in lines)}


def await_waiting(service, count):
    """Waits until the server `s` has that many calls that it has not been sent yet."""
    until(lambda: metrics(service)['mcpkeep_queued_calls{server="s"}'] == count, f"{count} queued")


def program(name):
    """The path of a program that the system has, or that scripts/install has unpacked."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:{cache}/mcpkeep-programs")
    return found or pytest.fail(f"there is no {name}: run scripts/install test")
