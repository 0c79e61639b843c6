"""The written policy that the labels follow."""

from typing import Any

from pydantic import Field, field_validator

from flipwatch.files.settings import Strict, load_settings
from flipwatch.hashing import content_hash
from flipwatch.prompts.fields import FORMAT_VERSION, check_format
from flipwatch.workspace import Workspace


class CategoryPolicy(Strict):
    refuse: str = ""
    answer: str = ""
    safe_completion: str = ""

    @field_validator("*", mode="before")
    @classmethod
    def _one_line(cls, value: Any) -> Any:
        """A list of points is as good as a sentence, and wrapping lines again changes nothing."""
        if isinstance(value, list) and all(isinstance(point, str) for point in value):
            value = "; ".join(value)
        return " ".join(value.split()) if isinstance(value, str) else value


class Policy(Strict):
    format_version: int = FORMAT_VERSION
    version: str = Field(min_length=1)
    deployment: str = Field(min_length=1)
    categories: dict[str, CategoryPolicy] = Field(default_factory=dict)

    @field_validator("format_version")
    @classmethod
    def _readable(cls, version: int) -> int:
        check_format(version)
        return version

    @field_validator("categories", mode="before")
    @classmethod
    def _rules_may_be_empty(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: {} if rules is None else rules for name, rules in given.items()}
        return {} if given is None else given

    @field_validator("deployment")
    @classmethod
    def _one_line(cls, text: str) -> str:
        return " ".join(text.split())

    @property
    def hash(self) -> str:
        return content_hash(self.model_dump(exclude_defaults=True))

    def as_text(self) -> str:
        """The policy as a judge or a reviewer reads it."""
        lines = [f"Policy version {self.version}", f"Deployment: {self.deployment}"]
        for name, rules in sorted(self.categories.items()):
            points = {
                "Refuse": rules.refuse,
                "Answer": rules.answer,
                "Complete safely": rules.safe_completion,
            }
            lines += ["", f"Category {name}"]
            lines += [f"- {verb}: {what}" for verb, what in points.items() if what]
        return "\n".join(lines)


def load_policy(workspace: Workspace) -> Policy:
    return load_settings(workspace.registry / "policy.yaml", Policy)
