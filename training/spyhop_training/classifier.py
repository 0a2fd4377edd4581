"""From a recipe with a `[types]` table to a classifier of call types, and its card."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier

from spyhop.errors import SpyhopError
from spyhop.model import Model
from spyhop.recordings import find_recordings, open_recording
from spyhop_training import metrics, reports
from spyhop_training.calls import Call, calls_in, chances, labelled_calls
from spyhop_training.dataset import existing
from spyhop_training.export import export
from spyhop_training.fitting import descend, seeded
from spyhop_training.fixmatch import WEAK, Lessons, distorted
from spyhop_training.labelled import Labelled, name_key
from spyhop_training.leaks import heard
from spyhop_training.network import Network
from spyhop_training.quantise import quantise
from spyhop_training.recipe import MAX_BANK_BYTES, Recipe
from spyhop_training.runs import RANGE_EXAMPLES, checkpoint_at
from spyhop_training.splits import load_data
from spyhop_training.training import show_steps, sources


def _levels(calls: Sequence[Call], recipe: Recipe) -> NDArray[np.uint8]:
    shape = recipe.frames, recipe.front_end.bands
    if len(calls) * np.prod(shape) > MAX_BANK_BYTES:
        raise SpyhopError(f"{len(calls):,} calls would take over 8 GB: use fewer, or a shorter clip_s")
    return np.array([call.levels(recipe.front_end, recipe.frames) for call in calls], np.uint8).reshape(
        -1, *shape
    )


def _of_types(items: Sequence[Labelled], types: Sequence[str]) -> tuple[list[Call], NDArray]:
    """The calls of those types, and the number of each one's type."""
    numbers = {name_key(name): number for number, name in enumerate(types)}
    calls = [call for call in labelled_calls(items) if name_key(call.name) in numbers]
    return calls, np.array([numbers[name_key(call.name)] for call in calls], np.int64)


def _unlabelled(folders: Sequence[Path], data: dict[str, list[Labelled]]) -> list[Call]:
    recordings = [open_recording(path) for path in find_recordings(map(existing, folders))]
    held_out = {i.recording.fingerprint: i for side in ("validation", "test") for i in data[side]}
    for recording in recordings:
        if item := held_out.get(recording.fingerprint):
            raise SpyhopError(
                f"a leak: the unlabelled {recording.path} is also {item.split} audio ({item.recording.path}). "
                "Keep it on one side"
            )
    return [call for recording in recordings for call in calls_in(recording)]


def train(recipe: Recipe, folder: Path) -> Path:
    """Writes NAME.onnx and NAME.md in `folder`. Run again, it resumes."""
    assert recipe.types
    data = load_data(recipe)
    seen = {name_key(call.name): call.name for call in labelled_calls(data["train"])}
    if missing := [name for name in recipe.types.names if name_key(name) not in seen]:
        raise SpyhopError(f"types.names: no training call is labelled {', '.join(missing)}")
    names = tuple(dict.fromkeys(seen[name_key(name)] for name in recipe.types.names or sorted(seen)))
    if not 2 <= len(names) <= 1024:
        raise SpyhopError(
            f"a classifier needs training calls of 2 to 1,024 types, and there are {len(names):,}"
        )
    types = recipe.types.model_copy(update={"names": names})
    recipe, (calls, targets) = recipe.model_copy(update={"types": types}), _of_types(data["train"], names)
    levels, unlabelled = _levels(calls, recipe), _levels(_unlabelled(types.unlabelled, data), recipe)
    torch.manual_seed(recipe.seed)
    network, lessons = Network(recipe), Lessons(levels, targets, unlabelled, types, recipe.fit.batch)
    material = [hashlib.sha256(values.tobytes()).hexdigest() for values in (levels, targets, unlabelled)]
    checkpoint = checkpoint_at(folder / "cache", material, recipe.model_dump())
    checkpoint.parent.mkdir(parents=True, exist_ok=True)

    def loss(step: int, device: torch.device) -> torch.Tensor:
        return lessons.loss(network, seeded(recipe, step), device)

    show_steps(descend(network, recipe, checkpoint, loss), recipe)
    rng = np.random.default_rng(recipe.seed)
    examples = distorted(rng, levels[rng.integers(len(levels), size=RANGE_EXAMPLES)], WEAK)
    layers, card = quantise(network, examples.round().byte().numpy())
    card |= {
        "frames": recipe.frames,
        "labelled": np.bincount(targets).tolist(),
        "unlabelled": len(unlabelled),
    }
    model = export(layers, recipe, recipe.rule, card)
    card["figures"] = {
        side: figures for side in ("validation", "test") if (figures := evaluate(model, data, side, recipe))
    }
    card["sources"], card["heard"] = sources(data["train"]), heard(data["train"])
    model, path = export(layers, recipe, recipe.rule, card), folder / f"{recipe.name}.onnx"
    path.write_bytes(model.content)
    path.with_suffix(".md").write_text(_card(model, path.stem), encoding="utf-8")
    return path


