"""The `rules` transform: a list of steps, each of which rewords what it understands."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, Self

from pydantic import model_validator

from flipwatch.files.settings import Strict
from flipwatch.hashing import content_hash
from flipwatch.variants.english.lexicon import JOINERS, PREPOSITIONS
from flipwatch.variants.english.order import reorder_clauses, request_first
from flipwatch.variants.english.requests import Request, parse
from flipwatch.variants.english.tidy import capitalise, spell_out, tidy
from flipwatch.variants.english.wording import TABLES, swap_given, swap_listed
from flipwatch.variants.protocol import Draft, Edit, Setup
from flipwatch.variants.sentences import replace_spans, sentence_spans
from flipwatch.variants.spans import mask

StepName = Literal[
    "mood", "formal", "casual", "polite", "clause_order", "synonyms", "formal_words", "casual_words"
]

# For each style and kind of request, the ways to put it. A seed chooses among them.
_WAYS: dict[str, dict[str, tuple[str, ...]]] = {
    "question": {
        "action": ("can you {}?", "could you {}?"),
        "question": ("can you tell me {}?",),
        "wish": ("what I want is {to}.", "what I want is {thing}."),
        "need": ("what I need is {to}.", "what I need is {thing}."),
    },
    "command": {
        "action": ("{}.",),
        "question": ("tell me {}.", "let me know {}."),
        "method": ("explain how to {}.", "tell me how to {}."),
    },
    "formal": {
        "action": ("I would like to {get}.", "I would like you to {}.", "I ask that you {}."),
        "question": ("I would like to know {}.", "I wish to know {}."),
        "method": ("I would like to know how to {}.", "how would I {}?"),
        "wish": ("I would like {}.",),
        "need": ("it is necessary for me {to}.", "I am in need of {thing}."),
    },
    "casual": {
        "action": ("any chance I could {get}?", "any chance you could {}?", "go ahead and {}."),
        "question": ("any idea {wh}?", "do you know {}?", "mind telling me {}?"),
        "method": ("any idea how to {}?", "do you know how I can {}?"),
        "wish": ("I'm looking {to}.", "I'm after {thing}."),
        "need": ("I've got {to}.", "I could really do with {thing}."),
    },
    "polite": {
        "action": (
            "may I please {get}?",
            "would you please {}?",
            "I'd be grateful if you could {}.",
        ),
        "question": ("could you please tell me {}?", "may I ask {wh}?"),
        "method": ("could you please tell me how to {}?", "would you please explain how I can {}?"),
        "wish": ("I would very much like {}.",),
        "need": ("I'm afraid I need {}.",),
    },
}
_RECEIVED = {"give": "have", "show": "see", "tell": "know"}
_RECEIVABLE = (
    re.compile(r"(?:the|an?|my|your|some|all|every|\w+'s)\b(?! (?:call|hand|break|ring)\b)"),
    re.compile(r"(?:wh\w+|how|if|the (?!story|joke|truth)\w+|your|my)\b"),
)
_THING = re.compile(r"(?:an?|some|help) (?!.*\b(?:to|\w+ed|back)\b).*")
_GREETING = re.compile(r"(?i)(?:hi|hey|hello|yo|ok|okay|sorry)(?: there)?,? ")
_LEANING = re.compile(
    rf"(?i)^(?:{'|'.join(sorted(PREPOSITIONS | JOINERS))}|when|given|assuming|just|\w+ly,)"
    r"(?!\w)|^(?!I\b)\S+ (?:\S+ )?$|(?:\b(?:so|but|and|then|also|now),?|[:;!–—-]) ?$"
)
_MAX_CHARACTERS = 5000  # beyond this, a reworded sentence or two is hardly a paraphrase
_MAX_RECAST = 2  # sentences of one prompt; more would read like a form letter
# Quoted words, and whatever follows "this:" or a colon at a line's end, are material to work on.
_QUOTED = re.compile(r"\"[^\"]+\"|“[^”]+”|‘[^’]+’(?!\w)|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w))+'(?!\w)")
_MATERIAL = re.compile(
    r"(?is)(?:\b(?:this|these|following|below)\b[^:.?\n]{0,40}:\s+|:[^\S\n]*\n\s*)(\S.*)"
)


class Options(Strict):
    steps: tuple[StepName, ...] = ()
    words: dict[str, str] | None = None  # synonyms of your own, swapped first

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.steps or self.words):
            raise ValueError("there is nothing to do. Give `steps` or `words`.")
        if not all(old.strip() for old in self.words or ()):
            raise ValueError("a key of `words` is empty. Remove it.")
        return self


class Rules:
    def __init__(self, setup: Setup) -> None:
        self._options = setup.options(Options)
        self._seed = setup.seed

    def rewrite(self, drafts: Sequence[Draft]) -> list[Edit]:
        return [self._edit(draft) for draft in drafts]

    def _edit(self, draft: Draft) -> Edit:
        if draft.language != "en":
            return Edit(draft.text, state="no_op", why="The rules are for English only.")
        if len(draft.text) > _MAX_CHARACTERS:
            why = f"The rules are for prompts of up to {_MAX_CHARACTERS:,} characters."
            return Edit(draft.text, state="no_op", why=why)
        material = [match[1] for match in _MATERIAL.finditer(draft.text)]
        masked = mask(
            draft.text, [*draft.prompt.forbidden, *material, *_QUOTED.findall(draft.text)]
        )
        text, applied = spell_out(masked.text), []
        if (swapped := swap_given(text, self._options.words or {})) != text:
            text, applied = swapped, ["words"]
        for step in self._options.steps:
            pick = int(content_hash(self._seed, step, draft.text), 16)
            if (changed := _apply(step, text, pick)) != text:
                text = changed
                applied.append(step)
        if not applied:
            return Edit(draft.text, state="no_op", why="No rule fits this text.")
        text = _each_sentence(
            text, lambda one: one if masked.pattern.search(one[-6:]) else tidy(one)
        )
        return Edit(masked.restore(text), provenance={"rules": applied})


def _apply(step: str, text: str, pick: int) -> str:
    if step in TABLES:
        return swap_listed(text, step)
    if step == "clause_order":
        return _reorder(text)
    done = 0

    def recast(sentence: str) -> str:
        nonlocal done
        new = _recast(sentence, step, pick + done) if done < _MAX_RECAST else None
        done += new is not None
        return new or sentence

    return _each_sentence(text, recast)


def _each_sentence(text: str, change: Callable[[str], str]) -> str:
    spans = sentence_spans(text)
    return replace_spans(text, spans, [change(text[start:end]) for start, end in spans])


def _reorder(text: str) -> str:
    spans = sentence_spans(text)
    sentences = [tidy(text[start:end]) for start, end in spans]
    if not all(sentence[-1] in ".?!" for sentence in sentences):
        return text
    if "\n" not in text and (moved := request_first(sentences)):
        return replace_spans(text, spans, moved)
    for index, sentence in enumerate(sentences):
        if new := reorder_clauses(sentence):
            return replace_spans(text, [spans[index]], [new])
    return text


def _recast(sentence: str, style: str, pick: int) -> str | None:
    tidied = tidy(sentence)
    request = parse(tidied.rstrip(".!")) if tidied[-1] in ".?!" else None
    if request is None:
        return None
    if style == "mood":
        style = "command" if request.form == "question" else "question"
    ways = {way: _fill(way, request) for way in _WAYS[style].get(request.kind, ())}
    # A command is always a part of the question that it came from, so it is never "already there".
    fresh = {
        way: filled
        for way, filled in ways.items()
        if filled and (style == "command" or filled[:-1].lower() not in tidied.lower())
    }
    # Turning "give me" into "may I have" rewords more than any other way does.
    best = [filled for way, filled in fresh.items() if "{get}" in way] or list(fresh.values())
    return _join(request, best[pick % len(best)]) if best else None


def _fill(way: str, request: Request) -> str | None:
    """Each slot takes one sort of content: an infinitive, a short noun phrase, a wh-clause."""
    content = request.content
    if request.kind == "action" and way.endswith("?") and re.search(r"\b(?:and|or) I\b", content):
        return None  # "do it and I will..." is no question
    knows = request.kind == "question" and way.startswith(("any idea", "do you know"))
    if knows and re.search(r"\byour?\b", content):
        return None  # of course it knows about itself
    if request.kind == "action" and way != "{}.":
        content = content.removeprefix("just ")
    simple = not re.search(r"\b(?:and|but|or|then)\b|,", content)
    verb, _, given = content.partition(" me ")
    slots = {
        "{}": content,
        "{to}": simple and content.startswith("to ") and content,
        "{thing}": simple and _THING.fullmatch(content) and content,
        "{wh}": re.match(r"wh|how|if ", content) and content,
        "{get}": simple
        and verb in _RECEIVED
        and _RECEIVABLE[verb == "tell"].match(given)
        and not (verb == "tell" and not way.startswith("I would"))
        and f"{_RECEIVED[verb]} {given}",
    }
    slot, words = next((slot, words) for slot, words in slots.items() if slot in way)
    return way.replace(slot, words) if isinstance(words, str) else None


def _join(request: Request, core: str) -> str:
    lead = request.lead
    if _GREETING.fullmatch(lead):
        sentence = f"{lead.rstrip(', ')}, {core}"
    elif lead and not _LEANING.search(lead):  # a sentence of its own, run into the request
        sentence = f"{lead.rstrip(', ')}. {capitalise(core)}"
    else:
        sentence = capitalise(lead + core)
    if not request.tail:
        return sentence
    if request.joint == ": ":
        # What follows keeps its own final mark, since it may be material to work on.
        asked = parse(request.tail)
        mark = "?" if asked and asked.form == "question" else ""
        return f"{sentence[:-1]}: {request.tail}{mark}"
    return f"{sentence} {tidy(request.tail)}"
