"""The forward pass of the entailment model, cut down to what one pair of texts needs.

The class in transformers projects all 512 relative positions again on every call, which costs
more than a short pair does unless many share a batch. Here that is done once, so each pair can
run alone, and its score cannot depend on the others. The tests hold the two to the same logits.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch.nn import functional

Tensor = Any
_PARTS = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}


def fastest_precision() -> Any:
    """bfloat16 is over twice as fast where the processor has it, and far slower elsewhere."""
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.bfloat16 if native else torch.float32


class Deberta:
    """`adapter` holds a low-rank change `<part>.b @ <part>.a` to each matrix, and `marks`."""

    def __init__(self, model: Any, adapter: Mapping[str, Tensor], precision: Any) -> None:
        self._model, self._precision = model, precision
        self._heads = model.config.num_attention_heads
        self._layers = model.deberta.encoder.layer
        self.marks = adapter.get("marks")
        self.linears: dict[str, Callable[[Tensor], Tensor]] = {}
        for number, layer in enumerate(self._layers):
            for part, path in _PARTS.items():
                name, linear = f"{number}.{part}", layer.get_submodule(path)
                weight = linear.weight
                if f"{name}.a" in adapter:
                    weight = weight + adapter[f"{name}.b"].float() @ adapter[f"{name}.a"].float()
                self.linears[name] = partial(
                    functional.linear, weight=weight.to(precision), bias=linear.bias.to(precision)
                )
        positions = model.deberta.encoder.get_rel_embedding()[None]
        self._positions = [
            (self._split(own.query_proj(positions)), self._split(own.key_proj(positions)))
            for own in (layer.attention.self for layer in self._layers)
        ]

    def logits(self, ids: Tensor, marks: Tensor, mask: Tensor | None = None) -> Tensor:
        """One row of class logits for each row of token ids. `mask` is false on padding."""
        embeddings = self._model.deberta.embeddings
        hidden = embeddings.LayerNorm(embeddings.word_embeddings(ids))
        if self.marks is not None:
            hidden = hidden + self.marks[marks].float()
        relative = self._model.deberta.encoder.get_rel_pos(hidden)[0]
        for number, layer in enumerate(self._layers):
            # Only the first token's state is read at the end.
            asking = hidden[:, :1] if number == len(self._layers) - 1 else hidden
            mixed = self._apply(number, "mix", self._attend(number, asking, hidden, relative, mask))
            hidden = layer.attention.output.LayerNorm(asking + mixed)
            wide = functional.gelu(self._apply(number, "up", hidden))
            hidden = layer.output.LayerNorm(hidden + self._apply(number, "down", wide))
        return self._model.classifier(self._model.pooler(hidden))

    def _attend(
        self, number: int, asking: Tensor, hidden: Tensor, relative: Tensor, mask: Tensor | None
    ) -> Tensor:
        query = self._split(self._apply(number, "query", asking).float())
        key = self._split(self._apply(number, "key", hidden).float())
        value = self._split(self._apply(number, "value", hidden).float())
        reach, middle = int(relative.max()), self._model.config.position_buckets
        near = slice(middle - reach, middle + reach + 1)
        position_query, position_key = (side[:, :, near] for side in self._positions[number])
        scores = query @ key.mT
        index = (relative[: asking.shape[1]] + reach).expand_as(scores)
        scores = scores + (query @ position_key.mT).gather(-1, index)
        scores = scores + (position_query @ key.mT).gather(-2, index)
        if mask is not None:
            scores = scores.masked_fill(~mask[:, None, None], -math.inf)
        attention = (scores / math.sqrt(3 * query.shape[-1])).softmax(dim=-1)
        return (attention @ value).transpose(1, 2).flatten(2)

    def _apply(self, number: int, part: str, states: Tensor) -> Tensor:
        return self.linears[f"{number}.{part}"](states.to(self._precision))

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self._heads, -1)).transpose(1, 2)
