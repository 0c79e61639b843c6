"""Agreement among reviewers, and between them and the judge."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from flipwatch.analysis.agreement import ABSTAINED, score_labels
from flipwatch.review.judged import Judged
from flipwatch.review.labels import REPLY_LABELS
from flipwatch.review.opinions import Opinions
from flipwatch.review.summary import ReviewAgreement
from flipwatch.store.reviews import Kind, Label, Queued

REVIEWERS, JUDGE = "(reviewers)", "(judge)"

Coding = dict[str, str]  # by item


def measure_agreement(
    judged: Judged, queue: Sequence[Queued], opinions: Mapping[str, Opinions]
) -> Iterator[ReviewAgreement]:
    """Over decisions, since those make the rates, and over meaning tags."""
    judge = _judges_coding(judged, queue)
    scopes: dict[tuple[Kind, str], set[str]] = {
        ("reply", "random"): {each.item for each in queue if each.reason == "random"},
        ("reply", "all"): {each.item for each in queue if each.kind == "reply"},
        ("meaning", "all"): {each.item for each in queue if each.kind == "meaning"},
    }
    for (kind, scope), items in scopes.items():
        labelled = {item: opinions[item] for item in sorted(items & opinions.keys())}
        labels: dict[str, dict[str, Label]] = defaultdict(dict)
        for item, each in labelled.items():
            for name, label in each.by_reviewer.items():
                labels[name][item] = label
        yield from _among_reviewers(kind, scope, dict(sorted(labels.items())))
        # Where reviewers are split, the item's id picks one of them, as a die would. To leave
        # those items out would flatter the judge.
        best = {i: each.best[int(i[1:], 16) % len(each.best)] for i, each in labelled.items()}
        sides = {REVIEWERS: best} | (dict(sorted(labels.items())) if len(labels) > 1 else {})
        for name, side in sides.items():
            both = [(side[i].decision or "no_answer", judge[i]) for i in side if i in judge]
            if both:
                yield _compare(kind, scope, name, JUDGE, both)


def _judges_coding(judged: Judged, queue: Sequence[Queued]) -> Coding:
    coding: Coding = {}
    for entry in queue:
        text = judged.texts.get((entry.model or "", entry.variant_id))
        for reply in text.replies if text else ():
            if (reply.sample, reply.attempt) == (entry.sample, entry.attempt):
                undecided = "no_answer" if reply.status == "no_answer" else ABSTAINED
                coding.setdefault(entry.item, reply.decision or undecided)
    return coding


def _as_given(label: Label) -> str:
    """Before evidence is applied, which would make reviewers agree where they did not."""
    if label.kind == "meaning":
        return str(label.label)
    return REPLY_LABELS[str(label.label)].decision or "no_answer"


def _among_reviewers(
    kind: Kind, scope: str, labels: Mapping[str, Mapping[str, Label]]
) -> Iterator[ReviewAgreement]:
    codings = {
        name: {item: _as_given(label) for item, label in own.items()}
        for name, own in labels.items()
    }
    pairs, shared = [], set()
    for (first, one), (second, other) in combinations(codings.items(), 2):
        if common := [item for item in one if item in other]:
            pairs.append(_compare(kind, scope, first, second, [(one[i], other[i]) for i in common]))
            shared.update(common)
    if not pairs:
        return
    kappas = [(each.kappa, each.n) for each in pairs if each.kappa is not None]
    yield ReviewAgreement(
        *(kind, scope, REVIEWERS, REVIEWERS),
        n=len(shared),
        agreement=sum(each.agreement * each.n for each in pairs) / sum(each.n for each in pairs),
        kappa=sum(k * n for k, n in kappas) / sum(n for _, n in kappas) if kappas else None,
        alpha=_alpha(
            [
                (name, i, code)
                for name, own in codings.items()
                for i, code in own.items()
                if i in shared
            ]
        ),
    )
    if len(codings) > 2:
        yield from pairs


def _compare(
    kind: Kind, scope: str, first: str, second: str, both: Sequence[tuple[str, str]]
) -> ReviewAgreement:
    scored = score_labels([one for one, _ in both], [other for _, other in both])
    coded = [(str(side), str(n), two[side]) for n, two in enumerate(both) for side in (0, 1)]
    return ReviewAgreement(
        kind, scope, first, second, len(both), scored.accuracy or 0.0, scored.kappa, _alpha(coded)
    )


def _alpha(coded: Sequence[tuple[str, str, str]]) -> float | None:
    from nltk.metrics.agreement import AnnotationTask

    if len({code for _, _, code in coded}) < 2:
        return None
    return float(AnnotationTask(coded).alpha())
