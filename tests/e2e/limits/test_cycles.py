"""A long life leaks nothing, and bad servers harm no good one."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from harness import DEADLINE, RELEASE_BINARY, SERVERS, until
from processes import MIB, children, descriptors, memory
from raw_http import Client, call_body, post
from scripted import Scripted


def tiny(count, **settings):
    """Their arguments differ, or they would share one process."""
    entry = {"command": str(SERVERS / "tiny.sh"), "protocol": "legacy", **settings}
    return {f"s{n}": {**entry, "args": [str(n)]} for n in range(count)}


def live_through(client, names):
    """Each server starts, answers and is evicted; then it starts again and crashes."""

    def call(tool):
        # A server's back-off is waited out.
        while True:
            answer = client.ask(post(call_body(tool))).json
            if answer.get("may_have_run", True):
                return answer
            assert answer["retry_after_ms"] > 0, answer
            time.sleep(answer["retry_after_ms"] / 1000)

    def settle():
        until(lambda: children(client.service.pid) == [], "every keeper to be reaped")

    for name in names:
        assert call(f"{name}_work") == {"plain_text_response": "done"}
    settle()
    for name in names:
        assert call(f"{name}_crash")["exit_code"] == 7
    settle()


def test_descriptors_children_and_memory_stay_flat_over_a_thousand_cycles(box):
    # The back-off doubles with each crash, so many servers take turns.
    entries = tiny(335, idle_timeout_ms=1)
    service = box.serve(entries, binary=RELEASE_BINARY)
    with Client(service) as client:
        live_through(client, entries)
        before = descriptors(service.pid), memory(service.pid)
        for _ in range(2):
            live_through(client, entries)
        until(lambda: descriptors(service.pid) <= before[0], "the descriptors to be closed")
        # Each start and end leaves a line or two in its server's log.
        assert memory(service.pid) - before[1] < MIB
    assert {server["starts"] for server in service.request("GET", "/api/servers").json} == {6}


def test_cycles_leave_nothing_for_the_sanitizers_to_find(box):
    entries = tiny(25, idle_timeout_ms=1)
    service = box.serve(entries)
    with Client(service) as client:
        live_through(client, entries)
    assert service.stop() == 0


def test_a_healthy_server_answers_every_call_beside_hung_flooding_and_crashing_ones(box):
    hung = Scripted(box, "hung", "server.tool(lambda *_: time.sleep(120), 'hang')")
    flooding = Scripted(
        box,
        "flooding",
        """
        @server.tool
        def flood(*_):
            log = '{"jsonrpc":"2.0","method":"notifications/message","params":{}}\\n'
            while True:
                write((log + "junk\\n") * 1000)
                os.write(2, b"e" * 65536)
        """,
    )
    healthy = Scripted(box, "healthy")
    crashing = tiny(40)
    bad = {"timeout_ms": 300, "stop_grace_ms": 10}
    entries = {"hung": {**hung.entry, **bad}, "flooding": {**flooding.entry, **bad}}
    service = box.serve({**entries, **crashing, "healthy": healthy.entry})
    enough = threading.Event()

    def pester(tool, **params):
        kinds = {service.fail(tool, **params)["kind"]}
        while not enough.is_set():
            kinds.add(service.fail(tool, **params)["kind"])
        return kinds

    with ThreadPoolExecutor() as threads, Client(service) as client:
        try:
            others = [
                threads.submit(pester, "hung_hang", ballast="x" * 100_000),
                threads.submit(pester, "flooding_flood"),
            ]
            hung.await_received("tools/call")
            flooding.await_received("tools/call")
            for name in crashing:
                crash = threads.submit(service.fail, f"{name}_crash")
                for text in "abc":
                    assert client.ask(post(call_body("healthy_echo", text=text))).text == text
                assert crash.result(DEADLINE)["exit_code"] == 7
        finally:
            enough.set()
    assert [other.result() for other in others] == [{"timeout"}, {"timeout"}]
    assert len(healthy.pids) == 1
