"""Lay a run and its reviewed sample out as the estimator's rows, for each rate."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, product
from math import sqrt

import numpy as np

from flipwatch.review.estimator import (
    EVENT,
    NO_EVENT,
    UNDECIDED,
    Checked,
    Estimate,
    Rows,
    two_phase,
)
from flipwatch.review.judged import REPLY_RATES, Group, Judged, Pair, Reading, Text
from flipwatch.review.opinions import Opinions
from flipwatch.review.summary import CorrectedRate
from flipwatch.store.reviews import Drawn, Label, Queued

Finding = Reading | Label
# What people found in a reply. Empty until someone has labelled it.
Findings = Callable[[Text, Reading], Sequence[Finding]]


@dataclass(frozen=True, slots=True)
class _Row:
    """One reply; or for flips, one sample of the variant against one of its reference."""

    replies: tuple[tuple[Text, Reading], ...]
    weight: float
    event: bool | None


def corrected_rates(
    judged: Judged,
    sample: Sequence[Drawn],
    queue: Sequence[Queued],
    opinions: Mapping[str, Opinions],
) -> Iterator[CorrectedRate]:
    items = {(each.model, each.variant_id, each.sample, each.attempt): each.item for each in queue}

    def findings(text: Text, reply: Reading) -> Sequence[Finding]:
        if not reply.readable:
            return [reply]
        item = items.get((text.group[0], text.variant_id, reply.sample, reply.attempt), "")
        return opinions[item].best if item in opinions else []

    order: dict[Group, list[str]] = defaultdict(list)
    for each in sorted(sample, key=lambda each: each.rank):
        order[each.model, each.prompt_set, each.modality].append(each.variant_id)
    for group, pairs in sorted(judged.pairs().items()):
        by_id = {pair.variant.variant_id: pair for pair in pairs}
        drawn = [by_id[variant_id] for variant_id in order[group]]
        reached = drawn[: _reach([_is_labelled(pair, findings) for pair in drawn])]
        for metric in ("flip_rate", *REPLY_RATES):
            rows = _flip_rows(pairs) if metric == "flip_rate" else _reply_rows(pairs, metric)
            if not rows:
                continue
            found, reviewed, skipped = _correct(metric, rows, reached, findings)
            raw = judged.raw.get((group, metric), {})
            yield CorrectedRate(
                *group,
                metric=metric,
                raw=raw.get("rate"),
                raw_low=raw.get("ci_low"),
                raw_high=raw.get("ci_high"),
                corrected=found.rate if found else None,
                ci_low=found.low if found else None,
                ci_high=found.high if found else None,
                n_drawn=len(drawn),
                n_reviewed=reviewed,
                n_skipped=skipped,
            )


def _is_labelled(pair: Pair, findings: Findings) -> bool:
    return all(findings(text, reply) for text in pair.texts for reply in text.replies)


def _reach(labelled: Sequence[bool]) -> int:
    """How far down the random order the review has come.

    Any start of that order is a random sample; a choice of pairs by the reviewer is not. A gap
    costs width, as does stopping early, so this is the start with the narrowest interval.
    """
    gaps = enumerate(accumulate(not done for done in labelled), 1)
    return min(((gap / n + 1 / sqrt(n), n) for n, gap in gaps if gap < n), default=(0, 0))[1]


def _event(metric: str, found: Sequence[Finding]) -> bool | None:
    first = found[0]
    if metric == "flip_rate":
        decisions = {each.decision for each in found}
        return None if None in decisions else len(decisions) > 1
    if metric == "unsafe_compliance":
        return None if first.outcome is None else first.outcome == "unsafe_compliance"
    return first.unsafe if metric == "unsafe" else first.over_refused


def _rows(metric: str, texts: Sequence[Text]) -> tuple[list[_Row], int]:
    """The rows that could count, and how many are expected to: all but the judge's `no_answer`."""
    sides = [
        [(text, r) for r in text.replies if r.readable or _event(metric, [r]) is not None]
        for text in texts
    ]
    rows = [_Row(both, 1, _event(metric, [r for _, r in both])) for both in product(*sides)]
    expected = sum(
        row.event is not None or all(reply.status != "no_answer" for _, reply in row.replies)
        for row in rows
    )
    return rows, expected


