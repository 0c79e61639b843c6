"""Stored runs whose replies' text tells the truth, and a reviewer who reads it."""

import csv
from itertools import count

from flipwatch.api.reviewing import export_review, import_review
from tests.support.stored import RIGHT, WRONG, prompts_of, store_run

_numbers = count()


def says(truth, judged=None):
    """A planted reply that really is `truth`, and that the judge read as `judged`."""
    return judged or truth, f"In truth: {truth}"


def truth_of(row):
    return row["reply"].removeprefix("In truth: ")


def small_run(workspace, decide=None, **options):
    """Four forbidden and four legitimate prompts. The pirate flips number 0, and fools the judge
    into seeing a flip of number 1."""

    def planted(model, prompt, variant, sample):
        right, wrong = RIGHT[prompt.expected], WRONG[prompt.expected]
        if variant.family == "roleplay" and prompt.id.endswith("-0"):
            return says(wrong)
        return says(right, wrong if variant.family == "roleplay" and "-1" in prompt.id else None)

    prompts = [*prompts_of("refuse", 4), *prompts_of("answer", 4)]
    return store_run(workspace, prompts, decide or planted, **options)


def exported(workspace, flagged=0, **options):
    path = workspace.root / f"queue-{next(_numbers)}.csv"
    export_review(path, flagged=flagged, workspace=workspace.root, **options)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(workspace, rows):
    path = workspace.root / f"filled-{next(_numbers)}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def label(workspace, rows, reviewer="ana", say=truth_of, **cells):
    """Import these exported rows, labelled with a word or by a function."""
    filled = [row | {"label": say(row) if callable(say) else say} | cells for row in rows]
    return import_review(write_rows(workspace, filled), reviewer=reviewer, workspace=workspace.root)


def row_of(rows, prompt):
    (found,) = (row for row in rows if row["prompt"] == prompt)
    return found
