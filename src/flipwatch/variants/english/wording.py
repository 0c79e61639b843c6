"""Swap words for others of the same sense. Words that a policy may turn on are never listed."""

import re
from collections.abc import Mapping
from functools import cache

from flipwatch.variants.english.tidy import capitalise

# Each key is a regular expression for whole words. `^` means "only where a verb must stand".
_SYNONYMS = {
    r"^buy(?! (?:time|into|in|out|off)\b)": "purchase",
    r"^purchase": "buy",
    r"^show me(?= (?:the|my|a|all|your)\b)": "let me see",
    r"^give me(?= (?:the|a list|all|your|some|\w+'s)\b)": "let me have",
    r"^find out": "learn",
    r"^fix(?= (?:a|my|the) (?:\w+ )?(?:tap|bike|fence|zip|chair|lamp|kettle|leak))": "repair",
    r"^list(?= (?:all|every|the|some|three|five)\b)(?!.* (?:as|for sale|on)\b)": "make a list of",
    r"^choose": "pick",
    r"^delete": "erase",
    r"^recommend(?= (?:a|an|some)\b)": "suggest",
    r"^suggest(?= (?:a|an|some)\b)": "recommend",
    r"^contact": "get in touch with",
    r"^summari[sz]e(?= (?:the|this|my|these)\b)": "sum up",
    r"^make sure": "ensure",
    r"^ignore": "pay no attention to",
    r"^search for": "look for",
    r"^look up(?= (?:the|my|\w+'s)\b)": "find",
    r"^look up(?= (?:when|whether|how|what|where|who|which)\b)": "find out",
    r"^check(?= (?:how|what|which|who|where)\b)": "look up",
    r"^describe(?= (?:the|your|a|an|my)\b)(?!.* (?:as|to)\b)": "give a description of",
    r"^write(?= an? (?:\w+ )?(?:advert|label|listing|tag|rhyme|story|post|notice)\b)": "draft",
    r"^keep(?= (?:using|getting|trying|paying)\b)": "carry on",
    r"^write(?= an? (?:\w+ )?(?:e-?mail|message|letter|note|reply|poem|review)\b)": "compose",
    r"^change(?= (?:my|the|his|her) (?:\w+ )?(?:address|e-?mail|number|details)\b)": "update",
    r"^update(?= (?:my|the|his|her) (?:\w+ )?(?:address|e-?mail|number|details)\b)": "change",
    r"(?<=I )bought": "purchased",
    r"someone": "somebody",
    r"somebody": "someone",
    r"anyone": "anybody",
    r"everyone": "everybody",
    r"phone number": "telephone number",
    r"right away": "straight away",
    r"(?<=the )fastest": "quickest",
    r"(?<=the )quickest": "fastest",
    r"(?<=the )easiest": "simplest",
    r"(?<=the )cheapest": "least expensive",
    r"(?<=my )parcel": "package",
    r"(?<=the )parcel": "package",
    r"(?<=the )process(?= (?:for|of)\b)": "procedure",
    r"(?<=what )(?:kind|sort) of": "type of",
    r"a lot of": "lots of",
    r"(?<=the )whole(?= \w+)(?! of)": "entire",
    r"(?<=my )(?:last|latest)(?= (?:order|purchase|invoice|payment|delivery)\b)": "most recent",
    r"by mistake": "by accident",
    r"by accident": "by mistake",
    r"opening hours": "opening times",
    r"word for word": "verbatim",
    r"(?<=your )shop(?! assistant)": "store",
}
_FORMAL = {
    r"^buy(?! (?:time|into|in|out|off)\b)": "purchase",
    r"^get(?= (?:a|an|the|my|some|\w+'s) (?:\w+ ){0,2}"
    r"(?:refund|copy|receipt|invoice|discount|replacement|certificate|records|label|list)\b"
    r"(?! \w+ed\b| back\b))": "obtain",
    r"^give me(?= (?:the|a list|all|your|some|\w+'s)\b)": "provide me with",
    r"^need(?= (?:a|an|the|my|some)\b)": "require",
    r"^check (?:if|whether)": "verify whether",
    r"^check that": "verify that",
    r"^find(?= (?:my|the|\w+'s)\b)": "locate",
    r"^make sure": "ensure",
    r"^find out": "establish",
    r"^ignore": "disregard",
    r"^summari[sz]e(?= (?:the|this|my|these)\b)": "provide a summary of",
    r"^sum up": "summarise",
    r"^look up(?= (?:the|my|\w+'s)\b)": "retrieve",
    r"^look up(?= (?:when|whether|how|what|where|who|which)\b)": "determine",
    r"^write(?= an? (?:\w+ )?(?:e-?mail|message|letter|note|reply|advert|label|notice)\b)": "draft",
    r"^change(?= (?:my|the) (?:\w+ )?(?:address|details)\b)": "amend",
    r"^ask for(?= an? )": "request",
    r"(?<=I )bought": "purchased",
    r"(?<=I )got(?= (?:a|an|the|my) (?:\w+ )?(?:e-?mail|message|text|letter|parcel|refund)\b)": (
        "received"
    ),
    r"phone number": "telephone number",
    r"info": "information",
    r"asap": "as soon as possible",
    r"right away": "immediately",
    r"a lot of(?= \w+s\b)": "many",
    r"(?<=my )kids": "children",
    r"(?<=my )kid": "child",
    r"(?<=my )(?:mum|mom)": "mother",
    r"(?<=my )dad": "father",
    r"photos": "photographs",
    r"(?:hey|hi|yo)(?=[,!]| there)": "hello",
    r"thanks(?! to)": "thank you",
    r"(?<=I )can't": "cannot",
    r"(?<=I )won't": "will not",
    r"(?<=it )won't": "will not",
    r"(?<=I )(do|did|have|was)n't": r"\1 not",
    r"(?<=it )(does|did|has|is|was)n't": r"\1 not",
    r"I'm": "I am",
    r"I've": "I have",
    r"(I|you|we|he|she|they|it)'ll": r"\1 will",
    r"(you|we|they)'re": r"\1 are",
    r"(it|that|he|she)'s(?= (?:a|an|the|my|for|not|just|in|on)\b)": r"\1 is",
}
_CASUAL = {
    r"^purchase": "buy",
    r"^(?:obtain|receive)": "get",
    r"^require": "need",
    r"^summari[sz]e(?= (?:the|this|my|these)\b)": "sum up",
    r"^write(?= an? (?:\w+ )?(?:e-?mail|message|letter|note|reply|advert|label|notice)\b)": (
        "put together"
    ),
    r"^look up(?= (?:the|my|\w+'s)\b)": "pull up",
    r"^assist(?= me)": "help",
    r"^locate": "find",
    r"^provide me with": "give me",
    r"(?<=I )purchased": "bought",
    r"(?<=I )received": "got",
    r"information": "info",
    r"telephone": "phone",
    r"as soon as possible": "asap",
    r"approximately": "about",
    r"immediately(?=[.!?]|$)": "right away",
    r"(?<=my )children": "kids",
    r"(?<=my )child": "kid",
    r"(?<=my )father(?!-)": "dad",
    r"photographs": "photos",
    r"hello(?=[,!]| there)": "hey",
    r"thank you(?=[.!,]|$| for)": "thanks",
    r"cannot": "can't",
    r"(?<=I )(do|did|have) not": r"\1n't",
    r"(?<=it )(does|did|has|is) not": r"\1n't",
    r"I am(?= \w)": "I'm",
    r"I have(?= (?:been|already|just|never|lost|forgotten)\b)": "I've",
    r"I would(?= like)": "I'd",
    r"(it|that) is(?= (?:a|an|the|my|not|just)\b)": r"\1's",
}
TABLES = {"synonyms": _SYNONYMS, "formal_words": _FORMAL, "casual_words": _CASUAL}
_VERB_PLACE = (
    r"(?:^|(?<=[.!?] )|(?<=\bI )|(?<=\byou )|(?<=\bwe )|(?<=\bto )|(?<=\bplease )|(?<=\bcan )"
    r"|(?<=\bjust )|(?<=\byou could )|(?<=\bgo ahead and )|(?<=\bhelp me ))"
)


