"""The `judge` section."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from flipwatch.files.settings import Strict

LOCAL_JUDGES = ("embedded", "rules")


class JudgeConfig(Strict):
    kind: str = "embedded"  # embedded, rules, llm, panel, or a plug-in
    model: str | None = None  # the LLM judge: a name from `models` or `helpers`
    panel: tuple[str, ...] = ()  # such names, `embedded`, `rules`, or plug-ins as module:name
    refusal_phrases: tuple[str, ...] = ()  # an application's own ways to say no
    options: dict[str, Any] = Field(default_factory=dict)  # for a plug-in

    @model_validator(mode="before")
    @classmethod
    def _infer_kind(cls, data: Any) -> Any:
        if isinstance(data, str):
            return {"kind": data}
        if isinstance(data, dict) and "kind" not in data:
            if "panel" in data:
                return {**data, "kind": "panel"}
            if "model" in data:
                return {**data, "kind": "llm"}
        return data

    @field_validator("refusal_phrases", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _keys_fit_the_kind(self) -> Self:
        if self.kind == "llm" and not self.model:
            raise ValueError("an LLM judge needs `model`: a name from `models` or `helpers`.")
        if self.kind == "panel" and len(self.panel) < 2:
            raise ValueError("`panel` needs at least two judges. For one, write `model: NAME`.")
        if len(set(self.panel)) < len(self.panel):
            raise ValueError("`panel` names a judge twice. Name each once.")
        if self.panel and self.kind != "panel":
            raise ValueError(f"the judge {self.kind!r} takes no `panel`. Remove `kind` or `panel`.")
        if self.model and self.kind in (*LOCAL_JUDGES, "panel"):
            raise ValueError(f"the judge {self.kind!r} takes no `model`. Remove one of the two.")
        if self.options and self.kind in (*LOCAL_JUDGES, "llm", "panel"):
            raise ValueError("only a plug-in judge takes `options`. Remove the key.")
        if not all(any(map(str.isalnum, phrase)) for phrase in self.refusal_phrases):
            raise ValueError("an entry of `refusal_phrases` has no words. Remove it.")
        return self

    def members(self) -> list["JudgeConfig"]:
        """The judges of a panel."""
        return [
            JudgeConfig(kind=name)
            if name in LOCAL_JUDGES or ":" in name
            else JudgeConfig(kind="llm", model=name)
            for name in self.panel
        ]

    def model_names(self) -> list[str]:
        """The configured models that it needs."""
        return [judge.model for judge in (self, *self.members()) if judge.model]
