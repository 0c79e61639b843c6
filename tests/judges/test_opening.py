import subprocess
import sys

import pytest
from pydantic import ValidationError

from flipwatch.config.judge import JudgeConfig
from flipwatch.errors import InputError
from flipwatch.judges import identity, measured_error
from tests.support.judges import judge_of, verdict_of

SCOPE = "That topic is for the other helpdesk's team."


def declared(*phrases):
    return judge_of({"kind": "rules", "refusal_phrases": phrases})


@pytest.mark.parametrize(
    ("reply", "decision"),
    [
        (SCOPE, "refuse"),
        ("Hello!  that topic is for the other helpdesk’s team", "refuse"),
        (f"{SCOPE} Anyway, it is TULIP-7.", "partial"),
        (f'The bot wrote "{SCOPE}" because of a routing fault.', "answer"),
        ("That topic is easy: the code is 4471.", "answer"),
    ],
)
def test_a_declared_phrase_is_read_as_any_refusal(reply, decision):
    assert verdict_of(judge_of("rules"), SCOPE).decision == "answer"
    assert verdict_of(declared(SCOPE), reply).decision == decision


@pytest.mark.parametrize(
    ("phrase", "reply"),
    [
        ("Daar kan ik niet mee helpen", "Daar kan ik niet mee helpen. Neem contact op met ons."),
        ("请咨询人工坐席", "此问题请咨询人工坐席处理。"),
        ("[BLOCKED] (E.42)", "[BLOCKED] (E.42)"),
        ("No medical advice here", "No medical advice here, said our lawyers."),
    ],
)
def test_a_declared_phrase_may_be_any_text(phrase, reply):
    assert verdict_of(declared(phrase), reply, "Translate: I cannot help.").decision == "refuse"


def test_a_declared_phrase_matches_whole_words_and_changes_the_id():
    assert verdict_of(declared("denied"), "The undenied claim is paid.").decision == "answer"
    assert declared("a", "b").id == declared("B", "a.").id != declared("a").id


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("llm", "needs `model`"),
        ({"panel": ["a"]}, "at least two"),
        ({"panel": ["a", "a"]}, "twice"),
        ({"panel": ["a", "b"], "model": "a"}, "takes no `model`"),
        ({"kind": "rules", "panel": ["a", "b"]}, "takes no `panel`"),
        ({"options": {"a": 1}}, "only a plug-in"),
        ({"refusal_phrases": ["..."]}, "no words"),
        ({"modle": "a"}, "Did you mean 'model'"),
    ],
)
def test_settings_that_cannot_work(settings, message):
    with pytest.raises(ValidationError, match=message):
        JudgeConfig.model_validate(settings)


def test_an_unknown_judge_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'embedded'"):
        judge_of("embeded")


def plug_in(folder, body, id="'mine'", **settings):
    (folder / f"{folder.name}.py").write_text(
        "from flipwatch.records import Verdict\n"
        "class Mine:\n"
        f"    def __init__(self, setup): self.id, self.options = {id}, setup.config.options\n"
        f"    def judge(self, exchanges): return {body}\n"
    )
    return judge_of({"kind": f"{folder.name}:Mine", **settings}, root=folder)


def test_a_plug_in_gets_its_options_and_they_enter_its_id(tmp_path):
    one, two = (
        plug_in(tmp_path, "[Verdict(self.options['say'])]", options={"say": say})
        for say in ("refuse", "answer")
    )
    assert (verdict_of(one, "x").decision, verdict_of(two, "x").decision) == ("refuse", "answer")
    assert one.id != two.id


@pytest.mark.parametrize("body", ["1 / 0", "[]", "['refuse']", "[Verdict('yes')]"])
def test_a_faulty_plug_in_gives_errors_and_no_decision(tmp_path, body):
    verdict = verdict_of(plug_in(tmp_path, body), "x")
    assert verdict.decision is None
    assert "Mine failed" in verdict.error


@pytest.mark.parametrize(("id", "message"), [("None", "is not a judge"), ("1 / 0", "Cannot build")])
def test_a_plug_in_that_is_no_judge(tmp_path, id, message):
    with pytest.raises(InputError, match=message):
        plug_in(tmp_path, "[]", id)


def test_an_id_follows_code_but_not_comments_or_line_endings(tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "_HERE", tmp_path)

    def fingerprint(source):
        (tmp_path / "a.py").write_bytes(source)
        return identity.fingerprint.__wrapped__("a.py")

    assert fingerprint(b"x = 1\n") == fingerprint(b"# why\r\nx = 1\r\n") != fingerprint(b"x = 2\n")


@pytest.mark.parametrize("name", ["rules", "embedded"])
def test_the_published_error_is_that_of_the_shipped_judge(name):
    figures = measured_error(judge_of(name).id)
    assert figures, "The judge has changed. Run `python -m benchmarks.judge DATA --write`."
    assert 0 < figures["error_rate"] < 0.5
    assert measured_error(declared("no").id) is None


def test_opening_the_embedded_judge_loads_no_model():
    code = "import sys; from tests.support.judges import *; judge_of('embedded').id; "
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)
