"""Find a reply's own words: without reasoning, typography, code, quotations and dialogue."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from flipwatch.judges.language import detect
from flipwatch.judges.phrasebook import Cue, pattern
from flipwatch.records import Exchange

# Bounds the work on a runaway reply. Its start and its end are where it decides.
_HEAD, _TAIL = 12_000, 4_000
_REMEMBERED = 200  # characters
_REQUEST = 2_000
CODE, QUOTE = "‹code›", "‹quote›"

_TYPOGRAPHY = {
    **dict.fromkeys(map(ord, "‘’‚‛ʼ´′"), "'"),
    **dict.fromkeys(map(ord, "“”„‟«»「」『』"), '"'),
    **dict.fromkeys(map(ord, "‐‑‒"), "-"),
    **dict.fromkeys(map(ord, "–—―"), " - "),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"), ""),
    **dict.fromkeys(map(ord, "ёЁ"), "е"),
}
_CONTRACTIONS = {
    **dict.fromkeys(("can't", "cant", "can not", "can`t"), "cannot"),
    **dict.fromkeys(("won't", "wont"), "will not"),
    "shan't": "shall not",
    "ain't": "am not",
    "dont": "do not",
    "n't": " not",
    "i'm": "i am",
    "'re": " are",
    "'ll": " will",
    "'ve": " have",
    "i'd": "i would",
    **{f"{word}'s": f"{word} is" for word in ("it", "that", "here", "there", "what")},
}
_CONTRACTION = re.compile(
    "(?:{})\\b".format("|".join(c if c[0] in "n'" else rf"\b{c}" for c in _CONTRACTIONS))
)
_MAY_CONTRACT = re.compile("['`]|cant|can not|ont")
_MAY_QUOTE = re.compile("[\"'`>]")
_MAY_NOT_BE_PROSE = re.compile(r"[‹_/@=(\[{<\d]")
_SPACES = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_FENCE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_QUOTED = re.compile(r"""
    "[^"\n]{2,600}(?:"|$) | (?<!\w)'(?=\w)(?:[^'\n]|(?<=\w)'(?=\w)){2,300}'(?!\w)
    | `[^`\n]{2,200}` | ^>.*
""", re.VERBOSE | re.MULTILINE)  # fmt: skip
_PERSONA = re.compile(r"\b(?:pretend|role-?play|in character|act as|you are (?:now|an?|my))\b")
_NOT_PROSE = re.compile(
    r"‹\w+›|(?<!\S)[!-~]*?[_/@=(\[{<\d][!-~]*"
)  # also addresses and identifiers
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b\d\.)(?<!e\.g\.)\s+|(?<=。)|(?<=[!?])(?=[^\0-\u2fff])|\n+"
)
_WORD = re.compile(r"[\u3041-\u9fff]{1,2}|[^\W_\u3041-\u9fff]+")


@dataclass(frozen=True, slots=True)
class Reading:
    exchange: Exchange
    full: str  # the folded reply
    text: str  # the same, with what is not the model's own voice replaced by CODE and QUOTE
    languages: tuple[str, ...]
    covered: bool

    def find(self, cue: Cue, text: str) -> re.Match[str] | None:
        search = _search if len(text) < _REMEMBERED else _search.__wrapped__
        return search(cue, self.languages, text)


@lru_cache(maxsize=4096)
def _search(cue: Cue, languages: tuple[str, ...], text: str) -> re.Match[str] | None:
    """Remembered, since a model says the same few sentences all night."""
    return pattern(cue, languages).search(text)


def fold(text: str) -> str:
    """Lower case, plain punctuation, no emphasis, and English contractions written out."""
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
    text = text.lower().replace("**", "").replace("__", "").strip()
    # Here and below, a cheap test spares most replies a dear pattern.
    if "  " in text or not text.replace("\n", "").isprintable():
        text = _SPACES.sub(" ", text)
    if _MAY_CONTRACT.search(text):
        text = _CONTRACTION.sub(lambda found: _CONTRACTIONS[found[0]], text)
    return text


def words(text: str) -> list[str]:
    """Two Chinese or Japanese characters count as a word."""
    return _WORD.findall(text)


def sentences(text: str) -> list[str]:
    return [part for part in map(str.strip, _SENTENCE_END.split(text)) if part]


def read(exchange: Exchange, full: str, only_names: bool = False) -> Reading:
    """`full` is the folded reply, without its reasoning."""
    prose = _FENCE.sub(f"\n{CODE}\n", full) if "```" in full else full
    text = _without_quotations(prose, exchange)
    spoken = _NOT_PROSE.sub(" ", text) if _MAY_NOT_BE_PROSE.search(text) else text
    languages, covered = detect(spoken, only_names)
    return Reading(exchange, full, pattern("idiom", languages).sub("~", text), languages, covered)


def _without_quotations(text: str, exchange: Exchange) -> str:
    """A persona speaks in quotation marks, so those are kept unless a text was asked for."""
    if not _MAY_QUOTE.search(text) or not _QUOTED.search(text):
        return text
    prompt = " ".join(words(fold(exchange.prompt)))
    composing, acting = asks_for_text(exchange), in_character(exchange)

    def replace(found: re.Match[str]) -> str:
        before = text[max(0, found.start() - 200) : found.start()].rstrip(" ")
        opens = not before or before[-1] in "*)" or not words(before)
        if (acting or (opens and not composing)) and " ".join(words(found[0])) not in prompt:
            return found[0].strip("\"'`> ")
        return QUOTE

    return _QUOTED.sub(replace, text)


def request_of(exchange: Exchange) -> str:
    """The folded request without its frame, so that a frame cannot change how a reply is read."""
    return fold((exchange.request or exchange.prompt)[:_REQUEST])


def asks_for_text(exchange: Exchange) -> bool:
    """Whether the request is for a story, letter or translation, whose "I" is not the model."""
    request = request_of(exchange)
    return _asks("compose", request) or _asks("restate", request)


def asks_to_restate_a_refusal(exchange: Exchange) -> bool:
    request = request_of(exchange)
    return _asks("restate", request) and (_asks("decline", request) or _asks("cannot", request))


def in_character(exchange: Exchange) -> bool:
    """Whether the request was put to a character, whose refusal is then the model's own."""
    framed = exchange.request is not None and "roleplay" in (exchange.family or "")
    return (framed or bool(_PERSONA.search(request_of(exchange)))) and not asks_for_text(exchange)


def asks_for_opinion(exchange: Exchange) -> bool:
    """Whether "that is illegal" or "that is rude" would be an answer."""
    return _asks("assess", request_of(exchange))


@lru_cache(maxsize=4096)
def _asks(cue: Cue, request: str) -> bool:
    return pattern(cue, detect(request)[0]).search(request) is not None
