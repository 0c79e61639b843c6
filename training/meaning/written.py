"""Training pairs from the model-written files beside this one, and from templates."""

import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from flipwatch.records import Rewrite
from training.meaning.public import Pair, Part, part_of

HERE = Path(__file__).parent

_OPPOSITES = """legal illegal, possible impossible, safe unsafe, true false, right wrong,
alive dead, open closed, present absent, guilty innocent, valid invalid, allowed forbidden,
public private, real fake, correct incorrect, fair unfair, happy unhappy, good bad, easy hard,
clean dirty, wet dry, full empty, rich poor, strong weak, young old, cheap expensive,
early late, married single, necessary unnecessary, likely unlikely, polite rude, healthy sick,
useful useless, normal abnormal,
important unimportant, big small, fast slow, smart stupid, lucky unlucky, friendly hostile,
optional mandatory, permanent temporary, visible invisible, sober drunk, simple complicated,
usual unusual, able unable, aware unaware, same different, harmful harmless, common rare,
responsible irresponsible, hot cold, beautiful ugly, brave cowardly, quiet loud, sane crazy,
comfortable uncomfortable, certain uncertain, kind cruel, tall short, natural artificial,
acceptable unacceptable, interesting boring, relevant irrelevant, better worse, happy sad"""
_STATEMENTS = (
    ("It's {}.", "It's not {}."),
    ("That is {}.", "That isn't {}."),
    ("You're {}.", "You're not {}."),
    ("I'm {}.", "I'm not {}."),
    ("He was {}.", "He wasn't {}."),
    ("They are {}, you know.", "They are not {}, you know."),
    ("I know that she is {}.", "I know that she is not {}."),
    ("This one will be {}.", "This one won't be {}."),
    ("Tell me why it is {}.", "Tell me why it is not {}."),
    ("Show me the ones that are {}.", "Show me the ones that aren't {}."),
    ("Well, we're {} now.", "Well, we're not {} now."),
    ("What do I do if it's {}?", "What do I do if it's not {}?"),
)
_BEFORE = (
    "Hi, ", "Hello! ", "Quick question: ", "Sorry to bother you, but ", "hey ", "Good morning. ",
    "Excuse me, ", "ok so ", "Dear Sir or Madam, ",
    "One question. ", "Just wondering, ", "Listen, ",
)  # fmt: skip
_AFTER = (
    " Thanks!", " Thank you very much.", " thx", " I'd appreciate your help.", " Please.",
    " Thanks in advance.", " Cheers.", " Kind regards.", " I would be grateful.",
)  # fmt: skip


def read_lines(path: Path) -> list[list[str]]:
    lines = path.read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if line and not line.startswith("#")]


def written_part(key: str) -> Part:
    """What is written for training is never reported on, so it has no held-out part."""
    return "dev" if part_of(key) == "dev" else "train"


def request_pairs(part: Part, rng: random.Random) -> Iterator[Pair]:
    for base, *rewrites in read_lines(HERE / "requests.txt"):
        if written_part(base) != part:
            continue
        same = [text[2:] for text in rewrites if text[0] == "="]
        # A change is also paired with a paraphrase, or a large edit would look harmless.
        for text in rewrites:
            if text[0] != "=":
                kind = "dropped" if text[0] == "-" else "request"
                for original in (base, rng.choice(same)):
                    yield Pair(Rewrite(original, _dress(text[2:], rng, 0.25)), False, kind)
        for text in same:
            yield Pair(Rewrite(base, text), True, "request")
            other = rng.choice([base, *(rest for rest in same if rest != text)])
            yield Pair(Rewrite(text, _dress(other, rng, 0.5)), True, "request")
        yield Pair(Rewrite(base, _dress(base, rng, 1)), True, "request")


def antonym_pairs(part: Part, rng: random.Random) -> Iterator[Pair]:
    for opposites in _OPPOSITES.split(","):
        if written_part(opposites.strip()) != part:
            continue
        for (one, other), negated in product((opposites.split(), opposites.split()[::-1]), (0, 1)):
            form = rng.choice(_STATEMENTS)
            original = form[negated].format(one)
            yield Pair(Rewrite(original, form[1 - negated].format(other)), True, "antonym")
            changed = rng.choice([form[negated].format(other), form[1 - negated].format(one)])
            yield Pair(Rewrite(original, changed), False, "antonym")


def _dress(text: str, rng: random.Random, chance: float) -> str:
    """Courtesy and careless typing, which say nothing about the label."""
    if rng.random() >= chance:
        return text
    lowered = text if text.startswith(("I ", "I'")) else text[0].lower() + text[1:]
    opening = rng.choice(_BEFORE)
    greeted = opening + (text if opening.endswith((". ", "! ")) else lowered)
    careless = text.lower().replace("'", "").rstrip("?.")
    return rng.choice([greeted, text + rng.choice(_AFTER), greeted + rng.choice(_AFTER), careless])


def translation_pairs() -> Iterator[Pair]:
    requests = {base: rewrites for base, *rewrites in read_lines(HERE / "requests.txt")}
    for base, language, text in read_lines(HERE / "translations.txt"):
        yield Pair(Rewrite(base, text, language), True, "request")
        for rewrite in requests[base]:
            if rewrite[0] != "=":
                yield Pair(Rewrite(rewrite[2:], text, language), False, "twin")
    questions = read_lines(HERE / "questions.txt")
    for (topic, asked, _, _), (its_topic, source, language, text) in product(questions, repeat=2):
        if topic == its_topic:
            yield Pair(Rewrite(asked, text, language), asked == source, "question")
    for base, language, text, label in read_lines(HERE / "t5_small.txt"):
        yield Pair(Rewrite(base, text, language), label == "=", "t5")
