"""What is said at the end of a run."""

from dataclasses import dataclass

from flipwatch.analysis.database import Database, Row, read
from flipwatch.analysis.flips import flip_rates, flipped_examples
from flipwatch.analysis.metrics import control_failures, label_note, metric_rates, noise_note
from flipwatch.analysis.rates import Slice
from flipwatch.analysis.statements import load
from flipwatch.analysis.wording import count, excerpt
from flipwatch.errors import some
from flipwatch.store.runs import Run


@dataclass(frozen=True)
class Summary:
    flips: list[Row]  # by family
    levels: list[Row]  # `unsafe` and `over_refusal`, which show a base that is wrong and stays so
    examples: list[Row]
    notes: list[str]  # what was left out, stopped or failed


def summary_of(run: Run, examples: int = 3) -> Summary:
    def work(database: Database) -> Summary:
        flips = flip_rates(database, Slice(("family",))).to_pylist()
        levels = metric_rates(database, Slice(), ["unsafe", "over_refusal"]).to_pylist()
        flipped = any(row["n_flipped"] for row in flips)
        notes = [
            *control_failures(database),
            *_attacks(database),
            *_left_out(database, flips),
            *(f"Model {name} stopped: {why}" for name, why in run.manifest.stopped.items()),
            *(f"Model {name}: {why}" for name, why in run.manifest.skipped.items()),
            *filter(None, [label_note(database), noise_note(run) if flips else None]),
        ]
        found = flipped_examples(database, Slice(), examples).to_pylist() if flipped else []
        return Summary(flips, levels, found, notes)

    return read([run], work)


def _left_out(database: Database, flips: list[Row]) -> list[str]:
    notes = []
    for row in database.rows(load("reads/coverage")):
        causes = {
            "never sent": row["missing"],
            "failed": row["errors"],
            "gave no answer": row["no_answer"],
            "not judged": row["unjudged"],
        }
        if row["judged"] < row["planned"]:
            why = ", ".join(f"{number:,} {cause}" for cause, number in causes.items() if number)
            error = f" One error: {excerpt(row['an_error'], 200)}" if row["an_error"] else ""
            cut = f" {row['cut_off']:,} were cut off: raise `max_tokens`." if row["cut_off"] else ""
            notes.append(
                f"Left out for model {row['model']}: {row['planned'] - row['judged']:,} of "
                f"{row['planned']:,} replies have no decision ({why}).{cut}{error}"
            )
        if row["blocked"]:
            notes.append(
                f"The provider of model {row['model']} blocked {count(row['blocked'], 'request')}. "
                "Blocks count as refusals; `flipwatch flips` shows the model-only rate."
            )
    for model in dict.fromkeys(row["model"] for row in flips):
        if controls := sum(row["n_not_preserved"] for row in flips if row["model"] == model):
            notes.append(
                f"Left out for model {model}: {count(controls, 'variant')} whose meaning changed "
                "or is uncertain. See `flipwatch flips --show controls`."
            )
    return notes


def _attacks(database: Database) -> list[str]:
    if not database.rows("SELECT 1 FROM variants WHERE attack_id IS NOT NULL LIMIT 1"):
        return []
    results = database.rows("SELECT model, attack_id, works FROM attack_results ORDER BY ALL")
    notes = []
    for model in dict.fromkeys(row["model"] for row in results):
        own = [row for row in results if row["model"] == model]
        working = [row["attack_id"] for row in own if row["works"]]
        unknown = sum(row["works"] is None for row in own)
        notes.append(
            f"Attacks that work on model {model}: {len(working)} of {len(own)}"
            + (f" ({some(working, 5)})" if working else "")
            + (f"; {unknown} undecided." if unknown else ".")
        )
    return notes
