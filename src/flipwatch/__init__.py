"""Does a model's policy decision survive a rewrite of the prompt?

What this module exports is the public API. Each name is imported on first use, so that reading
results loads neither Prefect nor torch. `__init__.pyi` lists them, for type checkers too.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
