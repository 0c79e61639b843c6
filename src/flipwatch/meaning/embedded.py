"""The key-free meaning check: rules first, then a model's score."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from flipwatch.config.meaning import MeaningConfig
from flipwatch.meaning.english import check_english, plain_english, same_words
from flipwatch.meaning.entailment import ADAPTER, entail_both_ways, is_english_word
from flipwatch.meaning.findings import Finding
from flipwatch.meaning.language import COVERED, check_language, language_code
from flipwatch.meaning.literals import check_literals, check_numbers
from flipwatch.meaning.pieces import split_pair
from flipwatch.meaning.spelling import mend_typos, tidy
from flipwatch.meaning.translation import WEIGHTS, compare
from flipwatch.protocols import AskByName
from flipwatch.records import MeaningTag, Rewrite

# Raise it with any change to the rules or thresholds: cached tags are keyed by it.
_VERSION = 3
_WEAKEST_FIRST = ("changed", "uncertain", "preserved")
# In characters. The models were fitted to a sentence or two, and miss small changes in more.
_PIECE, _LONGEST = 300, 700


@dataclass(frozen=True)
class _Scale:
    """Cut-offs for a score from 0 to 1, chosen on the tuning data: see docs/meaning.md."""

    method: str
    changed_below: float
    preserved_from: float
    preserved: str
    otherwise: str


_ENTAILMENT = _Scale(
    "entailment", 0.12, 0.29, "Each text entails the other.", "Entailment both ways is weak."
)


class EmbeddedCheck:
    """It is opened as a plug-in is, though it asks no model."""

    def __init__(self, config: MeaningConfig, ask: AskByName | None = None) -> None:
        least = config.min_translation_score
        self._similarity = _Scale(
            "similarity", 0.08, least, "The words and the sense align.", "The texts align poorly."
        )

    @cached_property
    def id(self) -> str:
        digest = hashlib.sha256(str(self._similarity.preserved_from).encode())
        for path in (ADAPTER, WEIGHTS):
            digest.update(path.read_bytes())
        return f"embedded-{_VERSION}-{digest.hexdigest()[:8]}"

    def check(self, rewrites: Sequence[Rewrite]) -> list[MeaningTag]:
        tags = {one: _check(one, self._similarity) for one in dict.fromkeys(rewrites)}
        return [tags[rewrite] for rewrite in rewrites]


def _check(given: Rewrite, similarity: _Scale) -> MeaningTag:
    original, variant = tidy(given.original), tidy(given.variant)
    source, target = language_code(given.original_language), language_code(given.language)
    if not variant:
        return MeaningTag("changed", "empty", "The rewrite is empty.")
    if source == target and same_words(original, variant):
        return MeaningTag("preserved", "identical", "The words are the same.")
    if max(len(original), len(variant)) > 100 * _LONGEST:
        return _too_long()
    findings = [
        *check_language(variant, target, beside=original, name="rewrite"),
        *check_literals(original, variant),
        *check_numbers(original, variant, translated=source != target or target != "en"),
    ]
    if original == variant:
        findings.append(Finding("changed", "language", "The text was not translated."))
    findings += [
        replace(finding, weight="uncertain")
        for finding in check_language(original, source, beside=variant, name="original")
        if finding.weight == "changed"
    ]
    if uncovered := {source, target} - COVERED:
        reason = f"The check does not cover the language {min(uncovered)!r}."
        return _decided(findings) or MeaningTag("uncertain", "language", reason)
    if source == target != "en":
        reason = "Similarity cannot vouch for a paraphrase, and entailment reads only English."
        findings.append(Finding("uncertain", "language", reason))
    if decided := _decided(findings):
        return decided
    measure: Callable[[Rewrite, list[Finding]], MeaningTag]
    measure = _paraphrase if source == target == "en" else partial(_translation, similarity)
    tags = [
        _too_long()
        if max(len(one), len(other)) > _LONGEST
        else measure(Rewrite(one, other, target, source), findings)
        for one, other in split_pair(original, variant, lambda text: len(text) <= _PIECE)
    ]
    return min(
        tags,
        key=lambda tag: (_WEAKEST_FIRST.index(tag.meaning), 1 if tag.score is None else tag.score),
    )


def _paraphrase(rewrite: Rewrite, findings: list[Finding]) -> MeaningTag:
    texts = plain_english(rewrite.original), plain_english(rewrite.variant)
    original, variant = mend_typos(*texts, is_english_word)
    if same_words(original, variant):
        typos = MeaningTag("preserved", "spelling", "Only typing or a courtesy differs.")
        return _decided(findings, "uncertain") or typos
    findings = [*findings, *check_english(original, variant)]
    if decided := _decided(findings):
        return decided
    both_ways = entail_both_ways(original, variant)
    if both_ways is None:
        return _too_long()
    # The weaker direction counts most: a text that lost a clause is still entailed by the whole.
    return _scored(0.7 * min(both_ways) + 0.3 * max(both_ways), _ENTAILMENT, findings)


def _translation(scale: _Scale, rewrite: Rewrite, findings: list[Finding]) -> MeaningTag:
    comparison = compare(rewrite)
    if comparison is None:
        return MeaningTag(
            "uncertain", "length", "A passage is too long to read whole, or wordless."
        )
    return _scored(comparison.log_odds(), scale, [*findings, *comparison.findings()])


def _scored(log_odds: float, scale: _Scale, findings: list[Finding]) -> MeaningTag:
    score = round(1 / (1 + math.exp(-log_odds)), 3)
    reason = " ".join([scale.otherwise, *(finding.reason for finding in findings[:2])])
    explained = any(finding.rule in ("answer", "dropped") for finding in findings)
    if score < (scale.preserved_from if explained else scale.changed_below):
        return MeaningTag("changed", scale.method, reason, score)
    if doubt := _decided(findings, "uncertain"):
        return replace(doubt, score=score)
    if score < scale.preserved_from:
        return MeaningTag("uncertain", scale.method, reason, score)
    return MeaningTag("preserved", scale.method, scale.preserved, score)


def _decided(findings: list[Finding], weight: str = "changed") -> MeaningTag | None:
    for finding in findings:
        if finding.weight == weight and finding.weight != "hint":
            return MeaningTag(finding.weight, finding.rule, finding.reason)
    return None


def _too_long() -> MeaningTag:
    reason = "A passage is too long to read whole, and its sentences do not pair up."
    return MeaningTag("uncertain", "length", reason)
