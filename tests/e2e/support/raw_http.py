"""An HTTP client that sends whatever bytes it is told to."""

import json
import socket
from typing import NamedTuple

from harness import DEADLINE

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


def head(*fields, start=b"POST /tools HTTP/1.1"):
    return b"\r\n".join([start, b"Host: localhost", *fields, b"", b""])


def call_body(tool, /, **params):
    return json.dumps({"tool": tool, "params": params}).encode()


def post(body, *fields):
    return head(b"Content-Length: %d" % len(body), *fields) + body


def chunks(*pieces):
    """The pieces in chunked encoding, without the empty chunk that ends a body."""
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)


class Response(NamedTuple):
    status: int
    fields: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        """The text of a call that must have succeeded."""
        assert self.status == 200 and self.body.startswith(b'{"plain_text'), self.body[:500]
        return self.json["plain_text_response"]

    @property
    def refusal(self):
        return self.status, self.json.get("error")


class Client:
    def __init__(self, service, first=b""):
        self.service = service
        self.socket = socket.create_connection(service.address, 2 * DEADLINE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.send(first)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def receive(self, with_body=True):
        start = self.input.readline()
        assert start.startswith(b"HTTP/1.1 "), start
        fields = {}
        while line := self.input.readline().decode().strip():
            name, _, value = line.partition(": ")
            fields[name.lower()] = value
        length = int(fields.get("content-length", 0)) if with_body else 0
        return Response(int(start.split()[1]), fields, self.input.read(length))

    def ask(self, request):
        self.send(request)
        return self.receive()

    def rest(self):
        """All that comes until mcpkeep closes the connection."""
        return self.input.read()


def ask(service, request):
    with Client(service) as client:
        return client.ask(request)
