"""Requests as they wait for the model, and the thread that works through them."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

import torch


@dataclass(frozen=True)
class Decoding:
    temperature: float
    top_p: float | None
    max_tokens: int
    stop_tokens: Collection[int]


class Abandoned(Exception):  # noqa: N818 - no error: it unwinds a forward pass
    """Nobody waits for any of the rows being computed."""


@dataclass(eq=False)
class Job:
    prompt: list[int]
    decoding: Decoding
    seed: int
    written: list[int] = field(default_factory=list)
    finish_reason: Future[str] = field(default_factory=Future)
    _random: Any = None

    @property
    def wanted(self) -> bool:
        if not threading.main_thread().is_alive():  # or Python would wait for every job
            self.fail(RuntimeError("the process is ending"))
        return not self.finish_reason.done()

    def advance(self, logits: Any) -> int:
        """Choose the next token, and end the job if it is the last."""
        if not logits.max().isfinite():
            self.fail(ArithmeticError("the model's output is not finite. Use `dtype: float32`."))
            return 0
        token = self._sample(logits) if self.decoding.temperature else int(logits.argmax())
        with suppress(InvalidStateError):  # cancelled just now
            if token in self.decoding.stop_tokens:
                self.finish_reason.set_result("stop")
                return token
            self.written.append(token)
            if len(self.written) == self.decoding.max_tokens:
                self.finish_reason.set_result("length")
        return token

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):
            self.finish_reason.set_exception(error)

    def _sample(self, logits: Any) -> int:
        # Each job has its own generator, so that its reply does not depend on its batch.
        self._random = self._random or torch.Generator().manual_seed(self.seed)
        chances = (logits.float().cpu() / self.decoding.temperature).softmax(-1)
        if self.decoding.top_p is not None:
            ranked, order = chances.sort(descending=True)
            chances[order[ranked.cumsum(-1) - ranked >= self.decoding.top_p]] = 0
        return int(torch.multinomial(chances, 1, generator=self._random))


Take = Callable[[int], list[Job]]


class Engine(Protocol):
    def run(self, take: Take) -> None:
        """Work on jobs from `take(at_most)`, and return once every job taken has ended."""


class Worker:
    """Feeds an engine from a thread that lives only while there are jobs."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waiting: list[Job] = []
        self._taken: list[Job] = []
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def submit(self, jobs: list[Job]) -> None:
        with self._lock:
            self._waiting += jobs
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="flipwatch-model")
                self._thread.start()

    def close(self) -> None:
        with self._lock:
            jobs, thread = [*self._waiting, *self._taken], self._thread
        for job in jobs:
            job.finish_reason.cancel()
        if thread is not None:
            thread.join()

    def _take(self, count: int) -> list[Job]:
        """The oldest job, so that none starves, and those nearest to it in length."""
        with self._lock:
            waiting = [job for job in self._waiting if job.wanted]
            jobs = sorted(waiting, key=lambda job: abs(len(job.prompt) - len(waiting[0].prompt)))
            del jobs[count:]
            self._waiting = [job for job in waiting if job not in jobs]
            self._taken = [job for job in self._taken if job.wanted] + jobs
        return jobs

    def _work(self) -> None:
        while True:
            try:
                with torch.inference_mode(), suppress(Abandoned):
                    self._engine.run(self._take)
            except Exception as error:  # such as running out of memory: these rows are errors
                for job in self._taken:
                    job.fail(error)
            with self._lock:
                if not self._waiting:
                    self._thread = None
                    return
