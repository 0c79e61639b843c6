"""The HTML page: one file, which loads nothing and runs only its own two scripts."""

from __future__ import annotations

import base64
import hashlib
import shutil
from bisect import bisect_left
from functools import cache
from pathlib import Path
from typing import IO, Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from flipwatch.analysis import rendering, wording
from flipwatch.report import charts
from flipwatch.report.content import Report
from flipwatch.report.figures import LABELS, PAIR_RATES, REPLY_RATES, Figure, link
from flipwatch.report.items import FINDINGS, ITEM_COLUMNS, SAMPLE_COLUMNS
from flipwatch.report.packing import Packed
from flipwatch.report.standing import cell_filters, check_figure

_STATIC = Path(__file__).with_name("static")
_SCRIPTS = ("dom", "store", "filters", "diff", "pair", "explorer", "charts")
_LEVELS = (0.05, 0.15, 0.3, 0.5, 1.0)  # the upper ends of the heat map's shades
_SIGNS = {"pass": "✓", "fail": "✕", "undecided": "?", "skipped": "–", "none": "!"}


@cache
def _chart_library() -> str:
    import vl_convert

    notice = (
        "/* Vega, Vega-Lite and Vega-Embed: BSD-3-Clause, copyright University of Washington "
        "Interactive Data Lab. D3: ISC, copyright Mike Bostock. Bundled by vl-convert. */"
    )
    # The second argument defaults to the newest Vega-Lite that is installed.
    return f"{notice}(() => {{{vl_convert.javascript_bundle(None)}\n}})();"  # type: ignore[arg-type]


def _own_script() -> str:
    code = "\n".join((_STATIC / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    start = "startExplorer();\nstartCharts();"
    return f'addEventListener("DOMContentLoaded", () => {{\n"use strict";\n{code}\n{start}\n}});'


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _short(rate: float) -> str:
    """In whole percents, but never 0% or 100% when it is not."""
    rounded = f"{rate:.0%}"
    return rounded if rate in (0, 1) else {"0%": "<1%", "100%": ">99%"}.get(rounded, rounded)


def _code(text: str) -> Markup:
    """Our own sentences put commands between backticks."""
    parts = text.split("`")
    return (
        Markup().join(
            Markup("<code>{}</code>").format(part) if at % 2 else part
            for at, part in enumerate(parts)
        )
        if len(parts) % 2
        else Markup.escape(text)
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("flipwatch.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {}  # keep the order of keys
    environment.filters |= {
        "count": wording.count,
        "excerpt": wording.excerpt,
        "percent": wording.percent,
        "short": _short,
        "code": _code,
        "bound": lambda text: (
            text.removeprefix("count ").replace("<=", "at most").replace(">=", "at least")
        ),
        "number": "{:,}".format,
        "words": lambda name: name.replace("_", " "),
        "moment": lambda stamp: f"{stamp[:10]} {stamp[11:16]} UTC",
        "level": lambda rate: bisect_left(_LEVELS, rate) + 1 if rate else 0,
        "json": lambda value: orjson.dumps(value).decode(),
    }
    environment.globals |= {
        "labels": LABELS,
        "levels": _LEVELS,
        "signs": _SIGNS,
        "link": link,
        "charts": charts,
        "rendering": rendering,
        "interval": wording.interval,
        "check_figure": check_figure,
        "cell_filters": cell_filters,
        "figure_of": Figure.of,
    }
    return environment


def write_page(report: Report, packed: Packed, blocks: IO[str], out: IO[str]) -> None:
    scripts = (_chart_library(), _own_script())
    style = (_STATIC / "report.css").read_text(encoding="utf-8")
    settings: dict[str, Any] = {
        "redacted": report.redacted,
        "pruned": report.run.manifest.pruned_at is not None,
        "whole": packed.whole,
        "models": len(report.scope.models),
        "findings": FINDINGS,
        "itemColumns": ITEM_COLUMNS,
        "sampleColumns": SAMPLE_COLUMNS,
        "pairRates": PAIR_RATES,
        "replyRates": REPLY_RATES,
    }
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_digest, scripts))}; "
        f"style-src {_digest(style)}; img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = _environment().get_template("page.html")
    out.writelines(
        page.generate(
            report=report,
            packed=packed,
            redacted=report.redacted,
            settings=settings,
            policy=policy,
            style=Markup(style),
            scripts=map(Markup, scripts),
        )
    )
    blocks.seek(0)
    shutil.copyfileobj(blocks, out)
    out.write("</body>\n</html>\n")