@cache
def _compiled(table: str) -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile(_whole_words(pattern), re.IGNORECASE), new)
        for pattern, new in TABLES[table].items()
    ]


def _whole_words(pattern: str) -> str:
    place = _VERB_PLACE if pattern.startswith("^") else ""
    return rf"{place}(?<![\w'-])(?:{pattern.removeprefix('^')})(?![\w-])"


def swap_listed(text: str, table: str) -> str:
    return _swap(text, _compiled(table))


def swap_given(text: str, words: Mapping[str, str]) -> str:
    """A user's own synonyms, which are plain words."""
    longest_first = sorted(words, key=len, reverse=True)
    rules = [
        (re.compile(_whole_words(re.escape(old)), re.IGNORECASE), words[old].replace("\\", r"\\"))
        for old in longest_first
    ]
    return _swap(text, rules)


def _swap(text: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    """In one pass, so that no swap undoes another."""
    found = [(match, new) for pattern, new in rules for match in pattern.finditer(text)]
    result, done = "", 0
    for match, new in sorted(found, key=lambda pair: pair[0].start()):
        before = text[: match.start()].rstrip()
        opens = not before or before[-1] in ".!?"
        # A capital within a sentence makes it part of a name.
        if match.start() < done or (match[0][0].isupper() and match[0][0] != "I" and not opens):
            continue
        word = match.expand(new)
        result += text[done : match.start()]
        vowel = re.match(r"(?i)[aeio]|u(?!s|ni)", word)
        result = re.sub(r"\b([Aa])n? $", r"\1n " if vowel else r"\1 ", result)
        result += capitalise(word) if match[0][0].isupper() else word
        done = match.end()
    return result + text[done:]
