"""A single MCP request that needs no handshake. Each function returns the result."""

import json

from mcp_client import ACCEPT, KEY, MODERN, message

META = {KEY + "protocolVersion": MODERN, KEY + "clientCapabilities": {}}


def request(method, params):
    return json.dumps(message(method, params, 1))


def ask_over_http(service, path, method, **params):
    """As a modern client."""
    headers = {"Content-Type": "application/json", "Accept": ACCEPT}
    headers |= {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
    if subject := params.get("name", params.get("uri")):
        headers["Mcp-Name"] = subject
    reply = service.request("POST", path, request(method, {**params, "_meta": META}), headers)
    assert "result" in reply.json, reply.body
    return reply.json["result"]


def ask_over_stdio(box, options, method, **params):
    """As a legacy client that skips the handshake."""
    done = box.run("stdio", *options, input=request(method, params) + "\n")
    [reply] = [each for each in map(json.loads, done.stdout.splitlines()) if "id" in each]
    assert "result" in reply, reply
    return reply["result"]
