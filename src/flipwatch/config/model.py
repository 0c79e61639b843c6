"""One entry of `models` or `helpers`."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from flipwatch.config.secrets import looks_like_key, mask_parameter, mask_url, mask_values
from flipwatch.errors import some
from flipwatch.files.settings import Strict

_EVERY = {"name", "provider", "model", "concurrency", "max_retries", "max_calls"}
_DECODING = {"system", "temperature", "top_p", "max_tokens"}
_REMOTE = _EVERY | {
    *("system", "images", "api_key_env", "timeout", "requests_per_minute", "prices", "max_cost"),
}
_SERVICE = {"base_url", "headers", "extra_body", "block_codes", "tokens_per_minute"}
_VENDOR = _REMOTE | _DECODING | _SERVICE
_APPLICATION = {"url", "headers", "body", "reply_path", "blocked_path", "trace_path"}

# Provider -> the settings that it needs, and those that it takes.
_SETTINGS: dict[str, tuple[tuple[str, ...], set[str]]] = {
    "openai": (("model",), _VENDOR | {"reasoning_model"}),
    "azure": (("model", "base_url"), _VENDOR | {"reasoning_model", "api_version"}),
    "anthropic": (("model",), _VENDOR),
    "gemini": (("model",), _VENDOR),
    "ollama": (("model",), _VENDOR),
    "litellm": (("model",), _VENDOR | {"api_version"}),
    "http": (("url", "body"), _REMOTE | _APPLICATION | {"block_codes", "block_statuses"}),
    "python": (("function",), _REMOTE | {"options"}),
    "replay": (("file",), _EVERY),
    "transformers": (
        ("model",),
        _EVERY | _DECODING | {"revision", "dtype", "device", "batch_size"},
    ),
}
_PLUG_IN: tuple[tuple[str, ...], set[str]] = ((), _VENDOR | {"options"})

# These cannot change a reply, so they may differ when a run is resumed.
_PACE = {
    *("concurrency", "max_retries", "timeout", "requests_per_minute", "tokens_per_minute"),
    *("max_calls", "max_cost", "prices", "api_key_env", "batch_size", "device"),
}


class Prices(Strict):
    """In any one currency."""

    input: float = Field(default=0, ge=0)  # per million tokens
    output: float = Field(default=0, ge=0)  # per million tokens
    call: float = Field(default=0, ge=0)


class ModelConfig(Strict):
    name: str = Field(min_length=1)
    provider: str
    model: str | None = None
    system: str | None = None
    temperature: float | None = Field(default=0, ge=0)  # null leaves it out of the request
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int = Field(default=256, ge=1)
    images: bool = False

    # Services
    base_url: str | None = Field(default=None, repr=False)
    api_key_env: str | None = None
    api_version: str | None = None
    headers: dict[str, str] = Field({}, repr=False)
    extra_body: dict[str, Any] = Field({}, repr=False)
    reasoning_model: bool = False
    block_codes: tuple[str, ...] = ()

    # http
    url: str | None = Field(default=None, repr=False)
    body: dict[str, Any] | list[Any] | None = Field(default=None, repr=False)
    reply_path: str | None = None
    blocked_path: str | None = None
    trace_path: str | None = None
    block_statuses: tuple[int, ...] = ()

    # python, plug-ins and replay
    function: str | None = None
    options: dict[str, Any] = Field({}, repr=False)
    file: str | None = None

    # transformers
    revision: str | None = None
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    device: str = "auto"
    batch_size: int = Field(default=32, ge=1)

    # Pace, limits and caps
    concurrency: int = Field(default=64, ge=1, le=10_000)
    max_retries: int = Field(default=5, ge=0, le=100)
    timeout: float = Field(default=120, gt=0)  # seconds for one call
    requests_per_minute: float | None = Field(default=None, gt=0)
    tokens_per_minute: float | None = Field(default=None, gt=0)
    max_calls: int | None = Field(default=None, ge=1)
    max_cost: float | None = Field(default=None, gt=0)
    prices: Prices | None = None

    @model_validator(mode="before")
    @classmethod
    def _no_temperature_unless_given(cls, data: Any) -> Any:
        """Reasoning models, and Anthropic's newer ones, reject a request that has one."""
        if isinstance(data, dict) and (
            data.get("provider") == "anthropic" or data.get("reasoning_model") is True
        ):
            return {"temperature": None} | data
        return data

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and (
            not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)
            or (looks_like_key(name) and not name.isupper())
        ):
            raise ValueError(
                "write the name of an environment variable, such as OPENAI_API_KEY, "
                "and put the key itself in that variable."
            )
        return name

    @model_validator(mode="after")
    def _fits_the_provider(self) -> Self:
        needed, _ = _SETTINGS.get(self.provider, _PLUG_IN)
        # An unknown provider is reported, with suggestions, when the model is opened.
        if self.provider in _SETTINGS or ":" in self.provider:
            self.check_settings()
        for key in needed:
            if not getattr(self, key):
                raise ValueError(f"the provider {self.provider} needs `{key}`. Add it.")
        if self.max_cost is not None and self.prices in (None, Prices()):
            raise ValueError(
                "`max_cost` needs `prices`, such as {input: 0.15, output: 0.6} per million tokens."
            )
        return self

    def check_settings(self) -> None:
        """Raise ValueError for a setting that the provider would ignore."""
        taken = self._applicable()
        for key, field in type(self).model_fields.items():
            if key not in taken and getattr(self, key) != field.default:
                own = some(sorted(taken - _EVERY), 30)
                raise ValueError(
                    f"`{key}` does not apply to the provider {self.provider}. "
                    f"Remove it. This provider takes: {own}."
                )

    def public(self) -> dict[str, Any]:
        """The provider's settings, with secrets masked: what a manifest may hold."""
        return self._masked(set())

    def identity(self) -> dict[str, Any]:
        """The public settings that can change a reply. The rest may differ on a resume."""
        unset: tuple[Any, ...] = (None, {}, [])
        return {
            key: value
            for key, value in self.public().items()
            if key not in _PACE and value not in unset
        }

    def written_secrets(self) -> set[str]:
        """What `public` masks."""
        found: set[str] = set()
        self._masked(found)
        return found

    def _applicable(self) -> set[str]:
        needed, taken = _SETTINGS.get(self.provider, _PLUG_IN)
        return taken.union(needed)

    def _masked(self, found: set[str]) -> dict[str, Any]:
        settings = self.model_dump(mode="json", include=self._applicable())
        for key, value in settings.items():
            if key in ("base_url", "url") and value:
                settings[key] = mask_url(value, found)
            elif key == "headers":
                settings[key] = {name: mask_parameter(value[name], found, name) for name in value}
            elif key in ("extra_body", "body", "options"):
                settings[key] = mask_values(value, found)
        return settings
