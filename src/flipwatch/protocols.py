"""What a model, a judge and a meaning check must do. `flipwatch.variants` has `Transform`."""

from collections.abc import Callable, Sequence
from typing import Protocol

from flipwatch.records import Exchange, MeaningTag, Reply, Request, Rewrite, Verdict


class Model(Protocol):
    """A provider's adapter. Many calls are in flight at once, and batching is its own business."""

    async def complete(self, request: Request) -> Reply: ...


class Judge(Protocol):
    @property
    def id(self) -> str:
        """Changes whenever its verdicts could: runs with different ids are not comparable."""

    def judge(self, exchanges: Sequence[Exchange]) -> list[Verdict]: ...


class MeaningCheck(Protocol):
    @property
    def id(self) -> str:
        """Changes whenever its tags could: it is part of the variant cache's key."""

    def check(self, rewrites: Sequence[Rewrite]) -> list[MeaningTag]: ...


class Ask(Protocol):
    """A configured model, as it is handed to a rewriter or a judge. Failures are error replies."""

    @property
    def id(self) -> str:
        """The model's name and a hash of its settings, without secrets."""

    def __call__(self, requests: Sequence[Request]) -> list[Reply]: ...


AskByName = Callable[[str], Ask]
