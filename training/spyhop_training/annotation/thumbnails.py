"""Labelling with a file manager: pictures go out into one folder, and come back sorted into others (4.2)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from spyhop.errors import SpyhopError
from spyhop.progress import progress
from spyhop.recordings.finding import SYSTEM_FOLDERS
from spyhop_training.annotation.media import audible_speed, picture, sound
from spyhop_training.annotation.project import UNSORTED, UNSURE, Project, clean_label

SOUNDS = "sounds"
NAME = re.compile(r"\d+_([0-9a-f]{6})_(\d{1,9})(?!\d)", re.IGNORECASE)  # place, project and candidate
SIZE = (256, 192)


def fresh_folder(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise SpyhopError(f"{folder}: is not empty, and nothing is ever written over; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)


def write_thumbnails(
    project: Project, numbers: Sequence[int], folder: Path, labels: Sequence[str], *, count: int, sounds: bool
) -> int:
    """A shuffled sample: in time order, a slow drift from one call type to another goes unseen (4.7.2)."""
    if not numbers:
        raise SpyhopError(f"{project.folder}: no candidate is left to offer")
    names = {
        name.casefold(): name for name in (*map(clean_label, labels), *project.labels().values(), UNSURE)
    }
    chosen = np.random.default_rng().permutation(numbers)[:count].tolist()
    sources, candidates = project.sources(), project.candidates()
    # A recording that is gone must leave no half-filled folder, which a second try would refuse.
    recordings = {
        index: sources[index].open() for index in {candidates[number].recording for number in chosen}
    }
    fresh_folder(folder)
    for name in {*names.values(), UNSORTED, *[SOUNDS] * sounds}:
        (folder / name).mkdir(exist_ok=True)
    with progress("Drawing", len(chosen)) as advance:
        for place, number in enumerate(chosen, 1):
            shown = recordings[candidates[number].recording], candidates[number], project.scope
            stem = f"{place:0{len(str(len(chosen)))}}_{project.key}_{number}"
            (folder / UNSORTED / f"{stem}.png").write_bytes(picture(*shown, *SIZE))
            if sounds:
                (folder / SOUNDS / f"{stem}.wav").write_bytes(sound(*shown, audible_speed(project.scope)))
            advance(1)
    return len(chosen)


def collect(
    project: Project, folder: Path, *, rest: str | None = None, relabel: bool = False
) -> Iterator[str]:
    """A picture's label is the name of the folder that it lies in. Says what it did, and what it left."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    waiting, strangers, total = set(), [], len(project)
    for path in sorted(folder.rglob("*.[pP][nN][gG]")):
        parts = path.relative_to(folder).parts
        if any(part.startswith(".") or part in SYSTEM_FOLDERS for part in parts):
            continue
        if not (named := NAME.search(path.name)) or named[1].lower() != project.key or int(named[2]) >= total:
            strangers.append(path)
        elif len(parts) == 1 or path.parent.name.casefold() == UNSORTED:
            waiting.add(int(named[2]))
        else:
            try:
                name = clean_label(path.parent.name)
            except SpyhopError as error:
                raise SpyhopError(f"{path.parent}: {error}. Rename the folder") from error
            found[int(named[2])][name.casefold()] = name
    if not found and not waiting:
        raise SpyhopError(
            f"{folder}: holds no pictures from {project.folder}, under the names that they were given"
        )
    waiting -= set(found)  # copied, not moved
    torn = {number: list(names.values()) for number, names in found.items() if len(names) > 1}
    wanted = {number: next(iter(names.values())) for number, names in found.items() if number not in torn}
    wanted |= dict.fromkeys(waiting, clean_label(rest)) if rest else {}
    _, changed = project.label(wanted, "thumbnails", relabel=relabel)
    yield f"New labels: {tally(list(changed.values()))}"
    now = project.labels()
    if differing := sum(now[number].casefold() != name.casefold() for number, name in wanted.items()):
        yield f"Kept their earlier, different label: {differing:,}. --relabel takes the folders' word"
    if waiting and not rest:
        yield f"Still unsorted: {len(waiting):,}. --rest LABEL labels them all"
    for number, names in torn.items():
        yield f"Not labelled, since it lies in {' and '.join(names)}: *_{project.key}_{number}.png"
    if strangers:
        yield f"Passed over, as not this project's: {len(strangers):,}, such as {strangers[0]}"


def tally(labels: Sequence[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in Counter(labels).most_common()) or "none"
