"""API keys for tests, and clients that send them."""

import json

from mcp_client import MODERN, HttpClient

ADMIN = "the-admin-key"
UNAUTHORIZED = {
    "error": {"message": "Invalid API Key", "type": "authentication_error", "code": 401}
}


def bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


def add_key(box, name, *options):
    done = box.run("key", "add", name, *options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def remove_key(box, name):
    done = box.run("key", "remove", name)
    assert done.returncode == 0, done.stderr


def key_file(box):
    return box.home / ".config/mcpkeep/keys/keys.json"


def get(service, key, path="/tools"):
    return service.request("GET", path, None, bearer(key))


def names(service, key):
    return [tool["tool"] for tool in get(service, key).json]


def call(service, key, tool, /, **params):
    return service.post({"tool": tool, "params": params}, bearer(key))


class KeyedClient(HttpClient):
    """An MCP client that sends `key`. It completes the handshake when it is made."""

    def __init__(self, service, key, path="/mcp", **traits):
        super().__init__(service, path, **traits)
        self.key = key
        if self.version != MODERN:
            self.greet()

    def http(self, method, body=None, **headers):
        return super().http(method, body, **bearer(self.key), **headers)

    def status(self):
        """The HTTP status of a request that needs no server."""
        return self.begin("ping").wait().status

    def batch(self, *messages):
        return self.http("POST", json.dumps(messages)).wait()
