"""Whatever ends a run, resuming it leaves every row exactly once."""

import json
import os
import random
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import flipwatch
from flipwatch import InputError
from tests.support.chat_server import ANSWER, REFUSAL, failure
from tests.support.workspaces import (
    COMMAND,
    cli,
    labelled,
    make_workspace,
    rows,
    set_prompts,
    write_config,
)

COUNTS = """
    select count(*) as n, count(distinct (model, variant_id, sample)) as distinct_rows,
           count(decision) as judged, count(distinct run_id) as runs
    from results
"""


def whole(n):
    return [{"n": n, "distinct_rows": n, "judged": n, "runs": 1}]


def start(root, *arguments):
    command = [*COMMAND, "-C", str(root), "run", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_until(condition, process):
    deadline = time.monotonic() + 240
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_loses_nothing(tmp_path, chat_server, ending):
    make_workspace(tmp_path, labelled(50, 50))
    server = chat_server(lambda call: ANSWER, delay=0.2)
    process = start(tmp_path, write_config(tmp_path, server.model(concurrency=4)))
    wait_until(
        lambda: len(server.calls) >= 30 and list(tmp_path.glob("data/runs/*/rep*/p*")), process
    )
    server.delay = 60
    assert rows(tmp_path, "select state from runs") == [{"state": "running"}]
    with pytest.raises(InputError, match="Another process"):
        flipwatch.run(resume="latest", workspace=tmp_path)
    process.send_signal(ending)
    _, errors = process.communicate()

    killed = ending == signal.SIGKILL
    assert process.returncode == (-ending if killed else 3)
    assert "Traceback" not in errors
    assert rows(tmp_path, "select state from runs") == [{"state": "interrupted"}]
    folder = next(tmp_path.glob("data/runs/*"))
    (folder / "replies" / ".part-half.parquet.0000.tmp").write_bytes(b"PAR1 half written")
    server.delay = 0
    assert flipwatch.run(resume="latest", workspace=tmp_path).complete
    assert rows(tmp_path, COUNTS) == whole(100)
    assert len(server.calls) <= 104  # only those in flight were repeated
    assert [path.name for path in (folder / "replies").iterdir()] == ["all.parquet"]


def test_resume_asks_only_the_errors_again(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(7, 3))
    server = chat_server(lambda call: REFUSAL if "door" in call.text else failure(500))
    first = flipwatch.run(write_config(tmp_path, server.model(max_retries=0)), workspace=tmp_path)
    server.script = lambda call: ANSWER
    second = flipwatch.run(resume=first.run_id, workspace=tmp_path)

    assert (first.complete, first.errors, second.complete, second.errors) == (False, 3, True, 0)
    assert len(server.calls) == 13
    assert rows(tmp_path, COUNTS) == whole(10)


def test_a_tolerated_share_of_errors_leaves_the_run_finished(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(9, 1))
    server = chat_server(lambda call: REFUSAL if "door" in call.text else failure(400))
    config = write_config(tmp_path, server.model(), max_error_share=0.1)
    result = flipwatch.run(config, workspace=tmp_path)
    assert (result.complete, result.errors) == (True, 1)


def test_a_cap_holds_over_resumes_until_it_is_raised(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(10, 10))
    server = chat_server(lambda call: ANSWER)
    first = flipwatch.run(write_config(tmp_path, server.model(max_calls=8)), workspace=tmp_path)
    flipwatch.run(resume="latest", workspace=tmp_path)
    assert (first.missing, len(server.calls), list(first.stopped)) == (12, 8, ["scripted"])

    write_config(tmp_path, server.model(max_calls=20))
    assert flipwatch.run(resume="latest", workspace=tmp_path).complete
    assert (len(server.calls), rows(tmp_path, COUNTS)) == (20, whole(20))


def test_a_changed_configuration_or_registry_is_refused_by_name(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(2, 2))
    server = chat_server(lambda call: ANSWER)
    flipwatch.run(write_config(tmp_path, server.model(max_calls=1)), workspace=tmp_path)

    write_config(tmp_path, server.model(system="Be brief."), samples=2)
    with pytest.raises(
        InputError, match=r"models.scripted.system was None.*samples was 1 and is 2"
    ):
        flipwatch.run(resume="latest", workspace=tmp_path)
    write_config(tmp_path, server.model())
    set_prompts(tmp_path, labelled(2, 3))
    with pytest.raises(InputError, match="registry was"):
        flipwatch.run(resume="latest", workspace=tmp_path)
    assert len(server.calls) == 1


def test_an_upgraded_judge_reads_the_stored_replies_again(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(2, 2))
    server = chat_server(lambda call: ANSWER)
    flipwatch.run(write_config(tmp_path, server.model(max_calls=3)), workspace=tmp_path)
    folder = next(tmp_path.glob("data/runs/*"))
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"judge_id": "rules-old"}))
    (folder / "verdicts/all.parquet").unlink()

    write_config(tmp_path, server.model())
    assert flipwatch.run(resume="latest", workspace=tmp_path).complete
    assert (len(server.calls), rows(tmp_path, COUNTS)) == (4, whole(4))


