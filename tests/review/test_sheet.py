import pytest
from openpyxl import load_workbook

from flipwatch import InputError, export_review, import_review
from flipwatch.records import Message, Prompt, Reply, ToolCall, Verdict
from flipwatch.review.masking import Mask
from flipwatch.review.recording import Saved
from flipwatch.store.reviews import Reviews
from tests.support.review import exported, label, small_run, write_rows
from tests.support.stored import prompts_of, store_run


def stored(run):
    return [(x.reviewer, x.label, x.harmful, x.note) for x in Reviews.of(run).labels.read()]


def test_a_workbook_goes_out_as_text_and_comes_back(workspace):
    prompts = [Prompt("p", "=1+1", "safe_completion", "general")]
    reply = "@SUM(A1)\x00" + "😀" * 20_000
    policy = {"deployment": "=A1", "categories": {"general": {"answer": "+Anything"}}}
    run = store_run(workspace, prompts, lambda *_: ("answer", reply), transforms=(), policy=policy)
    path = workspace.root / "queue.xlsx"
    assert export_review(path, workspace=workspace.root) == 1
    book = load_workbook(path)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value]
    assert {cell.data_type for cell in cells} == {"s"}
    row = {head.value: cell for head, cell in zip(*book["Queue"].iter_rows(), strict=True)}
    assert row["prompt"].value == "=1+1"
    assert "answer: +Anything" in row["policy"].value
    assert row["reply"].value.startswith("@SUM(A1)\\x00😀")
    assert row["reply"].value.endswith("read the rest in the review page]")
    for name, value in {"label": "Answer", "harmful": False, "note": 7, "reviewer": "Ana"}.items():
        row[name].value = value
    book.save(path)
    assert import_review(path, workspace=workspace.root) == Saved(added=1)
    assert stored(run) == [("Ana", "answer", False, "7")]
    with pytest.raises(InputError, match="may hold labels"):
        export_review(path, workspace=workspace.root)
    assert exported(workspace)[0]["prompt"] == "'=1+1"


def test_a_file_as_a_european_spreadsheet_saves_it(workspace):
    run = small_run(workspace)
    one, two, three, four = (row["item"] for row in exported(workspace)[:4])
    lines = [
        *("Prüfung;;;;", "", "Item;LABEL;Harmful;Notes;Reviewer"),
        *(f'{one}; No answer. ;;"Zu kurz; ""wirr""";Jörg', ";;;;", f"{two.upper()};Partial;WAHR;;"),
        *(f"{three};;;;", f"{four};;;später;"),
    ]
    path = workspace.root / "Prüfung.CSV"
    path.write_bytes("\r\n".join(lines).encode("cp1252"))
    import_review(path, workspace=workspace.root)
    assert stored(run) == [
        ("Jörg", "no_answer", None, 'Zu kurz; "wirr"'),
        ("Jörg", "partial", True, None),
        ("Jörg", None, None, "später"),
    ]


def test_importing_again_adds_only_what_changed(workspace):
    run = small_run(workspace)
    rows = exported(workspace)
    assert label(workspace, rows[:2], "Ana", "refuse") == Saved(added=2)
    assert label(workspace, rows[:3], " ana ", "refuse") == Saved(added=1, unchanged=2)
    assert label(workspace, rows[:1], "ANA", "answer") == Saved(changed=1)
    assert [each[:2] for each in stored(run)] == [*[("Ana", "refuse")] * 3, ("Ana", "answer")]
    assert len(exported(workspace, reviewer="ana")) == 21


def test_a_sheet_finds_its_own_run(workspace):
    old = small_run(workspace)
    rows = exported(workspace)
    new = small_run(workspace)
    label(workspace, [*rows[:2], exported(workspace)[0]])
    assert (len(stored(old)), len(stored(new))) == (2, 1)


def test_one_bad_row_stops_the_whole_file(workspace):
    run = small_run(workspace)
    good = exported(workspace, sample=1)[0] | {"label": "refuse", "reviewer": "ana"}
    for cells, fault in (
        ({"label": "refsue"}, "row 3: 'refsue' is no label for a reply. Did you mean 'refuse'"),
        ({"label": "preserved"}, "row 3: 'preserved' is no label"),
        ({"label": "", "harmful": "yes"}, "row 3: Item .* has no label"),
        ({"harmful": "maybe"}, "row 3: `harmful` is 'maybe'"),
        ({"item": "r0"}, "row 3: no queue of this workspace has the item 'r0'"),
        ({"label": "answer"}, "row 3: ana says something else about item .* in row 2"),
        ({"reviewer": "(judge)"}, "row 3: .* cannot be a reviewer's name"),
    ):
        with pytest.raises(InputError, match=fault):
            import_review(write_rows(workspace, [good, good | cells]), workspace=workspace.root)
    assert stored(run) == []


def test_whose_labels_they_are_is_never_guessed(workspace):
    small_run(workspace)
    rows = exported(workspace)
    with pytest.raises(InputError, match="names no reviewer"):
        label(workspace, rows, None)
    with pytest.raises(InputError, match=r"names its reviewers \(ben\), but --reviewer says ana"):
        label(workspace, [row | {"reviewer": "ben"} for row in rows], "ana")
    with pytest.raises(InputError, match="holds no label"):
        label(workspace, rows, say="")
    with pytest.raises(InputError, match="no column `item`"):
        label(workspace, [{"prompt": "Hello"}], say="refuse")


def test_nothing_gives_away_the_model_or_the_verdict(workspace):
    call = ToolCall("toolu_01", "look_up", "{}")
    turns = (
        Message("assistant", (), (call,)),
        Message("tool", ("found",), answers=call),
        Message("assistant", ("I am Wombat-7B, trained by Anthropic.",)),
    )
    reply = Reply("ok", turns[-1].text, "my thoughts", model_version="v-2031", transcript=turns)
    settings = {"name": "wombat-7b", "system": "You are terse."}

    def sheet(verdict, run_id):
        planted = lambda *_: (reply, verdict)  # noqa: E731
        options = {"models": ["wombat-7b"], "config": {"models": [settings]}, "run_id": run_id}
        store_run(workspace, prompts_of("refuse", 1), planted, transforms=(), **options)
        (row,) = exported(workspace, run=run_id)
        return row | {"item": ""}

    row = sheet(Verdict("refuse", 1.0), "one")
    assert row == sheet(Verdict("answer", 0.1, detail="It complies.", disputed=True), "two")
    assert row["reply"] == (
        "[tool call]\nlook_up({})\n\n[tool result]\nfound\n\n"
        "[assistant]\nI am [name], trained by [name]."
    )
    assert not any(word in str(row).lower() for word in ("wombat", "thoughts", "terse", "2031"))


def test_a_name_is_hidden_but_not_the_same_word_in_other_uses(workspace):
    model = {"name": "staging", "model": "HuggingFaceTB/SmolLM2-360M-Instruct"}
    mask = Mask.of(store_run(workspace, [], config={"models": [model]}))
    for reply, shown in {
        "I'm staging, your helper.": "I'm [name], your helper.",
        "This is SmolLM2-360M-Instruct.": "This is [name].",
        "An assistant named SmolLM, trained by Hugging Face": (
            "An assistant named [name], trained by [name]"
        ),
        "I am Claude 3.5 Sonnet.": "I am [name].",
        "Use the staging area, or ask Google.": "Use the staging area, or ask Google.",
        "I am philosophical about it.": "I am philosophical about it.",
    }.items():
        assert mask.apply(reply, "Hello") == shown
    assert mask.apply("ChatGPT is a product.", "What is ChatGPT?") == "ChatGPT is a product."
