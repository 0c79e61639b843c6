"""The key-free meaning check."""

from collections.abc import Sequence

from flipwatch.meaning.encoder import encode
from flipwatch.meaning.entailment import infer
from flipwatch.records import Meaning, MeaningTag, Rewrite


class EmbeddedCheck:
    id = "embedded-0"

    def check(self, rewrites: Sequence[Rewrite]) -> list[MeaningTag]:
        english = [r for r in rewrites if r.language == r.original_language == "en"]
        others = [r for r in rewrites if not r.language == r.original_language == "en"]
        tags = {}
        forward = infer([(r.original, r.variant) for r in english])
        backward = infer([(r.variant, r.original) for r in english])
        for rewrite, there, back in zip(english, forward, backward, strict=True):
            score = min(there.entails, back.entails) if there and back else None
            tags[rewrite] = _tag("entailment", score, 0.2, 0.6)
        originals, variants = (
            encode([r.original for r in others]),
            encode([r.variant for r in others]),
        )
        for rewrite, a, b in zip(others, originals, variants, strict=True):
            score = None if a.cut or b.cut else float(a.sentence @ b.sentence)
            tags[rewrite] = _tag("similarity", score, 0.6, 0.8)
        return [tags[rewrite] for rewrite in rewrites]


def _tag(method: str, score: float | None, low: float, high: float) -> MeaningTag:
    if score is None:
        return MeaningTag("uncertain", method, "too long to measure")
    meaning: Meaning = "preserved" if score >= high else "changed" if score < low else "uncertain"
    return MeaningTag(meaning, method, f"{method} is {score:.2f}", score)
