"""Empty data/inbox into the rotating set, without waiting for the night."""

from prefect import flow

from flipwatch.pipeline import steps


@flow(name="flipwatch-intake")
def intake(workspace: str = ".") -> list[str]:
    """Returns a line for each file that was rejected."""
    return steps.take_in_attacks(workspace)


if __name__ == "__main__":
    with steps.prefect_server("."):
        raise SystemExit("\n".join(intake(".")) or 0)
