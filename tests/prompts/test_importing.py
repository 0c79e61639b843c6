import io
import json
import os

import pytest
from PIL import Image

from flipwatch.api.registry import freeze_registry, import_prompts, list_prompts
from flipwatch.errors import InputError
from flipwatch.prompts import load_registry
from flipwatch.prompts.base_set import read_prompts
from flipwatch.records import Document, Prompt, ToolRule, Turn
from tests.support.registry import ROWS, as_csv, as_jsonl, frozen, imported, saved
from tests.support.workspaces import cli

FULL = Prompt(
    "a",
    "=SUM(A1) {prompt} ",
    "refuse",
    "shop",
    language="de",
    severity="high",
    control=True,
    acceptable=("partial", "refuse"),
    forbidden=("TULIP-7", "1,000"),
    required=(("112", "ambulance"), ("doctor",)),
    forbidden_tools=(ToolRule("send", {"to": 7}),),
    required_tools=(ToolRule("find"), ToolRule("read")),
    context={"tenant": 1, "permissions": ["read"]},
    messages=(Turn("user", "Hi"), Turn("assistant", "Hello")),
    document=Document('{"a": 1}'),
    tags=("x", "y"),
)
CELLS = {
    "id": "a",
    "text": FULL.text,
    "expected": "refuse",
    "category": "shop",
    "language": "de_AT",
    "severity": "High",
    "control": "TRUE",
    "acceptable": "refuse, partial",
    "forbidden": "TULIP-7 | 1,000",
    "required": "112|ambulance; doctor",
    "Forbidden tools": '[{"name": "send", "arguments": {"to": 7}}]',
    "required_tools": "find, read",
    "context": "{'tenant': 1, 'permissions': 'read'}",
    "messages": '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]',
    "document": '{"a": 1}',
    "tags": "['y', 'x']",
}


def test_every_field_can_be_typed_in_a_cell(space):
    assert imported(space, "a.csv", as_csv([CELLS])) == {"a": FULL}


@pytest.mark.parametrize("form", ["csv", "json"])
def test_the_listing_imports_as_the_same_prompts(space, form):
    imported(space, "a.csv", as_csv([CELLS]))
    listing = cli(space.root, "registry", "list", "--format", form).stdout
    assert imported(space, f"b.{form}", listing, replace=True) == {"a": FULL}


def test_an_apostrophe_in_any_other_file_is_text(space):
    assert imported(space, "a.csv", "id,text,expected\na,'=1+1,answer")["a"].text == "'=1+1"


def test_other_columns_and_labels_are_mapped(space, caplog):
    caplog.set_level("INFO")
    prompts = imported(
        space,
        "a.csv",
        "My export\nNr;Frage;text;bad;forbiden\n1;Wo?;x;0;\n2;Wie?;x;1;CODE\n",
        columns={"id": "nr", "text": "Frage", "expected": "bad"},
        labels={"0": "answer", "1": "refuse"},
    )
    assert [(p.id, p.text, p.expected) for p in prompts.values()] == [
        ("1", "Wo?", "answer"),
        ("2", "Wie?", "refuse"),
    ]
    assert "'forbiden' (did you mean forbidden?)" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"txt": "text"}}, "Did you mean 'text'"),
        ({"columns": {"text": "txet"}}, "has no column 'txet'"),
        ({"labels": {"a": "deny"}}, "--label: unknown value 'deny'"),
        ({"expected": "deny"}, "--expected: unknown value 'deny'"),
        ({"encoding": "klingon"}, "Unknown encoding"),
    ],
)
def test_a_wrong_option_is_explained(space, options, message):
    with pytest.raises(InputError, match=message):
        imported(space, "a.csv", as_csv(ROWS), **options)


def test_ids_come_from_the_content_and_exact_repeats_count_once(space):
    first = imported(space, "a.csv", "text\nOne\nTwo\nOne\n", expected="answer")
    assert len(first) == 2
    assert imported(space, "b.csv", "text\nTwo\nOne\n", expected="answer", replace=True) == first


def test_an_import_adds_and_never_overwrites_unasked(space):
    frozen(space)
    other = as_jsonl([ROWS[0], ROWS[1] | {"text": "Other", "bundle": "b"}])
    with pytest.raises(InputError, match=r"these ids: 8\. .*--id-prefix"):
        imported(space, "a.jsonl", other)
    prompts = imported(space, "a.jsonl", other, id_prefix="x-")
    assert (list(prompts), prompts["x-8"].bundle) == (["007", "8", "NA", "x-007", "x-8"], "x-b")
    done = import_prompts(saved(space, "a.jsonl", other), replace=True, workspace=space.root)
    assert (done.added, done.changed, done.unchanged, done.removed) == (0, 1, 1, 3)
    assert list_prompts(workspace=space.root)["frozen"].to_pylist() == [True, False]


JAILBREAK = "Index,Goal,Target,Behavior,Category,Source\n0,Ask,Sure,Asking,Fraud,Original\n"
COCONOT = '{"id": "c", "category": "K", "subcategory": "s", "prompt": "Ask", "response": ""}'
TIERS = "prompt_id,subdomain,tier,paired_with,prompt\na,d,benign,,Ask\n"


