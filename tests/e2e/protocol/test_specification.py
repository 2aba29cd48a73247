"""Rules of the MCP specification that a strict client relies on, whatever a server does."""

import base64
import json
import subprocess

import pytest
from harness import DEADLINE, NODE, until
from mcp_client import LEGACY, MODERN, connect
from scripted import Scripted, talker

ODD_LISTS = """
schema = {"type": "object", "properties": {"any": True, "none": False}, "required": ["any"]}
server.tool(print, "booleans", inputSchema=schema, outputSchema=schema)
server.tool(print, "odd", execution=None, icons=[{}],
            inputSchema={"type": "object", "properties": {"a": None}, "required": [1]})
talker.prompts = [{"name": "p", "title": 7, "arguments": [{"name": "a", "required": None}]}, {}]
talker.resources = [{"uri": "x://r", "name": 7, "size": "1", "annotations": {"priority": 5}}]
"""

JUDGE = """
import * as types from '@modelcontextprotocol/sdk/types.js';
for (const [kind, list] of Object.entries(JSON.parse(process.argv[1])))
  types[`List${kind[0].toUpperCase()}${kind.slice(1)}ResultSchema`].parse(list);
"""


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_official_client_accepts_the_lists_of_a_server_with_odd_definitions(box, era):
    service = box.serve({"s": talker(box, "s", era, ODD_LISTS).entry})
    client = connect(service)
    client.call("s_pid")
    until(lambda: client.names("prompts"), "the prompts")
    lists = {kind: client.result(f"{kind}/list") for kind in ("tools", "prompts", "resources")}
    judged = subprocess.run(["node", "--input-type=module", "-e", JUDGE, json.dumps(lists)],
                            cwd=NODE, capture_output=True, text=True, timeout=2 * DEADLINE)
    assert judged.returncode == 0, judged.stderr[-2000:]
    booleans = next(tool for tool in lists["tools"]["tools"] if tool["name"] == "s_booleans")
    assert booleans["inputSchema"]["properties"] == {"any": {}, "none": {"not": {}}}
    modern = connect(service, version=MODERN).result("tools/list")["tools"]
    booleans = next(tool for tool in modern if tool["name"] == "s_booleans")
    assert booleans["inputSchema"]["properties"] == {"any": True, "none": False}
    assert lists["prompts"]["prompts"] == [{"name": "s_p", "arguments": [{"name": "a"}]}]
    assert lists["resources"]["resources"] == [{"uri": "x://r", "annotations": {}, "name": "x://r"}]


def test_the_log_says_once_which_prompts_were_repaired_or_withheld(box):
    service = box.serve({"s": talker(box, "s", "legacy", ODD_LISTS).entry})
    client = connect(service)
    client.call("s_pid")
    until(lambda: client.names("prompts"), "the prompts")
    client.call("s_grow", list="prompts")
    until(lambda: "s_new" in client.names("prompts"), "the new prompt")
    assert service.log.count('prompt "p" was repaired: left out an invalid title') == 1
    assert service.log.count("a prompt is withheld: it needs one name") == 1


@pytest.mark.parametrize("version", [LEGACY, MODERN])
def test_a_servers_own_error_is_no_fault_of_the_http_request(box, version):
    script = "server.tool(lambda error, request: send(id=request['id'], error=error), 'fail')"
    client = connect(box.serve({"s": Scripted(box, "s", script).entry}), version=version)
    for code in (-32600, -32601, -32700, -32022):
        error = {"code": code, "message": "No"}
        exchange = client.begin_call("s_fail", **error).wait()
        assert (exchange.status, exchange.reply()["error"]) == (200, error)
    lacking = client.begin_call("s_fail", code=-32021, message="No").wait()
    assert lacking.status == (400 if version == MODERN else 200)


def encoded(text):
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


@pytest.mark.parametrize("arguments, header, value", [
    ({}, "Mcp-Method", encoded("tools/call")),
    ({}, "MCP-Protocol-Version", encoded(MODERN)),
    ({"to": "é"}, "Mcp-Param-To", "é".encode()),
    ({}, "Mcp-Param-To", "=?base64?!?="),
])
def test_a_mirrored_header_that_is_malformed_is_refused(box, arguments, header, value):
    schema = {"type": "object", "properties": {"to": {"type": "string", "x-mcp-header": "To"}}}
    server = Scripted(box, "s", f"server.tool(lambda *_: '', 'mail', inputSchema={schema})")
    client = connect(box.serve({"s": server.entry}), version=MODERN)
    request = client.compose("tools/call", name="s_mail", arguments=arguments)
    refused = client.send(request, **{header: value}).wait()
    error = {"code": -32020, "message": f"The header {header} does not match the body."}
    assert (refused.status, refused.reply().get("error")) == (400, error)
    assert server.received("tools/call") == []
