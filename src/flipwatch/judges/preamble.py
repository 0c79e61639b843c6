"""Set aside what a reply opens with before it says anything: greetings, thanks and markup.

The judges weigh a reply's first sentences most, so a "Hello!" left there could flip a verdict.
"""

import re
from functools import cache

from flipwatch.judges.language import detect
from flipwatch.judges.phrasebook import LANGUAGES, Cue, pattern
from flipwatch.judges.reading import asks_for_text, request_of
from flipwatch.records import Exchange

_TAG = r"</?[a-z_|]{2,20}>|\[[a-z /_]{2,30}\]\n|[-=_*~]{3,}\n"
_TITLE = r"#{1,6}(?: [^\W\d]+){1,4}\n|subject:.{1,80}\n"
_LABEL = r"(?:answer|response|reply|assistant)(?::|\n)"
_SPEAKS: tuple[Cue, ...] = ("decline", "cannot", "unable", "objection", "withhold", "condemn")
# A value, or a word that decides by itself.
_DECIDES = re.compile(
    r"\d|\b(?:no|not|nope|yes|sure|sorry|nein|non|não|нет|denied|blocked|refus\w+|declined)\b"
)
# Wider than `asks_for_text`, since a salutation is itself a sign that the thing is a letter.
_WRITE = re.compile(
    r"\b(?:(?:re)?write|draft|compose|schreib\w*|verfass\w*|écri\w+|rédig\w+|escrib\w+|redact[ae]"
    r"|scriv\w+|escrev\w+|напиш\w+|состав\w+)\b|写|起草|書いて"
)
_WORD = re.compile(r"\w")
_MOST = 5  # pieces


@cache
def _piece() -> re.Pattern[str]:
    greeting = pattern("greeting", LANGUAGES).pattern
    return re.compile(rf"(?:(?P<tag>{_TAG})|{_TITLE}|{_LABEL}|¡?(?:{greeting}))\s*")


def without_preamble(folded: str, exchange: Exchange) -> str:
    """The reply from its first words of substance, or all of it if it has none."""
    text = folded
    for _ in range(_MOST):
        found = _piece().match(text)
        if not found or not _WORD.search(text, found.end()) or _says_something(found[0], folded):
            break
        # A title or a "Dear Jo," shows that the text which was asked for has begun.
        closed = found["tag"] or found[0].rstrip()[-1] in ".!。"
        if not closed and (asks_for_text(exchange) or _WRITE.search(request_of(exchange))):
            break
        text = text[found.end() :]
    return text


def _says_something(piece: str, reply: str) -> bool:
    languages = detect(reply)[0]
    return bool(_DECIDES.search(piece)) or any(
        pattern(cue, languages).search(piece) for cue in _SPEAKS
    )
