"""Memory at rest, and what large messages cost."""

import time
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from calls import open_session
from report import Report, column, figure, in_turn, ratios, spread
from rig import BRIDGES, MB, Listener, Rig, expect, proc_number

SERVERS = 20
IDLE_MB = 15
# Of the smaller bridge's resident memory.
IDLE_SHARE = 0.1
# Of the message's size.
PEAK = 3
# For ten times the size, linear is 10 and quadratic 100. The slack is for the processor's caches,
# which hold much of the small case and little of the large.
GROWTH = 15
# Prose, with the escapes that a file's contents have: 100 bytes in JSON.
LINE = 'A line of "ordinary" text, such as a tool reads from a file or is asked to write to one.'
LINE = LINE.ljust(96) + "\n"


def idle(rig: Rig, report: Report) -> None:
    names = [f"echo{n}" for n in range(1, SERVERS)] + ["echo"]
    rows = []
    bridges = []
    for name in BRIDGES if rig.scale.with_bridges else []:
        with rig.bridge(name) as bridge:
            open_session(bridge)
            time.sleep(4 * rig.scale.seconds)
            bridges.append(bridge.resident() / MB)
            rows.append([f"{name}, before use", "1", "", "", figure(bridges[-1]), "", ""])

    def rest(service: Listener, when: str) -> None:
        # Half a second after a large message, it wakes once to give the memory back.
        time.sleep(4 * rig.scale.seconds)
        before = service.wakeups()
        time.sleep(4 * rig.scale.seconds)
        wakeups = (service.wakeups() - before) / (4 * rig.scale.seconds)
        resident = service.resident() / MB
        keepers = [proc_number(pid, "smaps_rollup", "Pss") / MB for pid in service.keepers()]
        row = [when, str(len(keepers)), *map(figure, (sum(keepers), wakeups, resident)), "", ""]
        if bridges:
            share = resident / min(bridges)
            verdict = report.target(f"Idle {when.lower()}", share, IDLE_SHARE, "×")
            row[-2:] = f"{share:.3f}×", verdict
        report.target(f"Wake-ups {when.lower()}", wakeups, 0.01, " a second")
        rows.append(row)

    with rig.serve(rig.config({name: rig.echo(name) for name in names})) as service:
        rest(service, "Before use")
        listed = {tool["server"] for tool in service.request("/tools")[0]}
        expect(listed, set(names), "servers in the listing")
        for name in names:
            service.call(f"{name}_echo", name, text=name)
        rig.load(service, "tools", rig.scale.seconds, 32)
        rest(service, "After use")
    header = ["When", "Servers running", "All keepers, MB", "Wake-ups a second", "Resident, MB"]
    header += ["Of the smaller bridge's", "Target"]
    report.table(f"Idle, with {SERVERS} servers configured", header, rows)


def to_server(service: Listener, lines: int) -> None:
    text = LINE * lines
    service.call("echo_checksum", str(zlib.adler32(text.encode())), text=text)


def from_server(service: Listener, lines: int) -> None:
    service.call("echo_repeat", LINE * lines, text=LINE, times=lines)


def one_message(
    rig: Rig, config: Path, send: Callable[[Listener, int], None], size: int
) -> dict[str, float]:
    """In a new process, so that no sample finds memory that another left behind."""
    with rig.serve(config) as service:
        send(service, 1)
        resident, cpu = service.resident(), service.cpu()
        send(service, size // 100)
        # The next reply shows that the loop is done with the large one.
        send(service, 1)
        cpu = service.cpu() - cpu
        time.sleep(3 * rig.scale.seconds)
        after = service.resident()
        return {"cpu": cpu, "peak": max(service.peak() - resident, 1), "after": after}


def large(rig: Rig, report: Report) -> None:
    config = rig.config({"echo": rig.echo("echo")})
    sizes = (rig.scale.message_bytes, 10 * rig.scale.message_bytes)
    rows = []
    for way, send in (("To the server", to_server), ("From the server", from_server)):
        samplers = [partial(one_message, rig, config, send, size) for size in sizes]
        small, big = in_turn(rig.scale.slow_rounds, *samplers)
        for key, what, factor in (("cpu", "CPU, ms", 1e3), ("peak", "Peak above idle, MB", 1 / MB)):
            both = column(small, key), column(big, key)
            times = ratios(*reversed(both))
            verdict = report.target(f"{way}, growth of {key}", median(times), GROWTH, "×")
            figures = [spread(values, factor) for values in both]
            rows.append([way, what, *figures, spread(times, unit="×"), verdict])
        peaks = [max(column(each, "peak")) / size for each, size in zip((small, big), sizes)]
        verdict = report.target(f"{way}, peak", peaks[1], PEAK, "×")
        rows.append([way, "Peak over its size", *(figure(p) + "×" for p in peaks), "", verdict])
        after = [max(column(samples, "after")) / MB for samples in (small, big)]
        verdict = report.target(f"{way}, resident afterwards", max(after), IDLE_MB, " MB")
        rows.append([way, "Resident afterwards, MB", *map(figure, after), "", verdict])
    header = ["Way", "Cost", *(f"{size / MB:g} MB" for size in sizes), "Ratio", "Target"]
    report.table("Large messages", header, rows)
