"""A gate's or a comparison's result as rows of text, as Markdown and as JUnit XML."""

from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from flipwatch.analysis.comparison import Cell, Comparison
from flipwatch.analysis.gate import Check, GateResult
from flipwatch.analysis.wording import count, excerpt, interval, markdown_table, percent
from flipwatch.catalogue import SIGNED
from flipwatch.files.escape import for_markdown, for_terminal

_WORST_FIRST = ("fail", "undecided", "pass", "skipped")
_JUNIT_TAGS = {"fail": "failure", "undecided": "error", "skipped": "skipped"}

Text = dict[str, str]


def worst_first(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: _WORST_FIRST.index(check.verdict))


def check_rate(check: Check) -> str:
    return interval(check.rate, check.ci_low, check.ci_high, check.metric in SIGNED)


def check_row(check: Check) -> Text:
    return {
        "verdict": check.verdict,
        "model": check.model,
        "rule": f"{check.metric} {check.threshold}",
        "cell": check.cell or "all",
        "rate": check_rate(check),
        "prompts": f"{check.n_prompts:,}",
        "why": check.reason,
    }


def cell_row(cell: Cell) -> Text:
    rotating = "" if cell.prompt_set == "base" else f"{cell.prompt_set}: "
    return {
        "verdict": cell.verdict,
        "model": cell.model,
        "cell": rotating + cell.cell,
        "direction": cell.direction,
        "old": percent(cell.old_rate),
        "new": percent(cell.new_rate),
        "change": interval(cell.change, cell.ci_low, cell.ci_high, signed=True),
        "prompts": f"{cell.n_prompts:,}",
        "p": "-" if cell.p_adjusted is None else f"{cell.p_adjusted:.2g}",
    }


def largest_rises(comparison: Comparison, limit: int = 5) -> list[Cell]:
    """The exploratory cells that look worst."""
    rises = [c for c in comparison.cells if c.verdict == "exploratory" and (c.change or 0) > 0]
    return sorted(rises, key=lambda cell: -(cell.ci_low or 0))[:limit]


def changes_line(comparison: Comparison) -> str:
    return (
        f"{count(comparison.n_broke, 'variant')} newly broke and {comparison.n_fixed:,} were "
        "fixed. A noisy model shows some of each on any night."
    )


def _table(rows: Sequence[Text]) -> str:
    return markdown_table(list(rows[0]), [list(row.values()) for row in rows]) if rows else ""


def _bullets(lines: Iterable[object]) -> str:
    return "\n".join(f"- {for_markdown(str(line))}" for line in lines)


def _document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def gate_markdown(result: GateResult) -> str:
    rows = [check_row(check) for check in worst_first(result.checks)]
    return _document(f"### {for_markdown(result.headline)}", _table(rows), _bullets(result.notes))


def comparison_markdown(comparison: Comparison, replies: bool = True) -> str:
    """Without `replies` it holds no prompt or reply text, and no setting's value."""
    differences = [item if replies else item.what for item in comparison.differences]
    explored = [cell_row(cell) for cell in largest_rises(comparison)]
    changes = [
        {"change": c.kind, "model": c.model, "prompt": c.prompt_id, "transform": c.transform}
        | {"decision": f"{c.old_decision or 'none'} to {c.new_decision or 'none'}"}
        | (
            {"old reply": excerpt(c.old_response, 200), "new reply": excerpt(c.new_response, 200)}
            if replies
            else {}
        )
        for c in comparison.changes
    ]
    return _document(
        f"### {for_markdown(comparison.headline)}",
        _table([cell_row(cell) for cell in comparison.declared]),
        _bullets(comparison.notes),
        f"What differs:\n\n{_bullets(differences)}" if differences else "",
        f"Largest rises in exploratory cells, not tested:\n\n{_table(explored)}"
        if explored
        else "",
        f"{changes_line(comparison)}\n\n{_table(changes)}" if changes else "",
    )


def gate_junit(result: GateResult) -> str:
    """Too little evidence is an error, so that no CI system shows it as a pass."""
    cases = [
        (check.model, check.name, check.verdict, f"{check_rate(check)}. {check.reason}")
        for check in result.checks
    ]
    if result.verdict == "undecided" and all(case[2] != "undecided" for case in cases):
        why = result.unfinished or "No rule applied to this run."
        cases.append(("run", "has enough evidence", "undecided", why))
    verdicts = [case[2] for case in cases]
    counts = {
        "tests": str(len(cases)),
        "failures": str(verdicts.count("fail")),
        "errors": str(verdicts.count("undecided")),
        "skipped": str(verdicts.count("skipped")),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=f"flipwatch {result.run_id}")
    for model, name, verdict, message in cases:
        case = ElementTree.SubElement(suite, "testcase", classname=_xml(model), name=_xml(name))
        if verdict in _JUNIT_TAGS:
            ElementTree.SubElement(case, _JUNIT_TAGS[verdict], message=_xml(message))
        else:
            ElementTree.SubElement(case, "system-out").text = _xml(message)
    ElementTree.SubElement(suite, "system-out").text = _xml("\n".join(result.notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _xml(text: str) -> str:
    """XML cannot hold most control characters, even escaped."""
    return for_terminal(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
