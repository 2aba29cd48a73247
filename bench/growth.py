"""What ten times the usual number of servers, tools and connections costs."""

import resource
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from memory import GROWTH
from report import Report, column, in_turn, ratios, spread
from rig import Listener, Rig, expect

TOOLS_EACH = 50
CONNECTIONS_EACH = 10
FLYING = 32
CALL_GROWTH = 1.5
REPEATS = 5


@dataclass(frozen=True)
class Size:
    servers: int
    config: Path


def size_of(rig: Rig, servers: int) -> Size:
    entries = {f"echo{n}": rig.echo(f"echo{n}", TOOLS_EACH) for n in range(servers)}
    return Size(servers, rig.config(entries))


def expect_all_tools(service: Listener, size: Size) -> None:
    expect(len(service.request("/tools")[0]), size.servers * TOOLS_EACH + 1, "number of tools")


def search(service: Listener) -> None:
    found = service.post("mcp", action="search", query="checksum")["plain_text_response"]
    expect(found.count("checksum (server echo"), min(5, found.count("\n") + 1), "search's hits")


def without_calls(rig: Rig, size: Size) -> dict[str, float]:
    """From the cache, which an earlier run has filled."""
    with rig.serve(size.config, "--tools", "mcp") as service:
        expect_all_tools(service, size)
        figures = {"start": service.cpu()}
        for name in ("list", "search"):
            before = service.cpu()
            for _ in range(REPEATS):
                search(service) if name == "search" else expect_all_tools(service, size)
            figures[name] = (service.cpu() - before) / REPEATS
        return figures


def growth(rig: Rig, report: Report) -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    sizes = [size_of(rig, rig.scale.servers * times) for times in (1, 10)]

    def calls(service: Listener, size: Size) -> dict[str, float]:
        connections = size.servers * CONNECTIONS_EACH
        options = {"servers": size.servers, "flying": FLYING, "cpu": service.pid}
        figures = rig.load(service, "tools", 3 * rig.scale.seconds, connections, (), **options)
        return {"cpu": figures["cpu"] / figures["calls"]}

    options = "--warmup", "--tools", "mcp"
    with rig.serve(sizes[0].config, *options) as few, rig.serve(sizes[1].config, *options) as many:
        samplers = [partial(calls, *pair) for pair in zip((few, many), sizes)]
        for service, size, warm_up in zip((few, many), sizes, samplers):
            expect_all_tools(service, size)
            warm_up()
        time.sleep(rig.scale.seconds)
        under_load = in_turn(rig.scale.rounds, *samplers)
    at_rest = in_turn(rig.scale.slow_rounds, *(partial(without_calls, rig, size) for size in sizes))

    rows = []
    for what, samples, key, factor, limit in (
        ("A call, µs", under_load, "cpu", 1e6, CALL_GROWTH),
        ("Start and first list, ms", at_rest, "start", 1e3, GROWTH),
        ("A list, ms", at_rest, "list", 1e3, GROWTH),
        ("A search, ms", at_rest, "search", 1e3, GROWTH),
    ):
        small, large = (column(each, key) for each in samples)
        times = ratios(large, small)
        verdict = report.target(f"Growth of {what.lower()}", median(times), limit, "×")
        rows.append([what, spread(small, factor), spread(large, factor), spread(times, unit="×"),
                     verdict])
    titles = [
        f"{n} servers, {n * TOOLS_EACH:,} tools, {n * CONNECTIONS_EACH:,} connections"
        for n in (size.servers for size in sizes)
    ]
    report.table("Ten times the usual size", ["CPU of", *titles, "Ratio", "Target"], rows)
