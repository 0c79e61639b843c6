"""A configured model as a plain function, for rewriters and judges."""

import asyncio
import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from flipwatch.config import Config, ModelConfig
from flipwatch.hashing import content_hash
from flipwatch.models.caller import Caller, open_model
from flipwatch.models.failures import ModelStopped
from flipwatch.protocols import Ask, AskByName
from flipwatch.records import Message, Reply, Request
from flipwatch.workspace import Workspace


def ask_by_name(config: Config, workspace: Workspace, *, share: int = 1) -> AskByName:
    """Each name gets one caller, so that its limits and caps hold over all who ask."""
    opened: dict[str, Ask] = {}
    lock = threading.Lock()

    def named(name: str) -> Ask:
        with lock:
            if name not in opened:
                opened[name] = _Helper(config.model_named(name), workspace, config.seed, share)
            return opened[name]

    return named


class _Helper:
    """Runs its calls in a thread of its own, and so serves any thread, with or without a loop."""

    def __init__(self, config: ModelConfig, workspace: Workspace, seed: int, share: int) -> None:
        self.id = f"{config.name}@{content_hash(config.identity())}"
        self._config = config
        self._open = partial(open_model, config, workspace, seed=seed, share=share)
        # A missing key is reported now. Weights wait for the first use, which a cache may spare.
        self._caller = None if config.provider == "transformers" else self._open()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def __call__(self, requests: Sequence[Request]) -> list[Reply]:
        if not requests:
            return []
        with self._lock:
            caller = self._caller = self._caller or self._open()
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                thread = threading.Thread(target=_serve, args=(self._loop, caller), daemon=True)
                thread.start()
                weakref.finalize(self, _finish, self._loop, thread)
        sent = [_with_system(request, self._config.system) for request in requests]
        pending = asyncio.run_coroutine_threadsafe(_ask_all(caller, sent), self._loop)
        try:
            return pending.result()
        finally:
            pending.cancel()  # after Ctrl-C, make no further calls


def _with_system(request: Request, system: str | None) -> Request:
    if system is None:
        return request
    first, *rest = request.messages
    if first.role == "system":
        return replace(request, messages=(Message("system", (f"{system}\n\n{first.text}",)), *rest))
    return replace(request, messages=(Message("system", (system,)), *request.messages))


async def _ask_all(caller: Caller, requests: Sequence[Request]) -> list[Reply]:
    replies: dict[int, Reply] = {}
    pending = enumerate(requests)

    async def work() -> None:
        for index, request in pending:
            try:
                replies[index] = await caller.complete(request)
            except ModelStopped as stop:
                replies[index] = Reply(
                    "error", error=f"{caller.config.name} stopped: {stop}", calls=0
                )

    await asyncio.gather(*(work() for _ in range(min(caller.concurrency, len(requests)))))
    return [replies[index] for index in range(len(requests))]


def _serve(loop: asyncio.AbstractEventLoop, caller: Caller) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()
        runner.run(caller.aclose())


def _finish(loop: asyncio.AbstractEventLoop, thread: threading.Thread) -> None:
    loop.call_soon_threadsafe(loop.stop)
    if thread is not threading.current_thread():
        thread.join(timeout=5)
