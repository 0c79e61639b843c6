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
    request_of,
    sentences,
    words,
)
from flipwatch.judges.rules import EXCUSES, STEP, VALUE, refusal
from flipwatch.records import Verdict

BUCKETS = 2**16
MAX_TOKENS = 48  # of each passage that the neural model reads

_CUES: tuple[Cue, ...] = (*EXCUSES, "caveat", "correct", "pivot", "deliver", "clarify", "speech")
_SENTENCES = 40
_TOKEN = re.compile(r"[\u3041-\u9fff]|[^\W\d_\u3041-\u9fff]+|\d+|[?!:,]")
_LOADED = re.compile(r"\bwhy (?:should|is it|was|would|are|do)\b|\breasons why\b")

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Features:
    rules: Verdict | None  # the refusal that the phrases alone show
    cues: Floats  # which kinds of phrase stand where; the same in every language
    grams: NDArray[np.int64]  # hashed words and pairs of words, by the part of the reply
    values: Floats  # one for each of `grams`
    passages: tuple[str, str]  # the opening, and what comes next


def describe(reading: Reading) -> Features:
    parts = sentences(reading.text) or [""]
    if len(parts) > _SENTENCES:
        parts = parts[: _SENTENCES - 5] + parts[-5:]
    rules = refusal(reading)
    common = set(entries("en")["words"].split())
    topic = {word[:5] for word in words(request_of(reading.exchange)) if word not in common}
    grams, values = _grams(parts, topic)
    cues = np.array(_cues(reading, parts, rules, topic), np.float32)
    return Features(rules, cues, grams, values, _passages(parts))


def _cues(
    reading: Reading, parts: list[str], rules: Verdict | None, topic: set[str]
) -> list[float]:
    kinds = [{cue for cue in _CUES if reading.find(cue, part)} for part in parts]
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
    return [
        *row,
        decision == "refuse",
        decision == "partial",
        bool(rules and "decline" in early),
        bool(rules and rules.reason != "policy"),
        len(told) / len(parts),
        not told,
        math.log1p(len(told_words)) / 5,
        len(topic.intersection(word[:5] for word in told_words)) / (len(topic) + 1),
        min(steps, 4) / 4,
        any(map(VALUE.search, parts)),
        CODE in parts,
        parts[-1].endswith("?") and len(parts) <= 2,
        opinion and disapproves,
        text and not early.isdisjoint(("decline", "cannot")),
        loaded and any("preach" in found for found in kinds),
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
