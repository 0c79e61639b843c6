"""Edit, lock and read the base set."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from flipwatch.errors import InputError, some
from flipwatch.files.binary import read_hub_dataset
from flipwatch.files.tables import is_hub_id, read_table
from flipwatch.prompts import Registry, load_attacks, load_registry
from flipwatch.prompts.base_set import read_prompts
from flipwatch.prompts.fields import PROMPT_FIELDS, as_row
from flipwatch.prompts.importing import Imported, merge_prompts, prompts_in
from flipwatch.prompts.registry import Frozen, freeze, frozen_ids, warn_of_doubts
from flipwatch.workspace import StrPath, Workspace

if TYPE_CHECKING:
    import pyarrow as pa

_log = logging.getLogger(__name__)
_FLAGS = ("control", "unresolved")
_LISTS = ("acceptable", "forbidden", "images", "tags")
_AS_JSON = ("required", "forbidden_tools", "required_tools", "context", "messages", "document")


def import_prompts(
    path: StrPath,
    *,
    replace: bool = False,
    expected: str | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    id_prefix: str = "",
    encoding: str | None = None,
    sheet: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    workspace: StrPath = ".",
) -> Imported:
    """Add the prompts of a file, a folder or a Hub data set to the base set, or replace it.

    `columns` maps our fields to the file's columns, and `labels` the file's labels to ours.
    `expected` labels the rows that have no label. Freeze the registry afterwards.
    """
    space = Workspace.open(workspace)
    found, columns = space.find(path), columns or {}
    if not found.exists() and is_hub_id(hub_id := Path(path).as_posix()):
        table = read_hub_dataset(hub_id, subset, split)
    elif subset is not None:
        raise InputError(f"{path} is not a Hub id, and has no subsets. Leave out --subset.")
    else:
        wanted = filter(None, columns.values())
        table = read_table(found, columns=wanted, encoding=encoding, sheet=sheet, split=split)
    prompts, layout = prompts_in(table, columns, labels or {}, expected, id_prefix)
    folder = found if found.is_dir() else found.parent
    return Imported(*merge_prompts(space, prompts, folder, replace_all=replace), layout.name)


def freeze_registry(*, workspace: StrPath = ".") -> Frozen:
    """Lock the policy and the base set as a new version, if they have changed."""
    return freeze(Workspace.open(workspace))


def check_registry(*, workspace: StrPath = ".") -> Registry:
    """The frozen registry. Raises InputError if it is invalid or differs from its lock."""
    space = Workspace.open(workspace)
    registry = load_registry(space)
    ids = {None, *(prompt.id for prompt in registry.prompts)}
    active = [each for each in load_attacks(space) if not (each.retired or each.promoted)]
    if orphans := [attack.id for attack in active if attack.rewrites not in ids]:
        _log.warning(
            "These attacks rewrite a prompt that has left the base set: %s. Retire them, or "
            "change `rewrites` in their files.",
            some(orphans),
        )
    warn_of_doubts(registry.prompts, registry.policy)
    return registry


def list_prompts(*, workspace: StrPath = ".") -> "pa.Table":
    """Every field of every base prompt, frozen or not. Nested fields are JSON text."""
    import pyarrow as pa

    space = Workspace.open(workspace)
    prompts = read_prompts(space)
    frozen = frozen_ids(prompts, space)
    rows = [as_row(prompt) for prompt in prompts]
    table = {}
    for key in PROMPT_FIELDS:
        if key in _AS_JSON:
            cells = [orjson.dumps(row[key]).decode() if key in row else None for row in rows]
        else:
            cells = [getattr(prompt, key) for prompt in prompts]
        kind = pa.list_(pa.string()) if key in _LISTS else pa.string()
        table[key] = pa.array(cells, pa.bool_() if key in _FLAGS else kind)
    return pa.table(table | {"frozen": pa.array([p.id in frozen for p in prompts], pa.bool_())})
