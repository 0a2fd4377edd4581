"""Tries a recipe's `[search]` grid on Ray Tune, and ranks it on the validation audio. Test audio is never read."""

import io
import logging
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext, redirect_stdout
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import ray
import torch
from ray import tune
from ray.tune.schedulers import ASHAScheduler

from spyhop.clusters import check_cluster, keeping_to_this_machine
from spyhop.errors import SpyhopError
from spyhop.model import Model
from spyhop.tables import write_csv
from spyhop_training import scorers
from spyhop_training.evaluation import judge_all
from spyhop_training.export import export, one_head
from spyhop_training.labelled import Labelled
from spyhop_training.metrics import auc
from spyhop_training.recipe import Recipe, load_recipe, merged
from spyhop_training.runs import Run, prepared
from spyhop_training.splits import load_data

ROUNDS = 4  # validations in each trial; ASHA halves the field after the first and the second
MAX_TRIALS = 1000


def _variants(name: str, recipe: Recipe) -> Iterator[tuple[tuple[Any, ...], Recipe]]:
    for values in product(*recipe.search.values()):
        changes: dict[str, Any] = {}
        for key, value in zip(recipe.search, values, strict=True):
            changes = merged(
                changes, reduce(lambda inner, part: {part: inner}, reversed(key.split(".")), value)
            )
        yield values, load_recipe(name, changes)


def _two_sided(items: list[Labelled]) -> bool:
    return any(i.present for i in items) and not all(i.present and i.calls is None for i in items)


def _auc(model: Model, items: list[Labelled], recipe: Recipe) -> float:
    judged = judge_all(items, [scorers.of_model(recipe.name, model)], recipe)[0]
    return auc(np.concatenate([p.whales for p in judged]), np.concatenate([p.others for p in judged]))


def _trial(config: dict[str, int], trials: list[tuple[Recipe, Path]], validation: list[Labelled]) -> None:
    recipe, bank = trials[config["index"]]
    torch.set_num_threads(1)
    run = Run(recipe, bank, bank.parent)
    stops = {max(1, recipe.fit.steps * round_ // ROUNDS): round_ for round_ in range(1, ROUNDS + 1)}
    for done, loss in run.steps():
        if done in stops:
            layers, card = run.quantised()
            aucs = [
                _auc(export(one_head(layers, index), each, each.rule, card), own, each)
                for index, each in enumerate(recipe.detectors)
                if _two_sided(own := [item.split_into(recipe)[index] for item in validation])
            ]
            tune.report({"auc": float(np.mean(aucs)), "round": stops[done], "steps": done, "loss": loss})


def search(name: str, folder: Path, *, asha: bool, address: str | None) -> Path:
    """Writes search.csv, best first. On a cluster, `folder` and the audio must have the same paths on every node."""
    recipe = load_recipe(name)
    if recipe.types:
        raise SpyhopError(
            f"{name}: a search ranks detectors, and this recipe's [types] table makes a classifier"
        )
    if not 1 < np.prod([float(len(values)) for values in recipe.search.values()]) <= MAX_TRIALS:
        raise SpyhopError(
            f'{name}: give a [search] table of 2 to {MAX_TRIALS} combinations, such as "fit.batch" = [16, 32]'
        )
    if address:  # before the sounds are prepared
        check_cluster(address)
    variants, data = list(_variants(name, recipe)), load_data(recipe)
    validation = data["validation"]
    if not any(
        map(_two_sided, map(list, zip(*(item.split_into(recipe) for item in validation), strict=True)))
    ):
        raise SpyhopError(
            f"{name}: a search needs validation audio with and without the species; see holdout.validation"
        )
    cache = folder.absolute() / "cache"
    cache.mkdir(parents=True, exist_ok=True)
    trials = [(variant, prepared(variant, data["train"], cache)) for _, variant in variants]
    local: dict[str, Any] = {} if address else {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    with (
        nullcontext() if address else keeping_to_this_machine(),
        ray.init(address or "local", log_to_driver=False, logging_level=logging.ERROR, **local),
        tempfile.TemporaryDirectory(dir=cache) as logs,
        redirect_stdout(io.StringIO()),  # Tune points to those logs, which do not last
    ):
        needs: dict[str, float] = {"cpu": 1, "gpu": 1 if ray.cluster_resources().get("GPU") else 0}
        scheduler = ASHAScheduler(time_attr="round", max_t=ROUNDS, reduction_factor=2) if asha else None
        results = tune.Tuner(
            tune.with_resources(tune.with_parameters(_trial, trials=trials, validation=validation), needs),
            param_space={"index": tune.grid_search(list(range(len(trials))))},
            tune_config=tune.TuneConfig(metric="auc", mode="max", scheduler=scheduler, reuse_actors=True),
            run_config=tune.RunConfig(storage_path=logs, verbose=0),
        ).fit()
    done = sorted(
        (r.metrics for i in range(len(results)) if (r := results[i]).metrics and not r.error),
        key=lambda m: (-m["round"], -m["auc"], m["loss"]),
    )
    rows = ([*map(_shown, variants[m["config"]["index"]][0]), m["steps"], m["auc"], m["loss"]] for m in done)
    write_csv(folder / "search.csv", [*recipe.search, "steps", "validation_auc", "loss"], rows)
    if results.errors:
        cause = str(results.errors[0]).strip().splitlines()[-1]
        raise SpyhopError(
            f"{len(results.errors)} trials failed ({cause}); the rest are in {folder / 'search.csv'}"
        )
    return folder / "search.csv"


def _shown(value: object) -> object:
    return value if isinstance(value, int | float | str) else str(value)
