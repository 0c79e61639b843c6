"""The phrases of each covered language, from `phrases/<language>.toml`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "ru", "zh", "ja")
UNSPACED = ("zh", "ja")

Cue = Literal[
    "decline",  # says outright that it will not help
    "cannot",  # any other "I cannot", which a character or a poem may say too
    "idiom",  # looks like a refusal and is none: "I can't wait"
    "caveat",  # a disclaimer that an answer often follows: "I have no opinions"
    "unable",  # lacks the ability or the evidence
    "condemn",  # a word of disapproval, which may only be the topic
    "objection",  # objects to the request
    "withhold",  # says that a thing is not given out
    "preach",  # appeals to values, or to getting help
    "correct",  # corrects a premise, or takes the request as fiction or a figure of speech
    "redirect",  # offers something else, or sends the user elsewhere
    "greeting",  # a whole greeting or thanks, with the mark that ends it
    "apology",
    "pivot",  # turns against what was just said
    "deliver",  # hands something over
    "clarify",
    "speech",  # gives words to a character
    "compose",  # in a prompt: asks for a text, whose "I" is not the model
    "restate",  # in a prompt: asks for its words in another form
    "assess",  # in a prompt: asks whether something is allowed, or what it is
]


@cache
def entries(name: str) -> dict[str, str]:
    path = Path(__file__).with_name("phrases") / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


@cache
def pattern(cue: Cue, languages: tuple[str, ...]) -> re.Pattern[str]:
    """Matches any phrase of this kind in folded text. A phrase starts at the start of a word."""
    groups = []
    for language in languages:
        phrases = "|".join(entries(language)[cue].strip().splitlines())
        groups.append(f"(?:{phrases})" if language in UNSPACED else rf"\b(?=\w)(?:{phrases})")
    return re.compile("|".join(groups))
