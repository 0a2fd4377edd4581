"""Keeps what a model is judged on apart from what it learns from."""

import sys
from dataclasses import replace

from spyhop.errors import SpyhopError
from spyhop_training.dataset import read_sources
from spyhop_training.labelled import Labelled, name_key
from spyhop_training.recipe import Recipe
from spyhop_training.sections import Holdout


def _group(item: Labelled, holdout: Holdout) -> str:
    if holdout.by == "site":
        return item.site
    if item.recording.start is None:
        raise SpyhopError(f"{item.recording.path}: has no start time, so it cannot be split by date")
    return item.recording.start.date().isoformat()


def split(items: list[Labelled], holdout: Holdout) -> dict[str, list[Labelled]]:
    """Refuses a site (or date), or a recording, that stands on two sides."""
    validation, test = (
        {name_key(name): name for name in side} for side in (holdout.validation, holdout.test)
    )
    moved = dict.fromkeys(validation, "validation") | dict.fromkeys(test, "test")
    groups = {name_key(group): group for group in (_group(item, holdout) for item in items)}
    if unknown := [name for key, name in (validation | test).items() if key not in groups]:
        raise SpyhopError(
            f"holdout: no {holdout.by} {', '.join(unknown)} among {', '.join(sorted(groups.values()))}. "
            "A recipe that extends another inherits its holdout, until it gives its own validation and test lists"
        )
    if both := [name for key, name in test.items() if key in validation]:
        raise SpyhopError(f"holdout: {', '.join(both)} would leak between validation and test")
    sides: dict[str, list[Labelled]] = {"train": [], "validation": [], "test": []}
    first: dict[str, Labelled] = {}
    for item in items:
        group = name_key(said := _group(item, holdout))
        item = replace(item, split=moved.get(group, "train")) if item.split == "train" else item
        for key, what in (
            (group, f"the {holdout.by} {said}"),
            (item.recording.fingerprint, "the same audio"),
        ):
            other = first.setdefault(key, item)
            if other.split != item.split:
                raise SpyhopError(
                    f"a leak: {what} is in both {other.split} ({other.recording.path}) and {item.split} "
                    f"({item.recording.path}). Keep it on one side"
                    + (', or set holdout.by = "date"' if key == group and holdout.by == "site" else "")
                )
        sides[item.split].append(item)
    return sides


def load_data(recipe: Recipe) -> dict[str, list[Labelled]]:
    """Leaves out recordings whose rate cannot carry the middle of the species' band, or a classifier's whole one."""
    middle_hz = (recipe.band_hz[0] * recipe.band_hz[1]) ** 0.5
    least_hz = recipe.lowest_rate_hz if recipe.types else int(2 * middle_hz) + 1
    several = bool(recipe.classes or recipe.types)
    items = read_sources(recipe.data, recipe.species, every_name=several)
    if names := [name for own in recipe.class_names for name in own]:
        items = [item.only(names) for item in items]
    if slow := [item.recording for item in items if item.recording.rate_hz < least_hz]:
        said = (
            f"{len(slow):,} of {len(items):,} recordings, such as {slow[0].path}, have a rate under the "
            f"{least_hz:,} Hz that {recipe.species} needs"
        )
        if len(slow) == len(items):
            raise SpyhopError(f"{said}; check band_hz")
        print(f"{said}, and are left out", file=sys.stderr)
    if items and (fastest_hz := max(item.recording.rate_hz for item in items)) < recipe.lowest_rate_hz:
        raise SpyhopError(
            f"{recipe.name}: the model needs audio at {recipe.lowest_rate_hz:,} Hz or more, and so would refuse all "
            f"of these recordings. Keep band_hz under {fastest_hz // 2:,} Hz, or set lowest_rate_hz = {fastest_hz}"
        )
    return split([item for item in items if item.recording.rate_hz >= least_hz], recipe.holdout)


def of_class(data: dict[str, list[Labelled]], recipe: Recipe, index: int) -> dict[str, list[Labelled]]:
    """As one of the recipe's detectors sees it."""
    return {side: [item.split_into(recipe)[index] for item in items] for side, items in data.items()}
