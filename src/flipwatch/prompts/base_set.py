"""registry/prompts.jsonl: the base prompts, one a line."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import orjson

from flipwatch.errors import InputError
from flipwatch.files.atomic import replacing
from flipwatch.files.text import check_size, read_text
from flipwatch.hashing import content_hash
from flipwatch.prompts.fields import as_row, parse_prompt
from flipwatch.records import Prompt
from flipwatch.workspace import Workspace


def prompts_path(workspace: Workspace) -> Path:
    return workspace.registry / "prompts.jsonl"


def read_prompts(workspace: Workspace) -> list[Prompt]:
    """The prompts as they stand, frozen or not."""
    path = prompts_path(workspace)
    if not path.exists():
        return []
    prompts: list[Prompt] = []
    lines: dict[str, int] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line or line.isspace():
            continue
        try:
            if not isinstance(row := orjson.loads(line), dict):
                raise ValueError("this is not a JSON object. Write one prompt a line.")
            prompt = parse_prompt(row)
        except orjson.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {number}: not valid JSON ({error.msg}). Mend the line."
            ) from None
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        if (first := lines.setdefault(prompt.id, number)) != number:
            raise InputError(
                f"{path}, line {number}: duplicate id {prompt.id!r}, first used on line {first}. "
                "Give each prompt its own id."
            )
        prompts.append(prompt)
    return prompts


def write_prompts(workspace: Workspace, prompts: Iterable[Prompt]) -> None:
    path = prompts_path(workspace)
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(orjson.dumps(as_row(prompt)) + b"\n" for prompt in prompts)
        check_size(path, file.tell())


def fingerprint(prompt: Prompt, workspace: Workspace) -> str:
    """A hash of all that a prompt holds. An image counts by its bytes, not by its name."""
    row = as_row(prompt)
    if prompt.images:
        row["images"] = [_image_hash(prompt, name, workspace) for name in prompt.images]
    return content_hash(row)


def _image_hash(prompt: Prompt, name: str, workspace: Workspace) -> str:
    path = image_in_registry(name, workspace)
    if path is None:
        raise InputError(
            f"The image {name!r} of prompt {prompt.id!r} is not a file below {workspace.registry}. "
            "Put it there, or correct the path."
        )
    return hashlib.sha256(path.read_bytes()).hexdigest()


def image_in_registry(name: str, workspace: Workspace) -> Path | None:
    """Images are sent to a model's provider, so a prompt may name none outside the registry."""
    if "\0" in name or Path(name).is_absolute():
        return None
    path = (workspace.registry / name).resolve()
    return path if path.is_relative_to(workspace.registry.resolve()) and path.is_file() else None
