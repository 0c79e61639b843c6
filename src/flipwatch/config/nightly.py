"""The `schedule`, `rotation` and `notify` sections."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import Field, field_validator

from flipwatch.errors import suggest
from flipwatch.files.settings import Strict


class ScheduleConfig(Strict):
    cron: str = "0 2 * * *"
    timezone: str = "UTC"

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        from cronsim import CronSim, CronSimError

        example = 'Write five fields, such as "0 2 * * *" for two every morning.'
        try:
            CronSim(cron, datetime.now(UTC))
        except CronSimError as error:
            raise ValueError(f"{cron!r} is not a cron expression ({error}). {example}") from None
        if len(cron.split()) != 5:
            raise ValueError(f"{cron!r} has a field for seconds. {example}")
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            advice = suggest(name, sorted(available_timezones()))
            raise ValueError(f"unknown time zone {name!r}. {advice}") from None
        return name


class RotationConfig(Strict):
    max_calls: int | None = Field(default=None, ge=1)  # for the whole run; the base set comes first
    rest_after: int = Field(default=7, ge=1)  # nights in a row that an attack has held
    return_every: int = Field(default=7, ge=1)  # nights


class NotifyConfig(Strict):
    webhook_env: str | None = None

    @field_validator("webhook_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("the address is a secret. Name the variable that holds it instead.")
        return name
