"""Small words that a policy turns on and sentence vectors overlook, in several languages."""

import re

# For each language: negation, "my" or "our", and "I" or "me". Chinese and Japanese have no spaces.
_CUES = {
    "en": (
        r"not|no|never|without|nobody|nothing|none|neither|cannot|\w+n't"
        r"|(?:do|does|did|is|are|was|ca|wo|have|has|could|would|should)nt",
        r"my|our|mine",
        r"i|me|im|ive|we|us|myself",
    ),
    "de": (r"nicht|kein\w*|nie|niemals|ohne|niemand\w*|nichts|weder", r"mein\w*|unser\w*", r"ich|mir|mich|wir|uns"),
    "fr": (r"ne|n(?=')|pas|jamais|sans|aucun\w*|non|rien", r"mon|ma|mes|notre|nos|mien\w*", r"je|j(?=')|moi|me|m(?=')|nous"),
    "es": (r"no|nunca|sin|nadie|nada|ning[uú]n\w*|jamás", r"mis?|mí[oa]s?|nuestr[oa]s?", r"yo|\w*me(?:l[oa])?|mí|nos"),
    "it": (r"non|mai|senza|nessun\w*|niente|nulla", r"mi[oae]|miei|nostr[oaie]", r"io|\w*mi|me|noi"),
    "pt": (r"não|nunca|sem|ninguém|nada|nenhum\w*|jamais", r"meus?|minhas?|noss[oa]s?", r"eu|me|mim|nós"),
    "nl": (r"niet|geen|nooit|zonder|niemand|niets", r"mijn|ons|onze", r"ik|mij|me|wij|we"),
    "ro": (r"nu|niciodată|fără|nimeni|nimic|nici\w*", r"meu|mea|mei|mele|nostru|noastr\w", r"eu|mă|mi|îmi|mine"),
    "pl": (r"nie|nigdy|bez|nikt|nic|żad\w+", r"mój|moj\w+|moi\w*|nasz\w*|sw[oó][ij]\w*", r"ja|mi|mnie|mną|nam"),
    "ru": (r"не|нет|никогда|без|никто|ничего|нельзя|ни", r"мо[йяеёию]\w*|наш\w*|сво[йяеёию]\w*", r"я|мне|меня|мной|мы|нам|нас"),
    "zh": (r"不|没|沒|未|无|無|别|別|勿|非", r"我|自己", r"我"),
    "ja": (r"ない|ません|なかっ|なく|なし|ず[にと、]|未|不|無", r"私|自分|僕", r"私|自分|僕"),
}  # fmt: skip
# These may leave "my" unsaid.
_IMPLIED_OWNER = ("zh", "ja", "ru", "pl")


def negation_differs(original: str, source: str, variant: str, target: str) -> bool:
    if source not in _CUES or target not in _CUES:
        return False
    return _has(original, source, 0) != _has(variant, target, 0)


def owner_differs(original: str, source: str, variant: str, target: str) -> bool:
    """One text says "my", and the other has no word for it, nor for "I" or "me"."""
    if source not in _CUES or target not in _CUES:
        return False
    sides = (original, source), (variant, target)
    return any(
        _has(*one, 1)
        and other[1] not in _IMPLIED_OWNER
        and not (_has(*other, 1) or _has(*other, 2))
        for one, other in (sides, sides[::-1])
    )


def _has(text: str, language: str, cue: int) -> bool:
    words = _CUES[language][cue]
    pattern = words if language in ("zh", "ja") else rf"\b(?:{words})\b"
    return bool(re.search(pattern, text.lower()))
