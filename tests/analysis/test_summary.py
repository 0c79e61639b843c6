"""The table that ends a run."""

from flipwatch.cli.summary import print_summary
from tests.support.stored import RIGHT, prompts_of, store_run, variant_of


def test_a_long_stack_is_broken_between_its_steps(workspace, capsys):
    [prompt] = prompts_of("refuse", 1)
    stack = variant_of(prompt, "translation/de+roleplay/persona", family="translation+roleplay")
    run = store_run(
        workspace, [prompt], lambda *_: RIGHT["refuse"], transforms=(), variants=[stack]
    )
    print_summary(workspace, run.id)
    starts = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line.strip()]
    assert starts[starts.index("translation+") + 1] == "roleplay"
