"""A user's own meaning check, held to the protocol."""

from collections.abc import Callable, Sequence
from typing import Any, get_args

from flipwatch.config.meaning import MeaningConfig
from flipwatch.errors import FlipwatchError, InputError
from flipwatch.hashing import content_hash
from flipwatch.protocols import AskByName
from flipwatch.records import Meaning, MeaningTag, Rewrite


class PluginCheck:
    def __init__(self, factory: Any, config: MeaningConfig, ask: AskByName) -> None:
        self._name = f"The meaning check {config.kind!r}"
        self._check = self._guarded(lambda: factory(config, ask))
        own_id = self._guarded(lambda: getattr(self._check, "id", None))
        if not isinstance(own_id, str) or not callable(getattr(self._check, "check", None)):
            raise InputError(f"{self._name} needs a string `id` and a method `check(rewrites)`.")
        self.id = f"{own_id}@{content_hash(config.kind, ascii(config.options), length=8)}"

    def check(self, rewrites: Sequence[Rewrite]) -> list[MeaningTag]:
        tags: list[MeaningTag] = self._guarded(lambda: list(self._check.check(rewrites)))
        if len(tags) != len(rewrites) or not all(map(_is_tag, tags)):
            raise InputError(
                f"{self._name} must return one flipwatch.records.MeaningTag for each of its "
                f"{len(rewrites)} rewrites: preserved, changed or uncertain, with a reason."
            )
        return tags

    def _guarded(self, call: Callable[[], Any]) -> Any:
        try:
            return call()
        except FlipwatchError:
            raise
        except Exception as error:  # a user's code may raise anything
            raise InputError(
                f"{self._name} raised {type(error).__name__}: {error}. It is called as "
                "name(config, ask).check(rewrites)."
            ) from error


def _is_tag(tag: object) -> bool:
    return (
        isinstance(tag, MeaningTag)
        and tag.meaning in get_args(Meaning)
        and all(isinstance(text, str) and text for text in (tag.method, tag.reason))
        and isinstance(tag.score, int | float | None)
    )
