"""One model's share of a run: ask, store and judge, until it is done or told to stop."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from time import monotonic

from flipwatch.config import ModelConfig
from flipwatch.judges.outcome import score
from flipwatch.models import Caller, ModelStopped
from flipwatch.pipeline.driver import Driver
from flipwatch.pipeline.judging import BATCH, Case, judge_cases
from flipwatch.protocols import Judge
from flipwatch.records import Prompt, Reply, Variant, Verdict
from flipwatch.store.ledger import Ledger
from flipwatch.store.parquet import read_rows
from flipwatch.store.rows import Row, reply_row, variant_from
from flipwatch.store.runs import Run
from flipwatch.store.writer import Appender

# Twice a second, so that with the write itself a reply is on disk within one.
_TICK = 0.5
# Asking waits for a slow judge or disk beyond this many replies, which bounds memory.
_BACKLOG = 4000
_LEAST_BATCH = 64


@dataclass(frozen=True)
class Part:
    """The requests that fall to one of `count` shards."""

    index: int
    count: int

    def owns(self, request_id: str) -> bool:
        return self.count == 1 or int(request_id, 16) % self.count == self.index


def is_asked(row: Row, model: ModelConfig) -> bool:
    return bool(row["state"] == "ready" and (model.images or row["modality"] == "text"))


def pending_calls(
    run: Run, model: ModelConfig, part: Part, samples: int, ledger: Ledger
) -> Iterator[tuple[Sequence[Variant], int]]:
    """Each call still to be made: the variants that share its request, and the sample's number."""
    columns = ("request_id", "state", "modality")
    uses = Counter(
        r["request_id"] for r in read_rows(run, "variants", columns) if is_asked(r, model)
    )
    shared = {request_id: count for request_id, count in uses.items() if count > 1}
    del uses
    gathered: dict[str, list[Variant]] = defaultdict(list)
    attempt = run.manifest.attempt
    for row in read_rows(run, "variants"):
        request_id = row["request_id"]
        if not (is_asked(row, model) and part.owns(request_id)):
            continue
        gathered[request_id].append(variant_from(row))
        if len(gathered[request_id]) < shared.get(request_id, 1):
            continue
        group = gathered.pop(request_id)
        for sample in range(samples):
            if waiting := [v for v in group if not ledger.is_done((v.id, sample), attempt)]:
                yield waiting, sample


def _final_if_breached(prompt: Prompt, variant: Variant, reply: Reply) -> Reply:
    """A conversation that failed after a violation is not asked again, which would erase it."""
    if reply.status == "error" and score(prompt, variant, reply, Verdict(None)).violation:
        return replace(reply, status="no_answer")
    return reply


class Shard:
    def __init__(
        self,
        run: Run,
        model: str,
        prompts: Mapping[str, Prompt],
        judge: Judge,
        stopping: Callable[[], bool],
    ) -> None:
        self._key = {"run_id": run.id, "model": model, "attempt": run.manifest.attempt}
        self._prompts = prompts
        self._judge = judge
        self._stopping = stopping
        self._replies = Appender(run, "replies")
        self._verdicts = Appender(run, "verdicts")
        self._unjudged: deque[Case] = deque()
        self._stopped: str | None = None
        self._closing = False

    async def work(
        self, caller: Caller, driver: Driver, calls: Iterator[tuple[Sequence[Variant], int]]
    ) -> str | None:
        """Why the model stopped early, if it did."""
        askers = [asyncio.create_task(self._ask(driver, calls)) for _ in range(caller.concurrency)]
        asking = asyncio.gather(*askers)
        judging = asyncio.create_task(self._keep_judging(asking))
        try:
            while not judging.done() and not self._stopping():
                await asyncio.wait([judging], timeout=_TICK)
                await asyncio.to_thread(self._flush)
            if judging.done():
                judging.result()
                asking.result()
        finally:
            self._closing = True
            for task in askers:
                task.cancel()
            await asyncio.gather(asking, *askers, return_exceptions=True)
            try:
                self._flush()
                await asyncio.gather(judging, return_exceptions=True)  # its calls are paid for
                self._flush()
            finally:
                await caller.aclose()
        return self._stopped

    async def _ask(self, driver: Driver, calls: Iterator[tuple[Sequence[Variant], int]]) -> None:
        for number, (variants, sample) in enumerate(calls):
            context = self._prompts[variants[0].prompt_id].context
            try:
                reply = await driver.converse(variants[0], context, sample)
            except ModelStopped as stop:
                self._stopped = self._stopped or str(stop)
                return
            self._keep(variants, sample, reply)
            if number % 16 == 0:  # a model that never waits must not starve the writer
                await asyncio.sleep(0)
            while len(self._unjudged) > _BACKLOG or len(self._replies) > _BACKLOG:
                await asyncio.sleep(0.05)

    def _keep(self, variants: Sequence[Variant], sample: int, reply: Reply) -> None:
        for number, variant in enumerate(variants):
            if number == 1:  # the call was paid for once
                reply = replace(reply, calls=0, cost=None, input_tokens=None, output_tokens=None)
            key = self._key | {"variant_id": variant.id, "sample": sample}
            prompt = self._prompts[variant.prompt_id]
            kept = _final_if_breached(prompt, variant, reply)
            self._replies.add(reply_row(key, kept))
            self._unjudged.append(Case(key, prompt, variant, kept))

    async def _keep_judging(self, asking: "asyncio.Future[list[None]]") -> None:
        size = _LEAST_BATCH
        while (self._unjudged or not asking.done()) and not self._closing:
            if len(self._unjudged) < size and not asking.done():
                await asyncio.wait([asking], timeout=_TICK / 2)
            cases = [self._unjudged.popleft() for _ in range(min(size, len(self._unjudged)))]
            if cases:
                began = monotonic()
                for row in await asyncio.to_thread(judge_cases, self._judge, cases):
                    self._verdicts.add(row)
                # A slow judge gets few at a time: a stop waits for them, and a kill loses them.
                in_a_second = int(len(cases) / max(monotonic() - began, 1e-3))
                size = max(_LEAST_BATCH, min(BATCH, in_a_second))

    def _flush(self) -> None:
        # A verdict must never be on disk before its reply: a resume would ask that row again.
        judged = len(self._verdicts)
        self._replies.flush()
        self._verdicts.flush(judged)
