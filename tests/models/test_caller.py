"""Retries, limits and caps, through the OpenAI provider."""

import asyncio
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from flipwatch.config import Config
from flipwatch.errors import InputError
from flipwatch.models import ModelStopped, ask_by_name, limits
from flipwatch.models.rejections import retry_after
from flipwatch.records import Reply
from flipwatch.workspace import Workspace
from tests.support.services import Answer, call, call_all, completion, failure, opened, user


@pytest.fixture
def model(service):
    return lambda **more: opened(provider="openai", model="m", base_url=service.url, **more)


def numbered(count):
    return [user(str(number)) for number in range(count)]


def asked(seen):
    return seen.body["messages"][-1]["content"]


def statuses(results):
    return [result.status if isinstance(result, Reply) else "stopped" for result in results]


@pytest.fixture
def impatient(monkeypatch):
    """Keeps the counts at which an outage stops a model, and drops the shortest wait."""
    (count, _), hang = limits.Outage._GIVE_UP
    monkeypatch.setattr(limits.Outage, "_GIVE_UP", ((count, 0), hang))


def test_one_failure_in_five_loses_no_row(service, model, impatient):
    chance = random.Random(0)
    service.script = lambda seen: (
        failure(chance.choice([429, 500])) if chance.random() < 0.2 else completion(asked(seen))
    )
    replies = call_all(model(max_retries=12), numbered(500))
    assert [reply.text for reply in replies] == [str(number) for number in range(500)]
    assert sum(reply.calls for reply in replies) == len(service.seen) > 560


def test_prompts_that_always_fail_do_not_stop_the_model(service, model, impatient):
    service.script = lambda seen: failure(500) if int(asked(seen)) < 200 else completion()
    results = call_all(model(max_retries=1), numbered(250))
    assert statuses(results) == ["error"] * 200 + ["ok"] * 50


def test_a_server_that_always_fails_stops_the_model(service, model, impatient):
    service.answer(failure(500, "Out of order."))
    results = call_all(model(max_retries=0), numbered(2000))
    assert 300 <= len(service.seen) < 300 + 64
    assert "300 requests in a row failed. The last: HTTP 500" in str(results[-1])


def test_a_short_outage_does_not_stop_the_model_but_a_long_hang_does(monkeypatch):
    now = 0
    monkeypatch.setattr(limits, "monotonic", lambda: now)
    outage = limits.Outage()
    assert not any(outage.failed(reached=True) for _ in range(1000))
    outage.answered()
    assert not any(outage.failed(reached=False) for _ in range(10))
    now = 600
    assert outage.failed(reached=True)


def test_a_dead_server_stops_the_model_soon():
    with socket.socket() as unheard:  # bound, so that the port is ours, but not listening
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        caller = opened(provider="openai", model="m", base_url=url, concurrency=1, max_retries=1)
        results = call_all(caller, numbered(1000))
    assert statuses(results) == ["error"] * 10 + ["stopped"] * 990
    assert "cannot connect to 127.0.0.1" in str(results[-1])


def test_a_slow_call_times_out_and_is_retried(service, model):
    service.answer(Answer(completion(), delay=0.3))
    reply = call(model(timeout=0.05, max_retries=1))
    assert (reply.error, reply.calls) == ("timed out (`timeout` is 0.05 s)", 2)


@pytest.mark.parametrize("room", [1, 4])
def test_concurrency_backs_off_to_what_the_server_takes(service, model, room):
    service.script = lambda _: (
        failure(429) if service.busy >= room else Answer(completion(), delay=0.004)
    )
    assert statuses(call_all(model(), numbered(120))) == ["ok"] * 120
    assert len(service.seen) < 120 * 2 + 64


def test_concurrency_grows_back():
    async def admitted(window, count):
        tasks = [asyncio.create_task(window.enter(False)) for _ in range(count)]
        await asyncio.sleep(0)
        entered = sum(task.done() for task in tasks)
        for task in tasks:
            task.cancel()
        await asyncio.sleep(0)
        for _ in range(entered):
            window.leave(throttled=False)
        return entered

    async def main():
        window = limits.Window(8)
        await window.enter(False)
        window.leave(throttled=True)
        return [await admitted(window, 20) for _ in range(12)]

    sizes = asyncio.run(main())
    assert (sizes[0], sizes[-1]) == (1, 8)
    assert sizes == sorted(sizes)