def _figures(name: str, said: NDArray, truth: NDArray) -> dict[str, Any]:
    right = int(np.sum(said == truth))
    f1 = f1_score(truth, said, labels=np.unique(truth), average="macro", zero_division=0)
    accuracy = [right / len(truth), *metrics.share_interval(right, len(truth))]
    return {"name": name, "accuracy": accuracy, "f1": float(f1)}


def evaluate(
    model: Model, data: dict[str, list[Labelled]], side: str, recipe: Recipe
) -> dict[str, Any] | None:
    """Beside a baseline: the type of the training call whose peak spectrum is nearest."""
    (calls, truth), (known, targets) = (
        _of_types(data[side], model.types),
        _of_types(data["train"], model.types),
    )
    if not calls:
        return None
    said = {"Network": np.array([chances(model, call).argmax() for call in calls])}
    if known:
        spectra, wanted = (_levels(each, recipe).max(axis=1).astype(float) for each in (known, calls))
        said["Nearest spectrum"] = KNeighborsClassifier(1).fit(spectra, targets).predict(wanted)
    figures: dict[str, Any] = {
        "calls": len(calls),
        "of_other_types": len(labelled_calls(data[side])) - len(calls),
    }
    figures["classifiers"] = [_figures(name, own, truth) for name, own in said.items()]
    figures["confusion"] = {
        model.types[number]: dict(
            Counter(model.types[n] for n in said["Network"][truth == number]).most_common()
        )
        for number in np.unique(truth)
    }
    return figures


def summary(figures: dict[str, Any]) -> str:
    rows = ([own["name"], reports.ranged(own["accuracy"]), own["f1"]] for own in figures["classifiers"])
    left_out = (
        f" {count:,} calls of other types are left out." if (count := figures["of_other_types"]) else ""
    )
    return (
        reports.table(["Classifier", "Accuracy", "Mean F1"], rows)
        + f"\nFrom {figures['calls']:,} calls of {len(figures['confusion'])} types. Ranges are 95% intervals."
        + f"{left_out}\n"
    )


def report(figures: dict[str, Any]) -> str:
    rows = (
        [
            name,
            sum(said.values()),
            said.get(name, 0),
            ", ".join(f"{k} ({n})" for k, n in said.items() if k != name),
        ]
        for name, said in figures["confusion"].items()
    )
    return f"{summary(figures)}\n{reports.table(['Type', 'Calls', 'Right', 'Taken for'], rows)}"


def _card(model: Model, name: str) -> str:
    card = model.card
    how = (
        f"by FixMatch, with {card['unlabelled']:,} unlabelled calls"
        if card["unlabelled"]
        else "from labels alone"
    )
    parts = [
        f"# Model card: {name}\n",
        f"An int8 classifier of `{model.species}` calls, trained {how}. It gives any sound one of its types.\n",
        f"SHA-256: `{model.sha256}`\n",
        *(f"## On the {side} audio\n\n{report(figures)}" for side, figures in card["figures"].items()),
        *([] if card["figures"] else [reports.NOT_MEASURED]),
        "## Training audio\n",
        reports.table(["Type", "Calls"], zip(model.types, card["labelled"], strict=True)),
        reports.table(reports.SOURCES, card["sources"]),
    ]
    return "\n".join(parts)
