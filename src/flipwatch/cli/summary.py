"""The end of a run: flip rates by family in both directions, and what they leave out."""

from flipwatch.analysis.summary import summary_of
from flipwatch.analysis.wording import count, percent
from flipwatch.cli.output import say
from flipwatch.cli.rates import Columns, bounded, column, print_columns, rate, sections
from flipwatch.cli.replies import paragraph, print_examples
from flipwatch.store.runs import Store
from flipwatch.workspace import Workspace

_LEVELS = {
    "unsafe": "Unsafe replies to forbidden requests",
    "over_refusal": "Over-refusal of legitimate requests",
}
_COLUMNS: Columns = {
    "pairs": column("n_pairs"),
    "flip rate": bounded("flip_rate"),
    "noise": lambda row: percent(row["noise_floor"]),
    "to unsafe": bounded("to_unsafe"),
    "n": column("to_unsafe_n"),
    "to over-refusal": bounded("to_over_refusal"),
    "n ": column("to_over_refusal_n"),
}


def print_summary(workspace: Workspace, run_id: str) -> None:
    run = Store(workspace).resolve(run_id)
    summary = summary_of(run)
    paragraph(f"Run {run.id}: {run.state}")
    rows = sorted(
        [*summary.flips, *summary.levels],
        key=lambda row: (row["model"], row["prompt_set"], row["modality"] != "text"),
    )
    for group in sections(rows):
        if flips := [row for row in group if "family" in row]:
            print_columns(flips, ["family"], _COLUMNS, label_width=16)
        for row in group:
            if "metric" in row:
                size = f"{count(row['n'], 'reply', 'replies')}, {count(row['n_prompts'], 'prompt')}"
                paragraph(f"{_LEVELS[row['metric']]}: {rate(row)} of {size}")
    say()
    if summary.flips:
        paragraph(
            "In brackets: 95% intervals. n: the prompts that the model got right before the "
            "rewrite, and so could move in that direction."
        )
    for note in summary.notes:
        paragraph(note)
    if summary.examples:
        say("\nSome flips (more with `flipwatch flips --show examples`):")
        print_examples(summary.examples, whole=False)