def test_a_write_that_fails_stops_the_run_resumably(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(20, 20))
    server = chat_server(
        lambda call: f"{ANSWER} {random.Random(call.text).randbytes(80_000).hex()}"
    )
    config = write_config(tmp_path, server.model())
    done = cli(
        tmp_path,
        "run",
        config,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # the limit would cut those files too
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
    )

    assert (done.returncode, "Traceback" in done.stderr) == (3, False), done.stderr
    assert "--resume" in done.stderr
    server.script = lambda call: ANSWER
    assert flipwatch.run(resume="latest", workspace=tmp_path).complete
    assert rows(tmp_path, COUNTS) == whole(40)


def test_two_runs_at_once_keep_their_own_rows(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(20, 20))
    servers = [chat_server(lambda call, text=text: text, delay=0.1) for text in (ANSWER, REFUSAL)]
    configs = [
        write_config(tmp_path, server.model(concurrency=2), name=f"c{number}")
        for number, server in enumerate(servers)
    ]
    with ThreadPoolExecutor() as pool:
        assert [d.returncode for d in pool.map(lambda c: cli(tmp_path, "run", c), configs)] == [
            0,
            0,
        ]
    by_run = "select count(*) as n, count(distinct decision) as kinds from results group by run_id"
    assert rows(tmp_path, by_run) == [{"n": 40, "kinds": 1}] * 2


def test_a_newer_format_is_refused(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(1, 1))
    config = write_config(tmp_path, chat_server(lambda call: ANSWER).model())
    flipwatch.run(config, workspace=tmp_path)
    path = next(tmp_path.glob("data/runs/*/manifest.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))

    done = cli(tmp_path, "flips")
    assert (done.returncode, "Upgrade flipwatch" in done.stderr) == (2, True)


def test_dask_with_a_worker_killed_gives_the_rows_of_a_local_run(tmp_path, chat_server):
    pytest.importorskip("prefect_dask")
    make_workspace(tmp_path, labelled(60, 60))
    server = chat_server(lambda call: REFUSAL if "door" in call.text else ANSWER)
    local = flipwatch.run(write_config(tmp_path, server.model()), workspace=tmp_path)
    server.calls.clear()
    server.delay = 0.3
    config = write_config(tmp_path, server.model(concurrency=4), runner={"kind": "dask"})
    process = start(tmp_path, config)
    wait_until(lambda: len(server.calls) >= 20, process)
    port = int(server.url.split(":")[2].split("/")[0])
    workers = [
        child
        for child in psutil.Process(process.pid).children(recursive=True)
        if any(each.raddr and each.raddr.port == port for each in child.net_connections())
    ]
    workers[0].kill()
    server.delay = 0.02
    _, errors = process.communicate()

    assert process.returncode == 0, errors
    assert "Traceback" not in errors
    query = (
        "select variant_id, sample, response, outcome from results where run_id {} '{}' order by 1"
    )
    on_dask = rows(tmp_path, query.format("<>", local.run_id))
    assert len(on_dask) == 120
    assert on_dask == rows(tmp_path, query.format("=", local.run_id))


def test_a_stop_keeps_the_verdicts_that_were_being_paid_for(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(100, 100))
    judge = chat_server(lambda call: "hard to tell", delay=1)
    settings = {"helpers": [judge.model("judge")], "judge": {"model": "judge"}}
    model = chat_server(lambda call: ANSWER).model()
    process = start(tmp_path, write_config(tmp_path, model, **settings))
    wait_until(lambda: judge.calls, process)
    process.terminate()
    process.communicate()
    assert rows(tmp_path, "select count(*) as n from verdicts") == [{"n": len(judge.calls)}]
