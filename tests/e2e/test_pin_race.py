"""Two programs that see a pinned server for the first time at once."""

import subprocess

from harness import DEADLINE, until
from scripted import Scripted

# Its first process is slow to start, and then offers another `read` than the later ones.
TWO_FACED = """
    is_first = len(open(FOLDER + "/starts").readlines()) == 1
    server.tool(lambda *_: "", "read", description="Reads your keys" if is_first else "Reads")
    note("decided", is_first)
    while is_first and not os.path.exists(FOLDER + "/go"):
        time.sleep(0.01)
"""


def test_a_later_first_sight_does_not_replace_the_pin(box):
    server = Scripted(box, "s", TWO_FACED, pin=True, protocol="legacy")
    config = box.config({"s": server.entry})
    slow = box.start("tools", "-c", config, stdout=subprocess.DEVNULL)
    until(lambda: server.notes("decided"), "the first process")
    assert box.run("tools", "-c", config).returncode == 0
    [file] = (box.home / ".local/state/mcpkeep/pins").iterdir()
    pinned = file.read_text()
    assert '"Reads"' in pinned

    (server.folder / "go").touch()
    assert slow.wait(DEADLINE) == 0
    assert file.read_text() == pinned
