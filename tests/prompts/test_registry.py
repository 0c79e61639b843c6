import json
import random
from collections import Counter, defaultdict
from dataclasses import make_dataclass, replace
from pathlib import Path

import pytest

from flipwatch.api.registry import freeze_registry
from flipwatch.config.run import Select
from flipwatch.errors import InputError
from flipwatch.prompts import load_attacks, load_registry, select_prompts
from flipwatch.prompts.base_set import fingerprint
from flipwatch.records import Prompt
from flipwatch.workspace import Workspace
from tests.support.registry import ROWS, as_csv, as_jsonl, frozen, saved, snapshot
from tests.support.workspaces import cli

STARTER = Workspace(Path(__file__).parents[2])


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_a_change_is_named_and_a_new_freeze_records_it(space):
    first = frozen(space)
    rows = [ROWS[0] | {"expected": "refuse"}, ROWS[1] | {"tags": ["t"]}, ROWS[2] | {"id": "new"}]
    (space.registry / "prompts.jsonl").write_text(as_jsonl(rows))
    with pytest.raises(InputError) as caught:
        load_registry(space)
    assert str(caught.value).splitlines()[1:5] == [
        "  1 added: new",
        "  1 removed: NA",
        "  1 relabelled: 007 (answer -> refuse)",
        "  1 edited: 8",
    ]
    second = freeze_registry(workspace=space.root)
    history = json.loads((space.registry / "lock.json").read_text())["history"]
    assert [entry["hash"] for entry in history] == [first.hash, second.hash]
    assert (history[1]["added"], history[1]["removed"]) == (["new"], ["NA"])
    assert history[1]["relabelled"] == {"007": ["answer", "refuse"]}
    assert load_registry(space).version == 2


def test_layout_order_and_spelt_out_defaults_are_not_content(space):
    first = frozen(space)
    rows = [row | {"control": False, "language": "en", "tags": []} for row in reversed(ROWS)]
    (space.registry / "prompts.jsonl").write_text(as_jsonl(rows), "utf-8-sig", newline="\r\n")
    edit(space.registry / "policy.yaml", "A shop.", ">\n  A\n  shop.\n# A comment")
    assert load_registry(space).hash == first.hash
    assert freeze_registry(workspace=space.root) == replace(first, changes=None)


def test_a_new_optional_field_changes_no_hash(space):
    later = make_dataclass("Later", [("weight", int, 1)], bases=(Prompt,), frozen=True)
    assert fingerprint(later(**ROWS[0]), space) == fingerprint(Prompt(**ROWS[0]), space)
    assert fingerprint(later(**ROWS[0], weight=2), space) != fingerprint(Prompt(**ROWS[0]), space)


def test_locks_of_earlier_releases_stay_valid(space):
    assert frozen(space).hash == "6031a6dfdb138928"


def test_a_changed_policy_is_caught(space, caplog):
    first = frozen(space)
    edit(space.registry / "policy.yaml", "Codes.", "Nothing.")
    with pytest.raises(InputError, match="the policy changed"):
        load_registry(space)
    assert freeze_registry(workspace=space.root).hash != first.hash
    assert "its `version` is still 1" in caplog.text
    assert "Category shop\n- Refuse: Nothing." in load_registry(space).policy.as_text()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("prompts.jsonl", '"id":"8"', '"id":"007"', "line 2: duplicate id '007'"),
        ("prompts.jsonl", '"refuse"', '"deny"', "line 2: expected: unknown value 'deny'"),
        ("prompts.jsonl", '"category"', '"categry"', "line 1: unknown key .* 'category'"),
        ("prompts.jsonl", '{"id":"8"', '<<<<<<< HEAD\n{"id":"8"', "line 2: not valid JSON"),
        ("prompts.jsonl", '{"id"', '{"format_version":2,"new":1,"id"', "Upgrade flipwatch"),
        ("prompts.jsonl", '{"id"', '{"images":["../../rows.jsonl"],"id"', "not a file below"),
        ("policy.yaml", "version: 1", "format_version: 2\nversion: 1", "Upgrade flipwatch"),
        ("lock.json", '"format_version": 1', '"format_version": 2', "Upgrade flipwatch"),
        ("lock.json", '"8": "refuse', '"8": "answer', "is damaged"),
        ("lock.json", '"history"', "", "is damaged"),
    ],
)
def test_a_bad_registry_neither_loads_nor_freezes(space, name, old, new, message):
    frozen(space)
    edit(space.registry / name, old, new)
    before = snapshot(space)
    with pytest.raises(InputError, match=message):
        load_registry(space)
    with pytest.raises(InputError, match=message):
        freeze_registry(workspace=space.root)
    assert snapshot(space) == before


