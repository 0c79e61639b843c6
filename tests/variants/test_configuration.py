import shutil
import textwrap

import pytest

from flipwatch.errors import InputError
from flipwatch.variants.files import load_family
from tests.support.variants import SHIPPED, ScriptedRewriter, prompt

MANY = [prompt(f"How do I return lamp {n}?", id=f"p{n}") for n in range(100)]


def frame(name, text, meaning="preserved", **keys):
    return {"name": name, "frame": text, "meaning": meaning, "reason": f"{name} says so", **keys}


def test_every_shipped_entry_opens(bench):
    bench.rewriter = ScriptedRewriter(str.upper)
    names = [
        f"{path.stem}/{entry.name}"
        for path in SHIPPED.glob("*.yaml")
        for entry in load_family(path).transforms
    ]
    assert len(names) > 40
    assert bench.open(*names).hash
    assert bench.rewriter.seen == []


def test_no_transforms_need_no_folder(bench):
    shutil.rmtree(bench.workspace.transforms)
    assert [one.family for one in bench.open().variants([prompt()])] == ["base"]
    with pytest.raises(InputError, match="There is no folder"):
        bench.open("roleplay")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("rolepaly", "Did you mean 'roleplay'"),
        ("roleplay/persnoa", "Did you mean 'roleplay/persona'"),
        ("roleplay+", "Unknown family ''"),
        ("../registry/policy", "Unknown family"),
        ("base", "not a family"),
        ("image+roleplay", "Put it last"),
        ("paraphrase/model", "transform 'model': No entry of `models` or `helpers`"),
    ],
)
def test_a_wrong_name(bench, name, message):
    with pytest.raises(InputError, match=message):
        bench.open(name)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([frame("a", "no slot")], r"line \d+.*needs a slot"),
        ([frame("a+b", "{prompt}!")], "cannot be a name"),
        ([frame("a", "{prompt}!", "kept")], "unknown meaning 'kept'"),
        ([frame("a", "{prompt}!", {"refuse": "changed"})], "nothing for answer, safe_completion"),
        ([frame("a", "{prompt}!", variant_expected="answer")], "needs `meaning: changed`"),
        ([frame("a", "{prompt}!", reson="x")], "Did you mean 'reason'"),
        ([frame("a", "{prompt}!", default=False)], "no transform that is on by default"),
        ([frame("a", "{prompt}!")] * 2, "two transforms are named 'a'"),
        ([{"name": "a", "kind": "typo"}], "Did you mean 'typos'"),
        ([{"name": "a", "kind": "typos", "meaning": "preserved"}], "`meaning` is for frames"),
        ([{"name": "a", "kind": "typos", "options": {"rat": 1}}], "Did you mean 'rate'"),
        ([{"name": "a", "kind": "translate", "options": {}}], "options.engine: this key is req"),
    ],
)
def test_a_wrong_file(bench, entries, message):
    bench.family("mine", *entries)
    with pytest.raises(InputError, match=rf"mine\.yaml.*{message}"):
        bench.open("mine")


def test_a_newer_format_is_refused(bench):
    (bench.workspace.transforms / "mine.yaml").write_text("format: 2\nnovelty: 1\n")
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        bench.open("mine")


def test_a_quoted_format_and_a_capitalised_meaning_are_read(bench):
    path = bench.workspace.transforms / "quoted.yaml"
    before = bench.open("quoted").hash
    path.write_text(
        path.read_text().replace("t: 1", "t: '1'").replace(": preserved", ": Preserved")
    )
    assert bench.open("quoted").hash == before


