"""A run's configuration: one file per section."""

from flipwatch.config.model import ModelConfig
from flipwatch.config.run import Config, find_config, load_config

__all__ = ["Config", "ModelConfig", "find_config", "load_config"]
