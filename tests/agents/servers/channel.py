"""A Claude Code channel. It sends an event when it gets SIGUSR1, and needs no call."""

import json
import os
import signal
import sys
from pathlib import Path

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}, "experimental": {"claude/channel": {}}},
        "serverInfo": {"name": "channel", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "reply", "inputSchema": {"type": "object"}}]},
}


def send(**message):
    os.write(1, json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def send_event(*_):
    send(method="notifications/claude/channel", params={"content": f"from {os.getpid()}"})


signal.signal(signal.SIGUSR1, send_event)
for message in map(json.loads, sys.stdin):
    if message["method"] == "notifications/initialized":
        Path(sys.argv[1], f"{os.getpid()}.ready").touch()
    elif message["method"] in RESULTS:
        send(id=message["id"], result=RESULTS[message["method"]])
    elif "id" in message:
        send(id=message["id"], error={"code": -32601, "message": "Method not found"})
