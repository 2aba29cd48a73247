"""Compares the cost of a call through several builds of mcpkeep, whose samples are taken in turn.
The ratios are to the first build. See docs/benchmarks.md."""

import argparse
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from calls import ROUTES, Load, Subject, attached, open_session, samples_of
from editors import StdioServer, ending_the_daemon
from report import Report, column, ratios, spread
from rig import MB, Rig
from run import FULL, machine

LOADS = [Load("One caller", 1, 0), Load("32 callers", 32, 0), Load("1 MB each way", 1, 0, MB)]


def subjects_for(rig: Rig, load: Load, stack: ExitStack) -> list[Subject]:
    config = rig.config({"echo": rig.echo("echo")})
    service = stack.enter_context(rig.serve(config))
    subjects = []
    for route in ("tools", "legacy"):
        sessions = [open_session(service) for _ in range(load.callers) if route == "legacy"]
        run = partial(rig.load, service, route, callers=load.callers, sessions=sessions)
        subjects.append(Subject(ROUTES[route], partial(run, bytes=load.bytes), service.cpu))
    stack.enter_context(ending_the_daemon(rig))
    command = [str(rig.mcpkeep), "stdio", "--config", str(config)]
    editor = stack.enter_context(StdioServer(rig, command)).greet()
    return [*subjects, attached(rig, load, [editor])]


def compare(builds: list[Path], programs: Path, load: Load) -> None:
    with ExitStack() as stack:
        by_build = []
        for build in builds:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="mcpkeep-bench-"))
            rig = Rig(Path(folder), build.resolve(), programs.resolve(), FULL)
            by_build.append(subjects_for(rig, load, stack))
        rows = []
        for subjects in zip(*by_build):
            for subject in subjects:
                subject.run(FULL.seconds / 5)
            taken = samples_of(rig, subjects)
            for build, samples in zip(builds, taken):
                row = [subjects[0].name, str(build)]
                for key in ("cpu", "p50"):
                    times = ratios(column(samples, key), column(taken[0], key))
                    row += [spread(column(samples, key), 1e6), spread(times, unit="×")]
                rows.append(row)
    header = ["Through", "Build", "CPU per call, µs", "Ratio", "p50, µs", "Ratio"]
    Report(judging=False).table(load.title, header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, metavar="MCPKEEP")
    parser.add_argument("--programs", type=Path, help="the folder that has bench-load",
                        default=Path(__file__).resolve().parents[1] / "build/release/bench")
    chosen = parser.parse_args()
    print(machine(), flush=True)
    for load in LOADS:
        compare(chosen.builds, chosen.programs, load)


if __name__ == "__main__":
    main()
