"""What an adapter is given beside its configuration."""

import os
from dataclasses import dataclass, field
from typing import Any

from flipwatch.config import ModelConfig
from flipwatch.config.secrets import expand
from flipwatch.errors import InputError
from flipwatch.workspace import Workspace


@dataclass(frozen=True)
class Setup:
    """Whatever is read from the environment through it is scrubbed from errors and replies."""

    config: ModelConfig
    workspace: Workspace
    seed: int = 0
    secrets: set[str] = field(default_factory=set, repr=False)

    def key(self, default_variable: str | None = None) -> str | None:
        """The key in `api_key_env`, or else in the default variable. None if neither is named."""
        name = self.config.api_key_env or default_variable
        if name is None:
            return None
        key = os.environ.get(name, "").strip()
        if not key:
            raise InputError(
                f"the environment variable {name} is not set. Put the key in it, "
                "or name another variable in `api_key_env`."
            )
        self.secrets.add(key)
        return key

    def setting(self, name: str) -> Any:
        """A setting with each `${NAME}` filled in."""

        def filled(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: filled(item) for key, item in value.items()}
            if isinstance(value, list):
                return [filled(item) for item in value]
            return expand(value, f"`{name}`", self.secrets) if isinstance(value, str) else value

        return filled(getattr(self.config, name))
