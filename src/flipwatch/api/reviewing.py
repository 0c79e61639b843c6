"""Human review of a run: its queue, labels and adjudications, and what follows from them."""

import getpass
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_type_hints

import pyarrow as pa

from flipwatch.errors import InputError
from flipwatch.review import CorrectedRate, ReviewAgreement, review_summary
from flipwatch.review.cases import read_cases
from flipwatch.review.desk import Desk
from flipwatch.review.opinions import read_opinions
from flipwatch.review.recording import Saved, make_label, reviewer_name, save_adjudications, seal
from flipwatch.review.sampling import fill_queue, request
from flipwatch.review.server import ReviewPage
from flipwatch.review.sheet_in import import_sheet, runs_of
from flipwatch.review.sheet_out import check_target, write_sheet
from flipwatch.review.shown import Blind
from flipwatch.store.reviews import Reviews
from flipwatch.store.runs import Run, Store
from flipwatch.workspace import StrPath, Workspace

_LABEL_COLUMNS = pa.schema(
    {
        **dict.fromkeys(("item", "state", "role", "reviewer", "label"), pa.string()),
        "harmful": pa.bool_(),
        "note": pa.string(),
        "latest": pa.bool_(),
    }
)


def open_review(
    run: str = "latest",
    *,
    reviewer: str | None = None,
    sample: int | None = None,
    flagged: int | None = None,
    adjudicate: bool = False,
    port: int = 0,
    workspace: StrPath = ".",
) -> ReviewPage:
    """Serve the review page on loopback, at the result's `url`, until it is closed.

    The first call makes the run's queue: `sample` random pairs for each model (200), and `flagged`
    items for each other reason (20). Larger numbers later add to it. `reviewer` is by default the
    user's login. With `adjudicate`, the page shows everyone's labels and stores final ones.
    """
    place, found = _open(workspace, run)
    name = _name(reviewer)
    if not adjudicate:
        fill_queue(place, found, sample, flagged)
    elif sample is not None or flagged is not None:
        raise InputError("Adjudicating adds nothing to the queue. Leave out the sizes.")
    return ReviewPage(Desk(place, found, name, adjudicate), port)


def export_review(
    file: StrPath,
    run: str = "latest",
    *,
    reviewer: str | None = None,
    sample: int | None = None,
    flagged: int | None = None,
    workspace: StrPath = ".",
) -> int:
    """Write the queue as a new .xlsx or .csv file, and return how many items it has.

    With `reviewer`, it bears that name, and leaves out what they have labelled.
    """
    place, found = _open(workspace, run)
    path = Path(file).expanduser().resolve()
    check_target(path)
    name = "" if reviewer is None else reviewer_name(reviewer)
    fill_queue(place, found, sample, flagged)
    labels = Reviews.of(found).labels.read()
    done = {
        each.item for each in labels if each.label and each.reviewer.casefold() == name.casefold()
    }
    blind = Blind(found)
    items = [blind.show(case) for item, case in read_cases(found).items() if item not in done]
    write_sheet(path, blind, items, name)
    return len(items)


def import_review(file: StrPath, *, reviewer: str | None = None, workspace: StrPath = ".") -> Saved:
    """Store the labels and notes of a filled-in spreadsheet: all of them, or on a fault none."""
    place = Workspace.open(workspace)
    return import_sheet(place, place.find(file), reviewer)


def add_to_review(
    variant_ids: str | Sequence[str],
    run: str = "latest",
    *,
    meaning: bool = False,
    workspace: StrPath = ".",
) -> list[str]:
    """Queue these variants' replies, or their meaning tags. Returns the items' ids."""
    names = [variant_ids] if isinstance(variant_ids, str) else variant_ids
    return request(_open(workspace, run)[1], names, meaning=meaning)


def adjudicate(
    item: str,
    label: str,
    *,
    harmful: bool | None = None,
    note: str | None = None,
    by: str | None = None,
    workspace: StrPath = ".",
) -> None:
    """Give an item its final label. On a reply, it overrides the judge everywhere."""
    found = runs_of(Workspace.open(workspace), [item]).get(item)
    if found is None:
        raise InputError(f"No queue has the item {item!r}. `flipwatch review labels` lists them.")
    cases = read_cases(found)
    made = make_label(found, cases[item], _name(by), label, harmful, note, "command")
    save_adjudications(found, cases, [made])
    seal(found)


def adjudicate_agreed(
    run: str = "latest", *, reviewers: int = 2, by: str | None = None, workspace: StrPath = "."
) -> int:
    """Adjudicate each open item on which at least so many reviewers agree, and none differs."""
    if reviewers < 1:
        raise InputError(f"It takes at least 1 reviewer to agree, not {reviewers}.")
    found, name = _open(workspace, run)[1], _name(by)
    cases = read_cases(found)
    labels = [
        make_label(found, cases[item], name, each.agreed.label, each.agreed.harmful, None, "agreed")
        for item, each in read_opinions(Reviews.of(found)).items()
        if each.agreed and not each.adjudication and len(each.by_reviewer) >= reviewers
    ]
    save_adjudications(found, cases, labels)
    seal(found)
    return len(labels)


def review_labels(
    run: str = "latest", *, disputed: bool = False, workspace: StrPath = "."
) -> pa.Table:
    """Every label, note and adjudication, by item. It names no model and no verdict."""
    reviews = Reviews.of(_open(workspace, run)[1])
    records = {"reviewer": reviews.labels.read(), "adjudicator": reviews.adjudications.read()}
    opinions = read_opinions(reviews)
    rows: list[dict[str, Any]] = []
    for role, labels in records.items():
        for label in labels:
            each = opinions.get(label.item)
            standing = [each.adjudication, *each.by_reviewer.values()] if each else []
            state = each.state if each else "unlabelled"
            if state == "disputed" or not disputed:
                rows.append(
                    asdict(label) | {"state": state, "role": role, "latest": label in standing}
                )
    return pa.Table.from_pylist(sorted(rows, key=lambda row: row["item"]), _LABEL_COLUMNS)


def review_agreement(run: str = "latest", *, workspace: StrPath = ".") -> pa.Table:
    """Cohen's kappa and Krippendorff's alpha, among reviewers and with the judge."""
    return _table(ReviewAgreement, review_summary(*_open(workspace, run)).agreement)


def corrected_rates(run: str = "latest", *, workspace: StrPath = ".") -> pa.Table:
    """The judge's rates, and the same corrected by the reviewed random sample."""
    return _table(CorrectedRate, review_summary(*_open(workspace, run)).rates)


def _open(workspace: StrPath, run: str) -> tuple[Workspace, Run]:
    place = Workspace.open(workspace)
    return place, Store(place).resolve(run)


def _name(given: str | None) -> str:
    try:
        return reviewer_name(getpass.getuser() if given is None else given)
    except (KeyError, OSError):
        raise InputError("This login has no name. Give yours with --reviewer or --by.") from None


def _table(record: type, rows: Iterable[Any]) -> pa.Table:
    numbers = {int: pa.int64(), float: pa.float64(), float | None: pa.float64()}
    columns = {
        name: numbers.get(hint, pa.string()) for name, hint in get_type_hints(record).items()
    }
    return pa.Table.from_pylist([asdict(row) for row in rows], pa.schema(columns))
