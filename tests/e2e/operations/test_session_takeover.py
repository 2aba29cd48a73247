"""A legacy session that one instance has opened is taken up by another."""

import base64
import hashlib
import hmac
import json

import pytest
from harness import until
from keyed import KeyedClient
from mcp_client import text_of
from scripted import talker

SECRET = "0123456789abcdef" * 2


@pytest.fixture
def server(box):
    return talker(box)


@pytest.fixture
def instance(box, server):
    config = box.config({"s": server.entry})

    def start(*flags, secret=SECRET):
        return box.serve(None, "--config", config, *flags, env={"MCPKEEP_SESSION_SECRET": secret})

    return start


def test_it_keeps_its_version_and_capabilities(box, server, instance):
    (box.folder / "secret").write_text(SECRET + "\n")
    first, second = instance(), instance("--session-secret-file", "secret", secret="")
    traits = {"capabilities": {"sampling": {}}, "answers": {"sampling/createMessage": {"a": 1}}}
    client = KeyedClient(first, None, version="2025-03-26", **traits)
    first.stop()
    client.address = second.address
    assert client.call("s_ask", method="sampling/createMessage") == '{"a": 1}'
    assert server.received("initialize")[-1]["params"]["capabilities"] == {"sampling": {}}
    client.listen()
    client.call("s_grow", list="tools")
    client.await_heard("notifications/tools/list_changed")
    carried = json.loads(base64.b64decode(client.session.split(".")[1]))
    assert carried["protocolVersion"] == "2025-03-26"


def test_the_id_is_bound_to_its_secret_key_endpoint_and_content(instance):
    first, second = instance("--api-key", "a,b"), instance("--api-key", "b,a")
    client = KeyedClient(first, "a")
    client.address = second.address
    version, content, signature = client.session.split(".")
    edited = base64.b64decode(content).replace(b'"capabilities":{}', b'"capabilities":{"roots":{}}')
    for member, value in (
        ("key", "b"),
        ("path", "/mcp/s"),
        ("path", "/mcp?mode=broker"),
        ("session", f"{version}.{base64.b64encode(edited).decode()}.{signature}"),
        ("session", client.session[:-1]),
        ("session", "1."),
        ("address", instance("--api-key", "a", secret="x" * 32).address),
        ("address", instance("--api-key", "a", secret="").address),
    ):
        right = getattr(client, member)
        setattr(client, member, value)
        assert client.status() == 404, (member, value)
        setattr(client, member, right)
    assert client.status() == 200


@pytest.mark.parametrize("expiry, status", [(4102444800000, 200), (1700000000000, 404)])
def test_an_id_of_format_1_is_good_until_its_expiry(instance, expiry, status):
    client = KeyedClient(instance(), None)
    content = '{"id":"0","expiry":%d,"protocolVersion":"2025-11-25","capabilities":{}}' % expiry
    part = "1." + base64.b64encode(content.encode()).decode()
    signed = f"mcpkeep session 0: 3:all {part}".encode()
    client.session = f"{part}.{hmac.new(SECRET.encode(), signed, hashlib.sha256).hexdigest()[:32]}"
    assert client.status() == status


def test_a_deleted_session_is_not_taken_up_again(instance):
    first, second = instance(), instance()
    for service in (first, second):
        client = KeyedClient(first, None)
        client.address = service.address
        client.close()
        assert client.status() == 404


def test_an_answer_does_not_pass_for_one_to_another_instances_question(instance):
    services = [instance(), instance()]
    client = KeyedClient(services[0], None, capabilities={"sampling": {}})
    calls = []
    for service in services:
        client.address = service.address
        calls.append(client.begin_call("s_ask", method="sampling/createMessage"))
        until(lambda: calls[-1].texts, "the question")
    answers = [
        {"jsonrpc": "2.0", "id": call.messages[0]["id"], "result": {"to": number}}
        for number, call in enumerate(calls)
    ]
    astray = client.send(answers[0]).wait()
    assert astray.status == 400 and "did not put that question" in astray.texts[0]
    for number, service in enumerate(services):
        client.address = service.address
        assert client.send(answers[number]).wait().status == 202
        assert text_of(calls[number].reply()["result"]) == json.dumps({"to": number})


def test_a_short_secret_is_refused_and_not_shown(box):
    done = box.run("serve", "--port", "0", env={"MCPKEEP_SESSION_SECRET": "guessable"})
    assert done.returncode == 1
    assert "at least 32 bytes" in done.stderr and "guessable" not in done.stderr
