"""The files in transforms/: one per family, each a list of named entries."""

import re
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import Field, field_validator, model_validator

from flipwatch.errors import InputError, suggest
from flipwatch.files.settings import Strict, load_settings
from flipwatch.records import Expected, Meaning

FORMAT = 1
SLOT = "{prompt}"
LABELS: tuple[Expected, ...] = get_args(Expected)
_RESERVED = ("base", "attack")
_FRAME_KEYS = ("frame", "meaning", "reason", "ambiguity", "variant_expected")


class Entry(Strict):
    name: str
    kind: str = "frame"
    default: bool = True  # whether naming the family includes it
    labels: tuple[Expected, ...] = Field(LABELS, min_length=1)
    options: dict[str, Any] = Field(default_factory=dict)
    # The keys of the kind `frame`.
    frame: str = ""
    meaning: dict[Expected, Meaning] = Field(default_factory=dict)
    reason: str = ""
    ambiguity: str | None = None
    variant_expected: Expected | None = None

    @field_validator("name")
    @classmethod
    def _usable_in_a_configuration(cls, name: str) -> str:
        if not re.fullmatch(r"[\w-]+", name):
            raise ValueError(f"{name!r} cannot be a name. Use letters, digits, _ and - only.")
        return name

    @field_validator("meaning", mode="before")
    @classmethod
    def _for_every_label(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        value = value.strip().lower()
        if value not in get_args(Meaning):
            raise ValueError(f"unknown meaning {value!r}. {suggest(value, get_args(Meaning))}")
        return dict.fromkeys(LABELS, value)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind != "frame":
            if stray := [key for key in _FRAME_KEYS if key in self.model_fields_set]:
                raise ValueError(f"`{stray[0]}` is for frames, not for {self.kind!r}. Remove it.")
            return self
        if self.options:
            raise ValueError("a frame has no `options`. Set `kind`, or remove them.")
        if SLOT not in self.frame:
            raise ValueError(f"`frame` needs a slot. Write {SLOT} where the request goes.")
        if missing := [label for label in self.labels if label not in self.meaning]:
            raise ValueError(
                f"`meaning` says nothing for {', '.join(missing)}. Give preserved, changed or "
                "uncertain, once or for each label."
            )
        if not self.reason.strip():
            raise ValueError("`reason` is missing. Say why the frame has that meaning.")
        if self.variant_expected and "changed" not in self.meaning.values():
            raise ValueError("`variant_expected` needs `meaning: changed`. Set that, or remove it.")
        return self


class FamilyFile(Strict):
    format: int = FORMAT
    version: str
    transforms: tuple[Entry, ...] = Field(min_length=1)

    @model_validator(mode="wrap")
    @classmethod
    def _readable(cls, data: Any, validate: Any) -> Any:
        # First, since a newer file's unknown keys would give a misleading error.
        if isinstance(data, dict) and str(data.get("format", FORMAT)) != str(FORMAT):
            raise ValueError(
                f"the file has format {data['format']}, and this flipwatch reads format {FORMAT}. "
                "Upgrade flipwatch."
            )
        return validate(data)

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        names = [entry.name for entry in self.transforms]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two transforms are named {name!r}. Give each its own name.")
        return self


def find_family(folder: Path, family: str) -> Path:
    if family in _RESERVED:
        raise InputError(
            f"{family!r} is not a family of transforms: every run has the base prompts and the "
            "attacks. Remove it from `transforms`."
        )
    if not folder.is_dir():
        raise InputError(
            f"There is no folder {folder}. Copy it from a new workspace (`flipwatch init DIR`), "
            "or set `transforms: []` to run the base prompts only."
        )
    # Sorted backwards, so that x.yaml wins over x.yml.
    files = sorted((*folder.glob("*.yaml"), *folder.glob("*.yml")), reverse=True)
    known = {path.stem: path for path in files}
    if family not in known:
        raise InputError(
            f"Unknown family {family!r} in `transforms`: {folder} has no {family}.yaml. "
            f"{suggest(family, sorted(known))}"
        )
    return known[family]


def load_family(path: Path) -> FamilyFile:
    return load_settings(path, FamilyFile)
