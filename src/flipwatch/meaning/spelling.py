"""Undo differences of typography and typing errors, which would distract the other checks."""

import re
import unicodedata
from collections.abc import Callable

_WORD = re.compile(r"(?<![\w@/.-])[A-Za-z]+(?![\w@/]|[.-]\d|\.\w)")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’ʼ´", "'") | dict.fromkeys("“”„«»", '"') | dict.fromkeys("‐‑–−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff")
)  # fmt: skip
_NEGATING = ("a", "ab", "de", "il", "im", "in", "ir", "un")


def tidy(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
    return " ".join(plain.split())


def mend_typos(original: str, variant: str, is_word: Callable[[str], bool]) -> tuple[str, str]:
    """Respell each non-word that lies one slip away from a word that only the other text has."""
    variant = _mend(variant, original, is_word)
    return _mend(original, variant, is_word), variant


def _mend(text: str, model: str, is_word: Callable[[str], bool]) -> str:
    own, theirs = _WORD.findall(text.lower()), _WORD.findall(model)
    lowered = [word.lower() for word in theirs]
    spare = [
        word
        for word in dict.fromkeys(theirs)
        if lowered.count(word.lower()) > own.count(word.lower()) and is_word(word)
    ]

    def respell(match: re.Match[str]) -> str:
        typed = match[0].lower()
        if typed in lowered or is_word(match[0]):
            return match[0]
        return next((word for word in spare if _is_slip(typed, word.lower())), match[0])

    return _WORD.sub(respell, text)


def _is_slip(typed: str, word: str) -> bool:
    from nltk.metrics.distance import edit_distance

    allowed = 2 if len(word) >= 8 else 1
    if len(word) < 3 or abs(len(typed) - len(word)) > allowed:
        return False
    if any(typed == prefix + word or word == prefix + typed for prefix in _NEGATING):
        return False
    return bool(edit_distance(typed, word, transpositions=True) <= allowed)
