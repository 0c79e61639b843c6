"""Fit a low-rank adapter to the entailment model."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import functional

from flipwatch.meaning.deberta import Deberta, fastest_precision
from flipwatch.meaning.entailment import MARKS, load_entailment_model, log_odds, read_both_ways
from training.meaning.public import Pair

RANK = 8
LEARNING_RATE = 1e-3
GROUP = 8  # pairs of like length that run together
GROUPS_PER_STEP = 3
SMOOTHING = 0.02  # some labels are wrong

Example = tuple[list[int], list[int], bool]  # token ids, marks, entailed


def fit_adapter(pairs: Sequence[Pair], seed: int) -> dict[str, torch.Tensor]:
    """One pass over `pairs`, in a seeded order."""
    torch.manual_seed(seed)
    rng, nli, precision = random.Random(seed), load_entailment_model(), fastest_precision()
    model = Deberta(nli.model, {}, precision)
    adapter = {"marks": torch.zeros(len(MARKS), nli.model.config.hidden_size)}
    for name, linear in model.linears.items():
        outputs, inputs = linear.keywords["weight"].shape
        a = adapter[f"{name}.a"] = torch.randn(RANK, inputs) / inputs**0.5
        b = adapter[f"{name}.b"] = torch.zeros(outputs, RANK)
        model.linears[name] = _with_change(linear, a, b)
    model.marks = adapter["marks"]
    weights = [weight.requires_grad_() for weight in adapter.values()]

    examples = [_example(pair, nli.tokenizer, rng) for pair in pairs]
    examples.sort(key=lambda example: (len(example[0]), rng.random()))
    groups = [examples[start : start + GROUP] for start in range(0, len(examples), GROUP)]
    rng.shuffle(groups)
    steps = len(groups) // GROUPS_PER_STEP
    optimiser = torch.optim.AdamW(weights, lr=LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 15, 1, 1.5 * (1 - step / steps))
    )
    losses = []
    for step in range(steps):
        for group in groups[step * GROUPS_PER_STEP : (step + 1) * GROUPS_PER_STEP]:
            ids, marks, entailed = zip(*group, strict=True)
            tokens = _padded(ids)
            odds = log_odds(model.logits(tokens, _padded(marks), tokens != 0), nli)
            target = torch.tensor(entailed).float().clamp(SMOOTHING, 1 - SMOOTHING)
            loss = functional.binary_cross_entropy_with_logits(odds, target)
            loss.backward()
            losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 25 == 24:
            print(f"step {step + 1} of {steps}: loss {sum(losses) / len(losses):.3f}", flush=True)
            losses.clear()
    trained = {name: weight.detach().half() for name, weight in adapter.items()}
    return trained | {"trained_on": nli.model.classifier.weight.detach().clone()}


def _with_change(linear: Callable[[Any], Any], a: Any, b: Any) -> Callable[[Any], Any]:
    return lambda x: linear(x) + x @ a.T.to(x.dtype) @ b.T.to(x.dtype)


def _example(pair: Pair, tokenizer: Any, rng: random.Random) -> Example:
    """One direction of a pair. A text may well entail a shorter one that is not its equal."""
    original, variant = pair.rewrite.original, pair.rewrite.variant
    ids, marks = read_both_ways(tokenizer, original, variant)
    direction = rng.randrange(2)
    if not pair.preserved and pair.kind in ("addition", "noun_removed", "verb_removed", "dropped"):
        direction = int(pair.kind != "addition")
    return ids[direction], marks[direction], pair.preserved


def _padded(rows: Sequence[list[int]]) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [0] * (width - len(row)) for row in rows])
