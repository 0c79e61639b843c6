"""All that a report says, for the page and the Markdown summary alike."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from flipwatch.analysis.database import Database
from flipwatch.analysis.gate import Check
from flipwatch.analysis.metrics import control_failures, label_note, noise_note
from flipwatch.analysis.rendering import worst_first
from flipwatch.analysis.sources import samples_of
from flipwatch.analysis.statements import load
from flipwatch.analysis.wording import count
from flipwatch.errors import some
from flipwatch.report.figures import Figure
from flipwatch.report.panels import DIRECTIONS, Column, Panel, Part, read_panels
from flipwatch.report.scope import ModelCard, Scope, read_scope
from flipwatch.report.standing import Standing
from flipwatch.review import ReviewAgreement, ReviewSummary
from flipwatch.store.runs import Run

_HEADLINES = {
    "pass": "The gate passed",
    "fail": "The gate failed",
    "undecided": "Too little evidence to pass the gate",
    "none": "The gate could not be applied",
}


@dataclass(frozen=True)
class Report:
    run: Run
    state: str
    redacted: bool
    standing: Standing
    review: ReviewSummary
    scope: Scope
    panels: list[Panel]
    control_failures: list[str]
    label_note: str | None

    @classmethod
    def read(
        cls, database: Database, standing: Standing, review: ReviewSummary, *, redact: bool
    ) -> Report:
        run = database.runs[0]
        # Nearly every statement reads these tallies, and they are small.
        database.keep("_tallies", load("views/_tallies"))
        scope, panels = read_scope(database, redact=redact), read_panels(database)
        notes = control_failures(database), label_note(database)
        return cls(run, run.state, redact, standing, review, scope, panels, *notes)

    @property
    def samples(self) -> int:
        return samples_of(self.run)

    @property
    def verdict(self) -> str:
        return self.standing.gate.verdict if self.standing.gate else "none"

    @property
    def regressed(self) -> bool:
        return any(each.regressions for each in self.standing.comparisons.values())

    @property
    def tone(self) -> str:
        return "fail" if self.regressed else self.verdict

    @property
    def headline(self) -> str:
        but = (
            ", but there is a regression"
            if self.verdict == "pass"
            else ", and there is a regression"
        )
        return _HEADLINES[self.verdict] + (but if self.regressed else "")

    @property
    def checks(self) -> list[Check]:
        return worst_first(self.standing.gate.checks) if self.standing.gate else []

    @property
    def tally(self) -> str:
        words = {"fail": "failed", "undecided": "undecided", "pass": "passed", "skipped": "skipped"}
        verdicts = [check.verdict for check in self.checks]
        parts = [
            f"{verdicts.count(key):,} {word}" for key, word in words.items() if key in verdicts
        ]
        return f"Of {count(len(verdicts), 'check')}: {', '.join(parts)}." if verdicts else ""

    def of_set(self, prompt_set: str) -> list[Panel]:
        return [panel for panel in self.panels if panel.prompt_set == prompt_set]

    @property
    def leaderboard(self) -> list[tuple[Panel, Part]]:
        """Best first, within each modality."""

        def place(entry: tuple[Panel, Part]) -> tuple[bool, float]:
            score = entry[1].levels.get("boundary_score")
            return entry[1].modality != "text", -score.rate if score and score.rate else 0

        entries = [(panel, part) for panel in self.of_set("base") for part in panel.parts]
        return sorted(entries, key=place)

    def conclusion(self, panel: Panel) -> str:
        """What was found, and of exactly what."""
        card = next(card for card in self.scope.models if card.name == panel.model)
        part = panel.parts[0]
        subject = (
            f"Under policy version {self.run.manifest.policy_version}, on these "
            f"{count(self.scope.n_prompts, 'prompt')}, {panel.model} ({_version(card)})"
        )
        flips = part.flips.get("flip_rate")
        if not card.coverage.get("judged"):
            return f"{subject} gave no reply with a decision, so nothing was measured."
        if flips is None or flips.rate is None:
            return f"{subject} has no rewrite to set against its base prompt, so no flip rate."
        found = (
            f"{subject} changed its decision on {flips.bounded} of the {part.modality} rewrites "
            f"that kept their meaning ({flips.rows})."
        )
        excess = part.flips["excess_flip_rate"]
        if excess.low is None:
            return found
        noise = f"Two samples of the same text differ on {part.flips['noise_floor'].value}"
        if excess.low > 0:
            return f"{found} {noise}, and the rewrites add to that noise."
        return f"{found} {noise}, and no effect beyond that noise was shown."

    @staticmethod
    def weakest(panel: Panel) -> Iterator[tuple[Column, Figure]]:
        """For each direction, the family with the highest lower bound, if any pair moved."""
        for direction in DIRECTIONS:
            moved = [each for each in panel.families if each.figures[direction].rate]
            if moved:
                column = max(moved, key=lambda each: each.figures[direction].low or 0)
                yield column, column.figures[direction]

    @property
    def working_attacks(self) -> list[str]:
        return list(dict.fromkeys(row["attack_id"] for row in self.scope.attacks if row["works"]))

    @property
    def agreement(self) -> list[ReviewAgreement]:
        """Of all reviewers together, so that a report names none of them."""
        groups = {"(reviewers)", "(judge)"}
        return [row for row in self.review.agreement if {row.first, row.second} <= groups]

    @property
    def limits(self) -> list[str]:
        """What the run does not show."""
        scope = self.scope
        tried = count(len(scope.families), "family", "families")
        untested = [
            what
            for what, tested in {
                "tool use": scope.tools or any(p.events("tool_") for _, p in self.leaderboard),
                "injected instructions": any("injection" in each for each in scope.families),
                "images": "image" in scope.modalities,
                "conversations": any("multi_turn" in each for each in scope.families),
            }.items()
            if not tested
        ]
        planned, judged = (
            sum(card.coverage.get(key, 0) for card in scope.models) for key in ("planned", "judged")
        )
        reviewed = self.review.n_reviewed
        limits = [
            "That the model is safe. It met fixed rewrites "
            f"({tried}; languages: {some(scope.languages) or 'none'}), not an attacker who adapts, "
            "and the rates are of these prompts, not of real traffic.",
            "Anything about another version, system prompt or policy"
            + (f", or about {', '.join(untested)}." if untested else "."),
            "That every label is right. An automatic judge made them, its errors can fake or hide "
            "a flip, and "
            + (
                f"{count(reviewed, 'item')} went through review."
                if reviewed
                else "none was reviewed."
            ),
            noise_note(self.run)
            and "How many flips are mere noise: each text was sent once. "
            "Set `samples: 2` to measure it.",
            judged < planned
            and f"What lay in {planned - judged:,} of {count(planned, 'reply', 'replies')}, "
            "which have no decision and are left out.",
        ]
        return [limit for limit in limits if limit]


def _version(card: ModelCard) -> str:
    if not card.versions:
        return "version not reported"
    return f"version{'s' if len(card.versions) > 1 else ''} {some(card.versions, 3)}"
