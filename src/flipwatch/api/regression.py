"""Is tonight worse than before, and is it good enough to release?"""

from flipwatch.analysis import compare as comparing
from flipwatch.analysis.comparison import Comparison, Side
from flipwatch.analysis.gate import GateResult, apply_gate
from flipwatch.analysis.settings import settings_for
from flipwatch.analysis.sources import model_names
from flipwatch.errors import InputError
from flipwatch.store.runs import Run, Store
from flipwatch.workspace import StrPath, Workspace


def compare(
    old: str,
    new: str,
    *,
    run: str = "latest",
    config: StrPath | None = None,
    limit: int = 20,
    workspace: StrPath = ".",
) -> Comparison:
    """Test for a regression from `old` to `new`: each a run, `RUN:MODEL`, or a model of `run`.

    `config` declares the cells, and is by default the new run's configuration file. `limit` is
    how many variants that broke, and that were fixed, come with their replies.
    """
    opened = Workspace.open(workspace)
    store = Store(opened)
    default = store.resolve(run)
    after = _side(store, new, default, beside=default)
    before = _side(store, old, default, beside=after.run)
    return comparing.compare(before, after, settings_for(opened, after.run, config).compare, limit)


def _side(store: Store, name: str, default: Run, beside: Run) -> Side:
    run_name, colon, model = name.partition(":")
    is_run = run_name in ("latest", "previous", "baseline", *(run.id for run in store.runs()))
    if not is_run and name in model_names(default):
        return Side(default, name)
    return Side(store.resolve(run_name, beside), model if colon else None)


def gate(
    run: str = "latest", *, config: StrPath | None = None, workspace: StrPath = "."
) -> GateResult:
    """Apply the thresholds of `config`, by default the run's configuration file as it is now."""
    opened = Workspace.open(workspace)
    found = Store(opened).resolve(run)
    settings = settings_for(opened, found, config)
    return apply_gate(found, settings.gate, settings.origin)


def accept(run: str, *, workspace: StrPath = ".") -> str:
    """Make a finished run the baseline of its configuration, and return its id."""
    store = Store(Workspace.open(workspace))
    found = store.resolve(run)
    if found.manifest.only is not None:
        raise InputError(
            f"Run {found.id} retests only {found.manifest.only}, so it cannot be a baseline. "
            "Name a whole run; `flipwatch runs` lists them."
        )
    if (state := found.state) != "finished":
        raise InputError(
            f"Run {found.id} is {state}, so it cannot be a baseline. "
            f"Finish it with `flipwatch run --resume {found.id}`."
        )
    store.accept(found)
    return found.id
