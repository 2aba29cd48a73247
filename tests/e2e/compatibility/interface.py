"""Lists what a build offers to scripts and programs, one item a line.

record.py saves these lists for a release, and the tests compare the present build's with them.
"""

import json
import re
import shlex
import subprocess

from mcp_client import ACCEPT, LEGACY, message
from scenario import audited_call, recorded_server
from scripted import Scripted


def help_pages(box):
    commands = re.findall(r"^  (\w+)  ", box.run("--help").stdout, re.M)
    return {command: box.run(command, "--help").stdout for command in commands}


def commands_and_flags(box):
    """A flag is followed by VALUE if it takes one."""
    lines = []
    for command, page in help_pages(box).items():
        lines.append(command)
        for names, value in re.findall(r"^  (-[\w,-]+)( \S)?", page, re.M):
            lines += [f"{command} {name}{' VALUE' if value else ''}" for name in names.split(",")]
    return lines


def config_keys(checkout):
    """Keys, settings and their named values. A unit test holds the schema to the code."""
    def walk(path, schema):
        for value in schema.get("enum", []):
            yield f"{path} = {json.dumps(value)}"
        for choice in [*schema.get("oneOf", []), *schema.get("anyOf", [])]:
            yield from walk(path, choice)
        for name, inner in schema.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from walk(f"{path}.{name}", inner)

    root = json.loads((checkout / "schema/mcpkeep.schema.json").read_text())
    return [*walk("mcpServers.NAME", root["definitions"]["server"]),
            *walk("mcpkeep", root["properties"]["mcpkeep"])]


def failure_kinds(checkout):
    """A project test holds this table to the code."""
    table = (checkout / "docs/errors.md").read_text().split("\n## Kinds\n")[1].split("\n## ")[0]
    return re.findall(r"^\| `(\w+)` \|", table, re.M)


def exported_symbols(library):
    """Without the weak symbols, which differ with the optimiser."""
    rows = subprocess.run(["nm", "--dynamic", "--demangle", "--defined-only", library],
                          capture_output=True, text=True, check=True).stdout
    return sorted(set(re.findall(r"^\w+ [TDBR] (.*)", rows, re.M)))


def metrics(box):
    """Each series, with its type and the names of its labels."""
    service = audited_call(box)
    service.post({"tool": "s_missing", "params": {}}, {"X-Api-Key": "k"})
    text = service.request("GET", "/metrics", None, {"X-Api-Key": "k"}).body.decode()
    lines = set()
    for line in text.splitlines():
        if line.startswith("# TYPE "):
            kind = line.split()[-1]
        elif not line.startswith("#"):
            labels = ",".join(sorted(re.findall(r'(\w+)="', line)))
            lines.add(f"{re.match('[a-z_]+', line)[0]}{{{labels}}} {kind}")
    return sorted(lines)


def route_answers(box, requests):
    """Each `METHOD PATH`, followed by the status and the media type of its answer."""
    service = box.serve({"s": recorded_server(box).entry})
    greeting = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "test"}}
    lines = []
    for request in requests:
        method, path = request.split()
        body = (message("initialize", greeting, 1) if path.startswith("/mcp")
                else {"tool": "s_echo", "params": {}} if path == "/tools" else {})
        reply = service.request(method, path, json.dumps(body) if method == "POST" else None,
                                {"Accept": ACCEPT, "Content-Type": "application/json"})
        media_type = reply.headers.get("Content-Type", "-").split(";")[0]
        lines.append(f"{request} {reply.status} {media_type}")
    return lines


def member_types(lines):
    """The name and type of each member, at any depth, of the JSON objects in these lines."""
    def walk(path, value):
        if isinstance(value, list):
            for element in value:
                yield from walk(f"{path}[]", element)
        elif isinstance(value, dict):
            for name, inner in value.items():
                yield from walk(f"{path}.{name}", inner)
        elif value is not None:
            yield f"{path} {type(value).__name__}"

    return sorted({member for line in lines for member in walk("", json.loads(line))})


# Each of these servers fails in the way that its name says.
FAILING = {
    "exits": "sys.exit(3)",
    "exits-at-list": "server.handlers['tools/list'] = lambda _: os._exit(3)",
    "no-tools": "server.definitions.clear()",
    "malformed": "server.handlers['tools/list'] = lambda _: {'tools': 7}",
    "noisy": "write('noise\\n')",
    "refuses": "server.tools['echo'] = lambda *_: {'content': [], 'isError': True}",
    "endless": "server.handlers['tools/list'] = lambda _: "
               "{'tools': server.definitions, 'nextCursor': 'again'}",
}


def exit_codes(box, command_lines):
    """Each command line, after the code that it exits with."""
    good = recorded_server(box, "good").entry
    box.config({
        "good": good,
        "no-program": {"command": "./missing"},
        "no-project": {**good, "args": [*good["args"], "--project", "missing"]},
        "no-directory": {**good, "cwd": "missing"},
        **{name: Scripted(box, name, script, protocol="legacy").entry
           for name, script in FAILING.items()},
    }, "mcp.json")
    (box.folder / "damaged.json").write_text("{")
    (box.folder / "other-tools.json").write_text('{"tools": []}')
    return [f"{box.run(*shlex.split(line)).returncode} {line}" for line in command_lines]
