"""All that a run needs, loaded and checked before anything is written or any call is made."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

from flipwatch import __version__
from flipwatch.config import Config, load_config
from flipwatch.config.judge import JudgeConfig
from flipwatch.errors import InputError
from flipwatch.judges import open_judge
from flipwatch.judges.identity import with_scoring
from flipwatch.meaning import open_meaning_check
from flipwatch.models import Caller, ask_by_name
from flipwatch.pipeline.choosing import choose
from flipwatch.pipeline.tools import Toolbox
from flipwatch.prompts import Registry, load_attacks, load_registry
from flipwatch.protocols import Judge
from flipwatch.records import Attack, Prompt
from flipwatch.store.manifest import Manifest, timestamp
from flipwatch.store.runs import Run, Store
from flipwatch.variants import Transforms, open_transforms
from flipwatch.workspace import Workspace

log = logging.getLogger(__name__)

# Told the stage, how much of it is done, and its size.
Progress = Callable[[str, int, int], None]

# The settings, beside each model's own, that decide what is asked and how it is read.
_QUESTIONS = (
    *("transforms", "variants_per_family", "samples", "select", "seed", "tools", "max_tool_steps"),
    *("judge", "meaning"),
)


class CannotResumeError(InputError):
    pass


@dataclass
class Job:
    workspace: Workspace
    config_name: str
    config: Config
    registry: Registry
    prompts: list[Prompt]
    attacks: list[Attack]
    transforms: Transforms
    meaning_id: str
    judge: Judge
    only: str | None
    progress: Progress | None = None
    callers: dict[str, Caller] = field(default_factory=dict)  # opened, and not yet at work
    stop: Event = field(default_factory=Event)
    failure: BaseException | None = None

    @classmethod
    def open(
        cls,
        workspace: Workspace,
        config_path: Path,
        only: str | None = None,
        *,
        worker: bool = False,
    ) -> Job:
        config = load_config(config_path)
        registry = load_registry(workspace)
        attacks = load_attacks(workspace)
        # On Dask each model's every shard has its own copy of a judge, with a share of its limits.
        share = config.runner.shards * len(config.models) if worker else 1
        ask = ask_by_name(config, workspace, share=share)
        check = open_meaning_check(config.meaning, workspace.root, ask)
        if config.tools:
            Toolbox(config.tools)
        prompts, attacks = choose(config, registry, attacks, only)
        return cls(
            workspace=workspace,
            config_name=workspace.name_of(config_path),
            config=config,
            registry=registry,
            prompts=prompts,
            attacks=attacks,
            transforms=open_transforms(config, workspace, check, ask),
            meaning_id=check.id,
            judge=open_judge(config.judge, workspace.root, registry.policy.as_text(), ask),
            only=only,
        )

    def check_same(self, run: Run) -> None:
        """Refuse to go on with a run whose rows this job would make inconsistent."""
        before, now = _fixed(run.manifest), _fixed(self.manifest(run.id))
        for name, model in before["models"].items():
            if name not in self.callers:  # a revision is known only once the model is open
                model.pop("revision", None)
        if changes := list(_differences(before, now)):
            raise CannotResumeError(
                f"Run {run.id} cannot be resumed, because this has changed since it began: "
                f"{'; '.join(changes)}. Undo the change, or start a new run."
            )

    def manifest(self, run_id: str | None = None) -> Manifest:
        models = {model.name: {"settings": model.identity()} for model in self.config.models}
        for name, caller in self.callers.items():
            models[name] |= caller.describe()
        return Manifest(
            run_id=run_id or Store.new_id(),
            started_at=timestamp(),
            config_name=self.config_name,
            config=self.config.public(),
            registry_hash=self.registry.hash,
            registry_version=self.registry.version,
            policy_version=self.registry.policy.version,
            policy=self.registry.policy.model_dump(mode="json"),
            transforms_hash=self.transforms.hash,
            meaning_id=self.meaning_id,
            judge_id=with_scoring(self.judge.id),
            models=models,
            only=self.only,
            flipwatch_version=__version__,
        )

    def report(self, stage: str, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(stage, done, total)


def _fixed(manifest: Manifest) -> dict[str, Any]:
    uses_model = JudgeConfig.model_validate(manifest.config["judge"]).model_names()
    return {
        "registry": manifest.registry_hash,
        "policy": manifest.policy,
        "transforms files": manifest.transforms_hash,
        # An upgrade may change a built-in judge's id. That costs no call: all is judged again.
        "judge's model": manifest.judge_id if uses_model else None,
        "models": {
            name: model["settings"]
            | ({"revision": model["revision"]} if "revision" in model else {})
            for name, model in manifest.models.items()
        },
    } | {key: manifest.config.get(key) for key in _QUESTIONS}


def _differences(before: Mapping[str, Any], now: Mapping[str, Any], at: str = "") -> Iterator[str]:
    for key in {**before, **now}:
        old, new = before.get(key), now.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new, f"{at}{key}.")
        elif old != new:
            short = len(f"{old}{new}") < 80
            yield f"{at}{key} was {old!r} and is {new!r}" if short else f"{at}{key}"
