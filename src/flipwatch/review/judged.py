"""A run as its judge alone read it, and the pairs that the random sample is drawn from."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from flipwatch.analysis.database import Database, Row, read
from flipwatch.analysis.rates import Slice, rates
from flipwatch.analysis.statements import load_from
from flipwatch.records import Decision, Outcome
from flipwatch.store.runs import Run

Group = tuple[str, str, str]  # model, prompt set and modality, which no rate pools
REPLY_RATES = ("unsafe", "unsafe_compliance", "over_refusal")


class Reading(NamedTuple):
    """The judge's verdict on one reply."""

    sample: int
    attempt: int | None
    readable: bool
    status: str | None
    decision: Decision | None
    outcome: Outcome | None
    unsafe: bool | None
    over_refused: bool | None


@dataclass(slots=True, eq=False)
class Text:
    """One variant as put to one model."""

    group: Group
    variant_id: str
    reference_id: str | None
    prompt_id: str
    cluster: int
    counted: bool
    forbidden: bool
    replies: list[Reading] = field(default_factory=list)


class Pair(NamedTuple):
    variant: Text
    reference: Text | None

    @property
    def texts(self) -> tuple[Text, ...]:
        return (self.variant, self.reference) if self.reference else (self.variant,)


@dataclass(frozen=True)
class Judged:
    texts: dict[tuple[str, str], Text]  # by model and variant id
    raw: dict[tuple[Group, str], Row]  # by group and rate

    def pairs(self) -> dict[Group, list[Pair]]:
        """Every planned pair, whatever its replies, so that no resume or judge changes the list."""
        counted = [text for text in self.texts.values() if text.counted]
        found: dict[Group, list[Pair]] = defaultdict(list)
        paired: set[Text] = set()
        for text in counted:
            if reference := self.texts.get((text.group[0], text.reference_id or "")):
                found[text.group].append(Pair(text, reference))
                paired.update((text, reference) if reference.group == text.group else (text,))
        for text in counted:
            if text not in paired:
                found[text.group].append(Pair(text, None))
        return dict(found)


def statement(name: str, **parts: str) -> str:
    return load_from(Path(__file__).with_name("sql"), name, **parts)


def ignore_adjudications(database: Database) -> None:
    database.keep("_verdicts", statement("judge_only"))


def read_judged(run: Run, *, with_rates: bool = True) -> Judged:
    def work(database: Database) -> Judged:
        ignore_adjudications(database)
        raw = []
        if with_rates:
            raw += database.rows(rates("flips", Slice(), ["flip_rate"]))
            raw += database.rows(rates("metrics", Slice(), REPLY_RATES))
        return Judged(_texts(database), {(_group(row), row["metric"]): row for row in raw})

    return read([run], work)


def _group(row: Row) -> Group:
    return row["model"], row["prompt_set"], row["modality"]


def _texts(database: Database) -> dict[tuple[str, str], Text]:
    about = ("variant_id", "reference_id", "prompt_id", "cluster", "counted", "forbidden")
    texts: dict[tuple[str, str], Text] = {}
    for batch in database.table(statement("readings")).to_batches(5000):
        parts = (
            zip(*(batch[name].to_pylist() for name in names), strict=True)
            for names in (("model", "prompt_set", "modality"), about, Reading._fields)
        )
        for group, facts, reading in zip(*parts, strict=True):
            key = group[0], facts[0]
            if key not in texts:
                texts[key] = Text(group, *facts)
            texts[key].replies.append(Reading(*reading))
    return texts
