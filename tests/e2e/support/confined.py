"""A scratch home and project, with servers that can be asked what they are able to touch."""

import contextlib
import functools
import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BINARY, DEADLINE, SERVERS, Sandbox
from processes import path_of_descriptor

NOBODY = 65534


@functools.cache
def refusal_of_namespaces():
    """Why this system gives nobody the namespaces that confinement needs, or else nothing."""
    probe = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "true"]
    done = subprocess.run(probe, capture_output=True, text=True, timeout=DEADLINE)
    return done.stderr.strip() if done.returncode != 0 else ""


def require_namespaces():
    if refusal := refusal_of_namespaces():
        cannot_run = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        cannot_run(f"this needs user namespaces, as docs/security.md explains: {refusal}")


class Site:
    """With `unprivileged`, a test that runs as root hands all of it to another user."""

    def __init__(self, unprivileged):
        require_namespaces()
        # That user can enter neither pytest's folders nor, perhaps, the repository.
        self.folder = Path(tempfile.mkdtemp(prefix="mcpkeep-", dir="/tmp")).resolve()
        self.box = Sandbox(self.folder)
        self.home = self.box.home
        self.project = self.make("home/work/project/")
        self.config = self.project / "mcp.json"
        self.unprivileged = unprivileged
        self.service = None
        self._binary = os.open(BINARY, os.O_RDONLY)
        self._listeners = []

    def make(self, name, text="original"):
        """A file, or a folder if the name ends in a slash."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.mkdir(exist_ok=True) if name.endswith("/") else path.write_text(text)
        return path

    def listen(self, path=None):
        """Returns the address of a Unix socket at `path`, or else of one on loopback."""
        listener = socket.socket(socket.AF_UNIX if path else socket.AF_INET)
        self._listeners.append(listener)
        listener.bind(str(path) if path else ("127.0.0.1", 0))
        listener.listen()
        return listener.getsockname()

    def write_config(self, servers):
        """Each entry runs servers/prober.py unless it has a command."""
        source = (SERVERS / "prober.py").read_text()
        prober = {"command": "/usr/bin/python3", "args": ["-IS", "-c", source]}
        entries = {
            name: {"protocol": "legacy", **({} if "command" in entry else prober), **entry}
            for name, entry in servers.items()
        }
        self.config.write_text(json.dumps({"mcpServers": entries}))

    def serve(self, config=None, env=None, **servers):
        self.write_config(servers)
        options = dict(env=env, binary=path_of_descriptor(self._binary), pass_fds=[self._binary])
        if self.unprivileged:
            self.hand_over()
            options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        self.service = self.box.serve(None, "--config", config or self.config, **options)
        return self.service

    def hand_over(self):
        for path in [self.folder, *self.folder.rglob("*")] if self.unprivileged else []:
            # The cache may be being written.
            with contextlib.suppress(FileNotFoundError):
                os.chown(path, NOBODY, NOBODY, follow_symlinks=False)

    def ask(self, server, function, *arguments):
        """What the function gives inside that server. Without arguments it is any expression."""
        listed = ", ".join(repr(str(a) if isinstance(a, Path) else a) for a in arguments)
        code = f"{function}({listed})" if arguments else function
        return json.loads(self.service.call(f"{server}_try", code=code))

    def failure(self, server, code="1"):
        return self.service.fail(f"{server}_try", code=code)

    def close(self):
        try:
            self.box.close()
        finally:
            os.close(self._binary)
            for listener in self._listeners:
                listener.close()
            shutil.rmtree(self.folder)
