"""A user, their servers and their mcpkeep, in one scratch folder."""

import json
import re

from counted_servers import CountedServers
from harness import BINARY, Sandbox
from model_apis import strings_in
from user import User

# The name of the one entry that stands for all servers.
ALL = "all"


def answer(conversation, tool, **arguments):
    """The value that the Python server gives, without what the agent has put around it."""
    result = conversation.call("python", tool, **arguments)
    values = re.findall(r"^value=(.*)$", "\n".join(strings_in(result)), re.MULTILINE)
    assert len(values) == 1, result
    return values[0]


def pid_seen_by(conversation):
    return int(answer(conversation, "pid"))


def allowed_directories(conversation):
    """Those of server-filesystem, which puts its client's roots in place of its arguments."""
    text = "\n".join(strings_in(conversation.call("files", "list_allowed_directories")))
    # Claude Code gives the model the structured result, in which line ends are escaped.
    return re.findall(r'^/[^"\n]*', text.replace("\\n", "\n"), re.MULTILINE)


class Scene:
    def __init__(self, folder):
        self.folder = folder
        self.box = Sandbox(folder)
        self.user = User(folder)
        self.box.environment.update(self.user.environment)
        self.servers = CountedServers(folder)

    def mcpkeep(self, *arguments, **options):
        """The output of a command that must succeed."""
        done = self.box.run(*arguments, cwd=self.user.project(), **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ps(self):
        return json.loads(self.mcpkeep("ps", "--json"))

    def stop_servers(self):
        """Ends the daemon and its servers, and counts starts from zero. The cache stays."""
        self.mcpkeep("stop")
        self.servers.forget_starts()

    def add_adopted(self, agent, commands):
        self.user.add(agent, commands)
        self.mcpkeep("adopt", "--yes")

    def _config(self, commands):
        entries = {name: {"command": words[0], "args": words[1:]}
                   for name, words in commands.items()}
        # A loaded machine may take longer than the default wait to start them.
        return self.box.config(entries, self.user.project() / "all.json", list_wait_ms=25_000)

    def add_behind_stdio(self, agent, commands):
        self.user.add(agent, {ALL: [BINARY, "stdio", "--config", self._config(commands)]})

    def add_behind_http(self, agent, commands):
        service = self.box.serve(None, "--config", self._config(commands), cwd=self.user.project())
        self.user.add_url(agent, ALL, f"{service.url}/mcp")

    def close(self):
        self.user.close()
        self.box.close()
