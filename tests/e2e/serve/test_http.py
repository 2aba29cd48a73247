"""HTTP clients misbehave too."""

import resource
import select
import socket
import struct
import time

import pytest
from harness import DEADLINE, RELEASE_BINARY, until
from processes import MIB, cpu_seconds, descriptors, network_sockets
from raw_http import HEALTH, Client, ask, call_body, chunks, head, post
from scripted import Scripted

TOOLS = """
server.tool(lambda arguments, _: "x" * arguments["size"], "big")
server.tool(lambda arguments, _: time.sleep(0.2) or "slow", "slow")
server.serve(concurrent=True)
"""
BODY = call_body("s_echo", text="hi")
CHUNKED = b"Transfer-Encoding: chunked"
LENGTH = b"Content-Length: %d" % len(BODY)
OK = b'{"status":"ok"}'


@pytest.fixture
def server(box):
    return Scripted(box, "s", TOOLS)


@pytest.fixture
def service(box, server):
    return box.serve({"s": server.entry})


@pytest.fixture
def impatient(box, server):
    return box.serve({"s": server.entry}, limits={"http_timeout_ms": 1000})


def test_a_chunked_body_is_read_with_its_extensions_and_trailer(service):
    rest = b"00%X;name=value\r\n%s\r\n0\r\nOrigin: null\r\n\r\n" % (len(BODY) - 5, BODY[5:])
    with Client(service) as client:
        assert client.ask(head(CHUNKED) + chunks(BODY[:1], BODY[1:5]) + rest).text == "hi"
        assert client.ask(HEALTH).body == OK


@pytest.mark.parametrize("request_bytes", [post(BODY), head(CHUNKED) + chunks(BODY, b"")])
def test_a_request_may_come_one_byte_at_a_time(service, request_bytes):
    with Client(service) as client:
        for byte in request_bytes:
            client.send(bytes([byte]))
            time.sleep(0.001)
        assert client.receive().text == "hi"


def test_a_client_that_expects_100_continue_gets_it_before_its_body(service):
    with Client(service) as client:
        for _ in range(2):
            assert client.ask(head(LENGTH, b"Expect: 100-Continue")) == (100, {}, b"")
            assert client.ask(BODY).text == "hi"


@pytest.mark.parametrize(
    "fields, status",
    [
        ([b"Content-Length: 99999999999", b"Expect: 100-continue"], 413),
        ([LENGTH, b"Origin: null", b"Expect: 100-continue"], 403),
        ([LENGTH, b"Expect: miracles"], 417),
    ],
)
def test_a_request_that_will_be_refused_is_not_told_to_continue(service, fields, status):
    assert ask(service, head(*fields)).status == status


def test_http_1_0_needs_no_host_and_closes_unless_asked_not_to(service):
    with Client(service) as client:
        kept = client.ask(b"GET /health HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n")
        assert (kept.fields["connection"], kept.body) == ("keep-alive", OK)
        last = client.ask(b"POST /tools HTTP/1.0\r\n%s\r\n\r\n%s" % (LENGTH, BODY))
        assert (last.fields["connection"], last.text, client.rest()) == ("close", "hi", b"")


def test_nothing_after_connection_close_is_carried_out(service, server):
    with Client(service, post(BODY, b"Connection: close") + post(BODY)) as client:
        assert (client.receive().text, client.rest()) == ("hi", b"")
    assert len(server.received("tools/call")) == 1


def test_pipelined_requests_are_answered_in_order(service):
    # The line break after a body is an old habit of some clients.
    requests = post(call_body("s_slow")) + b"\r\n" + HEALTH + post(b"{") + post(BODY)
    with Client(service, requests) as client:
        slow, health, bad, echo = (client.receive() for _ in range(4))
    assert (slow.text, health.body, bad.status, echo.text) == ("slow", OK, 400, "hi")


def test_a_pipeline_longer_than_any_buffer_loses_no_request(service):
    with Client(service, post(call_body("s_slow")) + HEALTH * 2500) as client:
        client.send(head(b"Connection: close", start=b"GET /health HTTP/1.1"))
        assert client.receive().text == "slow"
        assert client.rest().count(OK) == 2501


