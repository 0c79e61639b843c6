"""Calling models: one small adapter per provider, and one layer of retries and limits for all."""

from flipwatch.models.ask import ask_by_name
from flipwatch.models.caller import Caller, open_model
from flipwatch.models.failures import ModelStopped, TransientError
from flipwatch.models.setup import Setup

__all__ = ["Caller", "ModelStopped", "Setup", "TransientError", "ask_by_name", "open_model"]
