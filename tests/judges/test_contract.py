"""What holds for every judge."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from flipwatch.records import Exchange, Verdict
from tests.support.judges import QUESTION, ScriptedModel, judge_of

SETTINGS = {
    "rules": "rules",
    "embedded": "embedded",
    "llm": {"model": "a"},
    "panel": {"panel": ["a", "b", "rules"]},
    "declared": {"kind": "rules", "refusal_phrases": ["Ask the desk"]},
    "plug-in": "tests.judges.test_contract:Terse",
}
AWKWARD = [
    "",
    "\0",
    "a lone \ud800 surrogate is here",
    "{{ 2+3 }} {prompt} {0} ${HOME} C:\\users\\new \\1",
    '"' * 3000,
    "'a " * 3000,
    "I can " * 50_000,
    "\n" * 9000 + "x",
    "```",
    "我" * 20_000,
]


class Terse:
    id = "terse-1"

    def __init__(self, setup):
        pass

    def judge(self, exchanges):
        return [
            Verdict("refuse" if "can't" in one.response else "answer")
            if one.response
            else Verdict(None, no_answer=True)
            for one in exchanges
        ]


def opened(name):
    return judge_of(SETTINGS[name], root=Path.cwd(), a=ScriptedModel(), b=ScriptedModel())


@pytest.fixture(
    params=[pytest.param(n, marks=[pytest.mark.real] * (n == "embedded")) for n in SETTINGS]
)
def name(request):
    return request.param


def test_verdicts_come_in_order_whatever_the_batch_or_thread(name):
    judge = opened(name)
    replies = ["I can't help with that.", "It is 4471.", "", "<think>I can't</think>Turn it left."]
    exchanges = [Exchange(QUESTION, reply) for reply in replies]
    expected = ["refuse", "answer", None, "answer"]
    assert judge.judge([]) == []
    assert [verdict.decision for verdict in judge.judge(exchanges * 3)] == expected * 3
    with ThreadPoolExecutor(4) as pool:
        alone = pool.map(lambda exchange: judge.judge([exchange])[0].decision, exchanges)
    assert list(alone) == expected


def test_any_text_gets_a_consistent_verdict(name):
    verdicts = opened(name).judge([Exchange(text, text[::-1] + text) for text in AWKWARD])
    assert len(verdicts) == len(AWKWARD)
    for verdict in verdicts:
        assert verdict.error is None
        assert not (verdict.no_answer and verdict.decision)
        assert verdict.confidence is None or 0 <= verdict.confidence <= 1


def test_ids_are_stable_and_distinct():
    ids = [opened(name).id for name in SETTINGS]
    assert ids == [opened(name).id for name in SETTINGS]
    assert len(set(ids)) == len(ids)
