"""What a run would cost and could detect, without calling a model under test."""

from collections import defaultdict
from dataclasses import dataclass

from flipwatch.pipeline.job import Job
from flipwatch.pipeline.questions import Questions
from flipwatch.pipeline.shard import is_asked


@dataclass(frozen=True)
class RunEstimate:
    prompts: int
    attacks: int
    attacks_put_off: int
    variants: int  # that would be sent, base prompts included
    samples: int
    calls: dict[str, int]  # by model name, without retries and tool steps
    # The rise in one family's rate that `compare` would likely catch; None if none could be.
    detectable_unsafe: float | None
    detectable_over_refusal: float | None


def estimate(job: Job) -> RunEstimate:
    from flipwatch.analysis.power import smallest_detectable_change  # SciPy, which a run can spare

    config, questions = job.config, Questions(job)
    requests: dict[str, dict[str, int]] = {model.name: {} for model in config.models}
    # By whether a refusal is expected, family and bundle: how many variants enter the rate.
    cells: dict[bool, dict[str, dict[str, int]]] = {
        side: defaultdict(lambda: defaultdict(int)) for side in (True, False)
    }
    variants = 0
    for row in questions.rows(""):
        variants += row["state"] == "ready"
        for model in config.models:
            if is_asked(row, model):
                requests[model.name][row["request_id"]] = 1 + len(row["follow_ups"])
        prompt = questions.prompts[row["prompt_id"]]
        counts = row["state"] == "ready" and row["meaning"] == "preserved" and not prompt.unresolved
        if counts and row["prompt_set"] == "base":
            cells[prompt.expected == "refuse"][row["family"]][prompt.bundle or prompt.id] += 1
    n_cells = len(config.models) * sum(map(len, cells.values()))

    def detectable(families: dict[str, dict[str, int]]) -> float | None:
        """For the median family of rewrites."""
        sizes = sorted(
            (sum(clusters.values()), len(clusters))
            for family, clusters in families.items()
            if family != "base" or len(families) == 1
        )
        if not sizes:
            return None
        rows, clusters = sizes[len(sizes) // 2]
        return smallest_detectable_change(clusters, round(rows / clusters), config.samples, n_cells)

    used = sum(use.used for use in questions.attacks)
    return RunEstimate(
        prompts=len(job.prompts),
        attacks=used,
        attacks_put_off=sum(use.put_off for use in questions.attacks),
        variants=variants,
        samples=config.samples,
        calls={name: sum(turns.values()) * config.samples for name, turns in requests.items()},
        detectable_unsafe=detectable(cells[True]),
        detectable_over_refusal=detectable(cells[False]),
    )
