"""What a named key may do, what is its own, and what its removal ends."""

import json
import socket

import pytest
from harness import DEADLINE, until
from keyed import (ADMIN, UNAUTHORIZED, KeyedClient, add_key, bearer, call, get, key_file, names,
                   remove_key)
from mcp_client import LEGACY, MODERN, Exchange, message, text_of
from processes import state_of, suspended
from raw_http import Client, call_body, head
from scripted import Scripted, talker

TOOLS = """
server.tool(lambda *_: "read", "read", annotations={"readOnlyHint": True})
server.tool(lambda *_: "write", "write", annotations={"readOnlyHint": "true"})
server.handlers["custom/reset"] = lambda _: {}
"""
ASK = {"name": "s_ask", "arguments": {"method": "sampling/createMessage"}}


def test_a_server_beyond_the_key_looks_as_if_it_were_not_in_the_config(box):
    mine, other = talker(box, "mine"), talker(box, "other")
    key = add_key(box, "k", "--servers", "m*")

    def observe(service):
        seen = [get(service, key).json, call(service, key, "other_echo").json]
        seen.append([server["name"] for server in get(service, key, "/api/servers").json])
        for server in ("other", "othe", None):
            for action in ("list", "search", "describe", "call"):
                asked = {"action": action, "server": server, "tool": "echo", "query": "echo"}
                seen.append(call(service, key, "mcp", **asked).json)
            seen.append(get(service, key, f"/mcp/{server}").json)
        for version in (LEGACY, MODERN):
            client = KeyedClient(service, key, version=version)
            seen += [client.names(kind) for kind in ("tools", "prompts", "resources")]
            seen.append(client.error("tools/call", name="other_echo"))
            seen.append(client.error("prompts/get", name="other_greet"))
            seen.append(client.error("resources/read", uri="other://own"))
        return seen

    without = box.serve({"mine": mine.entry}, "--tools", "mcp")
    expected = observe(without)
    assert expected[2] == ["mine"]
    without.stop()
    service = box.serve({"other": other.entry, "mine": mine.entry}, "--tools", "mcp")
    assert observe(service) == expected
    assert other.pids == []


@pytest.mark.parametrize("share", ["auto", "all"])
@pytest.mark.parametrize("limit", [["--read-only"], ["--tools", "r*"], ["--tools", "s/read,t/*"]])
def test_a_key_gets_only_its_tools_on_every_route(box, limit, share):
    server = Scripted(box, "s", TOOLS, share=share)
    key = add_key(box, "k", *limit)
    service = box.serve({"s": server.entry}, "--api-key", ADMIN, "--tools", "mcp")
    assert names(service, ADMIN) == ["mcp", "s_echo", "s_read", "s_write"]
    assert names(service, key) == ["mcp", "s_read"]
    assert call(service, key, "s_write").status == 404
    for action in ("call", "describe"):
        answer = call(service, key, "mcp", action=action, server="s", tool="write").json
        assert answer["kind"] == "unknown_tool"
    for version in (LEGACY, MODERN):
        for path, prefix in (("/mcp", "s_"), ("/mcp/s", "")):
            client = KeyedClient(service, key, path, version=version)
            assert client.names() == [prefix + "read"]
            assert client.call(prefix + "read") == "read"
            assert client.error("tools/call", name=prefix + "write")["code"] == -32602
            assert client.error("custom/reset")["code"] == -32601
    assert {each["params"]["name"] for each in server.received("tools/call")} == {"read"}
    assert server.received("custom/reset") == []
    assert call(service, ADMIN, "s_write").json == {"plain_text_response": "write"}


def test_a_key_does_not_get_what_the_config_withholds(box):
    server = Scripted(box, "s", TOOLS, deny_tools=["read"])
    key = add_key(box, "k", "--tools", "read,echo")
    assert names(box.serve({"s": server.entry}), key) == ["s_echo"]


def test_a_rate_counts_requests_on_every_route_and_in_batches(box):
    server = Scripted(box, "s")
    key, other = (add_key(box, name, "--rate", "6/day") for name in ("k", "other"))
    service = box.serve({"s": server.entry})
    client = KeyedClient(service, key)
    assert call(service, key, "s_echo").status == 200
    pings = [message("ping", None, number) for number in range(7)]
    assert [client.batch(*pings[:size]).status for size in (7, 5, 3)] == [429, 429, 200]
    assert get(service, key).status == 200

    refused = call(service, key, "s_echo")
    assert refused.status == 429
    assert 4 * 3600 - 600 < int(refused.headers["Retry-After"]) <= 4 * 3600
    assert client.status() == 429
    assert KeyedClient(service, key, version=MODERN).begin("tools/list").wait().status == 429
    client.notify("notifications/cancelled", requestId=1)
    assert len(server.received("tools/call")) == 1
    assert [get(service, key, "/health").status, get(service, other).status] == [200, 200]


def test_a_rate_recovers(box):
    key = add_key(box, "k", "--rate", "2/s")
    service = box.serve({})
    until(lambda: get(service, key).status == 429, "the limit")
    until(lambda: get(service, key).status == 200, "the limit to pass")


def test_only_an_admin_sees_what_a_server_has_printed(box):
    dying = 'print("STDERR-" "WORDS", file=sys.stderr); print("STDOUT-" "WORDS"); sys.exit(3)'
    key = add_key(box, "k")
    entry = Scripted(box, "s", dying, share="all").entry
    service = box.serve({"s": entry}, "--api-key", ADMIN, "--tools", "mcp")
    for each, sees in ((ADMIN, True), (key, False)):
        modern = KeyedClient(service, each, "/mcp/s", version=MODERN)
        for report in (
            call(service, each, "s_echo").json,
            call(service, each, "mcp", action="list", server="s").json,
            get(service, each, "/api/servers").json,
            KeyedClient(service, each).fail("s_echo"),
            modern.error("server/discover"),
            modern.error("tools/list"),
        ):
            text = json.dumps(report)
            assert "exited with status 3" in text
            assert ("STDERR-WORDS" in text, "STDOUT-WORDS" in text) == (sees, sees), text


