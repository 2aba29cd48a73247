"""A single MCP request that needs no handshake. Each function returns the result."""

import json

VERSION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def request(method, params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def ask_over_http(service, path, method, **params):
    """As a modern client."""
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    headers |= {"MCP-Protocol-Version": VERSION, "Mcp-Method": method}
    if subject := params.get("name", params.get("uri")):
        headers["Mcp-Name"] = subject
    reply = service.request("POST", path, request(method, {**params, "_meta": META}), headers)
    assert "result" in reply.json, reply.body
    return reply.json["result"]


def ask_over_stdio(box, options, method, **params):
    """As a legacy client that skips the handshake."""
    done = box.run("stdio", *options, input=request(method, params) + "\n")
    [reply] = [message for message in map(json.loads, done.stdout.splitlines()) if "id" in message]
    assert "result" in reply, reply
    return reply["result"]
