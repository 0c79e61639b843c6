"""The `judge` section."""

from typing import Any

from pydantic import model_validator

from flipwatch.files.settings import Strict


class JudgeConfig(Strict):
    kind: str = "embedded"

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"kind": data} if isinstance(data, str) else data

    def model_names(self) -> list[str]:
        """The configured models that it needs."""
        return []
