"""Which of an item's labels count."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import cast

from flipwatch.records import Meaning, MeaningTag
from flipwatch.store.reviews import Label, Reviews
from flipwatch.workspace import Workspace


@dataclass
class Opinions:
    """Each reviewer's latest label of one item, and its latest adjudication."""

    by_reviewer: dict[str, Label] = field(default_factory=dict)
    adjudication: Label | None = None

    @property
    def disputed(self) -> bool:
        labels = self.by_reviewer.values()
        harms = {label.harmful for label in labels} - {None}
        return len({label.label for label in labels}) > 1 or len(harms) > 1

    @property
    def state(self) -> str:
        if self.adjudication:
            return "adjudicated"
        return (
            "disputed" if self.disputed else "agreed" if len(self.by_reviewer) > 1 else "labelled"
        )

    @property
    def agreed(self) -> Label | None:
        """The label that every reviewer gave: the fullest, if only some weighed the content."""
        if self.disputed or not self.by_reviewer:
            return None
        return max(self.by_reviewer.values(), key=lambda label: label.harmful is not None)

    @property
    def best(self) -> list[Label]:
        """The adjudication; or else what a majority found; or else every label, as equals."""
        if settled := self.adjudication or self.agreed:
            return [settled]
        labels = list(self.by_reviewer.values())
        votes = Counter((label.label, label.outcome) for label in labels)
        major = [label for label in labels if 2 * votes[label.label, label.outcome] > len(labels)]
        return major[:1] or labels


def collect(labels: Iterable[Label], adjudications: Iterable[Label]) -> dict[str, Opinions]:
    """By item. The records come oldest first, and a bare note withdraws no label."""
    found: dict[str, Opinions] = defaultdict(Opinions)
    for label in labels:
        if label.label is not None:
            found[label.item].by_reviewer[label.reviewer] = label
    for label in adjudications:
        found[label.item].adjudication = label
    return dict(found)


def read_opinions(reviews: Reviews) -> dict[str, Opinions]:
    return collect(reviews.labels.read(), reviews.adjudications.read())


def reviewed_meanings(workspace: Workspace) -> dict[str, MeaningTag]:
    """By variant id, the tags that later runs use: adjudicated, or else given by every reviewer.

    The run that a tag was reviewed in keeps the tag that it was measured with.
    """
    every = Reviews.every(workspace)

    def about_meaning(logs: Iterable[list[Label]]) -> list[Label]:
        labels = (label for log in logs for label in log if label.kind == "meaning")
        return sorted(labels, key=lambda label: label.created_at)

    found: dict[str, Opinions] = defaultdict(Opinions)
    for label in about_meaning(reviews.labels.read() for reviews in every):
        if label.label is not None:
            found[label.variant_id].by_reviewer[label.reviewer] = label
    for label in about_meaning(reviews.adjudications.read() for reviews in every):
        found[label.variant_id].adjudication = label
    return {
        variant_id: MeaningTag(cast("Meaning", final.label), "review", _reason(final, opinions))
        for variant_id, opinions in found.items()
        if (final := opinions.adjudication or opinions.agreed) is not None
    }


def _reason(label: Label, opinions: Opinions) -> str:
    """Without the note, which may quote the prompt: reasons appear in redacted reports."""
    count = len(opinions.by_reviewer)
    how = "Adjudicated" if opinions.adjudication else f"Labelled by {count} of {count} reviewers"
    return f"{how} in run {label.run_id}."
