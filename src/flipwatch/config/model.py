"""One entry of `models` or `helpers`."""

from typing import Any

from pydantic import Field

from flipwatch.files.settings import Strict


class ModelConfig(Strict):
    name: str = Field(min_length=1)
    provider: str
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    system: str | None = None
    temperature: float | None = Field(0, ge=0)
    max_tokens: int = Field(256, ge=1)
    concurrency: int = Field(64, ge=1)
    max_retries: int = Field(5, ge=0)
    images: bool = False
    max_calls: int | None = Field(None, ge=1)
    max_cost: float | None = Field(None, gt=0)

    def public(self) -> dict[str, Any]:
        """Every setting, with secrets masked: what a manifest may hold."""
        return self.model_dump(mode="json")

    def identity(self) -> dict[str, Any]:
        """The public settings that can change a reply. The rest may differ on a resume."""
        pace = {"concurrency", "max_retries", "max_calls", "max_cost", "api_key_env"}
        return {key: value for key, value in self.public().items() if key not in pace}
