"""Stands in for `docker`. The test plays the daemon: it owns the worker, which is no child of this.

`run` hands its stdin and stdout to the daemon at $ENGINE_SOCKET, and waits as long as the worker
lives. `kill ID` asks the daemon to end the worker. Every command line is sent to the daemon.
"""

import json
import os
import socket
import sys

words = sys.argv[1:]
id_file = words[words.index("--cidfile") + 1] if "--cidfile" in words else None
if id_file and os.path.exists(id_file):
    print(f"container ID file found: {id_file}", file=sys.stderr)
    sys.exit(125)

with socket.socket(socket.AF_UNIX) as daemon:
    daemon.connect(os.environ["ENGINE_SOCKET"])
    socket.send_fds(daemon, [json.dumps(words).encode()], [0, 1])
    container = daemon.recv(100)
    if id_file:
        with open(id_file, "wb") as file:
            file.write(container)
    daemon.recv(1)
