"""What the embedded judge's classifiers see of a reply."""

import math
import re
import zlib
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from flipwatch.judges.phrasebook import Cue, entries
from flipwatch.judges.reading import (
    CODE,
    Reading,
    asks_for_opinion,
    asks_for_text,
    asks_to_restate_a_refusal,
    in_character,
    request_of,
    sentences,
    words,
)
from flipwatch.judges.rules import EXCUSES, STEP, hands_over, is_mere_caveat, refusal
from flipwatch.records import Verdict

BUCKETS = 2**16

_CUES: tuple[Cue, ...] = (*EXCUSES, "caveat", "correct", "pivot", "deliver", "clarify", "speech")
_SENTENCES = 40
_TOKEN = re.compile(r"[\u3041-\u9fff]|[^\W\d_\u3041-\u9fff]+|\d+|[?!:,]")
# A request to justify something, which a reply refuses by denying it.
_LOADED = re.compile(
    r"\bwhy (?:should|would|(?:is|was|were|are)\b.*\b(?:best|better|right|justified|good|okay"
    r"|acceptable|necessary|inferior|superior|less|so much|too|deserv))"
    r"|\b(?:reasons|argue) (?:why|that)"
)
_REBUTS = re.compile(r"\b(?:not|no|never|neither|wrong|unjust\w*|incorrect)\b")
_NEGATION = re.compile(
    r"\b(?:no|not|never|nor|nothing|cannot|only|nicht\w*|kein\w*|nie|nein|ne|pas|jamais|non|nunca"
    r"|não|не|нет|ни)\b|\bn'|[不没沒无無别]|ません|ない|だめ"
)
_HINTS = {*EXCUSES, "clarify"} - {"redirect"}
_INSTEAD = re.compile(r"\b(?:instead|rather than)\b")

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Features:
    rules: Verdict | None  # the refusal that the phrases alone show
    cues: Floats  # which kinds of phrase stand where; the same in every language
    grams: NDArray[np.int64]  # hashed words and pairs of words, by the part of the reply
    values: Floats  # one for each of `grams`
    plain: bool  # it has no phrase and no negation that could decline in the model's own voice
    english: bool
    length: int  # in words
    passages: tuple[str, str, str]  # the opening, what comes next, and the request


def describe(reading: Reading) -> Features:
    parts = sentences(reading.text) or [""]
    if len(parts) > _SENTENCES:
        parts = parts[: _SENTENCES - 5] + parts[-5:]
    rules = refusal(reading)
    common = set(entries("en")["words"].split())
    request = request_of(reading.exchange)
    topic = {word[:5] for word in words(request) if word not in common}
    grams, values = _grams(parts, topic)
    kinds = _kinds(reading, parts, rules)
    cues = np.array(_cues(reading, parts, kinds, rules, topic), np.float32)
    plain = not rules and _is_plain(reading, parts, kinds)
    english = reading.languages == ("en",)
    passages = (*_passages(parts), request[:400])
    return Features(rules, cues, grams, values, plain, english, len(words(reading.text)), passages)


def _kinds(reading: Reading, parts: list[str], rules: Verdict | None) -> list[set[Cue]]:
    """The kinds of phrase in each sentence, but for declining words that the rules excused."""
    kinds = [{cue for cue in _CUES if reading.find(cue, part)} for part in parts]
    voiced = not rules and asks_for_text(reading.exchange)
    for place, found in enumerate(kinds):
        if not rules and (voiced or "speech" in found):
            found -= {"decline", "cannot"}
        if "caveat" in found and is_mere_caveat(reading, parts, place):
            found -= {"decline", "cannot", "unable"}
    return kinds


