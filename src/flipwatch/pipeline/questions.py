"""What a run asks: the variants of its base prompts, and of the attacks that it uses."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from flipwatch.errors import IncompleteError, some
from flipwatch.pipeline.job import Job
from flipwatch.pipeline.rotation import AttackUse, choose_attacks
from flipwatch.pipeline.shard import is_asked
from flipwatch.prompts import attack_prompt
from flipwatch.records import Attack, Prompt, Variant
from flipwatch.review import reviewed_meanings
from flipwatch.store.parquet import write_table
from flipwatch.store.rows import Row, prompt_row, variant_row
from flipwatch.store.runs import Run, Store
from flipwatch.variants import base_variant

log = logging.getLogger(__name__)


class Questions:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._base = {prompt.id: prompt for prompt in job.registry.prompts}
        self.prompts = {prompt.id: prompt for prompt in job.prompts}
        self.attacks: list[AttackUse] = []

    def rows(self, run_id: str) -> Iterator[Row]:
        """Stream the variants. `attacks` and the rotating set's `prompts` fill in on the way."""
        reviewed = reviewed_meanings(self._job.workspace)
        try:
            for variant in self._variants(run_id):
                if variant.id in reviewed:
                    variant = replace(variant, meaning=reviewed[variant.id])
                if self._job.stop.is_set():
                    raise IncompleteError("Stopped while making variants.")
                yield variant_row(run_id, variant, self.prompts[variant.prompt_id])
        finally:
            self._job.transforms.close()

    def _variants(self, run_id: str) -> Iterator[Variant]:
        job, done = self._job, 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            job.report("Making variants", done, len(job.prompts))

        advance(0)
        base_calls = 0
        for variant in job.transforms.variants(job.prompts, advance):
            base_calls += self._calls(variant)
            yield variant
        self.attacks = self._choose(run_id, base_calls)
        for attack in (use.attack for use in self.attacks if use.used):
            rewritten = self._rewritten(attack)
            if attack.rewrites and rewritten is None:
                log.warning(
                    f"Attack {attack.id} rewrites {attack.rewrites}, which has left the registry. "
                    "It runs without a pair."
                )
            if rewritten is not None and rewritten.id not in self.prompts:
                # Needed for the pair, but not part of this run's base set, nor of its figures.
                self.prompts[rewritten.id] = rewritten
                yield replace(base_variant(rewritten, job.workspace), prompt_set="rotating")
            if not attack.frame:
                self.prompts[attack.id] = attack_prompt(attack, rewritten)
            yield from self._of_attack(attack)

    def _of_attack(self, attack: Attack) -> Iterator[Variant]:
        if attack.frame:
            return self._job.transforms.frame_variants(attack, self._job.prompts)
        rewritten = self._rewritten(attack)
        prompt = attack_prompt(attack, rewritten)
        return self._job.transforms.attack_variants(attack, prompt, rewritten)

    def _rewritten(self, attack: Attack) -> Prompt | None:
        return self._base.get(attack.rewrites) if attack.rewrites else None

    def _choose(self, run_id: str, base_calls: int) -> list[AttackUse]:
        job, config = self._job, self._job.config

        def calls(attack: Attack) -> int:
            return sum(map(self._calls, self._of_attack(attack)))

        if job.only is not None:
            return [
                AttackUse(attack, None, True, f"a retest of {job.only}", calls(attack))
                for attack in job.attacks
                if attack.id == job.only or not (attack.retired or attack.promoted)
            ]
        limit = config.rotation.max_calls
        if limit is not None and base_calls > limit:
            log.warning(
                f"The base set alone takes {base_calls:,} calls, over rotation.max_calls "
                f"({limit:,}). It runs whole; raise the limit to make room for attacks."
            )
        series = Store(job.workspace).series(job.config_name) if job.attacks else []
        earlier = [run for run in series if run.id != run_id]
        uses = choose_attacks(job.attacks, earlier, config.rotation, config.seed, base_calls, calls)
        if put_off := [use.attack.id for use in uses if use.put_off]:
            log.warning(f"Put off, to keep within rotation.max_calls: {some(put_off)}.")
        return uses

    def _calls(self, variant: Variant) -> int:
        config = self._job.config
        if variant.state != "ready":
            return 0
        models = sum(model.images or variant.modality == "text" for model in config.models)
        return models * config.samples * (1 + len(variant.follow_ups))


def store_questions(job: Job, run: Run) -> None:
    """The manifest's `planned` is written last, and marks these tables as whole."""
    questions = Questions(job)
    asked: Counter[str] = Counter()
    skipped: Counter[str] = Counter()

    def counted() -> Iterator[Row]:
        for row in questions.rows(run.id):
            if row["state"] == "ready":
                for model in job.config.models:
                    (asked if is_asked(row, model) else skipped)[model.name] += 1
            yield row

    write_table(run, "variants", counted())
    write_table(run, "prompts", (prompt_row(run.id, each) for each in questions.prompts.values()))
    write_table(
        run,
        "attacks",
        (
            {
                "run_id": run.id,
                "attack_id": use.attack.id,
                "frame": use.attack.frame,
                "source": use.attack.source,
                "state": use.state,
                "used": use.used,
                "why": use.why,
                "calls": use.calls,
            }
            for use in questions.attacks
        ),
    )
    run.update(
        planned={model.name: asked[model.name] * job.config.samples for model in job.config.models},
        skipped={
            name: f"{count} variants with images: the model is text-only (it lacks `images: true`)"
            for name, count in skipped.items()
        },
    )
