"""HTTP and lines on asyncio's bare protocols, which cost a fraction of its streams."""

import asyncio
import json
import re
from collections.abc import Callable
from typing import Any, cast

from journal import Json

LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Wire(asyncio.Protocol):
    transport: asyncio.Transport

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)


class Http(Wire):
    """One connection, with one request at a time."""

    def __init__(self) -> None:
        self.head = b""
        self._input = b""
        self._response: asyncio.Future[tuple[int, list[Any]]] | None = None

    def request(
        self, line: str, headers: str = "", body: str = ""
    ) -> asyncio.Future[tuple[int, list[Any]]]:
        """The status, and the JSON of the body or of each of its events."""
        data = body.encode()
        head = f"{line} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {len(data)}\r\n\r\n"
        self.transport.write(head.encode() + data)
        self._response = asyncio.get_running_loop().create_future()
        return self._response

    def data_received(self, data: bytes) -> None:
        self._input += data
        self.head, found, body = self._input.partition(b"\r\n\r\n")
        if not found:
            return
        if length := LENGTH.search(self.head):
            if len(body) < int(length[1]):
                return
        elif b"chunked" in self.head:
            if not body.endswith(b"\r\n0\r\n\r\n"):
                return
            body = b"".join(body.split(b"\r\n")[1::2])  # no event has a CR
        self._input = b""
        if b"text/event-stream" in self.head:
            texts = [line[6:] for line in body.split(b"\n") if line.startswith(b"data: ")]
        else:
            texts = [body] if body else []
        assert self._response is not None, "a response came before any request"
        if not self._response.cancelled():
            self._response.set_result((int(self.head[9:12]), [json.loads(text) for text in texts]))

    def connection_lost(self, exc: Exception | None) -> None:
        if self._response is not None and not self._response.done():
            self._response.set_exception(ConnectionError("mcpkeep closed a connection"))


class Lines(Wire):
    def __init__(self, receive: Callable[[Json], None], on_end: Callable[[], None]) -> None:
        self._receive = receive
        self._on_end = on_end
        self._rest = b""

    def data_received(self, data: bytes) -> None:
        *lines, self._rest = (self._rest + data).split(b"\n")
        for line in lines:
            self._receive(json.loads(line))

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_end()
