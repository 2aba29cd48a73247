"""Clients' config files in a scratch home."""

import json
import os

from harness import BINARY

MCPKEEP = os.path.realpath(BINARY)
CURSOR = "home/.cursor/mcp.json"


def put(box, name, content):
    """Writes bytes or text as they are, and anything else as JSON."""
    path = box.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, (bytes, str)):
        content = json.dumps(content, indent=2)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def cursor(box, **servers):
    return put(box, CURSOR, {"mcpServers": servers})


def servers_in(path, key="mcpServers"):
    return json.loads(path.read_bytes())[key]


def wrapped(name, *words, settings=(), program=MCPKEEP):
    options = [word for setting in settings for word in ("--set", setting)]
    return {"command": program, "args": ["stdio", "--name", name, *options, "--", *words]}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def adopt(box, *arguments, code=0, **options):
    """Runs `adopt --yes`, and returns its report on each file, by path."""
    result = box.run("adopt", "--yes", "--json", *arguments, **options)
    assert result.returncode == code, result.stderr
    return {file["path"]: file for file in json.loads(result.stdout)["files"]}


def backups(box):
    return sorted((box.home / ".local/state/mcpkeep/backups").glob("*.backup"))
