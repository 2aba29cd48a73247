"""The clients' journal, whose format is in check.py. It records, and does not judge."""

import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Journal:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", buffering=1 << 16)
        self.write = self._file.write
        self.made = 0
        self._open: dict[int, float] = {}  # since when, the oldest first

    def close(self) -> None:
        self._file.close()

    def longest_wait(self) -> float:
        now = time.monotonic()
        return now - next(iter(self._open.values()), now)

    def make(self, client: str, front: str, server: str) -> int:
        call = self.made
        self.made += 1
        self._open[call] = time.monotonic()
        self.write(f"made {call} {client} {front} {server}\n")
        return call

    def reply(self, call: int, client: str, text: str, pad: str) -> None:
        self._open.pop(call, None)
        named, run, echoed = text.split(" ", 2)
        self.write(f"reply {call} {client} {named} {run}\n")
        if echoed != pad:
            self.fault(f"the text of call {call} came back changed")

    def fail(self, call: int, client: str, failure: Json) -> None:
        self._open.pop(call, None)
        sent = "sent" if failure["may_have_run"] else "unsent"
        self.write(f"failed {call} {client} {failure['kind']} {sent}\n")

    def leave(self, call: int) -> None:
        if self._open.pop(call, None) is not None:
            self.write(f"left {call}\n")

    def hear(self, call: str, client: str) -> None:
        self.write(f"heard {call} {client}\n")

    def fault(self, text: str) -> None:
        self.write(f"fault {' '.join(text.split())[:600]}\n")
