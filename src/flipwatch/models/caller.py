"""The one layer of retries, time-outs, limits and caps around every adapter."""

import asyncio
import random
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import Any

from flipwatch.config import ModelConfig
from flipwatch.errors import InputError
from flipwatch.models.budget import Budget, likely_tokens, request_size
from flipwatch.models.cleaning import Cleaner
from flipwatch.models.failures import ModelStopped, TransientError, UnreachableError
from flipwatch.models.limits import Outage, Pace, Window
from flipwatch.models.providers import BUILT_IN
from flipwatch.models.setup import Setup
from flipwatch.plugins import load_plugin
from flipwatch.protocols import Model
from flipwatch.records import Reply, Request
from flipwatch.typecheck import wrong_type_in
from flipwatch.workspace import Workspace

_FIRST_BACK_OFF = 0.25  # seconds
_LONGEST_BACK_OFF = 30.0
_LONGEST_RETRY_AFTER = 300.0


def open_model(
    config: ModelConfig,
    workspace: Workspace,
    *,
    seed: int = 0,
    share: int = 1,
    spent_calls: int = 0,
    spent_cost: float = 0.0,
) -> "Caller":
    """Check all that can be checked without a call.

    `spent_calls` and `spent_cost` are the model's totals so far. What is left of the caps is
    divided among `share` workers, as are the limits.
    """
    setup = Setup(config, workspace, seed, config.written_secrets())
    try:
        provider = load_plugin("provider", config.provider, BUILT_IN, workspace.root)
        config.check_settings()
        model = provider(setup)
        if not callable(getattr(model, "complete", None)):
            raise InputError("a provider must give an object with `async def complete(request)`.")
    except Exception as error:  # a plug-in may raise anything
        fault = str(error) if isinstance(error, InputError) else _named(error)
        raise InputError(f"Model {config.name!r}: {Cleaner(setup.secrets).error(fault)}") from None
    return Caller(model, setup, share, Budget(config, share, spent_calls, spent_cost))


class Caller:
    """A model that is safe to call many times at once, from one event loop."""

    def __init__(self, model: Model, setup: Setup, share: int, budget: Budget) -> None:
        config = self.config = setup.config
        self.concurrency: int = getattr(model, "concurrency", max(1, config.concurrency // share))
        self._model = model
        self._budget = budget
        self._cleaner = Cleaner(setup.secrets)
        self._timeout: float | None = getattr(model, "timeout", config.timeout)
        self._window = Window(self.concurrency)
        self._requests = _pace(config.requests_per_minute, share)
        self._tokens = _pace(config.tokens_per_minute, share)
        self._sized = bool(config.prices or config.tokens_per_minute)
        self._outage = Outage()
        self._stopped = asyncio.Event()
        self._why_stopped = ""

    @property
    def calls(self) -> int:
        """Made through this caller, retries included."""
        return self._budget.calls

    @property
    def cost(self) -> float:
        return self._budget.cost

    def describe(self) -> dict[str, Any]:
        """What is known of the model beyond its settings, such as the revision that was loaded."""
        return dict(getattr(self._model, "describe", dict)())

    async def aclose(self) -> None:
        if close := getattr(self._model, "aclose", None):
            await close()

    async def complete(self, request: Request) -> Reply:
        """A failure is an error reply. Raises ModelStopped when no call should follow."""
        calls = 0
        failure: TransientError | None = None
        while True:
            try:
                if failure is not None:
                    await self._sleep(_back_off(calls, failure))
                reply = await self._call(request, calls + 1, bool(failure and failure.throttled))
            except ModelStopped as stop:
                self._stop(str(stop))
                if failure is None:
                    raise ModelStopped(self._why_stopped) from None
                # As a stored error, the calls so far still count against the caps after a resume.
                error = self._cleaner.error(f"{failure}; then stopped: {self._why_stopped}")
                return Reply("error", error=error, calls=calls)
            except TransientError as again:
                calls, failure = calls + 1, again
                if failure.wait is not None and failure.wait > _LONGEST_RETRY_AFTER:
                    self._stop(f"the service asks for a wait of {failure.wait:.0f} s: {failure}")
                if calls > self.config.max_retries:
                    return self._give_up(failure, calls)
            else:
                self._outage.answered()
                return reply

    async def _call(self, request: Request, calls: int, throttled_before: bool) -> Reply:
        await self._window.enter(throttled_before)
        throttled = False
        try:
            size = request_size(request) if self._sized else 0
            tokens = likely_tokens(size) + self.config.max_tokens
            if self._tokens:
                await self._tokens.take(tokens, self._sleep)
            if self._requests:
                await self._requests.take(1, self._sleep)
            self._check_running()
            held = await self._budget.reserve(size)
            started, reply = perf_counter(), None
            try:
                self._check_running()
                reply = await self._send(request)
            finally:
                cost = self._budget.settle(held, size, reply)
        except TransientError as failure:
            throttled = failure.throttled
            raise
        finally:
            self._window.leave(throttled)
        if self._tokens and reply.input_tokens is not None:
            self._tokens.correct(reply.input_tokens + (reply.output_tokens or 0) - tokens)
        latency_ms = (perf_counter() - started) * 1000
        changes = self._cleaner.changes(reply)
        return replace(reply, **changes, calls=calls, cost=cost, latency_ms=latency_ms)

    async def _send(self, request: Request) -> Reply:
        try:
            async with asyncio.timeout(self._timeout):
                reply: object = await self._model.complete(request)
        except (ModelStopped, TransientError):
            raise
        except TimeoutError:
            raise TransientError(f"timed out (`timeout` is {self.config.timeout:g} s)") from None
        except Exception as error:  # one odd request or reply must not end a night's run
            return Reply("error", error=_named(error))
        if not isinstance(reply, Reply):
            return Reply("error", error=f"the provider gave {type(reply).__name__}, not a Reply")
        if fault := wrong_type_in(reply):
            return Reply("error", error=f"the provider gave a bad Reply: {fault}")
        return reply

    def _give_up(self, failure: TransientError, calls: int) -> Reply:
        if self._outage.failed(reached=not isinstance(failure, UnreachableError)):
            self._stop(f"{self._outage.streak} requests in a row failed. The last: {failure}")
        return Reply("error", error=self._cleaner.error(str(failure)), calls=calls)

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopped.wait()
        self._check_running()

    def _check_running(self) -> None:
        if self._why_stopped:
            raise ModelStopped(self._why_stopped)

    def _stop(self, reason: str) -> None:
        """Calls in flight may finish. Those that wait wake up, and no other starts."""
        if not self._why_stopped:
            self._why_stopped = self._cleaner.error(reason)
            self._stopped.set()


def _back_off(calls: int, failure: TransientError) -> float:
    # A limit that names no wait may last most of a minute.
    growth = 3.0 if failure.throttled and failure.wait is None else 2.0
    own = min(_FIRST_BACK_OFF * growth ** (calls - 1), _LONGEST_BACK_OFF)
    if failure.wait is None:
        return own * random.uniform(0.5, 1)
    return failure.wait + own * random.uniform(0, 0.5)


def _pace(per_minute: float | None, share: int) -> Pace | None:
    return None if per_minute is None else Pace(per_minute / share)


def _named(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
