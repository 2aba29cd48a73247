"""Real servers, each behind a shell script that records its starts."""

import shlex
from pathlib import Path

from agents import PROGRAMS
from user import RUNTIMES

SERVERS = Path(__file__).resolve().parent / "servers"
COMMANDS = {
    "everything": [PROGRAMS / "mcp-server-everything"],
    "files": [PROGRAMS / "mcp-server-filesystem"],
    "memory": [PROGRAMS / "mcp-server-memory"],
    "python": [RUNTIMES / "python", SERVERS / "sdk_server.py"],
    "channel": [RUNTIMES / "python", SERVERS / "channel.py"],
}
# One tool of each, whose presence shows that an agent has connected to the server.
A_TOOL = {
    "everything": "echo",
    "files": "list_allowed_directories",
    "memory": "read_graph",
    "python": "pid",
    "channel": "reply",
}


def a_tool_of_each(names):
    return [(name, A_TOOL[name]) for name in names]


class CountedServers:
    def __init__(self, folder):
        self._folder = folder / "servers"
        self._folder.mkdir()
        self._record = self._folder / "starts"
        self.forget_starts()

    def command(self, name, *arguments, first=""):
        """`first` is a shell command to run before the server.

        An npm package's script is in a folder of that package's name, by which `adopt` knows it.
        """
        program = COMMANDS[name][-1].stem
        script = self._folder / program
        if program.startswith("mcp-server-"):
            package = "@modelcontextprotocol/" + program.removeprefix("mcp-")
            script = self._folder / "node_modules" / package / program
            script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(
            f"#!/bin/sh\necho {name} $$ >>{shlex.quote(str(self._record))}\n{first}\n"
            f'exec {shlex.join(map(str, COMMANDS[name]))} "$@"\n'
        )
        script.chmod(0o755)
        return [str(script), *map(str, arguments)]

    def commands(self, *names):
        return {name: self.command(name, *(["."] if name == "files" else [])) for name in names}

    def pids(self, name):
        """The process of each start, in order."""
        lines = map(str.split, self._record.read_text().splitlines())
        return [int(pid) for server, pid in lines if server == name]

    def starts(self):
        """The number for each server that has started at all."""
        return {name: len(self.pids(name)) for name in COMMANDS if self.pids(name)}

    def forget_starts(self):
        self._record.write_text("")
