"""Our detectors beside the thesis's networks and baselines, on the corpus trials.

It trains the buoy's and the thesis's recipes in runs/, or takes them up from there.
"""

from pathlib import Path

import numpy as np

from benchmarks.corpus import NOT_RUN, auc_and_recall, corpus, trials
from benchmarks.figure import Figure
from spyhop import load_model
from spyhop.encounters import strongest
from spyhop.recordings import open_recording
from spyhop_training import scorers
from spyhop_training.export import export
from spyhop_training.recipe import load_recipe
from spyhop_training.runs import Run, prepared
from spyhop_training.splits import load_data

CACHE = Path("runs/cache")


def retrained(name: str) -> tuple[scorers.Scorer, scorers.Scorer]:
    """In int8, and before quantisation."""
    recipe = load_recipe(name)
    CACHE.mkdir(parents=True, exist_ok=True)
    run = Run(recipe, prepared(recipe, load_data(recipe)["train"], CACHE), CACHE)
    list(run.steps())
    layers, card = run.quantised()
    model = export(layers, recipe, recipe.rule, card)
    return scorers.of_model(name, model), scorers.of_network(f"{name} in floats", run.network, model)


def measured(scorer: scorers.Scorer, species: str) -> tuple[float, float]:
    scores: dict[str, list[float]] = {"1": [], "0": []}
    for file, truth in trials(species):
        recording = open_recording(file)
        logits = scorer.score(recording.read()[:, 0], recording.rate_hz).logits
        scores[truth["present"]].append(strongest(logits, scorer.rule.steps))
    return auc_and_recall(np.array(scores["1"]), np.array(scores["0"]))


def figures() -> list[Figure]:
    if not corpus():
        return [Figure("Comparison with the thesis", NOT_RUN)]
    rows = []
    for species in ("sperm", "fin"):
        shore = scorers.of_model(f"{species}-shore", load_model(f"{species}-shore"))
        compared = [
            *retrained(species),
            shore,
            retrained(f"thesis-{species}")[1],
            *scorers.baseline(load_recipe(species), []),
        ]
        results = [measured(scorer, species) for scorer in compared]
        for scorer, (auc, recall) in zip(compared, results, strict=True):
            size = f"{scorer.weights:,} weights, {scorer.multiplications_per_s:,.0f} multiplications a second"
            rows.append(Figure(f"Trials, {scorer.name}", f"AUC {auc:.3f}, recall {recall:.3f}; {size}"))
        lost = results[1][0] - results[0][0]
        rows.append(Figure(f"AUC lost to int8, {species}", f"{lost:.4f}", "under 0.005", met=lost < 0.005))
    return rows
