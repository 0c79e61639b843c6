"""The rotating set, with each attack's state and record."""

from dataclasses import asdict

import pyarrow as pa

from flipwatch.analysis.attack_history import attack_records
from flipwatch.config import find_config
from flipwatch.config.nightly import RotationConfig
from flipwatch.prompts import load_attacks
from flipwatch.store.runs import Store
from flipwatch.workspace import StrPath, Workspace

_SCHEMA = pa.schema(
    dict.fromkeys(("id", "state", "text", "expected"), pa.string())
    | {"frame": pa.bool_()}
    | dict.fromkeys(("source", "seen", "added_by", "why", "category", "meaning"), pa.string())
    | {"forbidden": pa.list_(pa.string())}
    | dict.fromkeys(("rewrites", "retired", "promoted"), pa.string())
    | dict.fromkeys(("nights_run", "nights_worked", "held_in_a_row"), pa.int64())
    | dict.fromkeys(("last_run", "last_worked"), pa.string())
    | dict.fromkeys(("models", "prompt_ids"), pa.list_(pa.string()))
)


def list_attacks(*, config: StrPath | None = None, workspace: StrPath = ".") -> pa.Table:
    """Every attack, oldest first, with its record under `config`: by default the latest run's.

    `models` and `prompt_ids` say where it worked in `last_run`.
    """
    place = Workspace.open(workspace)
    store = Store(place)
    if config is None:
        whole = [run for run in store.runs() if run.manifest.only is None]
        series = store.series(whole[-1].manifest.config_name) if whole else []
    else:
        series = store.series(place.name_of(find_config(place, config)))
    rotation = series[-1].manifest.config.get("rotation", {}) if series else {}
    rest_after = RotationConfig.model_validate(rotation).rest_after
    records = attack_records(series)
    rows = [
        asdict(attack)
        | asdict(records[attack.id])
        | {"state": records[attack.id].state(attack, rest_after)}
        for attack in load_attacks(place)
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)
