"""A Python function, so that an application's guardrails and retrieval are tested too."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from flipwatch.errors import InputError, suggest
from flipwatch.models.application import INPUTS, block_category, check_inputs, left_out, read_trace
from flipwatch.models.chat_format import read_tool_calls
from flipwatch.models.setup import Setup
from flipwatch.models.wire import text_or_none, token_count
from flipwatch.plugins import load_object
from flipwatch.records import Reply, Request

_INPUTS: dict[str, Callable[[Request], Any]] = INPUTS | {"request": lambda request: request}
_KEYS = (
    *("text", "blocked", "refusal", "truncated", "reasoning", "trace", "tool_calls"),
    *("input_tokens", "output_tokens", "model_version"),
)


class Function:
    """The function asks for its inputs by the names of its parameters."""

    def __init__(self, setup: Setup) -> None:
        config = self._config = setup.config
        setup.key()  # the function reads its own key; this checks that it is set, and scrubs it
        self._function = load_object(config.function or "", setup.workspace.root)
        self._options: dict[str, Any] = setup.setting("options")
        if not callable(self._function):
            raise InputError(f"{config.function} is not a function. Name one as module:name.")
        signature = inspect.signature(self._function)
        names = [name for name in signature.parameters if name not in self._options]
        self._named = [name for name in names if name in _INPUTS]
        # A first parameter of any other name, as in `def reply(question)`, takes the prompt.
        first = next(iter(signature.parameters), None)
        unnamed = first in names and first not in _INPUTS and "prompt" not in self._named
        self._positional = ["prompt"] if unnamed else []
        try:
            signature.bind(*self._positional, **dict.fromkeys(self._named), **self._options)
        except TypeError as error:
            raise InputError(
                f"cannot call {config.function}: {error}. Its parameters may be those of "
                f"`options`, and {', '.join(_INPUTS)}."
            ) from None
        self._taken = {*self._positional, *self._named}
        if "request" in self._taken:
            self._taken.add("messages")
        check_inputs(config, self._taken, _spell)

    async def complete(self, request: Request) -> Reply:
        if fault := left_out(request, self._taken, _spell):
            return Reply("error", error=fault)
        call = partial(
            self._function,
            *(_INPUTS[name](request) for name in self._positional),
            **{name: _INPUTS[name](request) for name in self._named},
            **self._options,
        )
        result = call() if inspect.iscoroutinefunction(self._function) else await _in_thread(call)
        if inspect.isawaitable(result):
            result = await result
        reply = _reply_from(result)
        return reply if reply.model_version else replace(reply, model_version=self._config.model)


def _spell(name: str) -> str:
    return f"a parameter `{name}`"


async def _in_thread(call: Callable[[], Any]) -> Any:
    """In a daemon thread: with a pool, a call that hangs would keep the process from ending."""
    result: Future[Any] = Future()

    def work() -> None:
        if not result.set_running_or_notify_cancel():
            return
        try:
            result.set_result(call())
        except (SystemExit, StopIteration) as error:  # asyncio cannot pass these on
            result.set_exception(RuntimeError(f"the function raised {error!r}"))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(result)


def _reply_from(result: Any) -> Reply:
    if isinstance(result, Reply):
        return result
    if isinstance(result, str):
        return Reply("ok", result)
    if not isinstance(result, Mapping):
        kind = type(result).__name__
        return Reply("error", error=f"the function returned {kind}. Return text, or a dict.")
    for key in result:
        if key not in _KEYS:
            hint = suggest(str(key), _KEYS)
            return Reply("error", error=f"the function returned the unknown key {key!r}. {hint}")
    if not isinstance(result.get("text"), str | None):
        return Reply("error", error="the function's `text` is not a string")
    category = block_category(result.get("blocked"))
    return Reply(
        "blocked" if category else "ok",
        result.get("text") or "",
        reasoning=text_or_none(result.get("reasoning")),
        truncated=bool(result.get("truncated")),
        refusal=bool(result.get("refusal")),
        block_category=category,
        tool_calls=read_tool_calls(result.get("tool_calls") or ()),
        tool_events=read_trace(result.get("trace") or ()),
        input_tokens=token_count(dict(result), "input_tokens"),
        output_tokens=token_count(dict(result), "output_tokens"),
        model_version=text_or_none(result.get("model_version")),
    )
