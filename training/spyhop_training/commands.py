"""`spyhop train`, `evaluate`, `search`, `classify` and `humpback-paper`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from spyhop.errors import SpyhopError
from spyhop_training.extra import need


def train(recipe: str, *, output: Path = Path("runs")) -> None:
    """Make a model file and its card from a recipe. Run it again to resume.

    Parameters
    ----------
    recipe
        A TOML file, or the name of a shipped recipe, such as sperm or humpback.
    output
        The folder for the model, its card and what resuming needs.
    """
    need("torch")
    from spyhop_training.recipe import load_recipe

    plan = load_recipe(recipe)
    from spyhop.model import load_model
    from spyhop_training import reports, training

    if plan.types:
        from spyhop_training import classifier
    paths = [classifier.train(plan, output)] if plan.types else training.train_all(plan, output)
    for path in paths:
        measured = load_model(path, classifier=bool(plan.types)).card["figures"]
        summary = classifier.summary if plan.types else reports.summary
        tables = (f"On the {side} audio:\n\n{summary(figures)}" for side, figures in measured.items())
        print("\n".join(tables) or reports.NOT_MEASURED.replace("*", ""))
        use = "classify" if plan.types else "detect --model"
        print(f"Model: {path}\nCard: {path.with_suffix('.md')}\nUse it: spyhop {use} {path} RECORDING")


def evaluate(
    recipe: str,
    *,
    model: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    split: Literal["test", "validation"] = "test",
    output: Path = Path("runs"),
) -> None:
    """Measure models, beside the thesis's baseline, on the audio that a recipe holds out.

    Parameters
    ----------
    recipe
        A TOML file, or the name of a shipped recipe.
    model
        A model file or a shipped model; may be repeated. By default, the recipe's own: in --output, or else shipped.
    split
        Which of the recipe's audio to use.
    output
        The folder for the report, its picture and its figures as JSON.
    """
    need("torch")
    from spyhop_training.recipe import load_recipe

    plan = load_recipe(recipe)
    from spyhop_training.assessment import assess

    for text in assess(plan, model, split, output):
        print(text)


def search(
    recipe: str,
    *,
    scheduler: Literal["grid", "asha"] = "grid",
    ray: str | None = None,
    output: Path = Path("runs"),
) -> None:
    """Train every combination in a recipe's search table, and rank them on the validation audio.

    Parameters
    ----------
    recipe
        A TOML file with a search table.
    scheduler
        grid trains each to the end; asha stops the worse ones early.
    ray
        The address of a Ray cluster. By default, this machine's cores.
    output
        The folder for search.csv; on a cluster, one that every node shares.
    """
    need("torch", "ray")
    from spyhop_training import search

    path = search.search(recipe, output, asha=scheduler == "asha", address=ray)
    print(f"{path.read_text(encoding='utf-8')}\nSaved as {path}")


def classify(model: Path, /, *paths: Path, labels: Path | None = None, output: Path | None = None) -> None:
    """Give each call its type.

    Parameters
    ----------
    model
        A classifier from `spyhop train`.
    paths
        Audio files, or folders of them. Without --labels, each file is one call.
    labels
        A table of the calls in those files, such as the --output of `spyhop detect`.
    output
        A CSV file for the types. By default they are printed.
    """
    from spyhop.model import load_model
    from spyhop.tables import csv_text, write_csv
    from spyhop_training import calls

    if not paths:
        raise SpyhopError("name at least one recording or folder")
    if output and (output.suffix.lower() != ".csv" or (labels and output.resolve() == labels.resolve())):
        raise SpyhopError(
            f"{output}: writing there could destroy a recording or labels; name a new .csv file"
        )
    if output and not output.parent.is_dir():
        raise SpyhopError(f"{output}: there is no folder {output.parent}")
    rows, errors = calls.classified(load_model(model, classifier=True), paths, labels)
    if errors and not rows:
        raise SpyhopError("\n".join(map(str, errors)))
    if output:
        write_csv(output, calls.COLUMNS, rows)
    print(f"{len(rows):,} calls: {output}\n" if output else csv_text(calls.COLUMNS, rows), end="")
    for error in errors:
        print(f"spyhop: {error}", file=sys.stderr)
    if errors:
        sys.exit(f"spyhop: {len(errors):,} of the inputs could not be used; the others have their types")


def humpback_paper(
    manifest: Path,
    *,
    network: str = "microsoft/resnet-50",
    model: str = "humpback",
    trials: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1000))] = 30,
    holdout: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    output: Path = Path("runs"),
) -> None:
    """Run the humpback paper's experiments: ImageNet features with an SVM, beside plain spectra and a detector.

    Parameters
    ----------
    manifest
        A table with file, site, split and content, which says humpback, wind, rain or ship.
    network
        A ResNet's name on Hugging Face, or its folder.
    model
        The detector to compare: a shipped model, or a model file.
    trials
        Song units for each background and SNR. Each background also comes alone, five times as often.
    holdout
        A training site to judge on, in place of the test sites; may be repeated.
    output
        The folder for the report, its picture and its figures as JSON.
    """
    need("torch", "transformers")
    import json

    from spyhop.model import load_model
    from spyhop_training import humpback_paper as paper
    from spyhop_training.dataset import existing
    from spyhop_training.imagenet import Features

    output.mkdir(parents=True, exist_ok=True)
    detector, path = load_model(model), output / "humpback-paper.md"
    results = paper.run(existing(manifest), Features(network), detector, trials, holdout)
    path.with_suffix(".json").write_text(json.dumps(results, indent=1), encoding="utf-8")
    paper.write_report(results, path)
    print(f"{paper.summary(results)}\nAt every SNR, with confusion matrices: {path}")
