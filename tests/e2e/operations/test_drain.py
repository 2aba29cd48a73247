"""/ready and --drain."""

import http.client
import json
import socket
import time

import pytest
from fronts import ToolsFront
from harness import DEADLINE, until
from mcp_client import connect, text_of
from operating import WORKER, begun, metrics, release
from processes import SIGINT, SIGTERM, network_sockets, send_signal
from scripted import talker


def drain(service):
    assert service.request("GET", "/ready").json == {"status": "ok"}
    send_signal(service.process, SIGTERM)
    until(lambda: service.request("GET", "/ready").status == 503, "the drain")


def busy(front, seconds):
    server = front.add("s", WORKER)
    front.start("--drain", seconds)
    call = front.begin("s_work", job="open")
    begun(server, 1)
    return server, call


def test_a_drain_serves_on_and_ends_once_the_open_calls_have(front):
    server, call = busy(front, 600)
    kept = http.client.HTTPConnection(*front.service.address, timeout=DEADLINE)
    kept.request("GET", "/health")
    assert kept.getresponse().read() == b'{"status":"ok"}'
    drain(front.service)

    kept.request("POST", "/tools", json.dumps({"tool": "s_echo", "params": {"text": "late"}}))
    response = kept.getresponse()
    assert response.headers["Connection"] == "close"
    assert json.load(response) == {"plain_text_response": "late"}
    assert front.call("s_echo", text="later") == "later"
    assert front.service.request("GET", "/health").status == 200
    assert metrics(front.service)["mcpkeep_draining"] == 1

    release(server, "open")
    assert call.result() == str(server.pids[0])
    assert front.service.process.wait(DEADLINE) == 0


def test_a_call_that_outlasts_the_drain_is_told_so(box):
    front = ToolsFront(box)
    _, call = busy(front, 1)
    assert front.service.stop() == 0
    assert (call.result()["kind"], call.result()["may_have_run"]) == ("shutting_down", True)
    assert "the drain is over after 1 s, with 1 call open" in front.service.log


@pytest.mark.parametrize("drains_first", [False, True])
def test_sigint_does_not_wait(box, drains_first):
    front = ToolsFront(box)
    _, call = busy(front, 600)
    if drains_first:
        drain(front.service)
    assert front.service.stop(SIGINT) == 0
    assert call.result()["kind"] == "shutting_down"


def test_a_question_can_be_answered_during_a_drain_and_a_standing_stream_does_not_prolong_it(box):
    service = box.serve({"s": talker(box).entry}, "--drain", 600)
    client = connect(service, listens=True, capabilities={"elicitation": {}})
    call = client.begin_call("s_ask", method="elicitation/create")
    client.await_heard("elicitation/create")
    drain(service)
    question = next(m for m in client.received if m.get("method") == "elicitation/create")
    client.answer(question, {"action": "decline"})
    assert json.loads(text_of(call.reply()["result"])) == {"action": "decline"}
    assert service.process.wait(DEADLINE) == 0


def test_a_request_that_is_still_arriving_when_the_port_closes_is_served(box):
    front = ToolsFront(box)
    front.add("s")
    service = front.start("--drain", 600)
    body = b'{"tool":"s_echo","params":{"text":"slow"}}'
    caller = socket.create_connection(service.address, DEADLINE)
    caller.sendall(b"POST /tools HTTP/1.1\r\nHost: localhost\r\nContent-Length: 42\r\n\r\n")
    send_signal(service.process, SIGTERM)
    until(lambda: "listening" not in [each.state for each in network_sockets(service.pid)],
          "the port to close")
    caller.sendall(body)
    with caller, caller.makefile("rb") as stream:
        assert stream.read().endswith(b'\r\n\r\n{"plain_text_response":"slow"}')
    assert service.process.wait(DEADLINE) == 0


def test_callers_who_never_stop_are_refused_from_half_time_and_lose_no_call_that_ran(box):
    front = ToolsFront(box)
    server = front.add("s")
    front.start("--drain", 6)
    answered = [front.call("s_echo", text="0")]
    send_signal(front.service.process, SIGTERM)
    with pytest.raises(ConnectionError):
        while True:
            answered.append(front.call("s_echo", text=str(len(answered))))
            time.sleep(0.05)
    assert front.service.process.wait(DEADLINE) == 0
    assert [m["params"]["arguments"]["text"] for m in server.received("tools/call")] == answered
    assert "the drain is over" not in front.service.log
