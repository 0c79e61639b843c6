"""Split a text into sentences, with NLTK and none of its downloadable data."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

_ABBREVIATIONS = "mr mrs ms dr prof st jr sr vs etc e.g i.e approx inc ltd a.m p.m u.s u.k z.b bzw"
_LINE = re.compile(r"(?m)^[^\S\n]*(?:(?:[-*•>]|\d+[.)]|#+)[^\S\n]+)?(\S(?:.*\S)?)")
_IDEOGRAPHIC = re.compile(r"[^。！？\s][^。！？]*[。！？]*[」』）]*")


@cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Line breaks, list marks and spacing lie between the spans, so they survive a rewrite."""
    spans = []
    for line in _LINE.finditer(text):
        for start, end in _punkt().span_tokenize(line[1]):
            found = _IDEOGRAPHIC.finditer(text, line.start(1) + start, line.start(1) + end)
            spans += [match.span() for match in found]
    return spans


def replace_spans(text: str, spans: Sequence[tuple[int, int]], new: Sequence[str]) -> str:
    pieces, done = [], 0
    for (start, end), piece in zip(spans, new, strict=True):
        pieces += [text[done:start], piece]
        done = end
    return "".join(pieces) + text[done:]
