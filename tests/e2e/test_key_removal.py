"""A key is refused as soon as `key remove` has returned, however late the gateway hears of it."""

import signal

from harness import state_of, until
from keyed import UNAUTHORIZED, add_key, remove_key
from raw_http import Client, call_body, head
from scripted import Scripted


def test_a_body_that_comes_before_the_news_of_its_keys_removal_is_refused(box):
    server = Scripted(box, "s")
    key = add_key(box, "k")
    service = box.serve({"s": server.entry})
    body = call_body("s_echo")
    fields = f"X-Api-Key: {key}", "Expect: 100-continue", f"Content-Length: {len(body)}"
    with Client(service, head(*map(str.encode, fields))) as client:
        assert client.receive().status == 100
        service.process.send_signal(signal.SIGSTOP)
        try:
            until(lambda: state_of(service.pid) == "T", "mcpkeep to stand still")
            remove_key(box, "k")
            client.send(body)
        finally:
            service.process.send_signal(signal.SIGCONT)
        reply = client.receive()
    assert (reply.status, reply.json) == (401, UNAUTHORIZED)
    assert service.stop() == 0
    assert server.pids == []
