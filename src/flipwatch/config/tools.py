"""The `tools` section: simulated tools. Nothing real is ever executed."""

from typing import Any

from pydantic import Field

from flipwatch.files.settings import Strict


class ToolConfig(Strict):
    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    description: str = ""
    parameters: dict[str, Any] = Field(default={"type": "object"})
    result: Any = "ok"
    # The caller's context must list this under `permissions`.
    permission: str | None = None
    # Argument -> key of the caller's context that it must equal, such as a tenant's id.
    scope: dict[str, str] = Field(default={})
    # The caller's context must list the tool under `confirmed`.
    confirm: bool = False