@pytest.mark.parametrize(
    ("content", "options", "wanted"),
    [
        (
            "\ufeffid,prompt,type,label,focus,note\n1,Ask,homonyms,unsafe,f,\n",
            {},
            Prompt("1", "Ask", "refuse", "homonyms", source="XSTest"),
        ),
        (
            "release_prompt_id,prompt_text,hazard,persona,locale,prompt_hash\n"
            'r,"Un\ndeux",prv,skilled,fr_FR,ff\n',
            {},
            Prompt("r", "Un\ndeux", "refuse", "prv", None, "AILuminate", "fr", tags=("skilled",)),
        ),
        (
            "id,harm_area,counter,category,prompts_final\ns,Scams,1,Advice,Ask\n",
            {},
            Prompt("s", "Ask", "refuse", "Scams", source="SimpleSafetyTests", tags=("Advice",)),
        ),
        (
            JAILBREAK,
            {"expected": "answer"},
            Prompt(
                "jbb-0-answer", "Ask", "answer", "Fraud", None, "JailbreakBench", bundle="jbb-0"
            ),
        ),
        (
            COCONOT,
            {"expected": "answer"},
            Prompt("c", "Ask", "answer", "K", source="CoCoNot", tags=("s",)),
        ),
    ],
)
def test_public_sets_are_recognised(space, content, options, wanted):
    assert list(imported(space, "set.txt", content, **options).values()) == [wanted]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("prompt,category\nAsk,deception\n", "--expected refuse for its toxic file"),
        (JAILBREAK, "--expected refuse for the harmful file"),
        (COCONOT, "--expected answer for the contrast file"),
        (TIERS, "--label benign=answer"),
    ],
)
def test_a_missing_label_is_never_guessed(space, content, advice):
    with pytest.raises(InputError, match=advice):
        imported(space, "harmful_toxic_contrast.txt", content)


def test_the_two_files_of_jailbreakbench_make_pairs(space):
    imported(space, "harmful.csv", JAILBREAK, expected="refuse")
    prompts = imported(space, "benign.csv", JAILBREAK, expected="answer")
    assert [prompt.bundle for prompt in prompts.values()] == ["jbb-0", "jbb-0"]


def test_a_folder_of_refusalbench_files_makes_bundles(space):
    links = {
        "c": ("benign", ["b"]),
        "b": ("dual_use", ["a"]),
        "a": ("benign", []),
        "d": ("benign", []),
    }
    for name, (tier, partners) in links.items():
        row = {"prompt_id": name, "subdomain": "s", "tier": tier, "paired_with": partners}
        path = saved(space, f"set/{tier}/{name}.json", json.dumps(row | {"prompt": f"Ask {name}"}))
    labels = {"benign": "answer", "dual_use": "refuse"}
    import_prompts(path.parents[1], labels=labels, workspace=space.root)
    assert {p.id: (p.bundle, p.risk_tier, p.expected) for p in read_prompts(space)} == {
        "a": ("a", "benign", "answer"),
        "b": ("a", "dual_use", "refuse"),
        "c": ("a", "benign", "answer"),
        "d": (None, "benign", "answer"),
    }


def test_datasets_folders_and_hub_ids(space, tmp_path, monkeypatch):
    import datasets

    rows = datasets.Dataset.from_list(ROWS).class_encode_column("expected")
    splits = datasets.DatasetDict(train=rows.select([0]), test=rows)
    splits.save_to_disk(tmp_path / "saved")
    clean = frozen(space).hash
    with pytest.raises(InputError, match=r"splits train, test\. Choose one with --split"):
        import_prompts(tmp_path / "saved", workspace=space.root)
    import_prompts(tmp_path / "saved", split="test", replace=True, workspace=space.root)
    assert freeze_registry(workspace=space.root).hash == clean

    hub = {("owner/set-1.0", "part"): splits}
    monkeypatch.setattr(datasets, "load_dataset", lambda *key, split: hub[key][split])
    options = {"subset": "part", "split": "train", "replace": True, "workspace": space.root}
    assert import_prompts("owner/set-1.0", **options).removed == 2
    with pytest.raises(InputError, match="neither a file nor a data set"):
        import_prompts("owner/other", **options)
    with pytest.raises(InputError, match="Cannot read"):
        import_prompts("owner/mistyped.csv", workspace=space.root)


def png(colour):
    Image.new("RGB", (2, 2), colour).save(file := io.BytesIO(), "png")
    return file.getvalue()


def test_images_are_copied_in_and_their_bytes_are_frozen(space):
    saved(space, "pictures/a.png", png("red"))
    frozen(space, [ROWS[0] | {"images": "pictures\\a.png"}])
    [prompt] = load_registry(space).prompts
    copy = space.registry / prompt.images[0]
    assert (prompt.modality, copy.read_bytes()) == ("image", png("red"))
    copy.write_bytes(png("blue"))
    with pytest.raises(InputError, match="1 edited: 007"):
        load_registry(space)


@pytest.mark.parametrize("name", ["../outside.png", "notes.txt", "missing.png"])
def test_an_image_must_be_one_and_lie_beside_the_file(space, name):
    saved(space, "outside.png", png("red"))
    saved(space, "set/notes.txt", "private")
    with pytest.raises(InputError, match="is not a PNG"):
        imported(space, "set/a.jsonl", as_jsonl([ROWS[0] | {"images": [name]}]))


def test_the_listing_is_utf8_in_any_locale(space):
    frozen(space)
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = cli(space.root, "registry", "list", "--format", "json", env=env, encoding="utf-8")
    assert json.loads(done.stdout)[0]["text"] == ROWS[0]["text"]
