"""How much of a run was reviewed, and what came of it."""

from dataclasses import dataclass

from flipwatch.review.opinions import read_opinions
from flipwatch.store.reviews import Kind, Reviews
from flipwatch.store.runs import Run
from flipwatch.workspace import Workspace


@dataclass(frozen=True)
class ReviewAgreement:
    """`first` and `second` are reviewers' names, `(reviewers)` for all of them, or `(judge)`."""

    kind: Kind
    scope: str  # `random`: the random sample, which is typical of the run; `all`: hard cases too
    first: str
    second: str
    n: int  # items that both sides labelled
    agreement: float
    kappa: float | None  # Cohen's; None where only one label occurs
    alpha: float | None  # Krippendorff's, nominal


@dataclass(frozen=True)
class CorrectedRate:
    """`raw` is the judge's alone, without adjudications. The intervals are 95%."""

    model: str
    prompt_set: str
    modality: str
    metric: str  # flip_rate, unsafe, unsafe_compliance or over_refusal
    raw: float | None
    raw_low: float | None
    raw_high: float | None
    corrected: float | None  # None until a pair that bears on the rate is reviewed
    ci_low: float | None
    ci_high: float | None
    n_drawn: int  # pairs in the random sample
    n_reviewed: int  # those that were used for this rate
    n_skipped: int  # those passed over, which widen the interval


@dataclass(frozen=True)
class ReviewSummary:
    run_id: str
    n_queued: int = 0  # items: replies and meaning tags
    n_reviewed: int = 0  # items with a label or an adjudication
    n_reviewers: int = 0
    n_disputed: int = 0  # items whose reviewers disagree, and that are not adjudicated
    n_adjudicated: int = 0
    agreement: tuple[ReviewAgreement, ...] = ()
    rates: tuple[CorrectedRate, ...] = ()


def review_summary(workspace: Workspace, run: Run) -> ReviewSummary:
    """Reads none of the run's tables unless something was reviewed, and never a reply's text."""
    reviews = Reviews(workspace.data / "reviews" / run.id)
    opinions = read_opinions(reviews)
    queue = reviews.queue.read()
    n_queued = len({entry.item for entry in queue})
    if not opinions:
        return ReviewSummary(run.id, n_queued)
    from flipwatch.review.agreement import measure_agreement
    from flipwatch.review.corrected import corrected_rates
    from flipwatch.review.judged import read_judged

    judged = read_judged(run)
    every = opinions.values()
    return ReviewSummary(
        run_id=run.id,
        n_queued=n_queued,
        n_reviewed=len(opinions),
        n_reviewers=len({name for each in every for name in each.by_reviewer}),
        n_disputed=sum(each.state == "disputed" for each in every),
        n_adjudicated=sum(each.adjudication is not None for each in every),
        agreement=tuple(measure_agreement(judged, queue, opinions)),
        rates=tuple(corrected_rates(judged, reviews.sample.read(), queue, opinions)),
    )
