"""The CPU time of a small call, beside that of the relay for the same requests."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import median

from report import Report, column, figure, in_turn, ratios, spread
from rig import Failure, Listener, Rig, expect

# Callers, and the most that mcpkeep may cost as a multiple of the relay.
TARGETS = {1: 2, 32: 2.5}
LEGACY_VERSION = "2025-11-25"


def open_session(service: Listener) -> str:
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    client = {"name": "bench-load", "version": "1"}
    params = {"protocolVersion": LEGACY_VERSION, "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}
    reply, answered = service.request("/mcp", request, headers)
    expect(reply.get("result", {}).get("protocolVersion", reply), LEGACY_VERSION, "version")
    session: str | None = answered["Mcp-Session-Id"]
    if not session:
        raise Failure("the reply to initialize has no Mcp-Session-Id")
    headers |= {"Mcp-Session-Id": session, "MCP-Protocol-Version": LEGACY_VERSION}
    service.request("/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"}, headers, 202)
    return session


def sample(
    rig: Rig, listener: Listener, route: str, callers: int, sessions: Sequence[str]
) -> dict[str, float]:
    before = listener.cpu()
    figures = rig.load(listener, route, rig.scale.seconds, callers, sessions)
    cpu = (listener.cpu() - before) / figures["calls"]
    return {**figures, "cpu": cpu, "rate": figures["calls"] / figures["seconds"]}


def cells(samples: Sequence[Mapping[str, float]]) -> list[str]:
    return [
        spread(column(samples, "cpu"), 1e6),
        figure(median(column(samples, "rate"))),
        figure(median(column(samples, "p50")) * 1e6),
        figure(median(column(samples, "p99")) * 1e6),
    ]


def compare(rig: Rig, report: Report, route: str, title: str) -> None:
    rows = []
    with rig.relay() as relay, rig.serve(rig.config({"echo": rig.echo("echo")})) as service:
        for callers, limit in TARGETS.items():
            sessions = [open_session(service) for _ in range(callers) if route == "legacy"]
            samplers = []
            for listener in (relay, service):
                # The server's start and the growth of buffers are not the cost of a call.
                rig.load(listener, route, rig.scale.seconds / 5, callers, sessions)
                samplers.append(partial(sample, rig, listener, route, callers, sessions))
            bare, ours = in_turn(rig.scale.rounds, *samplers)
            times = ratios(column(ours, "cpu"), column(bare, "cpu"))
            verdict = report.target(f"{title}, {callers} at once", median(times), limit, "×")
            rows.append([str(callers), "relay", *cells(bare), "", ""])
            rows.append([str(callers), "mcpkeep", *cells(ours), spread(times, unit="×"), verdict])
    header = ["Callers", "Through", "CPU per call, µs", "Calls a second", "p50, µs", "p99, µs"]
    report.table(title, [*header, "CPU ratio", "Target"], rows)


def tools_api(rig: Rig, report: Report) -> None:
    compare(rig, report, "tools", "Calls to `/tools`")


def streamable_http(rig: Rig, report: Report) -> None:
    compare(rig, report, "modern", "Calls to `/mcp`, modern")
    compare(rig, report, "legacy", "Calls to `/mcp`, legacy")
