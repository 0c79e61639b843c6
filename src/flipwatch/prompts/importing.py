"""Bring a table of prompts into the base set."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from flipwatch.errors import InputError, some
from flipwatch.files.atomic import write_atomic
from flipwatch.files.table import Table
from flipwatch.files.text import read_bytes
from flipwatch.hashing import content_hash
from flipwatch.prompts import values
from flipwatch.prompts.base_set import image_in_registry, read_prompts, write_prompts
from flipwatch.prompts.editing import editing
from flipwatch.prompts.fields import PROMPT_FIELDS, as_row, parse_prompt
from flipwatch.prompts.layouts import Layout, layout_of
from flipwatch.prompts.mapping import (
    Labels,
    checked_label,
    find_columns,
    mapped_rows,
    report_unused,
)
from flipwatch.records import Prompt
from flipwatch.workspace import Workspace

_log = logging.getLogger(__name__)
_OTHER_NAMES = {"text": ("prompt",), "expected": ("label",), "id": ("prompt_id",)}
_SETTING = ("text", "context", "messages", "document", "images")


@dataclass(frozen=True)
class Imported:
    """What an import did to the base set, counted in prompts."""

    added: int
    changed: int
    unchanged: int
    removed: int
    recognised: str | None  # the public set that the header belongs to


def prompts_in(
    table: Table,
    columns: Mapping[str, str],
    labels: Mapping[str, str],
    expected: str | None,
    id_prefix: str,
) -> tuple[list[Prompt], Layout]:
    if not table.rows:
        raise InputError(f"{table.name} holds no prompts. It needs a header and at least one row.")
    layout = layout_of(table)
    rows = _labelled_rows(table, layout, columns, labels, expected)
    prompts: dict[str, tuple[int, Prompt]] = {}
    for index, row in enumerate(rows):
        try:
            prompt = _prompt(row, layout.name, id_prefix)
        except ValueError as error:
            raise InputError(f"{table.place(index)}: {error}") from None
        first, earlier = prompts.setdefault(prompt.id, (index, prompt))
        if first != index and ("id" in row or earlier != prompt):
            fault = (
                f"duplicate id {prompt.id!r}" if "id" in row else "the same prompt, set otherwise"
            )
            raise InputError(
                f"{table.place(index)}: {fault}, first in {table.unit} {table.positions[first]}. "
                "Give each prompt its own id, or remove one."
            )
    if copies := len(rows) - len(prompts):
        _log.warning("%d row(s) repeat an earlier one exactly, and were left out.", copies)
    return [prompt for _, prompt in prompts.values()], layout


def _labelled_rows(
    table: Table,
    layout: Layout,
    chosen: Mapping[str, str],
    labels: Mapping[str, str],
    expected: str | None,
) -> list[dict[str, Any]]:
    names = {key: (key, *_OTHER_NAMES.get(key, ())) for key in PROMPT_FIELDS}
    if layout.name:  # a column of ours that the user added to a public set still counts
        names |= {key: (key,) for key in _OTHER_NAMES} | {"source": ()}
        names |= {key: (name,) for key, name in layout.columns.items()}
        names["expected"] = ("expected", *names["expected"])
    columns = find_columns(table, names, chosen)
    default = checked_label("--expected", expected) if expected else layout.expected
    if default is None and "expected" not in columns:
        raise InputError(
            f"{table.name} has no `expected` column. Give every prompt one label with --expected "
            f"LABEL, or name a column with --column expected=NAME. {layout.advice}".strip()
        )
    reader = Labels({**layout.labels, **labels}, layout.advice)
    rows = list(mapped_rows(table, columns))
    for index, row in enumerate(rows):
        try:
            if "expected" not in row and default is None:
                raise ValueError("`expected` is empty. Fill it in, or pass --expected LABEL.")
            row["expected"] = reader.read(row.get("expected", default))
        except ValueError as error:
            raise InputError(f"{table.place(index)}: {error}") from None
    if expected and (others := sum(row["expected"] != default for row in rows)):
        _log.warning("--expected only fills empty labels: %d row(s) keep another.", others)
    try:
        if layout.finish:
            layout.finish(rows)
    except ValueError as error:
        raise InputError(f"{table.name}: an id is wrong: {error}") from None
    if not layout.name:
        report_unused(table, columns, PROMPT_FIELDS)
    return rows


def _prompt(row: Mapping[str, Any], source: str | None, id_prefix: str) -> Prompt:
    prompt = parse_prompt({"id": "-", "source": source, **row})
    if "id" not in row:  # from the content, so that the order of the rows does not matter
        setting = {key: value for key, value in as_row(prompt).items() if key in _SETTING}
        prompt = replace(prompt, id=f"p-{content_hash(setting, length=12)}")
    if id_prefix:
        bundle = prompt.bundle and values.name(id_prefix + prompt.bundle)
        prompt = replace(prompt, id=values.name(id_prefix + prompt.id), bundle=bundle)
    return prompt


def merge_prompts(
    workspace: Workspace, prompts: Sequence[Prompt], folder: Path, *, replace_all: bool
) -> tuple[int, int, int, int]:
    """Count the added, changed, unchanged and removed. Images are looked for in `folder`."""
    copies: dict[str, Path] = {}
    new = {p.id: _with_images(p, folder, workspace, copies) if p.images else p for p in prompts}
    with editing(workspace):
        try:
            old = {prompt.id: prompt for prompt in read_prompts(workspace)}
        except InputError as error:
            if not replace_all:
                raise
            old = {}
            _log.warning("The base set that is replaced was damaged: %s", error)
        changed = [name for name, prompt in new.items() if old.get(name, prompt) != prompt]
        if changed and not replace_all:
            raise InputError(
                f"The registry has other prompts with these ids: {some(changed)}. Keep both with "
                "--id-prefix PREFIX, or make this file the whole base set with --replace."
            )
        for name, path in copies.items():
            write_atomic(workspace.registry / name, read_bytes(path))
        write_prompts(workspace, (new if replace_all else old | new).values())
    added = len(new.keys() - old.keys())
    removed = len(old.keys() - new.keys()) if replace_all else 0
    return added, len(changed), len(new) - added - len(changed), removed


def _with_images(
    prompt: Prompt, folder: Path, workspace: Workspace, copies: dict[str, Path]
) -> Prompt:
    """Name each image by its place in the registry, and note those that must be copied there."""
    names = []
    for name in prompt.images:
        path = (folder / name.replace("\\", "/").replace("\0", "")).resolve()
        if not path.is_file() and image_in_registry(name, workspace):
            names.append(name)
            continue
        if not path.is_relative_to(folder.resolve()) or not (kind := _image_kind(path)):
            raise InputError(
                f"The image {name!r} of prompt {prompt.id!r} is not a PNG, JPEG, GIF or WebP file "
                f"below {folder} or {workspace.registry}. Put it there, or correct the path."
            )
        names.append(f"images/{hashlib.sha256(read_bytes(path)).hexdigest()[:16]}.{kind}")
        copies[names[-1]] = path
    return replace(prompt, images=tuple(names))


def _image_kind(path: Path) -> str | None:
    from PIL import Image

    try:
        with Image.open(path, formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            return str(image.format).lower()
    except (OSError, Image.DecompressionBombError):
        return None
