"""What ends with a server's keeper, and what a confinement does not share with the host."""

import contextlib
import os

from attached import await_end
from confined import Site
from processes import SIGKILL, children, send_signal
from scripted import Scripted


def test_a_servers_children_end_when_its_keeper_is_killed(box):
    server = Scripted(box, "s", "note('child', subprocess.Popen(['sleep', '60']).pid)")
    service = box.serve({"s": {**server.entry, "protocol": "legacy"}})
    service.call("s_echo")
    [keeper], [child] = children(service.pid), server.notes("child")
    send_signal(keeper, SIGKILL)
    await_end(*server.pids, int(child))


def test_confine_withholds_the_hosts_shared_memory_and_message_queues():
    with contextlib.closing(Site(unprivileged=False)) as site:
        site.serve(free={}, s={"confine": {"write": ["~"]}})
        link = "/proc/self/ns/ipc"
        free, confined = (site.ask(name, "os.readlink", link) for name in ("free", "s"))
    assert free == os.readlink(link)
    assert confined.startswith("ipc:") and confined != free
