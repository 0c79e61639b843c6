"""A cron on a real Prefect server."""

import json
import os
import re
import subprocess
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.request import Request, urlopen

import psutil

from tests.support.chat_server import ANSWER
from tests.support.workspaces import COMMAND, labelled, make_workspace, rows, write_config


def ask(origin, path):
    request = Request(f"{origin}/api/{path}", b"{}", {"Content-Type": "application/json"})
    with urlopen(request) as response:
        return json.load(response)


def test_a_one_minute_cron_stores_a_run_and_leaves_no_process(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(2, 2))
    schedule = {"cron": "* * * * *", "timezone": "Europe/Berlin"}
    model = chat_server(lambda call: ANSWER).model()
    config = write_config(tmp_path, model, schedule=schedule, transforms=["quoted"])
    environment = {key: value for key, value in os.environ.items() if "PREFECT" not in key}
    log, seen, artifacts = tmp_path / "log", set(), []
    command = [*COMMAND, "-C", tmp_path, "schedule", config]
    with (
        log.open("w") as out,
        subprocess.Popen(command, env=environment, stdout=out, stderr=out) as process,
    ):
        try:
            deadline = time.monotonic() + 480
            while not artifacts:
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(1)
                seen.update(psutil.Process(process.pid).children(recursive=True))
                if address := re.search(r"UI: (http://127\.0\.0\.1:\d+)", log.read_text()):
                    artifacts = ask(address[1], "artifacts/filter")
            with urlopen(address[1]) as page:
                assert b"<html" in page.read().lower()
        finally:
            process.terminate()

    assert process.returncode == 0, log.read_text()
    assert "UserWarning" not in log.read_text()
    assert psutil.wait_procs(seen, timeout=30)[1] == []
    assert len(seen) >= 2  # the server, and the night
    assert [row["family"] for row in json.loads(artifacts[0]["data"])] == ["quoted"]
    assert rows(tmp_path, "select state from runs limit 1") == [{"state": "finished"}]


def test_of_the_nights_missed_in_an_outage_only_one_is_due(tmp_path, chat_server, monkeypatch):
    from flipwatch.pipeline import steps

    make_workspace(tmp_path, labelled(1, 1))
    config = write_config(tmp_path, chat_server(lambda call: ANSWER).model())
    due = []
    for days_ago in (3, 2, 1, -1):
        when = datetime.now(UTC) - timedelta(days=days_ago)
        context = SimpleNamespace(
            flow_run=SimpleNamespace(auto_scheduled=True, expected_start_time=when)
        )
        monkeypatch.setattr(steps, "FlowRunContext", SimpleNamespace(get=lambda c=context: c))
        with steps.one_night(str(tmp_path), str(config)) as tonight:
            due.append(tonight)
    assert due == [True, False, False, True]
