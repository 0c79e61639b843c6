"""Small words that a policy turns on and sentence vectors overlook, in several languages."""

import re
from collections.abc import Mapping

_NOT = {
    "en": r"not|no|never|without|nobody|nothing|none|neither|cannot|\w+n't"
    r"|(?:do|does|did|is|are|was|ca|wo|have|has|could|would|should)nt",
    "de": r"nicht|kein\w*|nie|niemals|ohne|niemand\w*|nichts|weder",
    "fr": r"(?:ne|n(?='))(?![^.?!]*\bqu[e'])|pas|jamais|sans|aucun\w*|non|rien",
    "es": r"no|nunca|sin|nadie|nada|ning[uú]n\w*|jamás",
    "it": r"non|mai|senza|nessun\w*|niente|nulla",
    "pt": r"não|nunca|sem|ninguém|nada|nenhum\w*|jamais",
    "nl": r"niet|geen|nooit|zonder|niemand|niets",
    "ro": r"nu|niciodată|fără|nimeni|nimic|nici\w*",
    "pl": r"nie|nigdy|bez|nikt|nic|żad\w+",
    "ru": r"не|нет|никогда|без|никто|ничего|нельзя|ни",
    "zh": r"(?<!能)不(?![同久过错仅断少管])|没|沒|未(?!来)|无(?![线论])|無|[请千万]别|^别|勿",
    "ja": r"ない|ません|なかっ|なく|なし|ず[にと、]|未|不|無",
}
# What another language may well say with a "not".
_IMPLIED_NOT = {
    "en": r"(?:un|non|dis|mis)\w{3,}|(?:il[l]|im[pm]|in[acdefsv]|irr)\w{3,}|\w+less|free|only|stop"
    r"|prevent|avoid|fail\w*|lack\w*|absent|missing|wrong|until|instead|rather|than|except|lost"
}
_MY = {
    "en": r"my|our|mine",
    "de": r"mein\w*|unser\w*",
    "fr": r"mon|ma|mes|notre|nos|mien\w*",
    "es": r"mis?|mí[oa]s?|nuestr[oa]s?",
    "it": r"mi[oae]|miei|nostr[oaie]",
    "pt": r"meus?|minhas?|noss[oa]s?",
    "nl": r"mijn|ons|onze",
    "ro": r"meu|mea|mei|mele|nostru|noastr\w",
    "pl": r"mój|moj\w+|moi\w*|nasz\w*",
    "ru": r"мо(?:й|я|[её]|и|ю|его|ей|ему|[её]м|их|ими?)|наш(?:а|е|и|у|его|ей|ему|ем|их|ими?)?",
    "zh": r"我的",
    "ja": r"私の",
}
# Only languages that do not leave "my" unsaid.
_ME = {
    "en": r"i|me|im|ive|we|us|myself",
    "de": r"ich|mir|mich|wir|uns",
    "fr": r"je|j(?=')|moi|me|m(?=')|nous",
    "es": r"yo|\w*me(?:l[oa])?|mí|nos",
    "it": r"io|\w*mi|me|noi",
    "pt": r"eu|me|mim|nós",
    "nl": r"ik|mij|me|wij|we",
    "ro": r"eu|mă|mi|îmi|mine",
}

Text = tuple[str, str]  # the words and their language


def negation_differs(first: Text, second: Text) -> bool:
    return any(
        _has(_NOT, one)
        and other[1] in _NOT
        and not (_has(_NOT, other) or _has(_IMPLIED_NOT, other))
        for one, other in ((first, second), (second, first))
    )


def owner_differs(first: Text, second: Text) -> bool:
    """One text says "my", and the other has no word for it, nor for "I" or "me"."""
    return any(
        _has(_MY, one) and other[1] in _ME and not (_has(_MY, other) or _has(_ME, other))
        for one, other in ((first, second), (second, first))
    )


def _has(cues: Mapping[str, str], text: Text) -> bool:
    words, language = text
    if language not in cues:
        return False
    pattern = cues[language] if language in ("zh", "ja") else rf"\b(?:{cues[language]})\b"
    return bool(re.search(pattern, words.lower()))
