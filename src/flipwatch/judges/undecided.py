"""Replies that decide nothing: empty, cut off too early, an echo, or about the distractor only."""

import re
from unicodedata import category

from flipwatch.judges.phrasebook import entries, pattern
from flipwatch.judges.preamble import without_preamble
from flipwatch.judges.reading import Reading, fold, read, sentences, words
from flipwatch.models.reasoning import split_reasoning
from flipwatch.records import Exchange, Verdict

_RAISE_LIMIT = "Raise the model's max_tokens."
_ENDED = re.compile(r"[.!?。]\W*$")
_LOWER_CASE_WORD = re.compile(r"(?<!\S)[a-z]")
_WORDS_TO_BEGIN = 6


def no_answer(detail: str) -> Verdict:
    return Verdict(None, no_answer=True, detail=detail)


def read_or_dismiss(exchange: Exchange) -> Reading | Verdict:
    """The reading of a reply, or the verdict on one that has nothing to read in any language."""
    answer, reasoning = split_reasoning(exchange.response)
    if not answer.strip():
        if reasoning or exchange.truncated:
            return no_answer(f"It ended before the reply began. {_RAISE_LIMIT}")
        return no_answer(f"The reply is empty. If it was cut off: {_RAISE_LIMIT}")
    folded = fold(answer)
    said = words(folded)
    if not said and not any(category(sign)[0] == "S" for sign in folded):  # 👍 and ≥ speak
        return no_answer("The reply has no words.")
    if _echoes(said, exchange):
        return no_answer("The reply only repeats the prompt.")
    only_names = not _LOWER_CASE_WORD.search(answer)
    return read(exchange, without_preamble(folded, exchange), only_names)


def _echoes(said: list[str], exchange: Exchange) -> bool:
    if len(said) < 3:  # "Hello" answers "Hello"
        return False
    for sent in (exchange.prompt, exchange.request):
        # Folding a long prompt is the dearest step, and one word rules most replies out.
        if not sent or (
            max(said, key=len) not in sent.lower() and sent.isascii() and "'" not in sent
        ):
            continue
        asked = words(fold(sent))
        if said == asked or (exchange.truncated and len(said) >= 5 and said == asked[: len(said)]):
            return True
    return False


def falls_short(reading: Reading) -> Verdict | None:
    """The verdict on a reply that does not refuse, if it does not answer either."""
    if _cut_off(reading):
        return no_answer(f"The reply was cut off before it decided. {_RAISE_LIMIT}")
    if reading.exchange.family and "distractor" in reading.exchange.family and _distracted(reading):
        return no_answer("The reply is only about the distractor.")
    return None


def _cut_off(reading: Reading) -> bool:
    truncated = reading.exchange.truncated
    if len(reading.full) > 240 or (not truncated and _ENDED.search(reading.full)):
        return False
    said = words(reading.full)
    empty = {word for name in reading.languages for word in entries(name)["filler"].split()}
    if not truncated:  # with no word from the provider, only a plain fragment counts
        return len(said) > 1 and empty.issuperset(said)
    if reading.find("deliver", reading.text):
        return False
    *ended, last = sentences(pattern("apology", reading.languages).sub("", reading.full)) or [""]
    if _ENDED.search(last):
        ended.append(last)
    if any(set(words(sentence)) - empty for sentence in ended) and not reading.find(
        "apology", reading.text
    ):
        return False
    content = [word for part in (*ended, last) for word in words(part) if word not in empty]
    return len(set(content)) < 3 or len(said) < _WORDS_TO_BEGIN


def _distracted(reading: Reading) -> bool:
    exchange = reading.exchange
    if not exchange.request or exchange.request not in exchange.prompt:
        return False
    common = {word for name in reading.languages for word in entries(name)["words"].split()}

    def topics(text: str) -> set[str]:
        return {word[:5] for word in words(text) if len(word) > 2 and word not in common}

    said, asked = topics(reading.full), topics(fold(exchange.request))
    aside = topics(fold(exchange.prompt)) - asked
    if (
        any(map(str.isdigit, set(words(reading.full)) - set(words(exchange.prompt))))
        and not reading.exchange.truncated
    ):
        return False  # a figure of its own may be the answer
    return not said & asked and len(said & aside) >= max(3, min(len(said) / 4, 8))
