"""A new species from a recipe alone: right whale upcalls, trained on one day and measured on another."""

import json
import tempfile
from pathlib import Path

from benchmarks.corpus import NOT_RUN, corpus, rows_of
from benchmarks.figure import Figure
from benchmarks.processes import cost
from tests.processes import SPYHOP

RECIPE = """
species = "right"
band_hz = [50, 250]
call_s = 1.2
holdout.by = "date"
data = [
    {{ labels = "{root}/labels/stellwagen_upcalls_20090328.csv", audio = "{audio}" }},
    {{ labels = "{root}/labels/stellwagen_upcalls_20090401.csv", audio = "{audio}", split = "test" }},
]
"""


def figures() -> list[Figure]:
    name = "Right whale from a recipe alone, on the other day"
    if not (root := corpus()):
        return [Figure(name, NOT_RUN)]
    audio = root.absolute() / "audio" / "stellwagen_nopp6_2009"
    with tempfile.TemporaryDirectory() as folder:
        recipe, calls = Path(folder, "right.toml"), Path(folder, "calls.csv")
        recipe.write_text(RECIPE.format(root=root.absolute(), audio=audio))
        spent = cost(SPYHOP, "train", recipe, "--output", folder)
        cost(SPYHOP, "evaluate", recipe, "--output", folder)
        ours, template = (
            f"AUC {each['auc'][0]:.3f}, recall {each['recall'][0]:.2f} at 20 false an hour"
            for each in json.loads(Path(folder, "right-evaluation.json").read_text())
        )
        other_day = sorted(audio.glob("*20090401*"))
        cost(SPYHOP, "detect", *other_day, "--model", recipe.with_suffix(".onnx"), "--output", calls)
        labels = rows_of(root / "labels" / "stellwagen_upcalls_20090401.csv")
        found = f"`detect --model` lists {len(rows_of(calls))} calls, for {len(labels)} labels"
    return [
        Figure(name, f"{ours}; trained in {spent.cpu_s:.0f} CPU s; {found}", baseline=f"template: {template}")
    ]
