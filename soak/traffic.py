"""Who calls what, and when clients come and go."""

import asyncio
import itertools
import random
import time
from collections.abc import Callable

from client import Client, Work
from http_clients import McpHttpClient, ToolsClient
from journal import Json
from process_clients import CommandClient, StdioClient
from rig import ASKERS, FRAIL, DEADLINE, SERVERS, Rig

CARRIERS: dict[str, type[Client]] = {
    "tools": ToolsClient,
    "http": McpHttpClient,
    "attached": StdioClient,
    "alone": StdioClient,
    "command": CommandClient,
}
FRONTS = ["tools-all", "tools-broker"] + [
    f"{carrier}-{era}-{way}"
    for carrier in ("http", "attached", "alone")
    for era in ("legacy", "modern")
    for way in ("all", "one", "broker")
]
# The most calls that one client has open.
LANES = 4
# Longer than a pipe, and than the size from which buffers count against the budget.
LARGE_PAD = "0123456789é漢" * 10_000
# In each 10,000 calls. Steady servers are not made to hang.
BEHAVIOURS = {"reply": 9760, "delay": 100, "ask": 100, "chatter": 30, "cancel": 8, "hang": 2}

_NAMES = list(SERVERS)
_SHARES = [share for _, share, _ in SERVERS.values()]
_BEHAVIOURS = [name for name, count in BEHAVIOURS.items() for _ in range(count)]


class Traffic:
    def __init__(self, rig: Rig, seed: int, stay: int) -> None:
        """A client makes about `stay` calls, and then another takes its place."""
        self._rig, self._journal, self._seed, self._stay = rig, rig.journal, seed, stay
        self._client_numbers = {front: itertools.count() for front in [*FRONTS, "command"]}
        self.goal = 0

    def new_client(self, front: str) -> Client:
        name = f"{front}.{next(self._client_numbers[front])}"
        rng = random.Random(f"{self._seed} {name}")
        carrier = CARRIERS[front.partition("-")[0]]
        return carrier(self._rig, name, front, rng.choices(_NAMES, _SHARES)[0], rng)

    def is_over(self) -> bool:
        return self._journal.made >= self.goal

    async def call(self, client: Client, server: str, do: str, pad: str = "") -> Json | None:
        call = self._journal.make(client.name, client.front, server)
        work = Work(call, server, "delay" if do == "cancel" else do, pad)
        try:
            if do != "cancel":
                return await client.call(work)
            async with asyncio.timeout(call % 7 / 1000):
                return await client.call(work)
        except TimeoutError:
            if do != "cancel":
                raise
            self._journal.leave(call)
            return None
        except asyncio.CancelledError:
            if not client.is_usable:
                self._journal.leave(call)
            raise

    async def _lane(self, client: Client, rng: random.Random, goes_on: Callable[[], bool]) -> None:
        # It keeps to one server for a while, or a hung one would soon hold up every lane.
        shunned: dict[str, float] = {}
        while goes_on():
            server = client.server if client.way == "one" else rng.choices(_NAMES, _SHARES)[0]
            if shunned.get(server, 0) > time.monotonic() and rng.random() < 0.8:
                continue
            if rng.random() < 0.2:
                async with asyncio.timeout(DEADLINE):
                    await client.make_other_request(server, rng)
            for _ in range(rng.randint(1, min(200, self._stay // 8))):
                if not goes_on():
                    return
                dice = rng.getrandbits(32)
                do = _BEHAVIOURS[dice % len(_BEHAVIOURS)]
                if do == "hang" and server not in FRAIL:
                    do = "reply"
                elif do == "ask" and not (client.can_be_asked and server in ASKERS):
                    do = "reply"
                pad = LARGE_PAD if dice >> 22 == 0 else LARGE_PAD[: dice >> 26]
                if failure := await self.call(client, server, do, pad):
                    shunned[server] = time.monotonic() + failure.get("retry_after_ms", 0) / 1000
                    await asyncio.sleep(0.25 if client.way == "one" else 0.05)
                    break

    def _lanes(self, client: Client, goes_on: Callable[[], bool]) -> "asyncio.Future[list[None]]":
        seeds = [random.Random(client.rng.random()) for _ in range(LANES)]
        return asyncio.gather(*(self._lane(client, rng, goes_on) for rng in seeds))

    async def call_until_over(self, client: Client) -> None:
        """Calls until the goal is reached."""
        await self._lanes(client, lambda: not self.is_over())

    async def come_and_go(self, front: str) -> None:
        while not self.is_over():
            client = self.new_client(front)
            async with asyncio.timeout(DEADLINE):
                is_open = await client.open()
            vanishes = is_open and client.rng.random() < 0.5
            await (self._call_for_a_while(client, vanishes) if is_open else asyncio.sleep(0.1))
            async with asyncio.timeout(DEADLINE):
                await client.close(politely=not vanishes)

    async def _call_for_a_while(self, client: Client, vanishes: bool) -> None:
        # By the count of all calls, so that one whose server is down leaves as soon.
        end = self._journal.made + client.rng.randint(1, 2 * self._stay * len(FRONTS))

        def goes_on() -> bool:
            if client.is_usable and self._journal.made < min(end, self.goal):
                return True
            if vanishes and client.is_usable:
                client.is_usable = False
                self._journal.write("act vanish\n")
                lanes.cancel()
            return False

        lanes = self._lanes(client, goes_on)
        await asyncio.wait([lanes])
        if not isinstance(error := lanes.exception(), asyncio.CancelledError) and error:
            raise error
