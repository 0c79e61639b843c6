"""How many calls may be in flight, how fast they may start, and when to give up."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from time import monotonic


class Window:
    """A limit on calls in flight. It shrinks to what a throttling server accepts, then regrows."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._limit = float(size)
        self._accepted = size
        self._busy = 0
        self._waiting: deque[tuple[asyncio.Future[None], bool]] = deque()

    async def enter(self, throttled_before: bool) -> None:
        if not self._waiting and self._has_room(throttled_before):
            self._busy += 1
            return
        turn = asyncio.get_running_loop().create_future()
        if throttled_before:
            self._waiting.appendleft((turn, True))
        else:
            self._waiting.append((turn, False))
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave(throttled=False)
            raise

    def leave(self, throttled: bool) -> None:
        self._busy -= 1
        if throttled:
            self._limit = self._accepted = max(1, min(int(self._limit), self._busy))
        elif self._limit < self._size:
            self._limit = min(self._size, self._limit + 1 / self._limit)
        self._admit()

    def _has_room(self, throttled_before: bool) -> bool:
        # Only first tries probe for more room, so that no request spends its retries on probing.
        return self._busy < (self._accepted if throttled_before else int(self._limit))

    def _admit(self) -> None:
        while self._waiting and self._has_room(self._waiting[0][1]):
            turn, _ = self._waiting.popleft()
            if not turn.done():
                self._busy += 1
                turn.set_result(None)


class Pace:
    """Spreads requests or tokens evenly, since services enforce their limits over seconds."""

    _CATCH_UP = 0.02  # seconds: timers fire late, which would otherwise lower the rate

    def __init__(self, per_minute: float) -> None:
        self._seconds_each = 60 / per_minute
        self._free_at = monotonic()
        self._queue = asyncio.Lock()

    async def take(self, amount: float, sleep: Callable[[float], Awaitable[None]]) -> None:
        async with self._queue:
            while (wait := self._free_at - monotonic()) > 0:
                await sleep(min(wait, 0.25))  # a correction may bring the time forward
            start = max(self._free_at, monotonic() - self._CATCH_UP)
            self._free_at = start + amount * self._seconds_each

    def correct(self, extra: float) -> None:
        """A call used this much more than was taken for it, or less."""
        self._free_at += extra * self._seconds_each


class Outage:
    """Tells a service that is down from one that fails now and then, or on some prompts."""

    # Requests that failed in a row, and for how many seconds. The first count is above what a few
    # bad prompts give with all their variants; the second pair catches a server that hangs.
    _GIVE_UP = ((300, 20.0), (10, 600.0))
    _GIVE_UP_IF_NEVER_REACHED = 10

    def __init__(self) -> None:
        self.streak = 0
        self._since = 0.0
        self._reached = False

    def answered(self) -> None:
        self.streak, self._reached = 0, True

    def failed(self, reached: bool) -> bool:
        """Count a request whose retries are used up. True if the model should be stopped."""
        if not self.streak:
            self._since = monotonic()
        self.streak += 1
        self._reached |= reached
        if not self._reached:
            return self.streak >= self._GIVE_UP_IF_NEVER_REACHED
        lasted = monotonic() - self._since
        return any(self.streak >= count and lasted >= span for count, span in self._GIVE_UP)
