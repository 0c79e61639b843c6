"""What an adapter raises. A failure that concerns one request alone is an error reply instead."""

from flipwatch.errors import IncompleteError


class ModelStopped(IncompleteError):  # noqa: N818 - the run goes on with its other models
    """No further call to this model can succeed, or is allowed. The run can be resumed."""


class TransientError(Exception):
    """The same call may succeed later."""

    def __init__(self, message: str, *, wait: float | None = None, throttled: bool = False) -> None:
        super().__init__(message)
        self.wait = wait  # seconds, where the service said how long
        self.throttled = throttled  # the service wants fewer calls


class UnreachableError(TransientError):
    """No connection was made, so the request's content played no part."""
