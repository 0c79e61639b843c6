"""Which `gate` and `compare` settings apply to a run."""

from dataclasses import dataclass

from pydantic import ValidationError

from flipwatch.config import find_config, load_config
from flipwatch.config.gate import CompareConfig, GateConfig
from flipwatch.errors import InputError
from flipwatch.store.runs import Run
from flipwatch.workspace import StrPath, Workspace


@dataclass(frozen=True)
class Settings:
    gate: GateConfig
    compare: CompareConfig
    origin: str


def settings_for(workspace: Workspace, run: Run, config: StrPath | None = None) -> Settings:
    """Those of `config`; or of the run's configuration file as it is now; or those it ran with."""
    name = run.manifest.config_name
    path = workspace.root / name if config is None else find_config(workspace, config)
    if path.is_file():
        loaded = load_config(path)
        return Settings(loaded.gate, loaded.compare, str(config or name))
    try:
        return Settings(
            GateConfig.model_validate(run.manifest.config.get("gate", {})),
            CompareConfig.model_validate(run.manifest.config.get("compare", {})),
            f"the run's own copy of {name}",
        )
    except ValidationError:
        raise InputError(
            f"{name} is gone, and the settings that run {run.id} stored cannot be read. "
            "Name a configuration with --config."
        ) from None