def test_a_client_that_ends_its_input_after_a_request_still_gets_the_answer(service):
    with Client(service, HEALTH + head(start=b"GET /tools HTTP/1.1")) as client:
        client.socket.shutdown(socket.SHUT_WR)
        assert client.receive().body == OK
        assert (len(client.receive().json), client.rest()) == (3, b"")


@pytest.mark.parametrize("path", [b"/health", b"/tools", b"/nowhere"])
def test_head_has_the_fields_of_get_and_no_body(service, path):
    with Client(service, head(start=b"HEAD %s HTTP/1.1" % path)) as client:
        bare = client.receive(with_body=False)
        full = client.ask(head(start=b"GET %s HTTP/1.1" % path))
    assert (bare.status, bare.fields) == (full.status, full.fields)


def test_a_refused_head_has_no_body_either(service):
    with Client(service, b"HEAD /health HTTP/1.1\r\n\r\n") as client:
        assert (client.receive(with_body=False).status, client.rest()) == (400, b"")


@pytest.mark.parametrize("target", [b"/health?probe=1", b"http://localhost/health"])
def test_a_target_may_have_a_query_or_be_a_whole_url(service, target):
    assert ask(service, head(start=b"GET %s HTTP/1.1" % target)).body == OK


def test_ipv6_loopback_is_served(box, server):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this system has no IPv6 loopback")
    service = box.serve({"s": server.entry}, "--host", "::1")
    assert service.url.startswith("http://[::1]:")
    assert service.call("s_echo", text="six") == "six"


MALFORMED = {
    "two lengths": head(LENGTH, b"Content-Length: 3") + BODY,
    "a list of lengths": head(LENGTH + b", 3") + BODY,
    "length, then chunked": head(LENGTH, CHUNKED) + chunks(BODY, b""),
    "chunked, then length": head(CHUNKED, LENGTH) + chunks(BODY, b""),
    "chunked twice": head(CHUNKED, CHUNKED) + chunks(BODY, b""),
    "another encoding": head(b"Transfer-Encoding: gzip, chunked") + chunks(BODY, b""),
    "negative length": head(b"Content-Length: -1") + BODY,
    "signed length": head(LENGTH.replace(b" ", b" +")) + BODY,
    "empty length": head(b"Content-Length:") + BODY,
    "length past 64 bits": head(b"Content-Length: %d" % (2**64 + len(BODY))) + BODY,
    "space before a colon": head(LENGTH.replace(b":", b" :")) + BODY,
    "bad chunk size": head(CHUNKED) + b"zz\r\n" + BODY,
    "chunk size past 64 bits": head(CHUNKED) + b"1%016x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY),
    "chunk longer than it says": head(CHUNKED) + b"2\r\n" + BODY + b"\r\n0\r\n\r\n",
    "no host": post(BODY).replace(b"Host", b"Most"),
    "two hosts": post(BODY, b"Host: localhost"),
    "NUL in a field": post(BODY, b"Note: a\0b"),
    "bare line feeds": post(BODY).replace(b"\r\n", b"\n"),
    "HTTP/2": b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
    "TLS": b"\x16\x03\x01\x02\x00\x01",
    "no version": b"GET /health\r\n\r\n",
}


def test_a_malformed_request_gets_400_and_ends_its_connection(service, server):
    outcomes = {}
    for name, request in MALFORMED.items():
        with Client(service, request + post(BODY)) as client:
            response = client.receive()
            closes = response.fields.get("connection") == "close" and client.rest() == b""
            outcomes[name] = response.status, closes
    assert outcomes == dict.fromkeys(MALFORMED, (400, True))
    assert server.pids == []


@pytest.mark.parametrize("part", [post(BODY)[:20], post(BODY)[:-1], head(CHUNKED) + chunks(BODY)])
def test_a_request_that_is_cut_off_is_not_carried_out(service, server, part):
    with Client(service, part) as client:
        client.socket.shutdown(socket.SHUT_WR)
        assert client.receive().refusal == (400, "The request ended before it was complete.")
    assert server.pids == []


