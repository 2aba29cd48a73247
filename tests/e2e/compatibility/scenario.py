"""What record.py and the tests agree on: the servers, and where a release's fixtures are.

The recorded fixtures depend on these definitions. Add to them, but do not change them.
"""

import hashlib
import json
from pathlib import Path

import pytest
from scripted import Scripted

RELEASES = Path(__file__).parent / "releases"
SESSION_SECRET = "a secret that signs nothing but this fixture"

ECHO = {"name": "echo", "inputSchema": {"type": "object"}}
READ = {
    "name": "read",
    "title": "Read",
    "description": 'Reads a "file": naïve, 文件, 🙂\nand a second line',
    "inputSchema": {
        "type": "object",
        "properties": {"path": {"type": "string"}, "limit": {"type": "number", "maximum": 1.5}},
        "required": ["path", "limit"],
    },
    "outputSchema": {"type": "object"},
    "annotations": {"readOnlyHint": True},
    "_meta": {"example.com/unknown": [1, None]},
}
PROMPT = {"name": "greeting", "arguments": [{"name": "who", "required": True}]}
RESOURCE = {"name": "notes", "uri": "file:///notes.txt"}
TEMPLATE = {"name": "file", "uriTemplate": "file:///{path}"}
GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {}, "prompts": {}, "resources": {}},
    "serverInfo": {"name": "recorded", "version": "2.0"},
    "instructions": "Read before you echo.",
}


def server_script(tools=(ECHO, READ)):
    results = {
        "initialize": GREETING,
        "tools/list": {"tools": list(tools)},
        "prompts/list": {"prompts": [PROMPT]},
        "resources/list": {"resources": [RESOURCE]},
        "resources/templates/list": {"resourceTemplates": [TEMPLATE]},
    }
    return f"""
        for method, result in {results!r}.items():
            server.handlers[method] = lambda _, result=result: result
        server.tools["read"] = lambda *_: "read"
        print("started", file=sys.stderr)
    """


def recorded_server(box, name="s", **settings):
    return Scripted(box, name, server_script(), protocol="legacy", **settings)


def every_list(client):
    """The greeting and all lists, as a client of one server gets them."""
    methods = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
    return [client.greet(), *map(client.result, methods)]


def audited_call(box, *arguments):
    """Starts `serve`, makes one call, and returns the service."""
    service = box.serve({"s": recorded_server(box).entry}, "--api-key", "k", "--audit-log",
                        "audit.log", "--audit-arguments", *arguments)
    headers = {"X-Api-Key": "k", "traceparent": f"00-{'1' * 32}-{'2' * 16}-01"}
    assert service.post({"tool": "s_echo", "params": {"text": "hi"}}, headers).status == 200
    return service


def state_folder(box):
    return box.home / ".local/state/mcpkeep"


def catalog_folder(box):
    return box.home / ".cache/mcpkeep/catalogs"


# The names of these files are digests of a path or a URL, and so differ from run to run.

def pin_file(box, config, server):
    digest = hashlib.sha256(f"{config}\0{server}".encode()).hexdigest()
    return state_folder(box) / f"pins/{digest[:32]}.json"


def login_file(box, url):
    return state_folder(box) / f"logins/{hashlib.sha256(url.encode()).hexdigest()[:32]}.json"


def placeholders(box, server=None):
    """What stands in a fixture for the scratch folder, and for a remote server and its issuer."""
    found = {"<FOLDER>": str(box.folder)}
    if server:
        found |= {"<SERVER>": server.origin, "<ISSUER>": server.issuer.origin}
    return found


class Release:
    def __init__(self, name):
        self.name = name
        self.folder = RELEASES / name

    def bytes(self, name):
        return (self.folder / name).read_bytes()

    def text(self, name):
        return self.bytes(name).decode()

    def json(self, name):
        return json.loads(self.bytes(name))

    def lines(self, name):
        lines = self.text(name).splitlines()
        assert lines, f"{name} is empty"
        return lines

    def restore(self, name, path, values=None):
        """Puts a fixture at `path`, with the mode that the release gave it."""
        content = self.bytes(name)
        for placeholder, value in (values or {}).items():
            content = content.replace(placeholder.encode(), value.encode())
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o600)
        return path


def each_release(test):
    releases = [Release(path.name) for path in sorted(RELEASES.iterdir())]
    assert releases
    return pytest.mark.parametrize("release", releases, ids=lambda release: release.name)(test)
