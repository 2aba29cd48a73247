"""A pseudo-terminal for the commands that print differently on a terminal."""

import os
import pty
import select
import termios
import tty

from harness import DEADLINE


class Terminal:
    """Runs mcpkeep with stdout and stderr on one terminal."""

    def __init__(self, box, *arguments, columns=0, **options):
        self.master, slave = pty.openpty()
        tty.setraw(slave)
        termios.tcsetwinsize(slave, (24, columns))
        self.process = box.start(*arguments, **{"stdout": slave, "stderr": slave, **options})
        os.close(slave)
        self.output = ""
        self._bytes = b""

    def _read(self):
        assert select.select([self.master], [], [], DEADLINE)[0], self.output
        try:
            more = os.read(self.master, 65536)
        except OSError:
            return False
        self._bytes += more
        self.output = self._bytes.decode(errors="replace")
        return bool(more)

    def expect(self, text):
        while text not in self.output:
            assert self._read(), self.output

    def finish(self):
        while self._read():
            pass
        os.close(self.master)
        return self.process.wait(DEADLINE)

    @property
    def screen(self):
        """What is left to see, once each carriage return has had its effect."""
        lines = []
        for line in self.output.split("\n"):
            shown = ""
            for part in line.split("\r"):
                shown = part + shown[len(part):]
            lines.append(shown.rstrip(" "))
        return "\n".join(lines)
