"""Labelled recordings, from the forms in which users keep them."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from spyhop.errors import SpyhopError
from spyhop.recordings import find_recordings, open_recording
from spyhop.tables import column_key, read_table
from spyhop.tables.reading import NO, YES
from spyhop_training.antarctic import read_library
from spyhop_training.label_tables import read_tables
from spyhop_training.labelled import Labelled, in_doubt, name_key
from spyhop_training.meanings import meanings
from spyhop_training.sections import PATHS, Source
from spyhop_training.timed import timed

SAID = dict.fromkeys(("present", *YES), True) | dict.fromkeys(("absent", *NO), False)
FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
WHALES = {"whale", "whales", "call", "calls", "present", "positive", "positives"}  # unlikely names for noise


def existing(path: Path) -> Path:
    if not path.exists():
        unset = next((part for part in path.parts if part.startswith("$")), None)
        raise SpyhopError(
            f"the recipe's data is under {unset}: set that environment variable to its folder"
            if unset
            else f"{path}: no such file or folder"
        )
    return path


def read_sources(sources: Sequence[Source], species: str, *, every_name: bool = False) -> list[Labelled]:
    """With `every_name`, each folder or label is a kind of call, unless its source names some."""
    for path in filter(None, (getattr(source, key) for source in sources for key in PATHS)):
        existing(path)
    tables = {
        source: read_library(source.library) if source.library else read_tables(source)
        for source in sources
        if source.library or source.labels
    }
    names = meanings(tables, species, every_name)
    items: list[Labelled] = []
    for source in sources:
        if source.manifest:
            items += _manifest(source.manifest, source, species, every_name)
        elif source.folders:
            items += _folders(source.folders, source, species, every_name)
        else:
            items += timed(tables[source], source, names[source])
    return items


def _manifest(path: Path, source: Source, species: str, every_name: bool) -> Iterator[Labelled]:
    """Its column says present or absent; or, where the source has `names`, what each file holds."""
    column, names = column_key(source.column or species), set(map(name_key, source.names))
    table = read_table(path, ["file", column], {"file": ("filename", "file_name", "path")})
    if not len(table):
        raise SpyhopError(f"{path}: has a header and no rows; list the recordings under it")
    if names and not names & {name_key(row.text(column)) for row in table}:
        raise SpyhopError(f"{path}: its column {column} never says {' or '.join(source.names)}")
    for row in table:
        said, split = row.text(column).casefold(), row.text("split").casefold() or source.split
        if in_doubt(said, names) or not row.has(column):
            continue
        present = name_key(said) in names if names else every_name or SAID.get(said)
        if present is None:
            raise SpyhopError(
                f"{path}, line {row.line}: {column} is {said!r}; write present, absent or unknown"
            )
        if split not in ("train", "validation", "test"):
            raise SpyhopError(f"{path}, line {row.line}: split is {split!r}; write train, validation or test")
        if split == "train" and row.has("open_licence") and not row.flag("open_licence"):
            continue
        # macOS and other systems write accents in different ways.
        typed = row.text("file").replace("\\", "/")
        files = [
            path.parent / file for file in (typed, *(unicodedata.normalize(form, typed) for form in FORMS))
        ]
        if source.skips(file := next(filter(Path.exists, files), files[0])):
            continue
        recording = open_recording(file, timezone=source.timezone)
        yield Labelled(
            *(
                recording,
                present,
                None,
                row.text("site") or source.site or recording.path.parent.name,
                split,
            ),
            *(
                row.text("credit") or source.credit,
                row.text("licence") or source.licence,
                row.text("content"),
            ),
            names=(row.text(column),) * present,
        )


def _folders(root: Path, source: Source, species: str, every_name: bool) -> Iterator[Labelled]:
    """ROOT/class/file, or ROOT/class/site/file."""
    names = set(map(name_key, source.names or (species,)))
    kept = (path for path in find_recordings([root]) if not source.skips(path))
    places = {path: path.relative_to(root).parts for path in kept}
    if loose := [path for path, parts in places.items() if len(parts) < 2]:
        raise SpyhopError(
            f"{loose[0]}: lies in no class's folder; put recordings with the species in {root / species}, and "
            f"the others in folders such as {root / 'background'}"
        )
    classes = {name_key(parts[0]): parts[0] for parts in places.values()}
    if source.names and not names & set(classes):
        raise SpyhopError(f"{root}: holds no recordings in a folder named {' or '.join(source.names)}")
    for key, name in classes.items() if not source.names and not every_name else ():
        if key not in names and not in_doubt(key) and (key.startswith(name_key(species)) or key in WHALES):
            raise SpyhopError(
                f"{root / name}: would be learnt as not {species}; list the folders that hold the species in "
                f'this source, as in names = ["{classes.get(name_key(species), name)}"], or rename it'
            )
    for path, (name, *inside) in places.items():
        if not in_doubt(name, names):
            site = source.site or (inside[0] if len(inside) > 1 else root.name)
            recording = open_recording(path, timezone=source.timezone)
            present = name_key(name) in names or (every_name and not source.names)
            yield Labelled(
                *(recording, present, None, site, source.split, source.credit, source.licence, name),
                names=(name,) * present,
            )
