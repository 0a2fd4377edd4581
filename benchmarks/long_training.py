"""What training costs: each recipe's sounds are prepared afresh, and a sample of its steps is timed by the wall."""

import tempfile
import time
from itertools import islice
from pathlib import Path

from benchmarks.corpus import NOT_RUN, corpus
from benchmarks.figure import Figure
from spyhop_training.recipe import load_recipe
from spyhop_training.runs import Run, prepared
from spyhop_training.splits import load_data

WARM_STEPS, TIMED_STEPS = 50, 150
MOST_MINUTES = 30


def retraining(name: str) -> Figure:
    recipe = load_recipe(name)
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        bank = prepared(recipe, load_data(recipe)["train"], Path(folder))
        prepare_s = time.perf_counter() - began
        steps = Run(recipe, bank, Path(folder)).steps()
        list(islice(steps, WARM_STEPS))
        began = time.perf_counter()
        list(islice(steps, TIMED_STEPS))
        step_s = (time.perf_counter() - began) / TIMED_STEPS
    epoch_s = step_s * recipe.material.pieces / recipe.fit.batch
    minutes = (prepare_s + step_s * recipe.fit.steps) / 60
    measured = (
        f"{prepare_s:.0f} s to prepare {recipe.material.pieces:,} sounds, {epoch_s:.0f} s an epoch of as many "
        f"examples; so {minutes:.0f} minutes for its {recipe.fit.steps:,} steps"
    )
    return Figure(f"Training `{name}`", measured, f"under {MOST_MINUTES} minutes", met=minutes < MOST_MINUTES)


def figures() -> list[Figure]:
    if not corpus():
        return [Figure("Training", NOT_RUN)]
    return [retraining(name) for name in ("sperm", "sperm-shore", "fin", "fin-shore")]
