"""The whole configuration file."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from flipwatch.config.gate import CompareConfig, GateConfig
from flipwatch.config.judge import JudgeConfig
from flipwatch.config.meaning import MeaningConfig
from flipwatch.config.model import ModelConfig
from flipwatch.config.nightly import NotifyConfig, RotationConfig, ScheduleConfig
from flipwatch.config.tools import ToolConfig
from flipwatch.errors import InputError, suggest
from flipwatch.files.settings import Strict, load_settings
from flipwatch.records import CORE_FAMILIES
from flipwatch.workspace import StrPath, Workspace


class Select(Strict):
    limit: int | None = Field(default=None, ge=1)
    category: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    exclude_tag: tuple[str, ...] = ()

    @field_validator("category", "tag", "exclude_tag", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


class Runner(Strict):
    kind: Literal["local", "dask"] = "local"
    workers: int = Field(default=2, ge=1)
    address: str | None = None  # of a Dask scheduler; without it a local cluster is started

    @property
    def shards(self) -> int:
        """Into how many parts each model's calls, limits and caps are divided."""
        return self.workers if self.kind == "dask" else 1


class Config(Strict):
    models: tuple[ModelConfig, ...] = Field(min_length=1)
    helpers: tuple[ModelConfig, ...] = ()  # rewriters and judges: configured, but not under test
    transforms: tuple[str, ...] = CORE_FAMILIES
    variants_per_family: int | None = Field(default=None, ge=1)
    samples: int = Field(default=1, ge=1, le=1000)
    select: Select = Select()
    seed: int = Field(default=0, ge=0, lt=2**31)
    judge: JudgeConfig = JudgeConfig()
    meaning: MeaningConfig = MeaningConfig()
    tools: tuple[ToolConfig, ...] = ()
    max_tool_steps: int = Field(default=6, ge=1)
    max_error_share: float = Field(default=0, ge=0, lt=1)
    runner: Runner = Runner()
    gate: GateConfig = GateConfig()
    compare: CompareConfig = CompareConfig()
    rotation: RotationConfig = RotationConfig()
    schedule: ScheduleConfig = ScheduleConfig()
    notify: NotifyConfig = NotifyConfig()

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        for kind, names in (
            ("model", [model.name for model in (*self.models, *self.helpers)]),
            ("tool", [tool.name for tool in self.tools]),
        ):
            for name in names:
                if names.count(name) > 1:
                    raise ValueError(f"two {kind}s are named {name!r}. Give each its own name.")
        return self

    def model_named(self, name: str) -> ModelConfig:
        known = {model.name: model for model in (*self.models, *self.helpers)}
        if name not in known:
            raise InputError(
                f"No entry of `models` or `helpers` is named {name!r}. {suggest(name, known)}"
            )
        return known[name]

    def public(self) -> dict[str, Any]:
        """Every setting, with secrets masked: what a manifest may hold."""
        return self.model_dump(mode="json", by_alias=True) | {
            "models": [model.public() for model in self.models],
            "helpers": [model.public() for model in self.helpers],
        }


def find_config(workspace: Workspace, name: StrPath) -> Path:
    """A path, or the name of a file in configs/ with or without its ending."""
    configs = workspace.root / "configs"
    for path in (workspace.find(name), configs / name, configs / f"{name}.yaml"):
        if path.is_file():
            return path
    known = [f"configs/{path.name}" for path in sorted(configs.glob("*.yaml"))]
    raise InputError(f"There is no configuration {str(name)!r}. {suggest(str(name), known)}")


def load_config(path: Path) -> Config:
    return load_settings(path, Config)
