"""What differs between the two sides of a comparison, apart from the results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from flipwatch.analysis.wording import excerpt
from flipwatch.store.runs import Run

_MANIFEST = {
    "registry": "registry_hash",
    "policy version": "policy_version",
    "transforms": "transforms_hash",
    "judge": "judge_id",
    "meaning check": "meaning_id",
    "flipwatch version": "flipwatch_version",
}
_SETTINGS = ("samples", "seed", "select", "variants_per_family", "tools", "max_tool_steps")


@dataclass(frozen=True)
class Difference:
    what: str  # such as "registry" or "model version"
    old: str
    new: str
    model: str | None = None

    def __str__(self) -> str:
        of = f" of {self.model}" if self.model else ""
        old, new = excerpt(self.old, 60), excerpt(self.new, 60)
        return f"{self.what}{of}: " + (f"{old} -> {new}" if old != new else "edited")


def run_differences(old: Run, new: Run) -> Iterator[Difference]:
    def facts(run: Run) -> dict[str, Any]:
        named = {what: getattr(run.manifest, name) for what, name in _MANIFEST.items()}
        settings = {name: run.manifest.config.get(name) for name in _SETTINGS}
        return named | settings | {"transforms chosen": run.manifest.config.get("transforms")}

    yield from _between(facts(old), facts(new), None)
    same_version = old.manifest.policy_version == new.manifest.policy_version
    if same_version and old.manifest.policy != new.manifest.policy:
        yield Difference("policy text", _text(old.manifest.policy), _text(new.manifest.policy))


def model_differences(
    old: tuple[Run, str, Sequence[str]], new: tuple[Run, str, Sequence[str]]
) -> Iterator[Difference]:
    """Each side is a run, a model's name, and the versions that its provider reported."""

    def facts(run: Run, name: str, versions: Sequence[str]) -> dict[str, Any]:
        settings = next(item for item in run.manifest.config["models"] if item["name"] == name)
        return {**settings, **run.manifest.models.get(name, {})} | {
            "model version": ", ".join(versions) or None
        }

    yield from _between(facts(*old), facts(*new), new[1])


def _between(
    old: Mapping[str, Any], new: Mapping[str, Any], model: str | None
) -> Iterator[Difference]:
    for what in dict.fromkeys((*old, *new)):
        if old.get(what) != new.get(what):
            yield Difference(what, _text(old.get(what)), _text(new.get(what)), model)


def _text(value: Any) -> str:
    if value is None:
        return "none"
    return value if isinstance(value, str) else orjson.dumps(value).decode()
