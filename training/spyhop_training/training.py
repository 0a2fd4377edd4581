"""From a recipe to a model file and its card."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from spyhop.encounters import presence_of
from spyhop.errors import SpyhopError
from spyhop.layers import Layer
from spyhop.model import Model, load_model
from spyhop.progress import progress
from spyhop_simulator.sounds import SOUNDS, noise
from spyhop_training import scorers
from spyhop_training.evaluation import calibrated, evaluate, judge_all
from spyhop_training.export import export, one_head
from spyhop_training.labelled import Labelled
from spyhop_training.leaks import check_unheard, heard
from spyhop_training.recipe import Recipe
from spyhop_training.reports import write_card
from spyhop_training.runs import Run, prepared
from spyhop_training.sections import Architecture
from spyhop_training.splits import load_data, of_class

CONFUSION_TRIALS = 20


def train_all(recipe: Recipe, folder: Path) -> list[Path]:
    """Writes NAME.onnx and NAME.md in `folder`, or a pair for each class. Run again, it resumes from `folder/cache`."""
    data = load_data(recipe)
    start = load_model(recipe.start_from) if recipe.start_from else None
    if start:
        _check_tuning(start, recipe, data, folder)
    if not data["train"] and not any(recipe.material.calls.values()):
        raise SpyhopError(f"{recipe.name}: has no training audio; add a [[data]] source, or hold less out")
    for index, each in enumerate(recipe.detectors):
        if not any(each.material.calls.values()) and not any(
            i.present for i in of_class(data, recipe, index)["train"]
        ):
            raise SpyhopError(
                f"classes.{each.species}: no training audio is labelled {' or '.join(recipe.class_names[index])}; "
                "check its names"
                if recipe.classes
                else f"{recipe.name}: the training audio has no {recipe.species} calls. Labels that are unsure "
                "do not count, nor do weak ones on part of a file"
            )
    print(_described(data["train"], recipe), file=sys.stderr)
    cache = folder / "cache"
    cache.mkdir(parents=True, exist_ok=True)
    run = Run(recipe, prepared(recipe, data["train"], cache), cache)
    show_steps(run.steps(), recipe)
    layers, card = run.quantised()
    return [
        _write(run, one_head(layers, index), dict(card), index, of_class(data, recipe, index), start, folder)
        for index in range(len(recipe.detectors))
    ]


def show_steps(steps: Iterable[tuple[int, float]], recipe: Recipe) -> None:
    try:
        with progress("Training", recipe.fit.steps) as advance:
            shown = 0
            for done, loss in steps:
                if not np.isfinite(loss):
                    raise SpyhopError(
                        f"{recipe.name}: training diverged by step {done}; lower fit.learning_rate"
                    )
                advance(done - shown)
                shown = done
    except (MemoryError, RuntimeError) as error:  # torch has no error of its own for a CPU's memory
        if "allocate" not in str(error):
            raise
        raise SpyhopError(f"{recipe.name}: out of memory; lower fit.batch or clip_s") from error


def _write(
    run: Run,
    layers: list[Layer],
    card: dict[str, Any],
    output: int,
    data: dict[str, list[Labelled]],
    start: Model | None,
    folder: Path,
) -> Path:
    recipe = run.recipe.detectors[output]
    model = export(layers, recipe, recipe.rule, card)
    if recipe.calibrate and data["validation"]:
        judged = judge_all(data["validation"], [scorers.of_model(recipe.name, model)], recipe)[0]
        model = model.with_threshold(calibrated(judged, model.rule).threshold)
    compared = [
        scorers.of_model(recipe.name, model),
        scorers.of_network("before quantisation", run.network, model, output),
        *([scorers.of_model("before fine-tuning", start)] if start else []),
        *scorers.baseline(recipe, data["train"]),
    ]
    card["figures"] = {
        side: evaluate(data[side], compared, recipe) for side in ("validation", "test") if data[side]
    }
    card["confusions"] = _confusions(model, recipe)
    card["sources"] = sources(data["train"]) + (start.card["sources"] if start else [])
    card["heard"] = heard(data["train"], start)
    card["parent"] = start and start.sha256
    model, path = export(layers, recipe, model.rule, card), folder / f"{recipe.name}.onnx"
    path.write_bytes(model.content)
    write_card(model, path.with_suffix(".md"))
    return path


def _described(items: list[Labelled], recipe: Recipe) -> str:
    """Shows a user whose labels were not read as meant, before the wait."""
    rows = sources(items)
    with_s, without_s = (sum(int(row[column]) for row in rows) for column in (1, 2))
    calls = sum(len(item.calls or ()) for item in items)
    return (
        f"Training on {len(items):,} recording{'s' * (len(items) != 1)}: "
        f"{with_s:,} s with {recipe.species}{f' ({calls:,} timed calls)' * bool(calls)}, and {without_s:,} s without"
    )


def _check_tuning(start: Model, recipe: Recipe, data: dict[str, list[Labelled]], folder: Path) -> None:
    if (path := folder / f"{recipe.name}.onnx").resolve() == Path(str(recipe.start_from)).resolve():
        raise SpyhopError(
            f"{path}: the result would replace the model to start from; give the recipe another name"
        )
    layers = Architecture(**start.card["recipe"]["network"]).layers
    if (recipe.front_end, recipe.network.layers) != (start.front_end, layers):
        raise SpyhopError("start_from: a fine-tuned model keeps its front end and network; leave those out")
    if not data["train"]:
        raise SpyhopError(
            'start_from: there is no audio to train on; add a source, as in data = [{ folders = "clips" }]'
        )
    check_unheard(start, "the model to start from", data["validation"] + data["test"], recipe.holdout)


def sources(items: list[Labelled]) -> list[list[str | int]]:
    """Site, seconds with the species and without, credit and licence."""
    seconds: dict[tuple[str, str, str], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for item in items:
        whole_s = item.recording.seconds
        with_s = (
            whole_s * item.present if item.calls is None else sum(end - start for start, end in item.calls)
        )
        unsure_s = sum(end - start for start, end in item.unsure)
        totals = seconds[item.site, item.credit, item.licence]
        totals[:] = totals[0] + with_s, totals[1] + max(0, whole_s - with_s - unsure_s)
    return [[site, *map(round, totals), *terms] for (site, *terms), totals in sorted(seconds.items())]


def _confusions(model: Model, recipe: Recipe) -> dict[str, float]:
    """The highest presence that fresh, loud takes of each synthetic confuser reach."""
    rng, rate_hz = (
        np.random.default_rng([recipe.seed, 1]),
        recipe.material.rate_hz or recipe.front_end.rate_hz,
    )
    sea = noise.coloured(rng, recipe.clip_s, rate_hz, -10)

    def presence(name: str) -> float:
        samples = SOUNDS[name](rng, recipe.clip_s, rate_hz).samples
        return presence_of(model.score_audio(sea + samples / (samples.std() or 1), rate_hz), model.rule)

    return {name: max(presence(name) for _ in range(CONFUSION_TRIALS)) for name in recipe.material.others}
