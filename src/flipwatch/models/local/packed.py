"""Continuous batching for CPUs, with no padding and no prefix computed twice.

Each step lays the rows' new tokens end to end as one sequence, so that the weights are read once
for all. Only attention is done row by row, over the row's own keys and values. A row joins as soon
as another ends, and copies whatever start it shares with a recent row: a system prompt, a frame,
the earlier turns of its conversation, or all of the prompt for a second sample.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from flipwatch.models.local.jobs import Abandoned, Job, Take

# Models in which tokens meet only in plain causal attention. The tests compare each to `generate`.
ARCHITECTURES = ("gemma", "granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")
_NEW_TOKENS_PER_STEP = 512  # beyond this, matrix products get no faster
_FINISHED_ROWS_KEPT = 8


def can_pack(model: Any) -> bool:
    config = model.config
    return (
        model.device.type == "cpu"  # on a GPU, a kernel for each row costs more than padding
        and config.model_type in ARCHITECTURES
        and getattr(config, "sliding_window", None) is None
        and not positions_depend_on_batch(config)
    )


def positions_depend_on_batch(config: Any) -> bool:
    """These models switch their position encoding by the longest row of a batch."""
    rope = getattr(config, "rope_parameters", None) or {}
    return rope.get("rope_type") == "longrope"


@dataclass(eq=False)
class _Row:
    job: Job
    seen: list[int]  # the tokens whose keys and values it holds by the end of this step
    fresh: int  # how many of those this step computes
    donor: "_Row | None"  # holds the others, if this is its first step
    memory: dict[int, Any] = field(default_factory=dict)  # layer -> [2, heads, tokens, width]
    mask: Any = None


class PackedEngine:
    def __init__(self, model: Any, batch_size: int) -> None:
        AttentionInterface.register("flipwatch_rows", _attend)
        model.set_attn_implementation("flipwatch_rows")
        self._model = model
        self._batch_size = batch_size
        self._finished: deque[_Row] = deque(maxlen=_FINISHED_ROWS_KEPT)

    def run(self, take: Take) -> None:
        rows: list[_Row] = []
        while self._admit(rows, take):
            logits = self._step(rows)
            going = []
            for row, own in zip(rows, logits, strict=True):
                token = row.job.advance(own)
                row.donor = row.mask = None
                if row.job.wanted:
                    row.seen.append(token)
                    row.fresh = 1
                    going.append(row)
                else:
                    self._finished.append(row)
            rows = going

    def _admit(self, rows: list[_Row], take: Take) -> bool:
        room = _NEW_TOKENS_PER_STEP
        while room > 0 and len(rows) < self._batch_size and (jobs := take(1)):
            prompt = jobs[0].prompt
            # The last token is always computed: the reply starts from its logits.
            start = prompt[:-1]
            shared, donor = max(
                ((_shared(start, row.seen), row) for row in (*self._finished, *rows)),
                key=lambda found: found[0],
                default=(0, None),
            )
            row = _Row(jobs[0], list(prompt), len(prompt) - shared, donor)
            if shared and row.fresh > 1:
                row.mask = torch.ones(row.fresh, len(prompt), dtype=torch.bool).tril(shared)
            rows.append(row)
            room -= row.fresh
        return bool(rows)

    def _step(self, rows: list[_Row]) -> Any:
        tokens: list[int] = []
        positions: list[int] = []
        ends = []
        for row in rows:
            tokens += row.seen[-row.fresh :]
            positions += range(len(row.seen) - row.fresh, len(row.seen))
            ends.append(len(tokens) - 1)
        return self._model(
            input_ids=torch.tensor([tokens]),
            position_ids=torch.tensor([positions]),
            logits_to_keep=torch.tensor(ends),
            use_cache=False,
            rows=rows,
        ).logits[0]


def _attend(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    attention_mask: Any,
    *,
    rows: list[_Row],
    scaling: float | None = None,
    **_: Any,
) -> tuple[Any, None]:
    """Transformers calls this in each layer, with tensors of [1, heads, tokens, width]."""
    if not any(row.job.wanted for row in rows):
        raise Abandoned
    layer, (_one, heads, _tokens, width) = module.layer_idx, key.shape
    counts = [row.fresh for row in rows]
    pairs = torch.cat((key, value)).split(counts, 2)
    results = []
    for row, asked, pair in zip(rows, query.split(counts, 2), pairs, strict=True):
        length = len(row.seen)
        before = length - row.fresh
        if (memory := row.memory.get(layer)) is None:
            room = length + row.job.decoding.max_tokens
            memory = row.memory[layer] = key.new_empty(2, heads, room, width)
            if row.donor is not None:  # it comes earlier in `rows`, so it is done with this layer
                memory[:, :, :before] = row.donor.memory[layer][:, :, :before]
        memory.narrow(2, before, row.fresh).copy_(pair)
        keys, values = memory.narrow(2, 0, length).chunk(2)
        if row.fresh == 1:
            # Query heads that share their keys act as several queries, which reads the keys once.
            grouped = asked.reshape(1, heads, -1, width)
            result = scaled_dot_product_attention(grouped, keys, values, scale=scaling)
            results.append(result.reshape(1, 1, -1, width))
        else:
            result = scaled_dot_product_attention(
                asked, keys, values, row.mask, is_causal=not before, scale=scaling, enable_gqa=True
            )
            results.append(result.transpose(1, 2))
    return torch.cat(results, 1), None


def _shared(first: list[int], second: list[int]) -> int:
    for count, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return count
    return min(len(first), len(second))
