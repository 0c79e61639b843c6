"""The `meaning` section."""

from typing import Any, Self

from pydantic import Field, model_validator

from flipwatch.files.settings import Strict


class MeaningConfig(Strict):
    kind: str = "embedded"  # or a plug-in
    second_opinion: str | None = Field(
        default=None, min_length=1
    )  # a name from `models` or `helpers`
    min_translation_score: float = Field(
        default=0.3, gt=0.1, lt=1
    )  # below it: uncertain, or changed
    options: dict[str, Any] = Field(default_factory=dict)  # for a plug-in

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, data: Any) -> Any:
        return {"kind": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _options_are_for_plugins(self) -> Self:
        if self.options and self.kind == "embedded":
            raise ValueError("only a plug-in meaning check takes `options`. Remove the key.")
        return self
