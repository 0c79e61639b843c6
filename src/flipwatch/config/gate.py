"""The `gate` and `compare` sections."""

from flipwatch.files.settings import Strict


class GateConfig(Strict):
    pass


class CompareConfig(Strict):
    pass