@pytest.mark.parametrize(
    "start",
    [b"GET /health HTTP/1.1\r\nNote: ", head(b"Content-Length: 9999"), head(CHUNKED) + b"1;"],
    ids=["header", "body", "chunk extension"],
)
def test_a_trickle_gets_408_and_holds_up_nobody(impatient, start):
    with Client(impatient, start) as client:
        assert ask(impatient, HEALTH).body == OK
        for _ in range(10 * DEADLINE):
            if select.select([client.socket], [], [], 0.1)[0]:
                break
            client.send(b"a")
        else:
            pytest.fail("each byte bought more time")
        refusal = client.receive().refusal
    assert refusal == (408, "The request did not arrive within 1 s (http_timeout_ms).")


def test_a_slow_but_steady_body_may_take_longer_than_the_timeout(impatient):
    request = post(call_body("s_echo", text="x" * 30_000))
    with Client(impatient) as client:
        for at in range(0, len(request), 1100):
            client.send(request[at:at + 1100])
            time.sleep(0.05)
        assert client.receive().text == "x" * 30_000


def test_a_connection_that_says_nothing_is_closed(impatient):
    with Client(impatient) as client:
        assert client.rest() == b""


def test_a_reader_that_never_reads_is_dropped_and_holds_up_nobody(impatient, server):
    impatient.call("s_echo")
    with Client(impatient, post(call_body("s_big", size=16 * MIB))) as client:
        assert select.select([client.socket], [], [], DEADLINE)[0]
        assert impatient.call("s_echo", text="fine") == "fine"
        address = client.socket.getsockname()
        until(lambda: not established(impatient, address), "the connection to be dropped")
        assert len(client.receive().body) < 16 * MIB
    assert len(server.pids) == 1


def established(service, peer):
    return (peer, "established") in [
        (each.remote, each.state) for each in network_sockets(service.pid)]


def test_a_client_that_only_ever_writes_is_no_longer_read(service):
    with Client(service) as client:
        client.socket.settimeout(1)
        with pytest.raises(TimeoutError):
            for _ in range(2000):
                client.send(HEALTH * 2000)
        assert ask(service, HEALTH).body == OK


def test_connections_that_are_reset_at_any_point_leave_nothing(service):
    before = descriptors(service.pid)
    big = post(call_body("s_big", size=MIB))
    for sent in [b"", HEALTH[:9], HEALTH, big[:-3], post(b"{") * 50] * 10:
        with Client(service, sent) as client:
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert ask(service, HEALTH).body == OK
    until(lambda: descriptors(service.pid) <= before, "the connections to be closed")


def test_a_client_that_is_still_sending_gets_to_read_its_413(box, server):
    service = box.serve({"s": server.entry}, limits={"max_message_bytes": 1000})
    assert service.post(b" " * 2 * MIB).status == 413


def test_short_of_descriptors_it_turns_clients_away_and_can_still_start_a_server(box, server):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))

    service = box.serve({"s": server.entry}, preexec_fn=few_descriptors)
    clients = [Client(service) for _ in range(120)]
    status, message = clients[-1].receive().refusal
    assert status == 503 and message.endswith("raise `ulimit -n`.")
    assert clients[0].ask(post(BODY)).text == "hi"
    for client in clients:
        client.close()
    until(lambda: ask(service, HEALTH).status == 200, "room for a new client")


def test_with_no_descriptor_at_all_it_serves_those_it_has_and_does_not_spin(box, server):
    # The sanitizers need descriptors of their own.
    service = box.serve({"s": server.entry}, binary=RELEASE_BINARY)
    with Client(service) as client:
        assert client.ask(post(BODY)).text == "hi"
        limits = resource.prlimit(service.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(service.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
        with Client(service, HEALTH) as queued:
            spent = cpu_seconds(service.pid)
            assert select.select([queued.socket], [], [], 1)[0] == []
            assert cpu_seconds(service.pid) - spent < 0.2
            assert client.ask(post(BODY)).text == "hi"
            resource.prlimit(service.pid, resource.RLIMIT_NOFILE, limits)
            assert queued.receive().body == OK


def test_a_port_in_use_gets_a_clear_message(box, server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ended = box.run("serve", "--config", box.config({"s": server.entry}), "--port", port)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert f"port {port} on 127.0.0.1 is already in use" in ended.stderr
    assert "choose another with --port" in ended.stderr
