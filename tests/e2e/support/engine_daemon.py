"""The daemon behind servers/engine.py. Its workers are outside mcpkeep's tree, like containers."""

import json
import os
import socket
import subprocess
import sys
import threading

from harness import SERVERS
from processes import short_path


class EngineDaemon:
    def __init__(self, folder, program, worker_command):
        self.worker_command = worker_command
        self.commands = []
        self.workers = {}
        programs = folder / "engine"
        programs.mkdir()
        script = programs / program
        script.write_text(f'#!/bin/sh\nexec {sys.executable} -IS {SERVERS}/engine.py "$@"\n')
        script.chmod(0o755)
        # Relative to the server's directory, as a socket's path must be short.
        self.env = {"PATH": str(programs), "ENGINE_SOCKET": "engine/socket"}
        self._listener = socket.socket(socket.AF_UNIX)
        with short_path(programs / "socket") as address:
            self._listener.bind(address)
        self._listener.listen()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def _serve(self):
        while True:
            try:
                link, _ = self._listener.accept()
            except OSError:
                return
            message, pipes, _, _ = socket.recv_fds(link, 1 << 16, 2)
            words = json.loads(message)
            self.commands.append(words)
            if "run" in words:
                self._run(link, *pipes)
            elif words[-1] in self.workers:
                self.workers[words[-1]].kill()
            link.close()
            for pipe in pipes:
                os.close(pipe)

    def _run(self, link, stdin, stdout):
        container = f"c0ffee{len(self.workers)}"
        link.sendall(container.encode())
        # The worker holds the link, so `run` ends when it does.
        self.workers[container] = subprocess.Popen(
            self.worker_command, stdin=stdin, stdout=stdout, pass_fds=[link.fileno()]
        )

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
        for worker in self.workers.values():
            worker.kill()
            worker.wait()
