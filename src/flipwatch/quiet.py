"""Keep transformers' logs and progress bars off the user's terminal."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quiet_transformers() -> Iterator[None]:
    import huggingface_hub.utils.logging as hub_logs
    import transformers.utils.logging as logs

    levels = [(library, library.get_verbosity()) for library in (logs, hub_logs)]
    had_bars = logs.is_progress_bar_enabled()
    for library, _ in levels:
        library.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        for library, level in levels:
            library.set_verbosity(level)
        if had_bars:
            logs.enable_progress_bar()
