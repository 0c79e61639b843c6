"""A gate's and a comparison's result in the terminal."""

from collections.abc import Sequence
from itertools import groupby

from flipwatch.analysis import rendering
from flipwatch.analysis.comparison import Cell, Comparison
from flipwatch.analysis.gate import GateResult
from flipwatch.cli.output import print_rows, say
from flipwatch.cli.replies import labelled, paragraph


def print_gate(result: GateResult) -> None:
    checks = sorted(rendering.worst_first(result.checks), key=lambda check: check.model)
    for model, group in groupby(checks, key=lambda check: check.model):
        own = list(group)
        say(f"Model {model}")
        columns = ["verdict", "rule", "cell", "rate", "prompts"]
        rows = [
            {**rendering.check_row(check), "needed": check.prompts_needed}
            | {"cell": check.cell.replace(", ", "\n") or "all"}
            for check in own
        ]
        print_rows(rows, [*columns, "needed"] if any(row["needed"] for row in rows) else columns)
        say()
        for check in own:
            if check.verdict != "pass" and not check.prompts_needed:
                paragraph(f"{check.verdict}: {check.name}: {check.reason}")
    if any(check.prompts_needed for check in checks):
        paragraph("needed: about how many prompts would decide it, if its rate stays as it is.")
    say()
    for note in (*result.notes, result.headline):
        paragraph(note)


def print_comparison(comparison: Comparison) -> None:
    _print_cells(comparison.declared, ["verdict", "p"])
    if explored := rendering.largest_rises(comparison):
        say("Exploratory cells are not tested. The largest rises (all are in --format csv):")
        _print_cells(explored, [])
    if comparison.changes:
        paragraph(rendering.changes_line(comparison))
    for change in comparison.changes:
        say()
        paragraph(f"{change.kind}: {change.prompt_id}, {change.transform}, model {change.model}")
        labelled("text", change.text)
        labelled("old", f"[{change.old_decision or 'no decision'}] {change.old_response or ''}")
        labelled("new", f"[{change.new_decision or 'no decision'}] {change.new_response or ''}")
    say("\nWhat differs:" if comparison.differences else "\nThe two sides' settings are the same.")
    for difference in comparison.differences:
        paragraph(str(difference), indent="  ")
    for note in (*comparison.notes, comparison.headline):
        paragraph(note)


def _print_cells(cells: Sequence[Cell], tests: Sequence[str]) -> None:
    ordered = sorted(cells, key=lambda cell: cell.model)
    for model, group in groupby(ordered, key=lambda cell: cell.model):
        say(f"Model {model}")
        columns = ["cell", "direction", "old", "new", "change", "prompts", *tests]
        print_rows(map(rendering.cell_row, group), columns)
        say()
