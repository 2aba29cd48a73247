"""Connections to remote servers that are kept between calls, and how servers end them."""

import contextlib
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from certificates import make_certificates
from harness import DEADLINE, NODE, until
from mcp_client import MODERN
from test_remote_real import start_node
from web_server import WebServer


class SecureServer(WebServer):
    """HTTP/1.1 over TLS."""

    def __init__(self, folder):
        super().__init__(MODERN)
        make_certificates(folder)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "server.pem", folder / "server.key")
        accept = self._listener.get_request

        def accept_securely():
            connection, address = accept()
            return context.wrap_socket(connection, server_side=True), address

        self._listener.get_request = accept_securely
        self.entry = {"url": self.url.replace("http:", "https:"), "ca_file": "ca.pem"}


def notify_of_close(request):
    """TLS's own goodbye, after which the socket stays open for the client's."""
    request.connection.setblocking(False)
    with contextlib.suppress(ssl.SSLWantReadError):
        request.connection.unwrap()
    request.connection.setblocking(True)


def time_out(request):
    request.wfile.write(b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n")


@pytest.mark.parametrize("is_secure, say_goodbye", [(True, notify_of_close), (False, time_out)])
def test_no_call_goes_to_a_connection_on_which_the_server_has_said_goodbye(
        box, sites, is_secure, say_goodbye):
    server = sites(SecureServer(box.folder) if is_secure else WebServer(MODERN))
    is_idle, has_said_it = threading.Event(), threading.Event()

    def answer_last(request):
        del server.overrides["tools/call"]
        server.serve(request)
        is_idle.wait(DEADLINE)
        say_goodbye(request)
        has_said_it.set()
        request.await_close()

    service = box.serve({"s": server.entry})
    assert service.call("s_echo", text="first") == "first"
    server.overrides["tools/call"] = answer_last
    assert service.call("s_echo", text="second") == "second"
    is_idle.set()
    assert has_said_it.wait(DEADLINE)
    assert service.call("s_echo", text="third") == "third"
    first, second, third = (seen.port for seen in server.received("tools/call"))
    assert first == second != third


@pytest.fixture
def over_http2(box):
    make_certificates(box.folder)
    _, origin = start_node(box, NODE / "servers/parting-http2.mjs", "server.key", "server.pem")
    return box.serve({"s": {"url": origin.replace("http:", "https:"), "ca_file": "ca.pem"}})


@pytest.mark.parametrize("frames", ["goaway", "ping goaway", "goaway close", "close"])
def test_no_call_goes_to_an_http2_connection_that_the_server_has_ended(box, over_http2, frames):
    def connection():
        return int(over_http2.call("s_connection"))

    used = until(lambda: connection() == (second := connection()) and second, "one to be kept")
    (box.folder / "frames.new").write_text(frames)
    (box.folder / "frames.new").rename(box.folder / "frames")
    until(lambda: not (box.folder / "frames").exists(), "the server to send them")
    assert connection() == used + 1


def test_large_calls_pass_side_by_side_over_http2(over_http2):
    texts = [str(number) * 300_000 for number in range(6)]
    with ThreadPoolExecutor(len(texts)) as pool:
        assert list(pool.map(lambda text: over_http2.call("s_echo", text=text), texts)) == texts