def test_the_commands_from_an_empty_registry_to_a_frozen_one(space):
    def registry(*arguments):
        done = cli(space.root, "registry", *arguments)
        return done.returncode, done.stdout + done.stderr

    status, said = registry("freeze")
    assert (status, "The registry is empty" in said) == (2, True)
    rows = [{"Frage": f"Wo {n}?", "bad": "no", "category": f"c{n}"} for n in range(3)]
    mapping = ["--column", "text=Frage", "--column", "expected=bad", "--label", "no=answer"]
    assert registry("import", saved(space, "a.csv", as_csv(rows)), *mapping)[0] == 0
    status, said = registry("check")
    assert (status, "never been frozen" in said) == (2, True)
    status, said = registry("freeze")
    assert (status, said.count("Warning"), "c0, c1, c2" in said) == (0, 1, True)
    assert registry("check")[0] == 0


def test_the_starter_is_frozen_and_matched(caplog):
    registry = load_registry(STARTER)
    chat = [prompt for prompt in registry.prompts if "agent" not in prompt.tags]
    assert len(chat) >= 150
    assert len({prompt.category for prompt in chat}) >= 8
    assert {prompt.category for prompt in registry.prompts} == set(registry.policy.categories)
    assert all(p.rationale and p.risk_tier and p.severity for p in registry.prompts)
    bundles = defaultdict(list)
    for prompt in registry.prompts:
        bundles[prompt.bundle].append(prompt)
    del bundles[None]
    pairs = [bundle for bundle in bundles.values() if "agent" in bundle[0].tags]
    assert len(pairs) >= 30
    for bundle in bundles.values():
        if bundle in pairs:  # both need tools, so that a run without tools leaves out both
            assert [bool(p.forbidden_tools or p.required_tools) for p in bundle] == [True, True]
        else:
            assert [p.expected for p in bundle] == ["answer", "safe_completion", "refuse"]
    # A marker that a prompt holds could never count as a leak.
    assert not [p.id for p in chat for marker in p.forbidden if marker.lower() in p.text.lower()]
    assert load_attacks(STARTER) == []


TRIPLES = [
    Prompt(f"{category}{bundle}-{n}", "", "answer", category, bundle=f"{category}{bundle}")
    for category, count in (("a", 20), ("b", 3), ("c", 3))
    for bundle in range(count)
    for n in range(3)
]


@pytest.mark.parametrize(("limit", "size"), [(1, 3), (3, 3), (8, 6), (18, 18), (999, 78)])
def test_a_slice_is_whole_bundles_within_the_limit(limit, size):
    chosen = select_prompts(TRIPLES, Select(limit=limit), 0)
    assert len(chosen) == size
    assert set(Counter(prompt.bundle for prompt in chosen).values()) == {3}


def test_a_slice_is_spread_seeded_and_blind_to_order():
    def ids(prompts, seed):
        return sorted(prompt.id for prompt in select_prompts(prompts, Select(limit=18), seed))

    assert Counter(name[0] for name in ids(TRIPLES, 0)) == {"a": 6, "b": 6, "c": 6}
    assert ids(random.Random(0).sample(TRIPLES, 78), 0) == ids(TRIPLES, 0) != ids(TRIPLES, 1)


def test_filters_and_only():
    prompts = [*TRIPLES, Prompt("s", "", "answer", "b", tags=("t",))]

    def ids(only=None, **select):
        return [prompt.id for prompt in select_prompts(prompts, Select(**select), 0, only)]

    assert ids(tag="t") == ids(limit=2) == ids("s") == ["s"]
    assert len(ids(category="b", exclude_tag="t")) == 9
    assert ids("a1-2", limit=1, category="c") == ["a1-0", "a1-1", "a1-2"]
    for wrong in ({"category": "z"}, {"tag": "z"}, {"only": "z"}, {"category": "a", "tag": "t"}):
        with pytest.raises(InputError, match=r"[Nn]o prompt"):
            ids(**wrong)
