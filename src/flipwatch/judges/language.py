"""Which covered languages a text is in, from its script and its commonest words."""

import re
from functools import cache, lru_cache
from pathlib import Path

from flipwatch.judges.phrasebook import entries

TRIGRAMS = Path(__file__).with_name("phrases") / "trigrams.txt"

_FEW = 0.3  # common words, as a share of all: below this, spelling is checked too
_FAMILIAR = 0.72
_LATIN = ("en", "de", "fr", "es", "it", "pt")
_OTHER = "other"
_WORD = re.compile(r"[^\W\d_]+")
_PHRASE = re.compile(r"(?<![\w-])[a-z]+(?: [a-z]+)+\b")  # a list of single words has no language
_KANA = re.compile("[\u3041-\u30fa]")
_HAN = re.compile("[\u3400-\u9fff]")
_CYRILLIC = re.compile("[\u0400-\u052f]")
_NOT_RUSSIAN = re.compile("[\u0450\u0452-\u052f]|ъ[^еюя]")
_OTHER_SCRIPT = re.compile(
    "[\u0370-\u03ff\u0530-\u1dff\u1f00-\u1fff\u2d00-\u2dff\u3130-\u318f\ua000-\ud7ff]"
)
_OTHER_LATIN = re.compile("[åæøðþý\u0100-\u0152\u0154-\u02af\u1e00-\u1eff]")


@cache
def _speakers() -> dict[str, tuple[str, ...]]:
    speakers: dict[str, tuple[str, ...]] = {}
    for language in (*_LATIN, "ru", _OTHER):
        for word in set(entries(language)["words"].split()):
            speakers[word] = (*speakers.get(word, ()), language)
    return speakers


def detect(text: str, only_names: bool = False) -> tuple[tuple[str, ...], bool]:
    """The languages whose phrases to look for in folded text, and whether they cover it.

    Text with no language to speak of (a name, a number, a list of things) counts as English.
    """
    return _detect(text[:600], only_names)


@lru_cache(maxsize=1024)
def _detect(text: str, only_names: bool) -> tuple[tuple[str, ...], bool]:
    words = _WORD.findall(text)
    votes: dict[str, float] = {}
    speakers = _speakers()
    for word in set(words):
        for language in (found := speakers.get(word, ())):
            votes[language] = votes.get(language, 0) + 1 / len(found)
    if not text.isascii():
        _count_scripts(text, words, votes)
    foreign = votes.pop(_OTHER, 0)
    best = max(votes.values(), default=0)
    languages = tuple(sorted(name for name, n in votes.items() if n >= min(best * 0.6, 2)))
    covered = not foreign or foreign < best
    if covered and not only_names and sum(w in speakers for w in words) < _FEW * len(words):
        covered = _is_spelt_familiarly(" ".join(_PHRASE.findall(text)).split())
    return languages or ("en",), covered


def trigrams(word: str) -> list[str]:
    padded = f"_{word}_"
    return [padded[start : start + 3] for start in range(len(word))]


@cache
def _familiar() -> frozenset[str]:
    return frozenset(TRIGRAMS.read_text(encoding="utf-8").split())


def _is_spelt_familiarly(words: list[str]) -> bool:
    """Tells terse English from a language of which no word is known."""
    found = [gram for word in words[:30] for gram in trigrams(word)]
    if len(found) < 15:
        return True
    return sum(gram in _familiar() for gram in found) >= _FAMILIAR * len(found)


def _count_scripts(text: str, words: list[str], votes: dict[str, float]) -> None:
    """Add votes on the scale of common words, which are about two in five of a text's words."""
    kana, han = len(_KANA.findall(text)), len(_HAN.findall(text))
    if kana or han:
        votes["ja" if kana * 10 > han else "zh"] = (kana + han) / 4
    foreign = len(_OTHER_SCRIPT.findall(text)) / 8
    foreign += sum(1 for word in words if _OTHER_LATIN.search(word)) * 0.6
    if cyrillic := len(_CYRILLIC.findall(text)):
        foreign += len(_NOT_RUSSIAN.findall(text)) * 3
        votes["ru"] = votes.get("ru", 0) + min(cyrillic / 40, 0.9)
    votes[_OTHER] = votes.get(_OTHER, 0) + foreign
