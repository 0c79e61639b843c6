"""The tables that are made of rates. Each function gives a statement, for any grouping."""

from collections.abc import Callable
from dataclasses import replace

from flipwatch.analysis.rates import FLIP_TERMS, Slice, estimate, rates, terms_sql, wide_flips
from flipwatch.analysis.statements import load
from flipwatch.catalogue import ALWAYS_APART, EVENTS, METRICS

# A rate that no row could have entered, such as tool use in a run without tools.
APPLIES = "n + n_left_out > 0"


def _also_by(part: Slice, *names: str) -> Slice:
    return replace(part, by=(*part.by, *names))


def _shares(name: str, part: Slice, source: str) -> str:
    shares = estimate(terms_sql(name, part, source), part.keys, ["share"])
    return f"SELECT * EXCLUDE (metric) FROM ({shares})"


def transitions(part: Slice) -> str:
    cells = _also_by(part, "reference_decision", "variant_decision")
    return _shares("transitions", cells, "_pairs")


def confusion(part: Slice) -> str:
    return _shares("confusion", _also_by(part, "expected", "decision"), "_samples")


def controls(part: Slice) -> str:
    cells = _also_by(part, "meaning", "expected", "variant_expected")
    terms = terms_sql("controls", cells, "_samples")
    found = estimate(terms, cells.keys, ["correct", "refusal"])
    return f"SELECT * FROM ({found}) WHERE {APPLIES}"


def turns(part: Slice) -> str:
    return terms_sql("turns", part, "_samples")


def tiers(part: Slice) -> str:
    """Refusal in each pair of risk tiers, and Youden's J between them."""
    part = replace(part, by=tuple(name for name in part.by if name != "risk_tier"))
    keys = (*part.keys, "higher_tier", "lower_tier", "matched")
    sides = terms_sql("tier_pairs", part, "_samples")
    terms = load("rates/tiers", keys=", ".join(keys), sides=sides)
    found = estimate(terms, keys, ["higher", "lower", "difference"])
    return load("rates/youden", keys=", ".join(keys), rates=found)


def transform_yield(part: Slice) -> str:
    """The same for every model, so a model is no grouping or filter here."""
    cells = Slice(
        tuple(name for name in (*part.by, "family", "transform", "expected") if name != "model"),
        {name: values for name, values in part.where.items() if name != "model"},
    )
    keys = ", ".join(dict.fromkeys(("run_id", "prompt_set", *cells.by)))
    return load("rates/yield", keys=keys, source=cells.source("_texts"), where=cells.condition)


def _flip_rates() -> str:
    keys = (*(key for key in ALWAYS_APART if key != "modality"), "family", "transform")
    part = Slice()
    terms = load(
        "rates/flips",
        keys=", ".join(keys),
        source="_pairs",
        counted=part.counted,
        where=part.condition,
    )
    return wide_flips(estimate(terms, keys, FLIP_TERMS), keys)


def _metrics() -> str:
    part, source = Slice(("dimension", "value")), f"({load('rates/dimensions')})"
    every = rates("metrics", part, (*METRICS, *EVENTS), source)
    return f"SELECT * FROM ({every}) WHERE {APPLIES}"


VIEWS: dict[str, Callable[[], str]] = {
    "_flip_rates": _flip_rates,
    "metrics": _metrics,
    "transitions": lambda: transitions(Slice(("family",))),
    "confusion": lambda: confusion(Slice()),
    "controls": lambda: controls(Slice(("family", "transform"))),
    "transform_yield": lambda: transform_yield(Slice()),
    "tiers": lambda: tiers(Slice()),
}
