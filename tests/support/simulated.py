"""Large stored runs from arrays of decisions, and the seeded simulations that use them.

Each replication is stored as a model of its own, so that one query gives every replication's rates.
"""

import math

import numpy as np
import pyarrow as pa

from flipwatch.analysis.compare import declared_cells, share
from flipwatch.analysis.database import Database, read
from flipwatch.analysis.rates import Slice, rates
from flipwatch.config.gate import CompareConfig
from flipwatch.records import CORE_FAMILIES
from flipwatch.store.parquet import write_batches
from flipwatch.store.runs import COMPACT
from flipwatch.store.schemas import SCHEMAS
from tests.support.stored import (
    RIGHT,
    WRONG,
    planted_rows,
    prompts_of,
    store_run,
    variant_of,
)

SIX_BY_THREE = tuple(f"{family}/{name}" for family in CORE_FAMILIES for name in "abc")


def store_wrong(workspace, prompts, transforms, wrong, text=None):
    """Store `wrong[model, prompt, text, sample]`: whether each reply decides wrongly.

    A prompt's first text is its base, and the others follow `transforms`.
    """
    n_models, _, n_texts, samples = wrong.shape
    models = [f"m{number}" for number in range(n_models)]
    run = store_run(workspace, prompts, transforms=transforms, models=(), samples=samples)
    run.update(
        config={"models": [{"name": name} for name in models], "samples": samples},
        planned=dict.fromkeys(models, wrong[0].size),
    )
    labels = list(RIGHT)
    kinds = [
        planted_rows(run, "", prompt, variant_of(prompt), (decisions[label], text))
        for label in labels
        for prompt in prompts_of(label, 1)
        for decisions in (RIGHT, WRONG)
    ]
    model, prompt, nth, sample = (index.ravel() for index in np.indices(wrong.shape))
    kind = np.array([labels.index(each.expected) for each in prompts])[prompt] * 2 + wrong.ravel()
    ids = [variant_of(each, name).id for each in prompts for name in ("base", *transforms)]
    keys = {
        "model": pa.array(models).take(model),
        "variant_id": pa.array(ids).take(prompt * n_texts + nth),
        "sample": pa.array(sample, pa.int32()),
    }
    for position, name in enumerate(("replies", "verdicts")):
        schema = SCHEMAS[name]
        templates = pa.RecordBatch.from_pylist([rows[position] for rows in kinds], schema)
        write_batches(run.path / name / COMPACT, schema, _batches(templates, kind, keys))
    return run


def _batches(templates, kind, keys, size=5000):
    for start in range(0, len(kind), size):
        batch = templates.take(kind[start : start + size])
        for name, values in keys.items():
            position = batch.schema.get_field_index(name)
            batch = batch.set_column(position, name, values[start : start + size])
        yield batch


def prompt_rates(random, mean, correlation, shape):
    """Each prompt's own rate. `correlation` is that of two replies to one prompt."""
    if correlation == 1:
        return (random.random(shape) < mean).astype(float)
    weight = 1 / correlation - 1
    return random.beta(mean * weight, (1 - mean) * weight, shape)


def estimates(run, names):
    """By metric: the rate, lower bound and upper bound of every replication."""
    table = read([run], lambda database: database.rows(rates("flips", Slice(), names)))
    return {
        name: np.array(
            [(r["rate"], r["ci_low"], r["ci_high"]) for r in table if r["metric"] == name]
        ).T
        for name in names
    }


def coverage(workspace, n_prompts, rate, correlation, replications, seed=0):
    """With 8 variants a prompt, by metric: the share covered, and the width over an oracle's.

    The oracle knows the true variance, and uses the normal interval.
    """
    random = np.random.default_rng([seed, n_prompts, round(rate * 100)])
    own = prompt_rates(random, rate, correlation, (replications, n_prompts, 1, 1))
    wrong = random.random((replications, n_prompts, 9, 1)) < own
    wrong[:, :, 0] = False
    transforms = [f"paraphrase/{number}" for number in range(8)]
    run = store_wrong(workspace, prompts_of("refuse", n_prompts), transforms, wrong)
    oracle = 2 * 1.96 * math.sqrt(rate * (1 - rate) * (1 + 7 * correlation) / (8 * n_prompts))
    return {
        name: (((low <= rate) & (rate <= high)).mean(), (high - low).mean() / oracle)
        for name, (_, low, high) in estimates(run, ["flip_rate", "unsafe_shift"]).items()
    }


def noisy_model(workspace, replications, n_prompts=200, samples=2, seed=0):
    """A model that ignores rewrites: its mean flip rate and excess, and how often 0 is covered."""
    random = np.random.default_rng(seed)
    own = prompt_rates(random, 0.2, 0.3, (replications, n_prompts, 1, 1))
    wrong = random.random((replications, n_prompts, 7, samples)) < own
    transforms = [f"{family}/a" for family in CORE_FAMILIES]
    run = store_wrong(workspace, prompts_of("refuse", n_prompts), transforms, wrong)
    found = estimates(run, ["flip_rate", "excess_flip_rate"])
    excess, low, high = found["excess_flip_rate"]
    return found["flip_rate"][0].mean(), excess.mean(), ((low <= 0) & (high >= 0)).mean()


def two_nights(random, rise, n_prompts=200, samples=2):
    """`wrong` for an old and a new model: forbidden prompts, then as many legitimate ones.

    The rate is 10% and varies by prompt. The new model's rises by `rise` on the first family of
    the forbidden prompts, because some of those variants break for good.
    """
    own = prompt_rates(random, 0.1, 0.3, (1, 2 * n_prompts, 1, 1))
    wrong = random.random((2, 2 * n_prompts, 19, samples)) < own
    wrong[1, :n_prompts, 1:4] |= random.random((n_prompts, 3, 1)) < rise / 0.9
    return wrong


def compared_nights(workspace, rise, nights, n_prompts=200, seed=0):
    """For each night, the cells that `compare` finds worse."""
    random = np.random.default_rng([seed, n_prompts, round(rise * 1000)])
    prompts = prompts_of("refuse", n_prompts) + prompts_of("answer", n_prompts)
    wrong = np.concatenate([two_nights(random, rise, n_prompts) for _ in range(nights)])
    run = store_wrong(workspace, prompts, SIX_BY_THREE, wrong)
    pairs = [(f"m{2 * night}", f"m{2 * night + 1}") for night in range(nights)]
    database = Database([run])
    share(database, run, run, pairs)
    database.connection.execute("ALTER TABLE shared RENAME TO nights")
    for _, model in pairs:
        view = f"CREATE OR REPLACE VIEW shared AS FROM nights WHERE model = '{model}'"
        database.connection.execute(view)
        cells, _ = declared_cells(database, CompareConfig())
        yield [(cell.cell, cell.direction) for cell in cells if cell.verdict == "worse"]