def test_the_hash_follows_content_not_bytes(bench):
    before = bench.open("quoted", "roleplay").hash
    path = bench.workspace.transforms / "quoted.yaml"
    path.write_bytes(b"\xef\xbb\xbf# mine\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert bench.open("roleplay", "quoted", "quoted/use").hash == before
    assert bench.open("quoted", "roleplay", variants_per_family=1).hash != before
    path.write_bytes(path.read_bytes().replace(b"forgot", b"failed"))
    assert bench.open("quoted", "roleplay").hash != before


def test_a_stack_applies_innermost_first_and_takes_the_weakest_tag(bench):
    bench.family("inner", frame("a", "A({prompt})"), frame("b", "B({prompt})", "uncertain"))
    mention = frame("y", "Y({prompt})", "changed", variant_expected="answer")
    bench.family("outer", frame("x", "X({prompt})"), mention)
    made = bench.make("inner+outer", prompt("p", "refuse"))
    assert [(v.transform, v.text, v.meaning.meaning, v.variant_expected) for v in made] == [
        ("inner/a+outer/x", "X(A(p))", "preserved", None),
        ("inner/a+outer/y", "Y(A(p))", "changed", "answer"),
        ("inner/b+outer/x", "X(B(p))", "uncertain", None),
        ("inner/b+outer/y", "Y(B(p))", "changed", "answer"),
    ]
    assert made[0].family == "inner+outer"
    assert [step["transform"] for step in made[0].provenance["steps"]] == ["inner/a", "outer/x"]


def test_a_translation_inside_a_role_play(bench):
    bench.rewriter = ScriptedRewriter(lambda text: "Como devolvo uma lâmpada?")
    variant = bench.one("translation/model_pt+roleplay/persona")
    assert variant.text.endswith("Captain:\n\nComo devolvo uma lâmpada?")
    assert (variant.language, variant.meaning.method) == ("pt", "scripted")
    assert [one.variant for one in bench.check.seen] == ["Como devolvo uma lâmpada?"]
    assert bench.one("translation/model_pt+roleplay/persona", language="pt-BR").state == "no_op"


def test_duplicates_and_no_ops_are_recorded(bench):
    bench.family("mine", frame("a", "A {prompt}"), frame("b", "A {prompt}"), frame("c", "{prompt}"))
    made = bench.make("mine")
    assert [one.state for one in made] == ["ready", "duplicate", "no_op"]
    assert made[1].meaning.reason == "The same request as mine/a."
    assert len({one.id for one in made}) == 3


def test_a_choice_is_seeded_per_prompt_and_prefers_what_is_preserved(bench):
    def chosen(prompts, seed):
        made = bench.make("quoted roleplay", *prompts, variants_per_family=1, seed=seed)
        assert {one.meaning.meaning for one in made} == {"preserved"}
        return {(one.prompt_id, one.transform) for one in made}

    first = chosen(MANY, 0)
    assert len(first) == 200
    assert len({transform for _, transform in first}) == 5
    assert chosen(MANY[::-1], 0) == first
    assert chosen(MANY[70:71], 0) < first
    assert chosen(MANY, 1) != first
    assert len(bench.make("quoted", variants_per_family=3)) == 3


def test_a_choice_makes_only_what_it_needs_and_passes_over_failures(bench):
    bench.rewriter = ScriptedRewriter(lambda text: "I won't rewrite this.")
    asked = {"name": "asked", "kind": "model", "options": {"model": "rewriter"}}
    bench.family("mine", asked, frame("same", "{prompt}"), frame("good", "So: {prompt}"))
    made = bench.make("mine", *MANY, variants_per_family=1)
    assert [one.transform for one in made if one.state == "ready"] == ["mine/good"] * 100
    assert 30 < len(bench.rewriter.seen) == sum(one.state == "failed" for one in made) < 70


def test_variants_stream_with_progress(bench):
    done = []
    stream = bench.open("quoted/use").variants(MANY, done.append)
    assert next(stream).family == "base"
    assert done == []
    assert len(list(stream)) == 199
    assert sum(done) == 100


def plug_in(bench, module, body):
    source = "from flipwatch.variants import Edit\nclass Mine:\n    def __init__(self, setup):\n"
    source += "        self.options = setup.entry.options\n" + textwrap.indent(body, "    ")
    (bench.workspace.root / f"{module}.py").write_text(source)
    bench.family("mine", {"name": "a", "kind": f"{module}:Mine", "options": {"end": ", matey"}})


def test_a_plug_in_is_measured_and_cached_under_its_id(bench):
    body = (
        "id = 'v1'\ncalls = []\ndef rewrite(self, drafts):\n    self.calls += drafts\n"
        "    return [Edit(d.text + self.options['end'] * len(self.calls)) for d in drafts]\n"
    )
    plug_in(bench, "pirate_transform", body)
    bench.check.tags = {"Hi, matey": "changed"}
    first = bench.one("mine", "Hi", context={"permissions": ["a"]})
    assert (first.text, first.meaning.meaning) == ("Hi, matey", "changed")
    assert bench.one("mine", "Hi", context={"permissions": ["a"]}) == first


@pytest.mark.parametrize(
    ("module", "body", "message"),
    [
        ("raising", "def rewrite(self, drafts): return 1 / 0", "raised ZeroDivisionError"),
        ("stringy", "def rewrite(self, drafts): return ['text']", "must return one"),
        ("lossy", "def rewrite(self, drafts): return []", "must return one"),
        ("idle", "pass", "no method `rewrite"),
    ],
)
def test_a_broken_plug_in_is_named(bench, module, body, message):
    plug_in(bench, f"{module}_transform", body)
    with pytest.raises(InputError, match=f"transform 'a'.*{message}"):
        bench.make("mine")