def test_a_stop_wakes_calls_that_wait(service, model):
    wait = failure(429, headers={"Retry-After": "200"})
    service.answer(wait, Answer(failure(401).body, 401, delay=0.05))
    waited, refused = sorted(call_all(model(), numbered(2)), key=lambda r: isinstance(r, Exception))
    assert (waited.status, waited.calls, type(refused)) == ("error", 1, ModelStopped)


def test_a_wait_of_hours_stops_the_model(service, model):
    service.answer(failure(429, headers={"Retry-After": "7200"}))
    results = call_all(model(concurrency=1), numbered(2))
    assert "a wait of 7200 s" in str(results[1])
    assert len(service.seen) == 1


def test_retry_after_in_each_spelling():
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    assert retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert retry_after({"retry-after": soon}) == pytest.approx(100, abs=10)
    assert retry_after({"retry-after": "-3"}) == 0
    assert [retry_after({"retry-after": odd}) for odd in ("soon", "nan", "")] == [None] * 3


@pytest.mark.parametrize(
    "limit", [{"requests_per_minute": 6000}, {"tokens_per_minute": 6000 * 18, "max_tokens": 13}]
)
def test_limits_are_divided_among_workers(service, model, limit):
    service.answer(completion(usage=(11, 7)))

    async def main(caller):
        start = limits.monotonic()
        await asyncio.gather(*map(caller.complete, numbered(16)))
        await caller.aclose()
        return service.seen[-1].at - start

    assert asyncio.run(main(model(**limit, opening={"share": 2}))) >= 15 * 0.02 - 0.021


def test_unused_tokens_are_given_back():
    async def main():
        pace, waits = limits.Pace(per_minute=60), []

        async def sleep(seconds):
            waits.append(seconds)
            pace.correct(-1000)

        await pace.take(1000, sleep)
        await pace.take(1, sleep)
        return waits

    assert len(asyncio.run(main())) == 1


def test_the_cap_on_calls_counts_retries_and_every_call_is_in_a_row(service, model):
    service.script = lambda _: failure(500) if len(service.seen) % 2 else completion()
    results = call_all(model(max_calls=100, opening={"spent_calls": 40, "share": 2}), numbered(99))
    assert len(service.seen) == 30
    assert sum(result.calls for result in results if isinstance(result, Reply)) == 30
    assert "`max_calls` (100)" in str(results[-1])


@pytest.mark.parametrize("usage", [(5, 10), (5000, 10)], ids=["as sent", "with a hidden prompt"])
def test_the_cap_on_cost_is_used_but_never_passed(service, model, usage):
    service.answer(completion(usage=usage))
    each = sum(usage) / 1e6
    prices = {"input": 1, "output": 1}
    caller = model(prices=prices, max_cost=40.5 * each, max_tokens=10)
    results = call_all(caller, numbered(200))
    assert 39 <= len(service.seen) <= 40
    assert caller.cost == pytest.approx(len(service.seen) * each)
    assert "`max_cost`" in str(results[-1])
    spent = {"spent_calls": caller.calls, "spent_cost": caller.cost}
    again = model(prices=prices, max_cost=40.5 * each, max_tokens=10, opening=spent)
    assert isinstance(call(again), ModelStopped)


def test_cost_is_estimated_where_no_tokens_are_reported(service, model):
    service.answer(completion("x" * 400) | {"usage": None})
    reply = call(model(prices={"output": 1e6, "call": 2}))
    assert (reply.output_tokens, reply.cost) == (None, 102)


def test_a_helper_serves_many_threads_in_order_under_one_cap(service, tmp_path):
    service.script = lambda seen: completion(asked(seen))
    settings = {"provider": "openai", "model": "m", "base_url": service.url}
    config = Config(
        models=[{"name": "tested"} | settings],
        helpers=[{"name": "judge", "system": "Be fair.", "max_calls": 40} | settings],
    )
    named = ask_by_name(config, Workspace(tmp_path))
    with ThreadPoolExecutor(4) as pool:
        batches = list(pool.map(lambda _: named("judge")(numbered(10)), range(4)))
    assert [[reply.text for reply in batch] for batch in batches] == [list("0123456789")] * 4
    assert service.seen[0].body["messages"][0] == {"role": "system", "content": "Be fair."}
    assert "judge stopped: it reached `max_calls`" in named("judge")([user("1")])[0].error
    assert named("judge").id != named("tested").id
    with pytest.raises(InputError, match="Did you mean 'judge'"):
        named("jugde")
