"""What comes before the first call: reading a config, and listing tools from the cache."""

import shutil
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median

from memory import GROWTH, SERVERS
from report import Report, in_turn, ratios, spread
from rig import MB, Failure, Rig, expect

# Its path, and the names of the servers in it.
ConfigFile = tuple[Path, list[str]]


def many_servers(rig: Rig, count: int) -> ConfigFile:
    environment = {"LEVEL": "info", "DATA": "${HOME}/data"}
    entry = {"command": "sh", "env": environment, "timeout_ms": 5000}
    names = [f"server{n:07}" for n in range(count)]
    return rig.config({name: {**entry, "args": ["server.sh", name]} for name in names}), names


def much_history(rig: Rig, count: int) -> ConfigFile:
    """The shape of a client's own state file, in which the servers are a small part."""
    history = [{"display": f'Prompt {n}, with "quotes"', "pasted": {}} for n in range(10)]
    projects = {f"/projects/{n:07}": {"history": history} for n in range(count)}
    return rig.config({"echo": rig.echo("echo")}, projects=projects), ["echo"]


def of_size(rig: Rig, shape: Callable[[Rig, int], ConfigFile], size: int) -> ConfigFile:
    one, two = (shape(rig, count)[0].stat().st_size for count in (1, 2))
    return shape(rig, size // (two - one))


def cpu_to_read(rig: Rig, path: Path, names: Iterable[str]) -> float:
    with rig.serve(path) as service:
        service.request("/health")
        cpu = service.cpu()
        states = {name: server["state"] for name, server in service.servers().items()}
    expect(states, dict.fromkeys(names, "stopped"), "servers from the config")
    return cpu


def config(rig: Rig, report: Report) -> None:
    sizes = (rig.scale.config_bytes, 10 * rig.scale.config_bytes)
    rows = []
    for what, shape in (("Servers", many_servers), ("A client's history", much_history)):
        files = [shape(rig, 1), *(of_size(rig, shape, size) for size in sizes)]
        samplers = [partial(cpu_to_read, rig, *file) for file in files]
        least, small, big = in_turn(rig.scale.slow_rounds, *samplers)
        # Left in, the fixed cost of starting would make any growth look gentler than it is.
        net = [[max(cpu - min(least), 1e-6) for cpu in samples] for samples in (big, small)]
        times = ratios(*net)
        verdict = report.target(f"Config of {what.lower()}", median(times), GROWTH, "×")
        figures = [spread(samples, 1e3) for samples in (least, small, big)]
        rows.append([what, *figures, spread(times, unit="×"), verdict])
    header = ["Filled with", "One entry, ms", *(f"{size / MB:g} MB, ms" for size in sizes)]
    report.table("Reading a config", [*header, "Ratio", "Target"], rows)


def tools(rig: Rig, report: Report) -> None:
    if not (node := shutil.which("node")):
        raise Failure("there is no node on PATH to compare with")
    starts = rig.fresh_path("starts")
    noted = ["-c", 'echo "$1" >>"$0"; exec "$2"', str(starts)]
    names = [f"echo{n}" for n in range(SERVERS)]
    echo = str(rig.programs / "bench-echo")
    path = rig.config({name: {"command": "sh", "args": [*noted, name, echo]} for name in names})
    command = (rig.mcpkeep, "tools", "--config", path)
    listing = rig.run(*command)
    expect(listing.count("Return the Adler-32 of the text"), SERVERS, "number of checksum tools")

    def timed(output: str, *words: str | Path) -> float:
        begin = time.perf_counter()
        printed = rig.run(*words)
        elapsed = time.perf_counter() - begin
        expect(printed, output, f"output of {words[0]}")
        return elapsed

    samplers = partial(timed, "", node, "-e", "0"), partial(timed, listing, *command)
    bare, ours = in_turn(3 * rig.scale.rounds, *samplers)
    expect(sorted(starts.read_text().split()), sorted(names), "list of servers started")
    times = ratios(ours, bare)
    verdict = report.target("Tools from the cache", median(times), 1, "×")
    rows = [
        [f"`node -e 0`, {rig.run(node, '--version').strip()}", spread(bare, 1e3), "", ""],
        ["`mcpkeep tools`", spread(ours, 1e3), spread(times, unit="×"), verdict],
    ]
    header = ["Command", "Elapsed, ms", "Ratio", "Target"]
    report.table(f"Listing the tools of {SERVERS} servers from the cache", header, rows)
