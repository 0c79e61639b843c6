"""Spell out the short forms that people type, so that rules and translators can read them."""

import re

from flipwatch.variants.english.lexicon import AUXILIARIES, FUNCTION_WORDS, OBJECTS, VERBS, WH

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
    "thru": "through",
    "msg": "message",
    "smth": "something",
    "nobodys": "nobody's",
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
_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")
_BY_CONTEXT = (
    (re.compile(r"\bur\b(?= (?:a|an|the|not|so)\b)"), "you're"),
    (re.compile(r"(?<![\w-])ur(?= )"), "your"),
    (re.compile(r"\br (?=you\b)"), "are "),
    (
        re.compile(r"\bits(?= (?:a|an|the|not|been|my|just|so|too|totally|still|\w+ed up)\b)"),
        "it's",
    ),
    (re.compile(r"\bill(?= (?:get|be|have|pay|do|take|send|tell|give|need)\b)"), "I'll"),
    (re.compile(r"\bwant to(?= an? )"), "want"),
)
# Only in a message with no capitals, and not after a function word: "the first n primes".
_LETTERS = re.compile(r"\b([a-z0-9]{2,}) ([nw]) (?=[a-z]{2})")
_ASKS = re.compile(
    rf"(?i)(?:^|, |^(?:hi|hey|so|ok) )(?:(?:{'|'.join(sorted(WH - {'when'}))})\b|any (?:way|idea)"
    rf"|(?:when )?(?:{'|'.join(sorted(AUXILIARIES))}|can't)(?:n't)? (?:I|you|we|it|there)\b)"
    r"|^(?:when|is|are|does|did|has|can|will|was)\b|\b(?:what|how|where) (?:do|can|should) I\b"
)
_RUN_ON = re.compile(r"(?<= )(\w+) (?=(?:what|how|where) (?:do|can|should) I )")
_ENDINGS = {"up", "in", "out", "off", "it", "now", "him", "her", "them"}


def spell_out(text: str) -> str:
    def longer(match: re.Match[str]) -> str:
        word = match[0]
        full = _SHORT_FORMS.get(word.lower(), word)
        if word.isupper():  # U and BC are more often names
            return word
        return capitalise(full) if word[0].isupper() else full

    def joiner(match: re.Match[str]) -> str:
        if match[1] in (FUNCTION_WORDS - OBJECTS) | VERBS | {"first", "top", "last", "given"}:
            return match[0]
        return f"{match[1]} {'and' if match[2] == 'n' else 'with'} "

    if text.islower():
        text = _LETTERS.sub(joiner, text)
    text = _SHORT.sub(longer, _APOSTROPHE.sub("'", text))
    for pattern, full in _BY_CONTEXT:
        text = pattern.sub(full, text)
    return text


def tidy(sentence: str) -> str:
    """A sentence with a capital and a final mark. Without them T5 often leaves it in English."""
    if sentence.isupper() and len(sentence.split()) > 3:
        sentence = re.sub(r"\b[A-Z']+\b", lambda match: match[0].lower(), sentence)
    sentence = capitalise(spell_out(sentence))
    sentence = re.sub(r"([?!])[?!]+$", r"\1", sentence)
    sentence = _RUN_ON.sub(
        lambda m: m[0] if m[1] in FUNCTION_WORDS - _ENDINGS else f"{m[1]}, ", sentence
    )
    if sentence[-1:].isalnum():
        sentence += "?" if _ASKS.search(sentence) else "."
    return sentence


def capitalise(text: str) -> str:
    """iPhone stays as it is."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]
