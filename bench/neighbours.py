"""A healthy server's latency while others hang, flood and crash."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from report import Report, column, figure, in_turn, spread
from rig import MB, Listener, Rig, expect, proc_number

# A tool that is called throughout, and the kind of failure that each call must get.
FAILING = {"hung_hang": "timeout", "crashing_crash": "exited"}
# These two never read again, so the usual grace would only slow the run.
NO_GRACE = {"stop_grace_ms": 1}


def keep_calling(service: Listener, tool: str, stop: threading.Event) -> int:
    with closing(service.connect()) as connection:
        calls = 0
        while not calls or not stop.wait(0.02):
            reply = service.post(tool, connection)
            expect(reply.get("kind", reply), FAILING[tool], f"failure from {tool}")
            calls += 1
        return calls


def sample(rig: Rig, config: Path, troubled: bool) -> dict[str, float]:
    """In a new process, which has no back-off yet and so starts the crashing server again."""
    # Long enough for that restart, which follows the first crash by a second.
    seconds = 3 * rig.scale.seconds
    with rig.serve(config) as service:
        rig.load(service, "tools", rig.scale.seconds / 5, 1)
        if not troubled:
            return {**rig.load(service, "tools", seconds, 1), "failed": 0, "crashes": 0, "flood": 0}
        service.call("flooding_flood", "begun", text="begun")
        flooder = service.servers()["flooding"]["pid"]
        begin, written = time.monotonic(), proc_number(flooder, "io", "wchar")
        stop = threading.Event()
        with ThreadPoolExecutor(len(FAILING)) as threads:
            callers = [threads.submit(keep_calling, service, tool, stop) for tool in FAILING]
            try:
                figures = rig.load(service, "tools", seconds, 1)
            finally:
                stop.set()
        failed = sum(caller.result() for caller in callers)
        servers = service.servers()
        expect(servers["echo"]["starts"], 1, "number of starts of the healthy server")
        flood = (proc_number(flooder, "io", "wchar") - written) / (time.monotonic() - begin)
        crashes = servers["crashing"]["starts"]
        return {**figures, "failed": failed, "crashes": crashes, "flood": flood}


def neighbours(rig: Rig, report: Report) -> None:
    config = rig.config({
        "echo": rig.echo("echo"),
        "hung": rig.echo("hung", timeout_ms=100, **NO_GRACE),
        "flooding": rig.echo("flooding", **NO_GRACE),
        "crashing": rig.echo("crashing"),
    })
    cases = {"Quiet": False, "One hung, one flooding, one crashing": True}
    samplers = [partial(sample, rig, config, troubled) for troubled in cases.values()]
    rows = []
    for case, samples in zip(cases, in_turn(rig.scale.slow_rounds, *samplers)):
        rows.append([
            case,
            f"{sum(column(samples, 'calls')):,}",
            *(spread(column(samples, key), 1e6) for key in ("p50", "p99")),
            figure(median(column(samples, "flood")) / MB),
            *(f"{sum(column(samples, key)):,}" for key in ("crashes", "failed")),
        ])
    header = ["Neighbours", "Calls, all answered", "p50, µs", "p99, µs", "Flood, MB/s", "Crashes"]
    report.table("A healthy server among bad ones", [*header, "Their calls, all failed"], rows)
