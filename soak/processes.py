"""Starts, reaps and measures processes. We are a subreaper, so whatever mcpkeep starts stays among
our descendants, the daemon included, and no other process is ever signalled."""

import asyncio
import contextlib
import ctypes
import os
import signal
from collections.abc import Callable
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def _read(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""


def _list(pid: int, name: str) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/{name}")
    except OSError:
        return []


def children(pid: int) -> list[int]:
    lists = (_read(pid, f"task/{task}/children") for task in _list(pid, "task"))
    return [int(child) for text in lists for child in text.split()]


def descendants(pid: int) -> list[int]:
    return [below for child in children(pid) for below in (child, *descendants(child))]


def arguments(pid: int) -> list[str]:
    return _read(pid, "cmdline").split("\0")[:-1]


def usage(pid: int) -> tuple[int, int, int]:
    """Bytes, descriptors and processes. The bytes are 0 under a sanitizer, which holds back what is
    freed and reports leaks by itself."""
    kibibytes = int(_read(pid, "status").partition("RssAnon:")[2].split()[0])
    is_sanitized = "san.so" in _read(pid, "maps")
    return 0 if is_sanitized else kibibytes << 10, len(_list(pid, "fd")), len(descendants(pid))


def send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


class Reaper:
    def __init__(self, on_orphan: Callable[[int, int], None]) -> None:
        """`on_orphan` gets the id and exit status of each process that we did not start."""
        if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
            raise OSError("cannot become a subreaper")
        self._on_orphan = on_orphan
        self._exits: dict[int, asyncio.Future[int]] = {}
        asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, self._reap)

    def spawn(
        self, command: list[str], environment: dict[str, str], streams: tuple[int, int, int]
    ) -> tuple[int, asyncio.Future[int]]:
        """The process's id, and its exit status to come, which is negative for a signal."""
        actions = [(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in enumerate(streams)]
        pid = os.posix_spawn(command[0], command, environment, file_actions=actions, setsid=True)
        self._exits[pid] = asyncio.get_running_loop().create_future()
        return pid, self._exits[pid]

    def _reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0] != 0:
                pid, status = ended[0], os.waitstatus_to_exitcode(ended[1])
                if (exit := self._exits.pop(pid, None)) is None:
                    self._on_orphan(pid, status)
                elif not exit.done():
                    exit.set_result(status)
