"""Three editors with five real servers each, run directly and adopted."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from editors import StdioServer, daemon_of, ending_the_daemon, tree
from report import Report, column, figure, in_turn, ratios, spread
from rig import MB, NODE_PROGRAMS, ParsedJson, Rig, expect, proc_number

SERVERS = {
    "everything": ["mcp-server-everything"],
    "files": ["mcp-server-filesystem", "."],
    "memory": ["mcp-server-memory"],
    "thinking": ["mcp-server-sequential-thinking"],
    "browser": ["playwright-mcp", "--headless"],
}
EDITORS = [
    {"TERM": "xterm-256color", "CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "one"},
    {"TERM_PROGRAM": "vscode", "VSCODE_PID": "2", "VSCODE_IPC_HOOK": "/run/two.sock"},
    {"CURSOR_TRACE_ID": "three", "VSCODE_PID": "3", "CHROME_DESKTOP": "cursor.desktop"},
]
PRIVATE_MB = 1
# What adopting aims for, as shares of running directly.
AIMS = {"memory": 1 / 5, "time": 1 / 10}


def commands_in(path: Path) -> dict[str, list[str]]:
    entries = json.loads(path.read_text())["mcpServers"]
    return {name: [entry["command"], *entry["args"]] for name, entry in entries.items()}


def tool_names(server: StdioServer) -> list[str]:
    tools: ParsedJson = server.greet().ask("tools/list", {})["tools"]
    return sorted(tool["name"] for tool in tools)


def a_morning(
    rig: Rig, commands: dict[str, list[str]], is_adopted: bool, lists: dict[str, list[str]]
) -> dict[str, float]:
    """The editors open one after another, and each then uses one server."""
    with ExitStack() as stack, ThreadPoolExecutor(len(commands)) as threads:
        stack.enter_context(ending_the_daemon(rig))
        times, pids = [], []
        for number, variables in enumerate(EDITORS):
            project = rig.folder / f"project{number}"
            project.mkdir(exist_ok=True)
            begin = time.perf_counter()
            servers = {
                name: stack.enter_context(StdioServer(rig, command, project, variables))
                for name, command in commands.items()
            }
            listed = dict(zip(servers, threads.map(tool_names, servers.values())))
            times.append(time.perf_counter() - begin)
            for name, tools in listed.items():
                expect(tools, lists.setdefault(name, tools), f"tools of {name}")
            called = {"name": "list_allowed_directories", "arguments": {}}
            text = servers["files"].ask("tools/call", called)["content"][0]["text"]
            expect(text.splitlines()[-1], str(project.resolve()), "project of the file server")
            pids += [server.pid for server in servers.values()]

        private = [
            sum(proc_number(pid, "smaps_rollup", f"Private_{kind}") for kind in ("Clean", "Dirty"))
            for pid in pids
        ]
        tops = [*pids, daemon_of(rig)] if is_adopted else pids
        everyone = [pid for top in tops for pid in tree(top)]
        programs = [Path(f"/proc/{pid}/exe").resolve().name for pid in everyone]
        figures = {
            "time": median(times),
            "servers": programs.count("node"),
            "processes": len(everyone),
            "memory": sum(proc_number(pid, "smaps_rollup", "Pss") for pid in everyone),
            "private": max(private),
        }
    return figures


def adopted(rig: Rig, report: Report) -> None:
    path = rig.folder / ".cursor/mcp.json"
    path.parent.mkdir()
    entries = {
        name: {"command": str(NODE_PROGRAMS / program), "args": args}
        for name, (program, *args) in SERVERS.items()
    }
    path.write_text(json.dumps({"mcpServers": entries}))
    lists: dict[str, list[str]] = {}
    directly = partial(a_morning, rig, commands_in(path), False, lists)
    rig.run(rig.mcpkeep, "adopt", "--yes")
    through_us = partial(a_morning, rig, commands_in(path), True, lists)
    first = [through_us()]
    direct, ours = in_turn(min(3, rig.scale.slow_rounds), directly, through_us)

    rows = [
        [
            what,
            *(f"{median(column(samples, key)):.0f}" for key in ("servers", "processes")),
            spread(column(samples, "memory"), 1 / MB),
            spread(column(samples, "time"), 1e3),
        ]
        for what, samples in (("Directly", direct), ("Adopted, empty cache", first),
                              ("Adopted", ours))
    ]
    shares = [
        f"{median(ratios(column(ours, key), column(direct, key))):.3f}× (aim {aim:g}×)"
        for key, aim in AIMS.items()
    ]
    rows.append(["Adopted over directly", "", "", *shares])
    header = ["How", "Servers running", "Processes", "Memory, MB", "First tool list, ms"]
    report.table("Three editors, five servers each, one in use", header, rows)

    private = max(column(ours, "private")) / MB
    verdict = report.target("An attached process", private, PRIVATE_MB, " MB")
    report.table("An attached `stdio`", ["Private memory, MB", "Target"],
                 [[figure(private), verdict]])