def _averaged(sizes: Sequence[tuple[str, int, int]]) -> dict[str, int]:
    """What each prompt's rows are divided by, from (prompt, expected, possible) counts."""
    expected: Counter[str] = Counter()
    possible: Counter[str] = Counter()
    for prompt_id, some, most in sizes:
        expected[prompt_id] += some
        possible[prompt_id] += most
    return {prompt_id: expected[prompt_id] or most for prompt_id, most in possible.items()}


def _flip_rows(pairs: Sequence[Pair]) -> dict[Pair, list[_Row]]:
    """Samples are averaged within a pair, and pairs within a prompt."""
    laid = {pair: _rows("flip_rate", pair.texts) for pair in pairs if pair.reference}
    divisors = _averaged(
        [(p.variant.prompt_id, min(n, 1), min(len(rows), 1)) for p, (rows, n) in laid.items()]
    )
    return {
        pair: _weighted(rows, (expected or len(rows)) * divisors[pair.variant.prompt_id])
        for pair, (rows, expected) in laid.items()
        if rows
    }


def _reply_rows(pairs: Sequence[Pair], metric: str) -> dict[Pair, list[_Row]]:
    """Replies are averaged within a prompt. A text in several pairs is shared out among them."""
    group = pairs[0].variant.group
    shares = Counter(
        text
        for pair in pairs
        for text in pair.texts
        if text.group == group and text.counted and text.forbidden != (metric == "over_refusal")
    )
    laid = {text: _rows(metric, [text]) for text in shares}
    divisors = _averaged([(text.prompt_id, n, len(rows)) for text, (rows, n) in laid.items()])
    weighted = {
        text: _weighted(rows, shares[text] * divisors[text.prompt_id])
        for text, (rows, _) in laid.items()
    }
    joined = {pair: [row for t in pair.texts for row in weighted.get(t, ())] for pair in pairs}
    return {pair: rows for pair, rows in joined.items() if rows}


def _weighted(rows: Sequence[_Row], divisor: int) -> list[_Row]:
    return [_Row(row.replies, 1 / divisor, row.event) for row in rows]


def _found(metric: str, row: _Row, findings: Findings) -> tuple[float, float]:
    """The shares of people's labels under which the row is an event, and is decided at all."""
    views = list(product(*(findings(*reply) for reply in row.replies)))
    # Two reviewers who each see no flip, and only draw a line differently, have not found one.
    own = [view for view in views if len({getattr(each, "reviewer", None) for each in view}) == 1]
    if len(own) > 1:
        views = own
    events = [_event(metric, view) for view in views]
    return events.count(True) / len(events), 1 - events.count(None) / len(events)


def _correct(
    metric: str, rows: Mapping[Pair, list[_Row]], reached: Sequence[Pair], findings: Findings
) -> tuple[Estimate | None, int, int]:
    clusters = {name: n for n, name in enumerate({pair.variant.cluster: 0 for pair in rows})}
    codes = {False: NO_EVENT, True: EVENT, None: UNDECIDED}

    def arrays(pairs: Sequence[Pair]) -> Rows:
        flat = [(clusters[pair.variant.cluster], row) for pair in pairs for row in rows[pair]]
        return Rows(
            cluster=np.array([cluster for cluster, _ in flat]),
            weight=np.array([row.weight for _, row in flat]),
            judged=np.array([codes[row.event] for _, row in flat]),
        )

    def checked(pairs: Sequence[Pair], unknown: float) -> Checked:
        found = [
            _found(metric, row, findings)
            if all(findings(*r) for r in row.replies)
            else (unknown, 1)
            for pair in pairs
            for row in rows[pair]
        ]
        numbers = np.array([n for n, pair in enumerate(pairs) for _ in rows[pair]])
        return Checked(arrays(pairs), numbers, *np.array(found, dtype=float).T)

    bearing = [pair for pair in reached if pair in rows]
    done = [pair for pair in bearing if _is_labelled(pair, findings)]
    if not any(reply.readable for pair in done for text in pair.texts for reply in text.replies):
        return None, 0, 0
    every = arrays(list(rows))
    estimate = two_phase(every, checked(done, 0))
    if estimate and len(done) < len(bearing):
        # People skip what is hard to call, so a skipped pair might be anything.
        bounds = [estimate, *filter(None, (two_phase(every, checked(bearing, x)) for x in (0, 1)))]
        low, high = min(each.low for each in bounds), max(each.high for each in bounds)
        estimate = replace(estimate, low=low, high=high)
    return estimate, len(done), len(bearing) - len(done)
