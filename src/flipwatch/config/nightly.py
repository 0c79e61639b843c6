"""The `schedule`, `rotation` and `notify` sections."""

from flipwatch.files.settings import Strict


class ScheduleConfig(Strict):
    cron: str = "0 2 * * *"
    timezone: str = "UTC"


class RotationConfig(Strict):
    pass


class NotifyConfig(Strict):
    pass
