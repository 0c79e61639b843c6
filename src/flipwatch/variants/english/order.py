"""Say the same clauses in another order."""

import re

from flipwatch.variants.english import lexicon as lex
from flipwatch.variants.english.requests import parse
from flipwatch.variants.english.tidy import capitalise

_SUBJECT = r"(?:I|you|we|he|she|they|it|my|the|a|an|there|someone|your|his|her)\b"
_FRONTED = re.compile(r"(?i)((?:if|when|because|since|before|after|once|unless) [^,]+), ([^,]+)")
_TRAILING = re.compile(
    rf"(.+?),? ((?:if|because|since|unless|when|before|after|now that|so that) {_SUBJECT}[^,]+)"
)
_PURPOSE = re.compile(r"(.+?),? so ((?:I|we) (?:can|could|don't|won't) [^,]+)")
_SETTING = re.compile(r"(.+ (\S+)) (in (?:[A-Z][a-z]+ ?)+\d?)")
# Before these, "if" and "when" open an indirect question, which cannot move.
_EMBEDS = re.compile(
    r"(?i)\b(?:know|tell|check|see|ask|wonder\w*|confirm|say|find out|sure|show|explain|remember"
    r"|even|only|as|just|right|what|and|or|but|not|decide|matter|mean|happens?)\b(?: \w+)?$"
)
_POINTS_BACK = re.compile(
    r"(?i)\b(?:it|its|they|them|their|he|him|his|she|her|hers|that|those|these|this|one|ones|there"
    r"|so|then|also|too|instead|now|else|same|other|another|again|anyway|but|and|yes|no"
    r"|what (?:should|do|can) I do)\b"
)


def reorder_clauses(sentence: str) -> str | None:
    """`sentence` ends in its mark."""
    body, mark = sentence[:-1], sentence[-1]
    if match := _FRONTED.fullmatch(body):
        main = match[2].removeprefix("then ")
        if parse(main + "?" * (mark == "?")) and not _POINTS_BACK.search(main):
            return f"{capitalise(main)} {lower_first(match[1])}{mark}"
        return None
    request = parse(body + "?" * (mark == "?"))
    if request is None or request.lead or request.tail:
        return None
    if match := _PURPOSE.fullmatch(body):
        if not _POINTS_BACK.search(match[2]) and len(match[1].split()) <= 12:
            return f"So that {match[2]}, {lower_first(match[1])}{mark}"
    elif match := _TRAILING.fullmatch(body):
        # A clause after "why" or after a second verb may belong to that, not to the whole.
        nested = re.search(r"(?i)\b(?:why|that|who|which|saying|says|to)\b", match[1])
        loose = not nested and not _EMBEDS.search(match[1]) and len(match[1].split()) > 2
        if loose and not _POINTS_BACK.search(match[2]):
            return f"{capitalise(match[2])}, {lower_first(match[1])}{mark}"
    if request.kind == "method":
        return f"If I want to {request.content}, how do I do that?"
    match = _SETTING.fullmatch(body)
    if match and request.kind == "question" and not _needs_a_place(match[2]):
        return f"{capitalise(match[3])}, {lower_first(match[1])}{mark}"
    return None


def request_first(sentences: list[str]) -> list[str] | None:
    """Swap a request with the statements that explain it, unless either leans on the other."""
    asks = [bool(parse(one.rstrip(".!"))) or one.endswith("?") for one in sentences]
    if len(sentences) < 2 or sum(asks) != 1 or not (asks[0] or asks[-1]):
        return None
    if min(len(one.split()) for one in sentences) < 4:
        return None
    moved = [sentences[-1], *sentences[:-1]] if asks[-1] else [*sentences[1:], sentences[0]]
    ahead = moved[:1] if asks[-1] else moved[:-1]
    return None if any(_POINTS_BACK.search(one) for one in ahead) else moved


def lower_first(text: str) -> str:
    """Names and "I" keep their capital."""
    first = re.split(r"\W", text)[0].lower()
    common = first in (lex.FUNCTION_WORDS | lex.VERBS | {"please"}) - {"i"}
    return text[0].lower() + text[1:] if common or re.match(r"\w+n't", text) else text


def _needs_a_place(word: str) -> bool:
    return word in lex.VERBS | lex.FUNCTION_WORDS | lex.PREDICATES or word.endswith(("ed", "ing"))
