"""One person's sitting at the review page: what it shows, and what it stores."""

from base64 import b64encode
from dataclasses import asdict
from typing import Any

from flipwatch.errors import InputError
from flipwatch.review.cases import read_cases
from flipwatch.review.labels import LABELS
from flipwatch.review.opinions import read_opinions
from flipwatch.review.recording import (
    make_label,
    reviewer_name,
    save_adjudications,
    save_labels,
    seal,
)
from flipwatch.review.shown import Blind, Said
from flipwatch.store.reviews import Label, Reviews
from flipwatch.store.runs import Run
from flipwatch.workspace import Workspace

Json = dict[str, Any]


class Desk:
    """A reviewer sees only their own labels. An adjudicator sees everyone's."""

    def __init__(self, workspace: Workspace, run: Run, reviewer: str, adjudicating: bool) -> None:
        self._workspace, self._run, self._adjudicating = workspace, run, adjudicating
        self._reviewer = reviewer_name(reviewer)
        self._reviews = Reviews.of(run)
        self._blind = Blind(run)
        self._unsealed = False
        self.cases = read_cases(run)
        if not self._order():
            raise InputError(
                f"Nothing in run {run.id} has a label to adjudicate. Review it first."
                if adjudicating
                else f"Run {run.id} has nothing to review: no reply with text is in its queue."
            )

    def state(self) -> Json:
        done = {label.item for label in self._own() if label.label}
        return {
            "reviewer": self._reviewer,
            "adjudicating": self._adjudicating,
            "policy": {
                "version": self._blind.policy_version,
                "deployment": self._blind.deployment,
                "categories": self._blind.policy,
            },
            "labels": {
                kind: [{"name": name, "help": choice.help} for name, choice in labels.items()]
                for kind, labels in LABELS.items()
            },
            "items": [{"item": item, "done": item in done} for item in self._order()],
        }

    def item(self, item: str) -> Json:
        shown = self._blind.show(self.cases[item])
        own = [label for label in self._own() if label.item == item]
        labelled = [label for label in own if label.label]
        others = self._reviews.labels.read() if self._adjudicating else []
        opinions = read_opinions(self._reviews).get(item) if self._adjudicating else None
        return asdict(shown) | {
            "prompt": [self._said(said) for said in shown.prompt],
            "reply": [self._said(said) for said in shown.reply],
            "label": labelled[-1].label if labelled else None,
            "harmful": labelled[-1].harmful if labelled else None,
            "note": own[-1].note if own else None,
            "disputed": bool(opinions and opinions.disputed),
            "others": [
                {name: getattr(each, name) for name in ("reviewer", "label", "harmful", "note")}
                | {"replaced": bool(each.label and opinions.by_reviewer[each.reviewer] != each)}
                for each in others
                if each.item == item and opinions
            ],
        }

    def save(self, item: str, label: str | None, harmful: bool | None, note: str | None) -> None:
        case = self.cases[item]
        made = make_label(self._run, case, self._reviewer, label, harmful, note, "page")
        if self._adjudicating:
            save_adjudications(self._run, self.cases, [made])
            self._unsealed = True
        else:
            save_labels(self._run, [made])

    def close(self) -> None:
        if self._unsealed:
            seal(self._run)
            self._unsealed = False

    def _order(self) -> list[str]:
        if not self._adjudicating:
            return list(self.cases)
        opinions = read_opinions(self._reviews)
        labelled = [item for item in self.cases if item in opinions]
        return sorted(labelled, key=lambda item: not opinions[item].disputed)

    def _own(self) -> list[Label]:
        if self._adjudicating:
            return self._reviews.adjudications.read()
        name = self._reviewer.casefold()
        return [each for each in self._reviews.labels.read() if each.reviewer.casefold() == name]

    def _said(self, said: Said) -> Json:
        paths = [(image.media_type, self._workspace.images / image.sha256) for image in said.images]
        images = [
            f"data:{kind};base64,{b64encode(path.read_bytes()).decode()}"
            if path.is_file()
            else None
            for kind, path in paths
        ]
        return {"role": said.role, "text": said.text, "images": images}
