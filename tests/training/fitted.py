"""Short training runs, and what holds between a network and its model file."""

import numpy as np
import torch

from spyhop_training.network import Network
from spyhop_training.quantise import restore
from spyhop_training.recipe import load_recipe
from spyhop_training.runs import Run, prepared
from spyhop_training.splits import load_data

torch.set_num_threads(1)


def start(project, cache, **changes):
    recipe = load_recipe(project / "upcall.toml", changes)
    cache.mkdir(exist_ok=True)
    return Run(recipe, prepared(recipe, load_data(recipe)["train"], cache), cache)


def worst_departure(run, model, examples):
    """Of the file's logits, and of those of a network restored from it: the mean error, in standard deviations."""
    levels = run.mixer.batch(np.random.default_rng(1), examples).levels[:, :-3]
    again = Network(run.recipe.model_copy(update={"start_from": "a model"})).eval()
    restore(again, model)
    with torch.no_grad():
        wanted, restored = (network(torch.from_numpy(levels)).numpy() for network in (run.network, again))
    scored = np.stack([model.score_levels(each).logits for each in levels])
    return np.abs([scored - wanted, restored - wanted]).mean(axis=(1, 2)).max() / wanted.std()
