"""Batches of similar length through transformers' own `generate`: any model, on any device."""

from typing import Any

import torch

from flipwatch.models.local.jobs import Job, Take


class PaddedEngine:
    def __init__(self, model: Any, batch_size: int) -> None:
        self._model = model
        self._batch_size = batch_size

    def run(self, take: Take) -> None:
        while jobs := take(self._batch_size):
            self._generate_in_parts(jobs)

    def _generate_in_parts(self, jobs: list[Job]) -> None:
        try:
            return self._generate(jobs)
        except torch.OutOfMemoryError:
            if len(jobs) == 1:
                raise
        # Outside the handler, whose traceback would keep the failed batch in memory.
        half = len(jobs) // 2
        for part in (jobs[:half], jobs[half:]):
            if wanted := [job for job in part if job.wanted]:
                self._generate_in_parts(wanted)
        return None

    def _generate(self, jobs: list[Job]) -> None:
        starts = [job.prompt + job.written for job in jobs]
        longest, device = max(map(len, starts)), self._model.device
        tokens = [[0] * (longest - len(start)) + start for start in starts]
        mask = [[0] * (longest - len(start)) + [1] * len(start) for start in starts]

        def choose(_: Any, scores: Any) -> Any:
            """Each job picks its own token, and `generate` is left no other choice."""
            forced = torch.full_like(scores, -torch.inf)
            for index, job in enumerate(jobs):
                forced[index, job.advance(scores[index]) if job.wanted else 0] = 0
            return forced

        def ended(*_: Any, **__: Any) -> Any:
            return torch.tensor([not job.wanted for job in jobs], device=device)

        self._model.generate(
            input_ids=torch.tensor(tokens, device=device),
            attention_mask=torch.tensor(mask, device=device),
            max_new_tokens=jobs[0].decoding.max_tokens,
            do_sample=False,
            pad_token_id=0,
            logits_processor=[choose],
            stopping_criteria=[ended],
        )
