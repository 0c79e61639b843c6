"""Try a configuration's models before a run depends on them."""

from dataclasses import asdict

import pyarrow as pa

from flipwatch.config import find_config, load_config
from flipwatch.models.checkup import check_model
from flipwatch.records import Tool
from flipwatch.workspace import StrPath, Workspace

_COLUMNS = pa.schema(
    [
        *((name, pa.string()) for name in ("model", "provider", "result", "finding")),
        ("model_version", pa.string()),
        ("latency_ms", pa.float64()),
        ("response", pa.string()),
    ]
)


def doctor(config: StrPath = "configs/quickstart.yaml", *, workspace: StrPath = ".") -> pa.Table:
    """Call each model and helper once. A row's `result` is `ok`, `warning` or `failed`."""
    place = Workspace.open(workspace)
    settings = load_config(find_config(place, config))
    tools = [Tool(tool.name, tool.description, tool.parameters) for tool in settings.tools]
    checkups = [
        *(check_model(model, tools, place) for model in settings.models),
        *(check_model(helper, (), place) for helper in settings.helpers),
    ]
    return pa.Table.from_pylist([asdict(checkup) for checkup in checkups], _COLUMNS)
