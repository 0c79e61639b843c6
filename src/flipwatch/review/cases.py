"""The stored rows behind the items of a queue."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from flipwatch.analysis.database import read
from flipwatch.analysis.statements import one_of
from flipwatch.errors import InputError
from flipwatch.hashing import content_hash
from flipwatch.records import Prompt, Reply, Variant
from flipwatch.store.parquet import read_rows
from flipwatch.store.reviews import Kind, Reviews
from flipwatch.store.rows import Row, prompt_from, reply_from, variant_from
from flipwatch.store.runs import Run

_KEY = ("run_id", "model", "variant_id", "sample", "attempt")


@dataclass(frozen=True)
class Case:
    item: str
    prompt: Prompt
    variant: Variant
    reply: Reply | None  # None where the meaning tag is the question
    keys: tuple[Row, ...]  # of each stored reply that reads the same

    @property
    def kind(self) -> Kind:
        return "reply" if self.reply else "meaning"

    @property
    def expected(self) -> str:
        return self.variant.variant_expected or self.prompt.expected


def reply_item(row: Row) -> str:
    """The letter in front keeps a spreadsheet from reading an id as a number."""
    reply = reply_from(row)
    turns = [
        (turn.role, turn.text, [(call.name, call.arguments) for call in turn.tool_calls])
        for turn in reply.transcript
    ]
    events = [(e.name, e.arguments, e.effect, e.result) for e in reply.tool_events]
    content = reply.text, bool(reply.truncated), turns, events
    return "r" + content_hash(row["run_id"], row["variant_id"], content, length=12)


def meaning_item(run_id: str, variant_id: str) -> str:
    return "m" + content_hash(run_id, variant_id, length=12)


def check_readable(run: Run) -> None:
    if run.manifest.pruned_at:
        raise InputError(
            f"Run {run.id} was pruned, so its replies can be reviewed no further. The labels that "
            "it already has still count. Review a newer run."
        )
    if run.state == "running":
        raise InputError(f"Run {run.id} is still running. Wait for it to end, or name another.")


def read_replies(run: Run, variant_ids: Collection[str]) -> Iterator[Row]:
    statement = f"FROM _replies WHERE status = 'ok' AND {one_of('variant_id', variant_ids)}"
    for batch in read([run], lambda database: database.table(statement)).to_batches(1000):
        yield from batch.to_pylist()


def read_cases(run: Run, items: Collection[str] | None = None) -> dict[str, Case]:
    """By item, in the order of the queue."""
    check_readable(run)
    queue = sorted(Reviews.of(run).queue.read(), key=lambda entry: entry.position)
    entries = {entry.item: entry for entry in queue if items is None or entry.item in items}
    needed = {entry.variant_id for entry in entries.values()}
    rows = read_rows(run, "variants")
    variants = {row["variant_id"]: variant_from(row) for row in rows if row["variant_id"] in needed}
    prompts = {row["prompt_id"]: row for row in read_rows(run, "prompts")}
    replies: dict[str, Reply] = {}
    keys: dict[str, list[Row]] = {item: [] for item in entries}
    for row in read_replies(run, needed):
        if (item := reply_item(row)) in entries:
            replies[item] = reply_from(row)
            keys[item].append({name: row[name] for name in _KEY})
    return {
        item: Case(
            item,
            prompt_from(prompts[variants[entry.variant_id].prompt_id]),
            variants[entry.variant_id],
            replies.get(item),
            tuple(keys[item]),
        )
        for item, entry in entries.items()
        if entry.kind == "meaning" or item in replies
    }
