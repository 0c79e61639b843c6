"""Read a YAML settings file into a strict model, with errors that name the line and the fix."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from flipwatch.errors import InputError, suggest
from flipwatch.files.text import read_text, unfenced
from flipwatch.files.yaml_faults import warn_of_comment, yaml_error

_MAX_NODES = 200_000


class Strict(BaseModel):
    """Frozen settings in which an unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        protected_namespaces=(),
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise UnknownKeyError(str(key), known)
        return data


class UnknownKeyError(ValueError):
    def __init__(self, key: str, known: Sequence[str]) -> None:
        super().__init__(f"unknown key {key!r}. {suggest(key, known)}")
        self.key = key


class _Loader(yaml.SafeLoader):
    """YAML 1.1 reads the language `no` as false and the id 007 as 7; this does not."""

    def _boolean(self, node: yaml.ScalarNode) -> bool | str:
        text: str = node.value
        return text.lower() == "true" if text.lower() in ("true", "false") else text

    def _text(self, node: yaml.ScalarNode) -> str:
        return str(node.value)

    def _integer(self, node: yaml.ScalarNode) -> int | str:
        text: str = node.value
        padded = text.lstrip("+-").startswith("0") and text.lstrip("+-") != "0"
        return text if padded or ":" in text else self.construct_yaml_int(node)

    def _float(self, node: yaml.ScalarNode) -> float | str:
        return str(node.value) if ":" in node.value else self.construct_yaml_float(node)


_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader._boolean)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader._integer)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader._float)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader._text)

SettingsT = TypeVar("SettingsT", bound=BaseModel)


def load_settings(path: Path, model: type[SettingsT]) -> SettingsT:
    text = unfenced(read_text(path))
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            keys = ", ".join(list(model.model_fields)[:3])
            raise InputError(f"{path} holds no settings. Write `key: value` lines, such as {keys}.")
        _check_nodes(path, text, root)
        _keep_version_as_typed(root)
        data = loader.construct_document(root)
    except yaml.YAMLError as error:
        raise yaml_error(str(path), text, error) from None
    except RecursionError:
        raise InputError(f"{path}: the settings are nested too deeply. Flatten them.") from None
    except (ValueError, TypeError, AttributeError, IndexError) as error:  # as from `!!int x`
        raise InputError(f"{path}: a value cannot be read ({error}). Put it in quotes.") from None
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError("\n".join(_explain(path, root, error))) from None


def _check_nodes(path: Path, text: str, root: yaml.Node) -> None:
    """Refuse a key given twice, of which YAML would keep the last, and runaway aliases."""
    pending = [root]
    for _ in range(_MAX_NODES):
        if not pending:
            return
        node = pending.pop()
        if isinstance(node, yaml.ScalarNode):
            warn_of_comment(node, text, str(path))
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if str(key.value) in seen:
                    line = key.start_mark.line + 1
                    raise InputError(f"{path}, line {line}: {key.value!r} is set twice. Keep one.")
                seen.add(str(key.value))
                pending.append(value)
    raise InputError(f"{path} expands to over {_MAX_NODES:,} values. Look for a runaway alias.")


def _keep_version_as_typed(root: yaml.MappingNode) -> None:
    """Version 1.10 is not version 1.1."""
    for key, value in root.value:
        if key.value == "version" and value.tag == "tag:yaml.org,2002:float":
            value.tag = "tag:yaml.org,2002:str"


def _explain(path: Path, root: yaml.Node, error: ValidationError) -> Iterator[str]:
    faults = error.errors(include_url=False)
    for fault in faults[:5]:
        where = fault["loc"]
        # A list whose only item is wrong is also reported as too short.
        if fault["type"] == "too_short" and fault["input"]:
            continue
        cause = fault.get("ctx", {}).get("error")
        message = str(cause) if cause else fault["msg"]
        if fault["type"] == "missing":
            message = "this key is required. Add it."
        elif fault["input"] is None and not cause:
            message = "this key has no value. Give it one, or remove it."
        key = (cause.key,) if isinstance(cause, UnknownKeyError) else ()
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in where)
        place = f"{name.lstrip('.')}: " if name else ""
        yield f"{path}, line {_line_of(root, (*where, *key))}: {place}{message}"


def _line_of(node: yaml.Node, where: Sequence[str | int]) -> int:
    line: int = node.start_mark.line
    for part in where:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == part:
                    line, node = key.start_mark.line, value
                    break
        elif isinstance(node, yaml.SequenceNode) and part in range(len(node.value)):
            node = node.value[int(part)]
            line = node.start_mark.line
    return line + 1
