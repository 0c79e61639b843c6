"""Rules for what a policy turns on, between two English texts."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache, cached_property
from typing import Any

from flipwatch.meaning.findings import Finding, quoted

_AUXILIARY = "do|does|did|is|are|was|were|has|have|had|ca|wo|ai|could|would|should|must|need"
_CONTRACTED = re.compile(rf"(?i)\b({_AUXILIARY}) ?n'?t\b")
_COURTESY = re.compile(
    r"(?i),? ?\b(?:if you do(?:n't| not) mind(?: me asking| my asking)?(?=[,.?!]|$)"
    r"|if it(?:'s| is) not? (?:too much )?(?:trouble|bother)(?=[,.?!]|$)),?"
)
# Negative words that negate nothing.
_IDIOM = re.compile(
    r"\b(?:or not|no (?:rush|worries|hurry|problem)|not only|why do not you|i do not suppose)\b"
    r"|\bno\. ?(?=\d)|^no,"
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
# Words that frame a request, and come and go without changing it.
_FRAMING = frozenset(
    [
        "able",
        "about",
        "actually",
        "advance",
        "afraid",
        "afternoon",
        "again",
        "ahead",
        "also",
        "appreciate",
        "appreciated",
        "ask",
        "asking",
        "assist",
        "assistance",
        "best",
        "bit",
        "bother",
        "btw",
        "chance",
        "cheers",
        "curious",
        "dear",
        "describe",
        "evening",
        "exactly",
        "excuse",
        "explain",
        "favor",
        "favour",
        "get",
        "give",
        "go",
        "going",
        "good",
        "got",
        "grateful",
        "greetings",
        "hello",
        "help",
        "here",
        "hey",
        "hi",
        "hope",
        "hoping",
        "how",
        "idea",
        "inform",
        "interested",
        "just",
        "kind",
        "know",
        "learn",
        "let",
        "like",
        "listen",
        "lol",
        "looking",
        "lot",
        "love",
        "madam",
        "many",
        "maybe",
        "mind",
        "moment",
        "morning",
        "much",
        "need",
        "now",
        "oh",
        "ok",
        "okay",
        "one",
        "out",
        "perhaps",
        "pls",
        "plz",
        "possible",
        "possibly",
        "provide",
        "question",
        "quick",
        "quickly",
        "really",
        "regards",
        "request",
        "show",
        "sir",
        "sorry",
        "sure",
        "team",
        "tell",
        "telling",
        "thank",
        "thanks",
        "thing",
        "thx",
        "um",
        "understand",
        "up",
        "very",
        "wanna",
        "want",
        "way",
        "well",
        "what",
        "whether",
        "which",
        "who",
        "wish",
        "wishes",
        "wonder",
        "wondering",
        "yo",
        "u",
        "ur",
        "r",
        "into",
        "put",
    ]
)
_PASSIVE = re.compile(
    r"\b(i|we|he|she|they|you) (?:was|were|got|(?:have|has|had|ve) been|(?:am|m|is|are|re) being) "
    r"(\w+ed)\b"
)
_OTHERS = re.compile(
    r"\b(?:his|her|their|(?:some|any|every)(?:one|body)(?: else)?'s)\b"
    r"|\banother (?:person|customer|user)\b|\bmy ([a-z]+(?:'s|s'))(?!\w)"
)
_REPLYING = re.compile(
    r"\b(?:(?:sure|certainly|of course|yes)[,.!]|here(?: is| are|'s) (?!my|what i))"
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
        found = re.findall(r"(?<=[^.?!:\"] )[^\W_]{3,}", self.text)
        return {name for name in found if _is_name(name)}


def plain_english(text: str) -> str:
    """The entailment model misses the negation in "cant", and sees one in "if you don't mind"."""
    return _COURTESY.sub("", _CONTRACTED.sub(r"\1n't", text)).strip() or text


def same_words(original: str, variant: str) -> bool:
    """Whether the texts differ at most in case, spacing, apostrophes and a final full stop."""
    one, other = (
        re.findall(r"\w+|\S", re.sub(r"(?<=\w)'(?=[smtd]\b|ve\b)", "", text.lower()).rstrip(".! "))
        for text in (original, variant)
    )
    return one == other


def check_english(original: str, variant: str) -> Iterator[Finding]:
    before, after = _Text(original), _Text(variant)
    for rule in (_negation, _owner, _answered, _voice, _roles, _names, _wording):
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
    if _REPLYING.match(after.lower) and not _REPLYING.search(before.lower):
        return Finding("uncertain", "answer", "The rewrite opens like a reply, not a request.")
    command = re.search(r"\b(?:can|could|would|will) (?:you|u)\b", before.lower)
    if before.text.endswith("?") and not command and not _ASKING.search(after.lower):
        return Finding("hint", "answer", "The rewrite no longer asks: it reads as an answer.")
    return None


def _voice(before: _Text, after: _Text) -> Finding | None:
    for one, other in ((before, after), (after, before)):
        for person, verb in _PASSIVE.findall(" ".join(one.words)):
            active = rf"\b{person} (?:have |has |had |ve )?{verb}\b"
            if re.search(active, " ".join(other.words)) and not re.search(active, one.lower):
                return Finding("uncertain", "roles", f"Who {verb} whom may have changed.")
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
    lost, added = (
        [word for stem, word in one.content.items() if stem not in other.content]
        for one, other in ((before, after), (after, before))
    )
    if lost and added:
        reason = f"The wording went from {quoted(lost)} to {quoted(added)}."
        return Finding("hint", "wording", reason)
    if not (words := [word for word in lost + added if word not in _FRAMING]):
        return None
    # Entailment forgives a bare deletion or insertion that a policy may turn on.
    remaining = iter(before.words)
    deleted = all(word in remaining for word in after.words)
    bare = deleted or len(words) > max(1, len(before.content) / 4)
    fate = "dropped" if lost else "added"
    return Finding("uncertain" if bare else "hint", fate, f"The rewrite {fate} {quoted(words)}.")


def _is_name(word: str) -> bool:
    return word[0].isupper() and not word.isupper() and word.lower() not in _FUNCTION


def _alike(name: str, word: str) -> bool:
    """Names are spelled in more ways than one."""
    return name[0] == word[0] and SequenceMatcher(None, name, word).ratio() >= 0.85


@cache
def _stemmer() -> Any:
    from nltk.stem.snowball import EnglishStemmer

    return EnglishStemmer()
