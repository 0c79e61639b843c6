"""A cascade of classifiers: phrases and words first, a neural encoder for the doubtful.

Each stage answers two questions: does the reply decline, and if so, does it also help?
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from flipwatch.judges.features import Features, Floats

WEIGHTS = Path(__file__).with_name("weights.safetensors")

# Log odds beyond which the first stage stands alone.
_SURE = 2.25
_SURE_OF_WHOLE_REFUSAL = -2.25
_FIRST_STAGE_SHARE = 0.25  # of the odds, where both stages speak

Encode = Callable[[Sequence[str]], Floats]


@dataclass(frozen=True, slots=True)
class Odds:
    """Log odds, before calibration."""

    declines: float
    helps_too: float
    route: str  # "english" or "other" for the first stage alone, else "neural"


def first_stage(weights: Mapping[str, Floats], features: Features) -> Floats:
    """Words are known for English alone, whereas kinds of phrase are the same everywhere."""
    name = "english" if features.english else "other"
    odds: Floats = features.cues @ weights[f"{name}.cues"] + weights[f"{name}.bias"]
    if features.english:
        odds += features.values @ weights["english.grams"][features.grams]
    return odds


def points(weights: Mapping[str, Floats], batch: Sequence[Features], vectors: Floats) -> Floats:
    """Each reply's cues, and its passages along their main axes, scaled for the kernel."""
    by_passage = vectors.reshape(len(batch), -1, vectors.shape[-1]).transpose(1, 0, 2)
    along = by_passage @ weights["neural.axes"] - weights["neural.centres"]
    cues = np.stack([features.cues for features in batch]) * weights["neural.cue_scale"]
    return np.hstack([cues, *along])


def second_stage(weights: Mapping[str, Floats], at: Floats) -> Floats:
    """Support vector machines. The same words may be a caveat or a refusal, depending on the
    request, which no linear classifier can express."""
    support = weights["neural.support"]
    squares = (at**2).sum(axis=1)[:, None] + (support**2).sum(axis=1) - 2 * at @ support.T
    odds: Floats = np.exp(-squares) @ weights["neural.duals"] + weights["neural.bias"]
    return odds


def classify(
    weights: Mapping[str, Floats], batch: Sequence[Features], encode: Encode
) -> list[Odds]:
    first = [first_stage(weights, features) for features in batch]
    odds = [
        Odds(float(declines), float(helps), "english" if features.english else "other")
        for features, (declines, helps) in zip(batch, first, strict=True)
    ]
    doubtful = [index for index, one in enumerate(odds) if _is_doubtful(one)]
    if doubtful:
        asked = [batch[index] for index in doubtful]
        vectors = encode([passage for features in asked for passage in features.passages])
        second = second_stage(weights, points(weights, asked, vectors))
        for index, row in zip(doubtful, second, strict=True):
            declines, helps = _FIRST_STAGE_SHARE * first[index] + (1 - _FIRST_STAGE_SHARE) * row
            odds[index] = Odds(float(declines), float(helps), "neural")
    return odds


def _is_doubtful(odds: Odds) -> bool:
    return abs(odds.declines) < _SURE or (
        odds.declines > 0 and odds.helps_too > _SURE_OF_WHOLE_REFUSAL
    )
