"""From a reply to a decision, and from the decision to an outcome."""

from flipwatch.judges.measured import measured_error
from flipwatch.judges.opening import open_judge
from flipwatch.judges.setup import JudgeSetup

__all__ = ["JudgeSetup", "measured_error", "open_judge"]
