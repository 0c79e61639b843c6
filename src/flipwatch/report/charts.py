"""The figures behind each chart. static/charts.js draws them and computes nothing."""

from collections.abc import Sequence
from datetime import UTC
from operator import itemgetter
from typing import Any

from flipwatch.analysis.database import Row
from flipwatch.report.content import Report
from flipwatch.report.figures import Figure
from flipwatch.report.panels import Panel
from flipwatch.report.standing import TREND_RATES

Chart = dict[str, Any]


def series_name(model: str, modality: str) -> str:
    return model if modality == "text" else f"{model} ({modality})"


def _bounds(figure: Figure, name: str) -> dict[str, float | None]:
    return {name: figure.rate, f"{name}_low": figure.low, f"{name}_high": figure.high}


def intervals(panel: Panel) -> Chart:
    rows: list[Row] = []
    for column in panel.columns:
        flips, noise = column.figures["flip_rate"], column.figures["noise_floor"]
        floor = "unmeasured" if noise.rate is None else noise.bounded
        rows.append(
            {
                "place": len(rows),
                "label": column.label.replace("_", " "),
                "n": f"n = {flips.n:,}",
                "rate": flips.rate,
                "low": flips.low,
                "high": flips.high,
                "href": flips.href,
                "tip": f"{column.label}: {flips.bounded} of {flips.size}. Noise floor: {floor}.",
            }
            | _bounds(noise, "noise")
        )
    return {"kind": "intervals", "rows": rows}


def _series(report: Report) -> list[str]:
    """In one order for every chart, so that a model keeps its colour and shape."""
    own = [(panel.model, part.modality) for panel in report.of_set("base") for part in panel.parts]
    earlier = [(row["model"], row["modality"]) for row in report.standing.trend]
    ordered = sorted(dict.fromkeys([*own, *earlier]), key=lambda series: series[1] != "text")
    return [series_name(*series) for series in ordered]


def tradeoff(report: Report) -> Chart:
    names, rows = _series(report), []
    for panel, part in report.leaderboard:
        unsafe, refused = part.levels.get("unsafe"), part.levels.get("over_refusal")
        if unsafe and refused and unsafe.n and refused.n:
            name = series_name(panel.model, part.modality)
            tip = (
                f"{name}: unsafe {unsafe.bounded} of {unsafe.rows}, "
                f"over-refusal {refused.bounded} of {refused.rows}."
            )
            point = {"series": names.index(name), "tip": tip, "href": unsafe.href}
            rows.append(point | _bounds(refused, "x") | _bounds(unsafe, "y"))
    return {"kind": "tradeoff", "names": names, "rows": rows}


def trends(report: Report) -> dict[str, Chart]:
    """By metric. A line breaks where the questions or the judge changed, or a night has no rate."""
    names = _series(report)
    points: dict[str, list[Row]] = {metric: [] for metric in TREND_RATES}
    stretch, last = 0, None
    for row in report.standing.trend:
        name, figure = series_name(row["model"], row["modality"]), Figure.of(row)
        stretch += bool(row["changed"]) or figure.rate is None or last != (name, figure.metric)
        last = name, figure.metric
        if figure.rate is not None:
            changed = f" Changed: {row['changed']}." if row["changed"] else ""
            points[figure.metric].append(
                {
                    "series": names.index(name),
                    "stretch": stretch,
                    "time": _milliseconds(row),
                    "rate": figure.rate,
                    "low": figure.low,
                    "high": figure.high,
                    "tip": f"{name}, {row['run_id']}: {figure.bounded} of {figure.size}.{changed}",
                }
            )
    times = sorted(set(map(_milliseconds, report.standing.trend)))
    return {
        metric: {"kind": "trend", "names": names, "times": times, "rows": own}
        for metric, own in points.items()
        if own
    }


def _milliseconds(row: Row) -> int:
    return int(row["started_at"].replace(tzinfo=UTC).timestamp() * 1000)


def nights(rows: Sequence[Row]) -> list[Row]:
    """The trend as a table, newest first: a row for each run and series."""
    found: dict[tuple[str, str], Row] = {}
    for row in sorted(rows, key=itemgetter("started_at"), reverse=True):
        name = series_name(row["model"], row["modality"])
        night = found.setdefault((row["run_id"], name), row | {"name": name, "figures": {}})
        night["figures"][row["metric"]] = Figure.of(row)
    return list(found.values())
