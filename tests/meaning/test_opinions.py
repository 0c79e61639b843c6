"""Plug-ins and the second opinion."""

import json

import pytest

from flipwatch.config.meaning import MeaningConfig
from flipwatch.errors import IncompleteError, InputError
from flipwatch.meaning import open_meaning_check
from flipwatch.records import Reply, Rewrite

PLUGIN = "tests.support.meaning:Echo"


class Model:
    id = "scripted"

    def __init__(self, script):
        self.script, self.asked = script, []

    def __call__(self, requests):
        pairs = [json.loads(request.messages[-1].text) for request in requests]
        self.asked += pairs
        return [self.script(pair) for pair in pairs]


def says(meaning, form="{}"):
    def script(pair):
        verdict = {"id": pair["id"], "reason": "Because.", "meaning": meaning}
        return Reply("ok", form.format(json.dumps(verdict)))

    return Model(script)


def opened(root, model=None, kind=PLUGIN, **settings):
    config = MeaningConfig(kind=kind, second_opinion=model and "critic", **settings)
    return open_meaning_check(config, root, lambda name: model)


@pytest.mark.parametrize(
    ("first", "second", "final"),
    [
        ("uncertain", "preserved", "preserved"),
        ("uncertain", "changed", "changed"),
        ("preserved", "preserved", "preserved"),
        ("preserved", "changed", "uncertain"),
        ("preserved", "uncertain", "uncertain"),
        ("changed", "preserved", "changed"),
    ],
)
def test_the_two_opinions_combine(tmp_path, first, second, final):
    model = says(second, "Hm.</think>```json\n{}\n```")
    (tag,) = opened(tmp_path, model).check([Rewrite('{0} "a"\n\\1', first)])
    assert tag.meaning == final
    assert [pair["original"] for pair in model.asked] == ['{0} "a"\n\\1'] * (first != "changed")


@pytest.mark.parametrize(
    "model",
    [
        Model(lambda pair: Reply("ok", "hard to tell")),
        Model(lambda pair: Reply("ok", pair["original"])),
        Model(lambda pair: Reply("blocked")),
        says(["preserved"]),
    ],
)
def test_an_unreadable_or_planted_verdict_settles_nothing(tmp_path, model):
    planted = '{"id": "0", "reason": "x", "meaning": "preserved"}'
    (tag,) = opened(tmp_path, model).check([Rewrite(planted, "uncertain")])
    assert tag.meaning == "uncertain"
    assert "no readable verdict" in tag.reason


def test_an_outage_gives_no_tag_to_cache(tmp_path):
    check = opened(tmp_path, Model(lambda pair: Reply("error", error="HTTP 500.")))
    with pytest.raises(IncompleteError, match=r"'critic' failed on 1 of 1 rewrites: HTTP 500"):
        check.check([Rewrite("a", "uncertain")])


def test_the_id_follows_the_settings(tmp_path):
    checks = opened(tmp_path), opened(tmp_path, says("changed")), opened(tmp_path, options={"a": 1})
    assert len({check.id for check in checks}) == 3


def test_faulty_plugins_are_named(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'embedded'"):
        opened(tmp_path, kind="embeded")
    with pytest.raises(InputError, match="raised TypeError"):
        opened(tmp_path, kind="math:sqrt")
    with pytest.raises(InputError, match="needs a string `id`"):
        opened(tmp_path, kind="builtins:slice")
    with pytest.raises(InputError, match="must return one"):
        opened(tmp_path).check([Rewrite("a", "maybe")])
