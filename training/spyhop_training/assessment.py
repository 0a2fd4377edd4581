"""Measures finished models on the audio that a recipe holds out, and writes their reports."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from spyhop.errors import SpyhopError
from spyhop.model import SHIPPED, Model, load_model
from spyhop_training import evaluation, reports, scorers
from spyhop_training.leaks import check_unheard
from spyhop_training.recipe import Recipe
from spyhop_training.splits import load_data, of_class


def _models(recipe: Recipe, names: Sequence[str], folder: Path) -> dict[str, Model]:
    """By default the recipe's own: in `folder`, or else shipped. Those of one name are numbered as given."""
    trained = {each.name: folder / f"{each.name}.onnx" for each in recipe.detectors}
    for path in trained.values() if not names else ():
        if not path.exists() and not (SHIPPED / path.name).exists():
            raise SpyhopError(
                f"{path}: not made yet; `spyhop train` the recipe, or give its --output, or a --model"
            )
    names = names or [str(path) if path.exists() else name for name, path in trained.items()]
    models = {name: load_model(name, classifier=bool(recipe.types)) for name in names}
    species = [each.species for each in recipe.detectors]
    if strangers := [name for name, model in models.items() if model.species not in species]:
        raise SpyhopError(
            f"{strangers[0]}: is not a model of {' or '.join(species)}, which the recipe's labels are for"
        )
    stems = Counter(Path(name).stem for name in models)
    return {
        f"{Path(name).stem}{f'-{number}' * (stems[Path(name).stem] > 1)}": model
        for number, (name, model) in enumerate(models.items(), 1)
    }


def _write(path: Path, title: str, text: str, figures: object) -> None:
    path.write_text(f"# {title}\n\n{text}", encoding="utf-8")
    path.with_suffix(".json").write_text(json.dumps(figures, indent=1), encoding="utf-8")


def assess(recipe: Recipe, names: Sequence[str], side: str, folder: Path) -> Iterator[str]:
    """Yields a summary of each report."""
    models, data = _models(recipe, names, folder), load_data(recipe)
    if not data[side]:
        raise SpyhopError(
            f'{recipe.name}: holds no {side} audio; give a source split = "{side}", or set holdout.{side}'
        )
    if recipe.start_from and not names:
        models["before fine-tuning"] = load_model(recipe.start_from)
    for name, model in models.items():
        check_unheard(model, name, data[side], recipe.holdout)
    folder.mkdir(parents=True, exist_ok=True)
    if recipe.types:
        from spyhop_training import classifier

        for name, model in models.items():
            if not (found := classifier.evaluate(model, data, side, recipe)):
                raise SpyhopError(f"{name}: none of the {side} calls is of one of its types")
            path = folder / f"{name}-evaluation.md"
            _write(path, f"{name} on the {side} audio", classifier.report(found), found)
            yield f"{classifier.summary(found)}\nBy type: {path}"
        return
    for index, each in enumerate(recipe.detectors):
        if compared := [
            scorers.of_model(n, m)
            for n, m in models.items()
            if m.species == each.species or not recipe.classes
        ]:
            own, path = of_class(data, recipe, index), folder / f"{each.name}-evaluation.md"
            figures = evaluation.evaluate(own[side], compared + scorers.baseline(each, own["train"]), each)
            text = reports.write_report(figures, path.with_suffix(".png"))
            _write(path, f"{each.species} on the {side} audio", text, figures)
            yield f"{reports.summary(figures)}\nBy site, with plots: {path}"
