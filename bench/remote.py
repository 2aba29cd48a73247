"""The CPU time of a call to a remote server, beside a bare libcurl client plus a local call."""

import json
from functools import partial
from pathlib import Path
from statistics import median

from calls import sample
from report import Report, column, in_turn, ratios, spread
from rig import Failure, Listener, Rig

TARGET = 1.5
# Beside one for each caller: the subscription's, and one for a list.
OTHER_CONNECTIONS = 2


def connections_to(listener: Listener) -> set[str]:
    """The other ends of its connections, those that have lately been closed included."""
    rows = [line.split()[1:3] for line in Path("/proc/net/tcp").read_text().splitlines()]
    own = f"0100007F:{listener.port:04X}"
    return {end for row in rows if own in row for end in row} - {own, "00000000:0000"}


def bare_client(rig: Rig, url: str, callers: int) -> dict[str, float]:
    milliseconds = round(rig.scale.seconds * 1000)
    figures: dict[str, float] = json.loads(
        rig.run(rig.programs / "bench-curl", url, milliseconds, callers)
    )
    return figures


def remote(rig: Rig, report: Report) -> None:
    rows = []
    local_config = rig.config({"echo": rig.echo("echo")})
    # The remote server is another mcpkeep. The bare client calls the local one, so that all
    # connections to this one are ours.
    with rig.serve(local_config) as local, rig.serve(local_config) as far:
        earlier = connections_to(far)
        entry = {"url": f"http://127.0.0.1:{far.port}/mcp/echo"}
        with rig.serve(rig.config({"echo": entry})) as front:
            for callers in (1, 32):
                for listener in (local, front):
                    rig.load(listener, "tools", rig.scale.seconds / 5, callers)
                samples = in_turn(
                    rig.scale.rounds,
                    partial(bare_client, rig, f"http://127.0.0.1:{local.port}/mcp/echo", callers),
                    partial(sample, rig, local, "tools", callers, ()),
                    partial(sample, rig, front, "tools", callers, ()),
                )
                bare, near, ours = (column(each, "cpu") for each in samples)
                times = ratios(ours, map(sum, zip(bare, near)))
                made = len(connections_to(far) - earlier)
                if not 1 <= made <= callers + OTHER_CONNECTIONS:
                    raise Failure(f"{made} connections were made for {callers} at once")
                verdict = report.target(
                    f"Remote calls, {callers} at once", median(times), TARGET, "×"
                )
                costs = [spread(each, 1e6) for each in (bare, near, ours)]
                rows.append([str(callers), *costs, str(made), spread(times, unit="×"), verdict])
    header = ["Callers", "Bare libcurl, µs", "Local call, µs", "Remote call, µs", "Connections"]
    report.table("Calls to a remote server", [*header, "CPU ratio", "Target"], rows)