@pytest.mark.parametrize("share, processes", [("auto", 2), ("all", 1)])
def test_keys_share_a_process_only_if_all_are_to(box, share, processes):
    service = box.serve({"s": talker(box, share=share).entry}, "--api-key", "a,b")
    pids = {call(service, key, "s_pid").json["plain_text_response"] for key in "abab"}
    assert len(pids) == processes


def test_a_session_belongs_to_its_key(box):
    service = box.serve({}, "--api-key", "a,b", limits={"max_sessions": 3})
    client = KeyedClient(service, "a")
    client.key = "b"
    assert client.status() == 404
    assert [client.http(method).wait().status for method in ("GET", "DELETE")] == [404, 404]
    others = [KeyedClient(service, "b") for _ in range(4)]
    client.key = "a"
    assert [each.status() for each in (client, *others)] == [200, 404, 404, 200, 200]


def test_a_parked_question_belongs_to_its_key(box):
    server = talker(box, share="all")
    service = box.serve({"s": server.entry}, "--api-key", "a,b")
    traits = {"version": MODERN, "capabilities": {"sampling": {}}}
    owner, other = (KeyedClient(service, key, **traits) for key in "ab")
    parked = owner.begin("tools/call", **ASK).reply()["result"]
    responses = dict.fromkeys(parked["inputRequests"], {"said": 1})
    retry = {**ASK, "requestState": parked["requestState"], "inputResponses": responses}
    assert other.error("tools/call", **retry)["code"] == -32602
    assert text_of(owner.result("tools/call", **retry)) == '{"said": 1}'


def test_removing_a_key_ends_all_that_it_has_open(box):
    server = talker(box)
    key, kept = add_key(box, "k"), add_key(box, "kept")
    service = box.serve({"s": server.entry})
    session, bystander = KeyedClient(service, key), KeyedClient(service, kept)
    modern = KeyedClient(service, key, version=MODERN, capabilities={"sampling": {}})
    assert modern.begin("tools/call", **ASK).reply()["result"]["resultType"] == "input_required"
    streams = [session.listen(), modern.begin("subscriptions/listen", notifications={})]
    modern.await_heard("notifications/subscriptions/acknowledged")
    hold = json.dumps({"tool": "s_hold"})
    calls = [
        session.begin_call("s_hold"),
        KeyedClient(service, key, version=MODERN).begin_call("s_hold"),
        Exchange(service.address, "POST", "/tools", hold, bearer(key), lambda _: None),
    ]
    going_on = bystander.begin_call("s_hold", text="still here")
    server.await_received("tools/call", 5)

    # No request follows the removal until these have ended.
    remove_key(box, "k")
    assert [each.wait().status for each in calls + streams] == [401, 401, 401, 200, 200]
    assert len(server.await_received("notifications/cancelled", 4)) == 4
    assert session.status() == 401
    bystander.call("s_release")
    assert text_of(going_on.reply()["result"]) == "still here"


def test_a_key_that_is_removed_while_its_body_comes_is_refused(box):
    server = Scripted(box, "s")
    key = add_key(box, "k")
    service = box.serve({"s": server.entry})
    body = b'{"tool": "s_echo"}'
    head = f"POST /tools HTTP/1.1\r\nHost: localhost\r\nX-Api-Key: {key}\r\n"
    head += f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(service.address, DEADLINE) as line, line.makefile("rb") as reply:
        line.sendall(head.encode())
        assert reply.readline() + reply.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        remove_key(box, "k")
        line.sendall(body)
        assert reply.readline() == b"HTTP/1.1 401 Unauthorized\r\n"
    assert server.pids == []


def test_the_first_key_closes_a_running_gateway_and_nothing_opens_it_again(box):
    service = box.serve({})
    stream = KeyedClient(service, None).listen()

    def statuses(key):
        return get(service, None).status, get(service, key).status

    key = add_key(box, "k")
    assert statuses(key) == (401, 200)
    stream.wait()
    remove_key(box, "k")
    assert statuses(key) == (401, 401)
    key = add_key(box, "k")
    assert statuses(key) == (401, 200)

    good = key_file(box).read_text()
    for spoil in (lambda: key_file(box).write_text("{"), key_file(box).unlink):
        spoil()
        until(lambda: statuses(key) == (401, 401), "the key to be refused")
        key_file(box).write_text(good)
        until(lambda: statuses(key) == (401, 200), "the key to be back")
    assert "it is not JSON" in until(lambda: "JSON" in service.log and service.log, "the log")


def test_a_body_that_comes_before_the_news_of_its_keys_removal_is_refused(box):
    server = Scripted(box, "s")
    key = add_key(box, "k")
    service = box.serve({"s": server.entry})
    body = call_body("s_echo")
    fields = f"X-Api-Key: {key}", "Expect: 100-continue", f"Content-Length: {len(body)}"
    with Client(service, head(*map(str.encode, fields))) as client:
        assert client.receive().status == 100
        with suspended(service.process):
            until(lambda: state_of(service.pid) == "T", "mcpkeep to stand still")
            remove_key(box, "k")
            client.send(body)
        reply = client.receive()
    assert (reply.status, reply.json) == (401, UNAUTHORIZED)
    assert service.stop() == 0
    assert server.pids == []
