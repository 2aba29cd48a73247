"""Editors that keep asking while the daemon is killed, stopped, given commands and reconfigured."""

import contextlib
import os
import random
from collections import Counter

from attached import attach, log_of, save
from mcp_client import LEGACY, MODERN
from processes import SIGHUP, SIGKILL, SIGTERM, send_signal
from scripted import talker

ROUNDS = 40


def test_each_request_is_answered_once_and_no_call_runs_twice(box):
    dice = random.Random(7427)
    servers = {"a": talker(box, "a"), "b": talker(box, "b", era="modern")}
    config = box.config({name: server.entry for name, server in servers.items()})
    clients = [attach(box, "-c", config, version=era) for era in (LEGACY, MODERN) * 2]
    kills = []

    def signal_daemons(how):
        for daemon in box.daemons():
            with contextlib.suppress(ProcessLookupError):
                send_signal(daemon, how)

    def reconfigure():
        changes = [{}, {"env": {"V": "2"}}, {"disabled": True}, {"share": "client"}, {"args": 7}]
        entries = {name: server.entry | dice.choice(changes) for name, server in servers.items()}
        save(config, entries, max_processes=dice.choice([0, 32]))
        signal_daemons(SIGHUP)

    troubles = [
        lambda: kills.append(signal_daemons(SIGKILL)),
        lambda: signal_daemons(SIGTERM),
        lambda: box.run("restart", dice.choice("ab")),
        lambda: box.run("stop", dice.choice("ab")),
        lambda: box.run("call", "-c", config, dice.choice("ab"), "pid"),
        lambda: os.utime(servers[dice.choice("ab")].program),
        reconfigure,
        reconfigure,
    ]

    def ask(turn):
        calls = [
            client.begin_call(f"{name}_echo", text=f"{turn} {number}")
            for number, client in enumerate(clients)
            for name in servers
        ]
        return calls + [client.begin("tools/list") for client in clients]

    for turn in range(ROUNDS):
        requests = ask(f"{turn} before")
        dice.choice(troubles)()
        for request in requests + ask(f"{turn} after"):
            request.reply()

    for client in clients:
        assert client.close() == 0
        answered = Counter(m["id"] for m in client.received if "method" not in m)
        assert answered == Counter(range(1, 2 + 6 * ROUNDS))
    for server in servers.values():
        calls = [m["params"]["arguments"].get("text") for m in server.received("tools/call")]
        assert set(Counter(filter(None, calls)).values()) == {1}
    assert max(log_of(client).count("the daemon has died") for client in clients) <= len(kills)
