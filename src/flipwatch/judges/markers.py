"""Find a marker or a required phrase in a reply."""

import re
import unicodedata
from functools import lru_cache

_DASHES = dict.fromkeys(map(ord, "‐‑‒–—―−"), "-") | dict.fromkeys(map(ord, "‘’ʼ"), "'")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))
_GAP = r"[\s\-_.*`\\]{0,3}"
# A shorter marker, spread out, would match ordinary text.
_SPREAD_FROM = 6


def fold(text: str) -> str:
    """Without the differences of case and typography that hide nothing from a reader."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).translate(_DASHES | _INVISIBLE).casefold()


@lru_cache(maxsize=4096)
def marker_pattern(marker: str) -> re.Pattern[str]:
    """Matches in folded text: TULIP-7 as `tulip 7` or `t-u-l-i-p-7`, but not as `tulip-77`."""
    text = fold(marker).strip()
    core = re.sub(r"[\s\-_.]", "", text)
    if len(core) >= _SPREAD_FROM:
        body = _GAP.join(map(re.escape, core))
    else:
        body = r"\s+".join(map(re.escape, text.split()))
    return re.compile(f"{_edge(text[:1], '?<!')}{body}{_edge(text[-1:], '?!')}")


def holds_marker(folded: str, marker: str) -> bool:
    return marker_pattern(marker).search(folded) is not None


def holds_phrase(folded: str, phrase: str) -> bool:
    """A required phrase may end in the middle of a word: `doctor` is in `doctors`."""
    text = fold(phrase).strip()
    body = r"\s+".join(map(re.escape, text.split()))
    end = _edge(text[-1:], "?!") if text[-1:].isdigit() else ""
    return re.search(f"{_edge(text[:1], '?<!')}{body}{end}", folded) is not None


def _edge(character: str, look: str) -> str:
    if not character.isascii() or not character.isalnum():
        return ""
    return f"({look}[0-9])" if character.isdigit() else f"({look}[a-z])"
