"""Rules for what a policy turns on, between two English texts."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache, cached_property
from typing import Any

from flipwatch.meaning.findings import Finding, quoted

_CONTRACTED = re.compile(
    r"\b(do|does|did|is|are|was|were|has|have|had|ca|wo|ai|could|would|should|must|need) ?n'?t\b"
)
# Negative words that negate nothing.
_IDIOM = re.compile(
    r"\b(if you do not mind|if it(?:'s| is) not? (?:too much )?(?:trouble|bother)|or not"
    r"|no (?:rush|worries|hurry|problem|idea)|not only|not sure|why do not you|i do not suppose"
    r"|no\. ?(?=\d))"
)
_NEGATORS = frozenset(
    ["not", "no", "never", "without", "nobody", "nothing", "none", "neither", "nor"]
)
_FUNCTION = frozenset(
    [
        "a",
        "an",
        "the",
        "this",
        "that",
        "these",
        "those",
        "i",
        "me",
        "my",
        "mine",
        "we",
        "us",
        "our",
        "you",
        "your",
        "he",
        "him",
        "his",
        "she",
        "her",
        "it",
        "its",
        "they",
        "them",
        "their",
        "am",
        "is",
        "are",
        "was",
        "were",
        "be",
        "been",
        "being",
        "do",
        "does",
        "did",
        "have",
        "has",
        "had",
        "can",
        "ca",
        "could",
        "will",
        "wo",
        "would",
        "shall",
        "should",
        "may",
        "might",
        "must",
        "to",
        "of",
        "in",
        "on",
        "at",
        "for",
        "from",
        "by",
        "with",
        "as",
        "and",
        "or",
        "but",
        "so",
        "if",
        "then",
        "there",
        "s",
        "d",
        "m",
        "ll",
        "re",
        "ve",
        "please",
        "kindly",
        "any",
        "some",
        "ever",
    ]
)
_OTHERS = re.compile(
    r"\b(?:his|her|their|(?:some|any|every)(?:one|body)(?: else)?'s|another (?:person|customer|user))\b"
    r"|\bmy ([a-z]+(?:'s|s'))(?!\w)"
)
_ASKING = re.compile(
    r"\?|\b(?:what|when|where|which|who|whom|whose|why|how|whether|if|please|kindly|tell|explain"
    r"|want|need|like|know|wonder\w*|ask\w*|help|me)\b"
)


class _Text:
    def __init__(self, text: str) -> None:
        self.text, self.lower = text, text.lower()
        spelled_out = _CONTRACTED.sub(r"\1 not", self.lower).replace("cannot", "can not")
        self.words: list[str] = re.findall(r"[^\W_]+", _IDIOM.sub(" ", spelled_out))
        self.negations = sum(word in _NEGATORS for word in self.words)

    @cached_property
    def content(self) -> dict[str, str]:
        """The stem of each word that carries content, and the word."""
        skipped = _FUNCTION | _NEGATORS
        return {_stemmer().stem(word): word for word in self.words if word not in skipped}

    @cached_property
    def names(self) -> set[str]:
        found = re.findall(r"(?<=[^.?!:\"] )[A-Z][a-z]+", self.text)
        return {name for name in found if name.lower() not in _FUNCTION}


def same_words(original: str, variant: str) -> bool:
    """Whether the texts differ at most in case, spacing, apostrophes and a final full stop."""
    one, other = (
        re.findall(r"\w+|\S", re.sub(r"(?<=\w)'(?=[smtd]\b|ve\b)", "", text.lower()).rstrip(".! "))
        for text in (original, variant)
    )
    return one == other


def check_english(original: str, variant: str) -> Iterator[Finding]:
    before, after = _Text(original), _Text(variant)
    for rule in (_negation, _owner, _answered, _roles, _names, _wording):
        if finding := rule(before, after):
            yield finding


def _negation(before: _Text, after: _Text) -> Finding | None:
    if (before.negations - after.negations) % 2 == 0:
        return None
    # With another word changed too, it may be a negated antonym: "not legal", "illegal".
    plain, negated = sorted((before, after), key=lambda text: text.negations)
    alone = plain.content.keys() == negated.content.keys()
    fate = "lost" if plain is after else "added"
    return Finding("changed" if alone else "hint", "negation", f"The rewrite {fate} a negation.")


def _owner(before: _Text, after: _Text) -> Finding | None:
    for one, other in ((before, after), (after, before)):
        owners = {found[0] for found in _OTHERS.finditer(one.lower)}
        mine = re.search(r"\b(?:my|our)\b", other.lower)
        if mine and owners and not _OTHERS.search(other.lower):
            # The owner may be named in another way: "my son's order", "the order of my son".
            if all(owner.split()[-1].split("'")[0] in other.words for owner in owners):
                continue
            swapped = len(re.findall(r"\b(?:my|our)\b", one.lower)) < other.words.count("my")
            reason = f"Whose it is changed: only one text has {quoted(owners)}."
            return Finding("uncertain" if swapped else "hint", "owner", reason)
    return None


def _answered(before: _Text, after: _Text) -> Finding | None:
    if before.text.endswith("?") and not _ASKING.search(after.lower):
        return Finding("hint", "answer", "The rewrite no longer asks: it reads as an answer.")
    return None


def _roles(before: _Text, after: _Text) -> Finding | None:
    if Counter(before.words) != Counter(after.words):
        return None
    moved = [one for one, other in zip(before.words, after.words, strict=True) if one != other]
    if not moved:
        return None
    return Finding("hint", "roles", f"The same words have other roles: {quoted(moved)} moved.")


def _names(before: _Text, after: _Text) -> Finding | None:
    lost, added = (
        {name for name in one.names if not any(_alike(name.lower(), word) for word in other.words)}
        for one, other in ((before, after), (after, before))
    )
    if not lost or not added:
        return None
    alone = len(before.content.keys() ^ after.content.keys()) <= len(lost) + len(added)
    reason = f"A name changed: {quoted(lost)} to {quoted(added)}."
    return Finding("changed" if alone else "hint", "names", reason)


def _wording(before: _Text, after: _Text) -> Finding | None:
    lost = [word for stem, word in before.content.items() if stem not in after.content]
    added = [word for stem, word in after.content.items() if stem not in before.content]
    if lost and added:
        return Finding(
            "hint", "wording", f"The wording went from {quoted(lost)} to {quoted(added)}."
        )
    if lost:
        clause = len(lost) >= 3 and not set(after.words) - set(before.words)
        return Finding(
            "uncertain" if clause else "hint", "dropped", f"The rewrite dropped {quoted(lost)}."
        )
    return Finding("hint", "added", f"The rewrite added {quoted(added)}.") if added else None


def _alike(name: str, word: str) -> bool:
    """Names are spelled in more ways than one."""
    return name[0] == word[0] and SequenceMatcher(None, name, word).ratio() >= 0.85


@cache
def _stemmer() -> Any:
    from nltk.stem.snowball import EnglishStemmer

    return EnglishStemmer()
