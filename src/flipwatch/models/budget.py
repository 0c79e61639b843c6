"""Caps on calls and cost. A call starts only if the cap would hold at that call's worst."""

import asyncio

from flipwatch.config import ModelConfig
from flipwatch.models.failures import ModelStopped
from flipwatch.records import Reply, Request

_BYTES_PER_TOKEN = 4  # typical; a token is never less than one byte
_MESSAGE_BYTES = 16  # a chat template's own tokens
_IMAGE_BYTES = 6000


def request_size(request: Request) -> int:
    """In bytes, and so an upper bound on its tokens."""
    size = len(repr(request.tools)) if request.tools else 0
    for message in request.messages:
        size += _MESSAGE_BYTES + sum(len(call.arguments) for call in message.tool_calls)
        for part in message.parts:
            size += len(part.encode(errors="replace")) if isinstance(part, str) else _IMAGE_BYTES
    return size


def likely_tokens(size: int) -> int:
    return -(-size // _BYTES_PER_TOKEN)


class Budget:
    def __init__(self, config: ModelConfig, share: int, calls: int, cost: float) -> None:
        self.calls = 0
        self.cost = 0.0
        self._config = config
        self._max_calls = None if config.max_calls is None else (config.max_calls - calls) // share
        self._max_cost = None if config.max_cost is None else (config.max_cost - cost) / share
        self._held = 0.0
        self._open = 0
        self._dearest = cost / calls if calls and cost else None
        self._settled = asyncio.Event()

    async def reserve(self, size: int) -> float:
        """Count a call, and hold back the most that it can cost."""
        worst = 0.0
        while self._max_cost is not None:
            worst = max(self._price(size, self._config.max_tokens), self._dearest or 0)
            # The first call goes alone: a service may bill for a prompt of its own as well.
            known = self._dearest is not None or not self._open
            if known and self.cost + self._held + worst <= self._max_cost * (1 + 1e-9):
                break
            if not self._open:
                raise ModelStopped(
                    f"another call could pass `max_cost` ({self._config.max_cost:g}). Raise it."
                )
            self._settled.clear()
            await self._settled.wait()
        if self._max_calls is not None and self.calls >= self._max_calls:
            raise ModelStopped(f"it reached `max_calls` ({self._config.max_calls}). Raise it.")
        self.calls += 1
        self._open += 1
        self._held += worst
        return worst

    def settle(self, held: float, size: int, reply: Reply | None) -> float | None:
        """Release what was held, and give the call's cost. Tokens not reported are estimated."""
        self._open -= 1
        self._held -= held
        self._settled.set()
        if reply is None:
            return None
        cost = reply.cost
        used_in, used_out = reply.input_tokens, reply.output_tokens
        if self._config.prices and (reply.status != "error" or used_in is not None):
            written = len((reply.text + (reply.reasoning or "")).encode(errors="replace"))
            cost = self._price(
                likely_tokens(size) if used_in is None else used_in,
                likely_tokens(written) if used_out is None else used_out,
            )
        if cost is not None:
            self.cost += cost
            self._dearest = max(cost, self._dearest or 0)
        return cost

    def _price(self, input_tokens: int, output_tokens: int) -> float:
        prices = self._config.prices
        assert prices is not None
        return prices.call + (input_tokens * prices.input + output_tokens * prices.output) / 1e6
