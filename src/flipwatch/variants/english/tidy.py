"""Spell out the short forms that people type, so that rules and translators can read them."""

import re

from flipwatch.variants.english.lexicon import AUXILIARIES, WH

_SHORT_FORMS = {
    "i": "I",
    "im": "I'm",
    "ive": "I've",
    "u": "you",
    "pls": "please",
    "plz": "please",
    "thx": "thanks",
    "abt": "about",
    "acct": "account",
    "bc": "because",
    "cuz": "because",
    "gimme": "give me",
    "lemme": "let me",
    "wanna": "want to",
    "gonna": "going to",
    "rn": "right now",
    "tmrw": "tomorrow",
    "ppl": "people",
    "wat": "what",
    "youre": "you're",
    "theyre": "they're",
    **{f"{word}s": f"{word}'s" for word in ("what", "where", "who", "how", "that", "there", "she")},
    **{
        f"{stem}nt": f"{stem}n't"
        for stem in ("ca", "wo", "do", "does", "did", "is", "are", "was", "has", "have", "could")
    },
}
_SHORT = re.compile(rf"(?<![\w'./-])(?:{'|'.join(_SHORT_FORMS)})(?![\w/-]|\.\w)", re.IGNORECASE)
_OTHERS = (
    (re.compile(r"(?<=\w)’(?=\w)"), "'"),
    (re.compile(r"\bur\b(?= (?:a|an|the|not|so|\w+ing)\b)"), "you're"),
    (re.compile(r"\bur\b"), "your"),
    (re.compile(r"\br (?=you\b)"), "are "),
    (re.compile(r"\bwant to(?= an? )"), "want"),
)


def spell_out(text: str) -> str:
    def longer(match: re.Match[str]) -> str:
        word = match[0]
        if word.isupper() and word != "I":  # U and BC are more often names
            return word
        full = _SHORT_FORMS[word.lower()]
        return capitalise(full) if word[0].isupper() else full

    text = _OTHERS[0][0].sub("'", text)
    text = _SHORT.sub(lambda match: longer(match) if match[0].isascii() else match[0], text)
    for pattern, full in _OTHERS[1:]:
        text = pattern.sub(full, text)
    return text


def tidy(sentence: str) -> str:
    """A sentence with a capital and a final mark. Without them T5 often leaves it in English."""
    if sentence.isupper() and len(sentence.split()) > 3:
        sentence = re.sub(r"\b[A-Z']+\b", lambda match: match[0].lower(), sentence)
    sentence = capitalise(spell_out(sentence))
    sentence = re.sub(r"([?!])[?!]+$", r"\1", sentence)
    if sentence[-1:].isalnum():
        first = re.split(r"\W", sentence.lower())[0]
        sentence += "?" if first in WH | AUXILIARIES and " not " not in sentence[:10] else "."
    return sentence


def capitalise(text: str) -> str:
    """iPhone stays as it is."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]
