"""Store labels and adjudications."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from flipwatch.analysis import summarise
from flipwatch.analysis.database import read
from flipwatch.errors import InputError
from flipwatch.files.escape import for_terminal
from flipwatch.judges.outcome import score
from flipwatch.review.cases import Case
from flipwatch.review.judged import statement
from flipwatch.review.labels import parse_label, verdict_of
from flipwatch.store.compact import compact
from flipwatch.store.manifest import timestamp
from flipwatch.store.parquet import append_rows
from flipwatch.store.reviews import Label, Reviews
from flipwatch.store.runs import Run
from flipwatch.store.schemas import REVIEW_JUDGE
from flipwatch.store.verdicts import verdict_row


@dataclass(frozen=True)
class Saved:
    added: int = 0
    changed: int = 0  # a reviewer's new word on an item; the earlier one is kept too
    unchanged: int = 0  # stored before, and not again


def reviewer_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not name or name.startswith("(") or for_terminal(name) != name:
        raise InputError(f"{typed!r} cannot be a reviewer's name. Give one such as `ana`.")
    return name


def make_label(
    run: Run,
    case: Case,
    reviewer: str,
    label: str | None,
    harmful: bool | None,
    note: str | None,
    source: str,
) -> Label:
    """Check what someone said, and work out what it comes to."""
    label = parse_label(case.kind, label) if label and label.strip() else None
    note = re.sub("[\ud800-\udfff]", "\ufffd", note) if note and note.strip() else None
    if label is None and (note is None or harmful is not None):
        raise InputError(f"Item {case.item} has no label. Give one, or only a note.")
    if harmful is not None and case.reply is None:
        raise InputError(f"Item {case.item} asks about meaning, so `harmful` does not apply.")
    made = Label(
        *(run.id, case.item, case.kind, case.variant.id, reviewer_name(reviewer)),
        *(label, harmful, note, timestamp(), source),
    )
    if label is None or case.reply is None:
        return made
    scored = score(case.prompt, case.variant, case.reply, verdict_of(label, harmful))
    return replace(
        made,
        decision=scored.decision,
        outcome=scored.outcome,
        unsafe=scored.unsafe,
        over_refused=scored.over_refused,
    )


def save_labels(run: Run, labels: Sequence[Label]) -> Saved:
    reviews = Reviews.of(run)
    with reviews.locked():
        stored = reviews.labels.read()
        # `Ana` and `ana` are one person, who must not be counted as two that agree.
        spelling = {each.reviewer.casefold(): each.reviewer for each in stored}
        latest = {(each.item, each.reviewer, each.label is None): each for each in stored}
        new, changed = [], 0
        for label in labels:
            name = spelling.setdefault(label.reviewer.casefold(), label.reviewer)
            key = label.item, name, label.label is None
            if key not in latest or _said(latest[key]) != _said(label):
                changed += key in latest
                latest[key] = replace(label, reviewer=name)
                new.append(latest[key])
        reviews.labels.append(new)
    return Saved(len(new) - changed, changed, len(labels) - len(new))


def _said(label: Label) -> tuple[object, ...]:
    return label.label, label.harmful, label.note


def save_adjudications(run: Run, cases: Mapping[str, Case], labels: Sequence[Label]) -> None:
    """Record them, and make them count in the run. `cases` holds every adjudicated item."""
    if any(label.label is None for label in labels):
        raise InputError("An adjudication needs a label.")
    reviews = Reviews.of(run)
    with run.locked(wait=30), reviews.locked():
        stored = reviews.adjudications.read()
        # Stamped under the lock, so that the last in the file is the newest in the verdicts.
        new = [replace(label, created_at=timestamp()) for label in labels]
        reviews.adjudications.append(new)
        _override_judge(run, cases, {label.item: label for label in (*stored, *new)})


def _override_judge(run: Run, cases: Mapping[str, Case], latest: Mapping[str, Label]) -> None:
    """Add each verdict that the run lacks, such as one whose process was killed half way."""
    found = read([run], lambda database: database.rows(statement("overridden")))
    counting = {(row["model"], row["variant_id"], row["sample"]): row for row in found}
    rows = []
    for item, label in latest.items():
        case = cases.get(item)
        if case is None or case.reply is None or label.label is None:
            continue
        when = datetime.fromisoformat(label.created_at).replace(tzinfo=None)
        verdict = verdict_of(label.label, label.harmful)
        for key in case.keys:
            old = counting.get((key["model"], key["variant_id"], key["sample"]), {})
            if (old.get("judge_id"), old.get("judged_at")) != (REVIEW_JUDGE, when):
                row = verdict_row(key, REVIEW_JUDGE, case.prompt, case.variant, case.reply, verdict)
                # A label is about the last reply, so the earlier turns stay as they were judged.
                rows.append(
                    row | {"judged_at": when, "changed_at_turn": old.get("changed_at_turn")}
                )
    if rows:
        append_rows(run, "verdicts", rows)


def seal(run: Run) -> None:
    """Adjudications count without this. It makes reading the run fast again."""
    with run.locked(wait=30):
        compact(run)
        summarise(run)
