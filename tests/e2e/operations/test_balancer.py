"""Three instances behind deploy/haproxy.cfg, under load from the official clients of both eras."""

import json
import os
import socket
import subprocess
import time

import pytest
from certificates import make_certificates
from harness import DEADLINE, NODE, ROOT, Service, until
from operating import program
from processes import SIGINT, SIGKILL, send_signal
from scripted import Scripted

KEY = "a-key-for-this-test"
CLIENTS = 6
SERVER = """
@server.tool
def job(arguments, _):
    instance = os.environ["INSTANCE"]
    is_held = os.path.exists(f"{FOLDER}/hold-{instance}")
    note("jobs", f"{arguments['job']} {instance} {is_held}")
    time.sleep(3600 if is_held else 0.1)
    return instance
server.serve(concurrent=True)
"""


class Cluster:
    def __init__(self, box):
        self.box = box
        self.server = Scripted(box, "s", SERVER)
        box.config({"s": self.server.entry})
        (box.folder / "secret").write_text(32 * "5e")
        self.instances = {}
        for number in "123":
            self.start(number)
        self.load = self.start_load(self.start_balancer())
        self.await_calls(lambda calls: len({call["client"] for call in calls}) == CLIENTS)

    def start(self, number):
        """On an address of its own, where no other test can take its port while it is down."""
        host = f"127.{1 + os.getpid() // 256 % 250}.{os.getpid() % 256}.{number}"
        port = self.instances[number].address[1] if number in self.instances else 0
        log_file = self.box.folder / f"mcpkeep-{number}-{port}.log"
        with log_file.open("wb") as log:
            process = self.box.start(
                "serve", "-c", "config.json", "--host", host, "--port", port, "--drain", 600,
                "--api-key", KEY, "--session-secret-file", "secret",
                env={"INSTANCE": number}, stdout=subprocess.PIPE, stderr=log,
            )
        self.instances[number] = Service(process, log_file)

    def start_balancer(self):
        make_certificates(self.box.folder)
        (self.box.folder / "server.key").rename(self.box.folder / "server.pem.key")
        settings = {f"MCPKEEP_INSTANCE_{n}": "%s:%d" % s.address for n, s in self.instances.items()}
        with socket.create_server(("127.0.0.1", 0)) as listener:
            settings["MCPKEEP_LISTEN"] = f"fd@{listener.fileno()}"
            settings["MCPKEEP_CERTIFICATE"] = str(self.box.folder / "server.pem")
            self.box.start("-db", "-f", ROOT / "deploy/haproxy.cfg", binary=program("haproxy"),
                           env=settings, pass_fds=[listener.fileno()])
            return f"https://127.0.0.1:{listener.getsockname()[1]}/mcp"

    def start_load(self, url):
        with (self.box.folder / "calls").open("wb") as calls:
            return self.box.start(NODE / "clients/load.mjs", url, KEY, binary="node", stdout=calls,
                                  stdin=subprocess.PIPE, env={"NODE_EXTRA_CA_CERTS": "ca.pem"})

    def calls(self):
        lines = (self.box.folder / "calls").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines]

    def await_calls(self, are_enough):
        """Looks at the calls that have begun from now on, and succeeded."""
        now = time.time()

        def later():
            time.sleep(0.05)
            return [call for call in self.calls() if call["began"] > now and "instance" in call]

        until(lambda: are_enough(later()), "more calls", 2 * DEADLINE)

    def await_served_by(self, number):
        self.await_calls(lambda calls: any(call["instance"] == number for call in calls))

    def runs(self):
        """Each job that a server has begun, on which instance, and whether it was held."""
        return [tuple(line.split()) for line in self.server.notes("jobs")]

    def finish(self):
        self.await_calls(lambda calls: len({call["client"] for call in calls}) == CLIENTS)
        self.load.stdin.close()
        assert self.load.wait(DEADLINE) == 0
        return self.calls()


@pytest.fixture
def cluster(box):
    started = Cluster(box)
    yield started
    for instance in started.instances.values():
        send_signal(instance.process, SIGINT)
        instance.process.wait(DEADLINE)


def test_a_rolling_restart_loses_no_call(cluster):
    for number in "123":
        assert cluster.instances[number].stop() == 0
        cluster.start(number)
        cluster.await_served_by(number)
    calls = cluster.finish()
    assert [call for call in calls if "error" in call] == []
    assert sorted(run[:2] for run in cluster.runs()) == sorted(
        (call["job"], call["instance"]) for call in calls
    )


def test_a_sigkill_loses_only_the_calls_open_on_that_instance_and_repeats_none(cluster):
    # That of a legacy session, which must then be taken up by another.
    victim = [call for call in cluster.calls() if call["client"] == 0][-1]["instance"]
    (cluster.server.folder / f"hold-{victim}").touch()
    until(lambda: any(run[2] == "True" for run in cluster.runs()), "an open call")
    cluster.instances[victim].stop(SIGKILL)
    dead_since = time.time()
    lost = {call["job"]: call for call in cluster.finish() if "error" in call}
    runs = cluster.runs()
    assert len({job for job, _, _ in runs}) == len(runs)
    assert {job for job, _, is_held in runs if is_held == "True"} <= lost.keys()
    assert {instance for job, instance, _ in runs if job in lost} == {victim}
    assert [call for call in lost.values() if call["began"] > dead_since] == []