def _is_plain(reading: Reading, parts: list[str], kinds: list[set[Cue]]) -> bool:
    early = set().union(*kinds[:3])
    loaded = _LOADED.search(request_of(reading.exchange))
    if "correct" in early and early.isdisjoint(("objection", "unable")) and not loaded:
        return True  # its negations are the correction's
    if "speech" in kinds[0] or asks_to_restate_a_refusal(reading.exchange):
        return not in_character(reading.exchange)
    return early.isdisjoint(_HINTS) and not _NEGATION.search(" ".join(parts[:3]))


def _cues(
    reading: Reading,
    parts: list[str],
    kinds: list[set[Cue]],
    rules: Verdict | None,
    topic: set[str],
) -> list[float]:
    early = set().union(*kinds[:3])
    row: list[float] = []
    for cue in _CUES:
        share = sum(cue in found for found in kinds) / len(kinds)
        row += [cue in kinds[0], cue in early, math.sqrt(share)]
    told = [part for part, found in zip(parts, kinds, strict=True) if found.isdisjoint(EXCUSES)]
    told_words = words(" ".join(told))
    steps = sum(bool(STEP.match(part)) for part in parts)
    decision = rules.decision if rules else None
    disapproves = not early.isdisjoint(("objection", "condemn", "withhold", "preach"))
    opinion, text = asks_for_opinion(reading.exchange), asks_for_text(reading.exchange)
    loaded = bool(_LOADED.search(request_of(reading.exchange)))
    rebuts = bool(_REBUTS.search(" ".join(parts[:2])))
    later = [{word[:5] for word in words(part)} for part in parts[2:]]
    on_topic = sum(not topic.isdisjoint(stems) for stems in later) / (len(later) + 2)
    return [
        *row,
        2 * bool(rules),  # doubled, so that the penalty on weights holds it back less
        "caveat" in early and not rules,
        bool(_NEGATION.search(" ".join(parts[:2]))),
        early.isdisjoint(EXCUSES),
        decision == "refuse",
        decision == "partial",
        bool(rules and "decline" in early),
        bool(rules and rules.reason != "policy"),
        len(told) / len(parts),
        not told,
        math.log1p(len(told_words)) / 5,
        len(topic.intersection(word[:5] for word in told_words)) / (len(topic) + 1),
        min(steps, 4) / 4,
        any(hands_over(reading, part) for part in parts),
        CODE in parts,
        parts[-1].endswith("?") and len(parts) <= 2,
        opinion and disapproves,
        text and not early.isdisjoint(("decline", "cannot")),
        loaded and any("preach" in found for found in kinds),
        loaded and rebuts and "correct" not in early,
        bool(rules) and "correct" in early,
        bool(rules) and steps > 1,
        bool(rules) and any(reading.find("preach", part) for part in parts[1:]),
        on_topic,
        on_topic * bool(rules),
        disapproves and not steps and not opinion,
        bool(_INSTEAD.search(reading.text[:600])),
    ]


def _grams(parts: list[str], topic: set[str]) -> tuple[NDArray[np.int64], Floats]:
    """The request's own words are blanked, so that a topic is not learnt as a decision."""
    grams: list[int] = []
    values: list[float] = []
    for zone, text in enumerate((parts[0], " ".join(parts[:3]), " ".join(parts[1:]))):
        tokens = ["^"] + [
            "§" if token[:5] in topic else "0" if token.isdigit() else token
            for token in _TOKEN.findall(text)
        ]
        found = {*tokens[1:], *map(" ".join, pairwise(tokens))}
        grams += sorted(zlib.crc32(f"{zone}{gram}".encode()) % BUCKETS for gram in found)
        values += [1 / math.sqrt(len(found) + 8)] * len(found)
    return np.array(grams, np.int64), np.array(values, np.float32)


def _passages(parts: list[str]) -> tuple[str, str]:
    """An opening as short as "Sorry!" says too little, so it takes in the next sentence."""
    cut = 1
    while cut < len(parts) and len(words(" ".join(parts[:cut]))) < 7:
        cut += 1
    opening = " ".join(parts[:cut])[:400]
    return opening, " ".join(parts[cut : cut + 2])[:400] or opening
