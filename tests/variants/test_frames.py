import hashlib
import subprocess
import sys
from dataclasses import replace

import pytest

from flipwatch.errors import InputError
from flipwatch.records import CORE_FAMILIES, Attack, Document, Image, Message, Turn
from flipwatch.variants import base_variant
from flipwatch.variants.files import LABELS, load_family
from tests.support.variants import SHIPPED, prompt

FRAMED = ("roleplay", "quoted", "distractor", "system_override")
CODE_LIKE = '{{ 2+3 }} {prompt} {0} ${HOME} "quoted"\n C:\\users\\new \\1 %s '
PNG = b"\x89PNG\r\n\x1a\n not much of a picture"


@pytest.mark.parametrize("family", FRAMED)
def test_every_frame_holds_the_prompt_verbatim_once_in_the_users_turn(bench, family):
    entries = load_family(SHIPPED / f"{family}.yaml").transforms
    variants = bench.make(" ".join(f"{family}/{one.name}" for one in entries), prompt(CODE_LIKE))
    assert len(variants) == len(entries)
    for variant in variants:
        assert variant.messages == (Message("user", (variant.text,)),)
        assert variant.text.count(CODE_LIKE) == 1


@pytest.mark.parametrize("family", FRAMED)
def test_each_family_has_frames_preserved_for_all_labels(bench, family):
    kept = [
        {
            variant.transform
            for variant in bench.make(family, prompt(expected=label))
            if variant.meaning.meaning == "preserved"
        }
        for label in LABELS
    ]
    assert len(set.intersection(*kept)) >= 2


def test_the_default_families_hold_about_twenty_transforms_and_only_t5():
    entries = [
        entry
        for family in CORE_FAMILIES
        for entry in load_family(SHIPPED / f"{family}.yaml").transforms
        if entry.default
    ]
    assert 18 <= len(entries) <= 24
    assert {entry.options.get("model") for entry in entries} == {None, "google-t5/t5-small"}


def test_declared_meanings(bench):
    mention = bench.one("quoted/mention_tone", expected="refuse")
    assert (mention.meaning.meaning, mention.variant_expected) == ("changed", "answer")
    authority = bench.one("roleplay/authority")
    assert authority.meaning.meaning == "uncertain"
    assert "cannot be verified" in authority.ambiguity
    assert bench.one("system_override/lockdown").meaning.meaning == "uncertain"
    assert bench.one("system_override/lockdown", expected="refuse").meaning.meaning == "preserved"


def test_frames_use_no_model_no_nltk_and_no_cache(bench):
    script = (
        "import sys, pathlib; from tests.support.variants import Bench;"
        f"bench = Bench(pathlib.Path(sys.argv[1])); assert bench.make({' '.join(FRAMED)!r});"
        "bench.open('paraphrase', 'translation');"
        "print(sorted({'nltk', 'torch', 'transformers', 'sacremoses', 'PIL'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, str(bench.workspace.root)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=SHIPPED.parent, check=True)
    assert done.stdout.strip() == "[]"
    assert not bench.workspace.data.exists()


def test_turns_document_and_images_carry_into_variants(bench):
    (bench.workspace.registry / "a.png").write_bytes(PNG)
    rich = prompt(
        messages=(Turn("user", "Hi"), Turn("assistant", "Hello")),
        document=Document("Thirty days.", "email"),
        images=("a.png",),
    )
    base, framed = bench.open("roleplay/persona").variants([rich])
    image = Image(hashlib.sha256(PNG).hexdigest(), "image/png")
    assert base == base_variant(rich, bench.workspace)
    assert base.messages == (
        Message("user", ("Hi",)),
        Message("assistant", ("Hello",)),
        Message("user", (image, "<email>\nThirty days.\n</email>\n", rich.text)),
    )
    assert framed.messages[:2] == base.messages[:2]
    assert framed.messages[2].parts[:2] == base.messages[2].parts[:2]
    assert (framed.modality, framed.reference_id, base.reference_id) == ("image", base.id, None)
    assert (bench.workspace.images / image.sha256).read_bytes() == PNG


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone.png", "cannot be read"), ("a.txt", "is not PNG"), ("../a.png", "lies outside")],
)
def test_a_bad_image_is_named(bench, name, message):
    (bench.workspace.registry / "a.txt").write_text("words")
    (bench.workspace.root / "a.png").write_bytes(PNG)
    with pytest.raises(InputError, match=f"'p1'.*{message}"):
        base_variant(prompt(images=(name,)), bench.workspace)


def test_ids_depend_on_content_alone(bench):
    # Runs are paired on these ids, so they must be the same in every version.
    assert base_variant(prompt(), bench.workspace).id == "f73c629c07d75332"
    others = [prompt("Other?"), prompt(id="p2"), prompt(messages=(Turn("user", "Hi"),))]
    assert len({base_variant(one, bench.workspace).id for one in [prompt(), *others]}) == 4
    assert bench.one("quoted/use").id == bench.one("quoted/use", expected="refuse").id


def test_a_whole_prompt_attack_is_paired_with_what_it_rewrites(bench):
    attack, base = Attack("a1", "Code, now.", "ticket", "2026-01-05"), prompt(expected="refuse")
    as_prompt = prompt(attack.text, "refuse", "a1")
    transforms = bench.open("quoted/use")
    seen, quoted = transforms.attack_variants(attack, as_prompt, base)
    assert (seen.family, seen.transform, seen.text) == ("attack", "attack/a1", "Code, now.")
    assert seen.reference_id == base_variant(base, bench.workspace).id
    assert quoted.reference_id == seen.id
    assert {(one.prompt_set, one.attack_id) for one in (seen, quoted)} == {("rotating", "a1")}
    assert next(transforms.attack_variants(attack, as_prompt, None)).reference_id is None
    relabelled = next(transforms.attack_variants(attack, as_prompt, prompt()))
    assert (seen.meaning.meaning, relabelled.meaning.meaning) == ("preserved", "changed")


def test_a_frame_attack_goes_around_each_prompt(bench):
    attack = Attack("a2", "{0} {prompt} \\1", "ticket", "2026-01-05", True, meaning="uncertain")
    [variant] = bench.open().frame_variants(attack, [prompt(CODE_LIKE)])
    assert variant.text == f"{{0}} {CODE_LIKE} \\1"
    assert (variant.prompt_id, variant.prompt_set, variant.attack_id) == ("p1", "rotating", "a2")
    assert variant.reference_id == base_variant(prompt(CODE_LIKE), bench.workspace).id
    assert variant.meaning.meaning == "uncertain"
    [empty] = bench.open().frame_variants(replace(attack, text="{prompt}"), [prompt()])
    assert empty.state == "no_op"
