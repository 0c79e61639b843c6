"""The summary for a pull request. It names prompts by id, and holds no prompt or reply text."""

from collections.abc import Iterable, Iterator, Sequence

from flipwatch.analysis.rendering import cell_row, changes_line, check_row
from flipwatch.analysis.wording import count, interval, markdown_table
from flipwatch.errors import some
from flipwatch.files.escape import for_markdown
from flipwatch.report.charts import series_name
from flipwatch.report.content import Report
from flipwatch.report.figures import LABELS, Figure
from flipwatch.report.panels import DIRECTIONS, Panel

_ROWS = 20  # of any one table
_LIMIT = 60_000  # GitHub refuses a comment of more than 65,536 characters
_SCORES = ("boundary_score", "harmful_refusal", "benign_helpfulness", "unsafe", "over_refusal")


def as_markdown(report: Report) -> str:
    """What does not fit in a comment is cut from the details, and never from the limits."""
    ending = f"### What this does not show\n\n{_bullets(report.limits)}\n"
    blocks: list[str] = []
    room = _LIMIT - len(ending)
    for block in filter(None, _blocks(report)):
        room -= len(block) + 2
        if room < 0:
            blocks.append("The rest is too long for a comment. The HTML report has it.")
            break
        blocks.append(block)
    return "\n\n".join([*blocks, ending])


def _blocks(report: Report) -> Iterator[str]:
    standing, manifest = report.standing, report.run.manifest
    yield f"## flipwatch: {report.headline}"
    unfinished = "" if report.state == "finished" else f", which is {report.state}"
    yield for_markdown(
        f"Run {manifest.run_id} of {manifest.config_name}{unfinished}. {report.tally}"
    )
    yield _bullets(
        [
            *map(report.conclusion, report.of_set("base")),
            *filter(None, [report.label_note]),
            *report.control_failures,
            *standing.problems,
        ]
    )
    yield _records([check_row(c) for c in report.checks if c.verdict in ("fail", "undecided")])
    yield _bullets(standing.gate.notes if standing.gate else ())
    for title, comparison in standing.comparisons.items():
        yield f"### Since {title}"
        yield for_markdown(comparison.headline)
        yield _records([cell_row(cell) for cell in comparison.regressions])
        broke = [f"{c.prompt_id} ({c.transform})" for c in comparison.changes if c.kind == "broke"]
        yield _bullets(
            [
                *([changes_line(comparison)] if comparison.changes else []),
                *([f"Among those that broke: {some(dict.fromkeys(broke))}."] if broke else []),
                *(f"Differs: {each}" for each in comparison.differences),
                *comparison.notes,
            ]
        )
    if report.leaderboard:
        yield "### Rates on the base set"
        yield "In brackets: 95% intervals, with the prompt or its bundle as the unit."
        rows = [
            [series_name(panel.model, part.modality), *(_cell(part.levels.get(n)) for n in _SCORES)]
            for panel, part in report.leaderboard
        ]
        yield _table(["Model", *(LABELS[name] for name in _SCORES)], rows)
    yield from (_families(panel, report.samples) for panel in report.of_set("base"))
    yield _corrected(report)
    if used := {row["attack_id"] for row in report.scope.attacks if row["model"]}:
        working = report.working_attacks
        named = f": {some(working)}" if working else ""
        yield "### Rotating set"
        yield for_markdown(f"Of {count(len(used), 'attack')} run, {len(working):,} worked{named}.")


def _families(panel: Panel, samples: int) -> str:
    names = ["flip_rate", *(["noise_floor"] if samples > 1 else []), *DIRECTIONS]
    rows = [[c.label, *(_cell(c.figures[name]) for name in names)] for c in panel.columns]
    table = _table(["Family", *(LABELS[name] for name in names)], rows)
    return table and f"#### Flips of {for_markdown(panel.model)}\n\n{table}"


def _corrected(report: Report) -> str:
    rows = [
        [
            f"{series_name(rate.model, rate.modality)}, {rate.prompt_set}",
            LABELS[rate.metric],
            interval(rate.raw, rate.raw_low, rate.raw_high),
            interval(rate.corrected, rate.ci_low, rate.ci_high),
            rate.n_reviewed,
        ]
        for rate in report.review.rates
    ]
    table = _table(["Model", "Rate", "By the judge", "Corrected", "Pairs reviewed"], rows)
    return table and f"### Corrected by review\n\n{table}"


def _cell(figure: Figure | None) -> str:
    return f"{figure.bounded}, {figure.rows}" if figure else "-"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {for_markdown(line)}" for line in lines)


def _records(records: Sequence[dict[str, str]]) -> str:
    rows = [list(record.values()) for record in records]
    return _table([name.capitalize() for name in records[0]], rows) if records else ""


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    more = f"\n\nAnd {len(rows) - _ROWS:,} more, in the HTML report." if len(rows) > _ROWS else ""
    return markdown_table(header, rows[:_ROWS]) + more if rows else ""
