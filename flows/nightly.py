"""One night: `flipwatch nightly` runs it once, `flipwatch schedule` on a cron. Edit it freely."""

from prefect import flow

from flipwatch.pipeline import steps


@flow(name="flipwatch-nightly")
def nightly(workspace: str = ".", config: str = "configs/nightly.yaml") -> int:
    """Returns the exit status: 0 passed, 1 failed, 3 incomplete or undecided."""
    with steps.one_night(workspace, config) as due:
        if not due:
            return 0
        alerts = steps.take_in_attacks(workspace)
        run_id = steps.run_or_resume(workspace, config)
        alerts += steps.compare_with_baseline(workspace, run_id)
        alerts += steps.look_for_news(workspace, run_id)
        status, failures = steps.apply_gate(workspace, run_id)
        steps.write_report(workspace, run_id)
        steps.publish_flips(workspace, run_id)
        steps.notify(workspace, config, run_id, failures + alerts)
        return status
