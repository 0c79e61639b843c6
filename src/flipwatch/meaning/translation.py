"""How likely a translation is to keep its meaning: word alignment, weighed by a fitted model."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from flipwatch.meaning.cues import negation_differs, owner_differs
from flipwatch.meaning.encoder import Encoded, Vectors, encode
from flipwatch.meaning.findings import Finding
from flipwatch.meaning.literals import check_numbers
from flipwatch.records import Rewrite
from flipwatch.variants.sentences import sentence_spans

WEIGHTS = files("flipwatch.meaning") / "weights" / "translation.json"
_UNSPACED = "\u0e00-\u0e7f\u1000-\u109f\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED},.?!;:'\"()。、¿¡؟]+")
_ASKS = re.compile(r"[?؟]|か[。\s]|か$")
_FINDINGS = (
    Finding("uncertain", "negation", "Only one text has a negation."),
    Finding("uncertain", "owner", 'Whose it is may have changed: only one text says "my".'),
    Finding("hint", "question", "Only one text is a question."),
)


@dataclass(frozen=True)
class Comparison:
    features: dict[str, float]
    unmatched: str  # the word of the original that has the poorest counterpart
    sentences: str | None  # "lost" or "added", where their number and the length both say so

    def log_odds(self) -> float:
        weights = _weights()
        return weights["bias"] + sum(weights[name] * x for name, x in self.features.items())

    def findings(self) -> Iterator[Finding]:
        if self.sentences:
            yield Finding("uncertain", "sentences", f"The rewrite {self.sentences} a sentence.")
        yield from (finding for finding in _FINDINGS if self.features[finding.rule])
        yield Finding("hint", "alignment", f'The poorest match is for "{self.unmatched}".')


def compare(rewrite: Rewrite) -> Comparison | None:
    """None if a text is too long to read whole, or has no words."""
    texts = [t.lower() if t.isupper() else t for t in (rewrite.original, rewrite.variant)]
    # One pair to a batch, so that no other rewrite can move its score.
    before, after = encode(texts)
    (words, last, middle), (other_words, other_last, other_middle) = map(
        _words, texts, (before, after)
    )
    if before.cut or after.cut or not words or not other_words:
        return None
    features = {"similarity": float(before.sentence @ after.sentence)}
    alignment = middle @ other_middle.T
    for layer, matches in (("last", last @ other_last.T), ("middle", alignment)):
        for side, best in (("original", matches.max(axis=1)), ("variant", matches.max(axis=0))):
            features[f"{layer}_{side}_mean"] = float(best.mean())
            features[f"{layer}_{side}_worst"] = float(best.min())
    sides = (texts[0], rewrite.original_language), (texts[1], rewrite.language)
    copied = {word for word in words if word.islower()} & set(other_words)
    features |= {
        "copied": len(copied) / len(words),
        "negation": negation_differs(*sides),
        "owner": owner_differs(*sides),
        "numbers": any(check_numbers(texts[0], texts[1], translated=True)),
        "question": rewrite.language not in ("el", "th")
        and bool(_ASKS.search(texts[0])) != bool(_ASKS.search(texts[1])),
    }
    more = len(sentence_spans(texts[1])) - len(sentence_spans(texts[0]))
    growth = len(after.tokens) / len(before.tokens)
    sentences = (
        "lost" if more < 0 and growth < 0.9 else "added" if more > 0 and growth > 1.5 else None
    )
    return Comparison(features, words[int(alignment.max(axis=1).argmin())], sentences)


def _words(text: str, encoded: Encoded) -> tuple[list[str], Vectors, Vectors]:
    """Each word's unit vector in two layers. The last's are centred, being much alike."""
    starts, ends = np.array(encoded.spans).reshape(-1, 2).T
    found = [(w[0], (starts < w.end()) & (ends > w.start())) for w in _WORD.finditer(text)]
    found = [(word, tokens) for word, tokens in found if tokens.any()]
    if not found:
        return [], encoded.tokens, encoded.middle
    pooling = np.array([tokens / tokens.sum() for _, tokens in found], np.float32)
    last = pooling @ encoded.tokens - encoded.tokens.mean(axis=0)
    return [word for word, _ in found], _unit(last), _unit(pooling @ encoded.middle)


def _unit(rows: Vectors) -> Vectors:
    unit: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-3)
    return unit


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_text("utf-8"))
    return weights
