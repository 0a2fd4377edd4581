"""Labelled recordings, from the forms in which users keep them."""

import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from spyhop.errors import SpyhopError
from spyhop.labels import Label, labels_in, read_labels
from spyhop.labels.label import file_key
from spyhop.recordings import Recording, find_recordings, open_recording
from spyhop.tables import column_key, read_table
from spyhop.tables.reading import NO, YES
from spyhop_training.antarctic import read_library
from spyhop_training.recipe import Recipe
from spyhop_training.sections import PATHS, Source

Spans = tuple[tuple[float, float], ...]
SAID = dict.fromkeys(("present", *YES), True) | dict.fromkeys(("absent", *NO), False)
FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
UNSURE = {"unknown", "unsure", "u", "?"}
WHALES = {"whale", "whales", "call", "calls", "present", "positive", "positives"}  # unlikely names for noise


@dataclass(frozen=True)
class Labelled:
    recording: Recording
    present: bool
    calls: Spans | None  # None where only the whole file is labelled
    site: str
    split: str
    credit: str = ""
    licence: str = ""
    content: str = ""  # the main sound, where it is known
    unsure: Spans = ()  # neither calls nor free of them
    names: tuple[str, ...] = ()  # the label of each call, or of the whole file

    def only(self, names: Iterable[str]) -> "Labelled":
        """With the calls of other names counted as other sounds."""
        wanted = set(map(name_key, names))
        kept = [index for index, name in enumerate(self.names) if name_key(name) in wanted]
        calls = self.calls and tuple(self.calls[index] for index in kept)
        return replace(
            self, present=bool(kept), calls=calls, names=tuple(self.names[index] for index in kept)
        )

    def split_into(self, recipe: Recipe) -> list["Labelled"]:
        """As each of the recipe's detectors sees it."""
        return [self.only(names) for names in recipe.class_names] or [self]


def name_key(name: str) -> str:
    """`Bm Ant-A` is `bm_ant_a` and a spreadsheet's `12.0` is `12`, but `20Hz+` is not `20Hz`."""
    name = re.sub(r"^(\d+)[.,]0$", r"\1", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"[\s_.-]+", "_", name).strip("_")


def own_labels(recordings: list[Recording], labels: list[Label], table: Path) -> Iterator[list[Label]]:
    """For each recording. Where two have one name, a label's folder must say which it is for."""
    stems = Counter(recording.path.stem.casefold() for recording in recordings)
    by_file: dict[str | None, list[int]] = defaultdict(list)  # so that a recording need not try every label
    for row, label in enumerate(labels):
        by_file[file_key(label.file) if label.file and not label.start_utc else None].append(row)
    for recording in recordings:
        rows = by_file[None] + by_file[file_key(recording.path.name)]
        own = labels_in(recording, [labels[row] for row in sorted(rows)])
        if stems[recording.path.stem.casefold()] > 1:
            folders = [PurePosixPath(label.file).parent.name if label.file else None for label in own]
            if "" in folders:
                raise SpyhopError(
                    f"{table}: several recordings are named {recording.path.stem}; give each label's folder too"
                )
            own = [
                one
                for one, folder in zip(own, folders, strict=True)
                if folder in (None, recording.path.parent.name)
            ]
        yield own


def existing(path: Path) -> Path:
    if not path.exists():
        unset = next((part for part in path.parts if part.startswith("$")), None)
        raise SpyhopError(
            f"the recipe's data is under {unset}: set that environment variable to its folder"
            if unset
            else f"{path}: no such file or folder"
        )
    return path


def read_source(source: Source, species: str, *, every_name: bool = False) -> list[Labelled]:
    """With `every_name`, each folder or label is a kind of call, unless the source names some."""
    for path in filter(None, (getattr(source, key) for key in PATHS)):
        existing(path)
    if source.manifest:
        items = _manifest(source.manifest, source, species, every_name)
    elif source.folders:
        items = _folders(source.folders, source, species, every_name)
    elif source.library:
        items = _timed(read_library(source.library), source.library, source, every_name)
    else:
        assert source.labels and source.audio
        items = _timed(_tables(source.labels, source.audio, source), source.labels, source, every_name)
    return list(items)


def _skipped(path: Path, source: Source) -> bool:
    return any(map(path.match, source.skip))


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
        if said in UNSURE or not row.has(column):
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
        if _skipped(file := next(filter(Path.exists, files), files[0]), source):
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
    kept = (path for path in find_recordings([root]) if not _skipped(path, source))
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
        if key not in names and (key.startswith(name_key(species)) or key in WHALES):
            raise SpyhopError(
                f"{root / name}: would be learnt as not {species}; list the folders that hold the species in "
                f'this source, as in names = ["{classes.get(name_key(species), name)}"], or rename it'
            )
    for path, (name, *inside) in places.items():
        if name.casefold() not in UNSURE:
            site = source.site or (inside[0] if len(inside) > 1 else root.name)
            recording = open_recording(path, timezone=source.timezone)
            present = name_key(name) in names or (every_name and not source.names)
            yield Labelled(
                *(recording, present, None, site, source.split, source.credit, source.licence, name),
                names=(name,) * present,
            )


def _tables(tables: Path, audio: Path, source: Source) -> list[tuple[Recording, str, list[Label]]]:
    """Each recording that a table speaks of, with its site and its labels."""
    recordings = [open_recording(path, timezone=source.timezone) for path in find_recordings([audio])]
    by_stem = defaultdict(list)
    for recording in recordings:
        by_stem[recording.path.stem].append(recording)
    found: dict[Path, list[Label]] = defaultdict(list)
    placed: list[Label] = []  # by a file or a time of their own
    for path in [tables] if tables.is_file() else sorted(tables.rglob("[!.]*.[tTcC][xXsS][tTvV]")):
        labels = read_labels(path, column=source.column)
        if any(label.file or label.start_utc for label in labels):
            placed += labels
        else:
            found[_recording_of(path, by_stem).path] += labels
    for recording, own in zip(recordings, own_labels(recordings, placed, tables), strict=True):
        if own:
            found[recording.path] += own
    if not found:
        raise SpyhopError(f"{tables}: none of its labels is for a recording in {audio}")
    return [(r, r.path.parent.name, found[r.path]) for r in recordings if r.path in found]


def _recording_of(table: Path, by_stem: dict[str, list[Recording]]) -> Recording:
    """The one with the longest name inside the table's, or the only one. `take1` is not inside `take10`."""
    name = table.name
    stems = [
        s for s in by_stem if s in name and re.search(rf"(?<!\d(?=\d)){re.escape(s)}(?!(?<=\d)\d)", name)
    ]
    if not stems and len(by_stem) > 1:
        raise SpyhopError(f"{table}: names no recording; start its file name with that of its audio")
    named = by_stem[max(stems or by_stem, key=len)]
    near = [each for each in named if len(named) == 1 or each.path.parent.name == table.parent.name]
    if len(near) != 1:
        raise SpyhopError(
            f"{table}: several recordings are named {named[0].path.stem}; put it in a folder named as its own is"
        )
    return near[0]


def _timed(
    found: list[tuple[Recording, str, list[Label]]], tables: Path, source: Source, every_name: bool
) -> Iterator[Labelled]:
    """Unlabelled time counts as free of calls, where the labels are complete."""
    seen = sorted({label.name for *_, labels in found for label in labels})
    names = set(map(name_key, source.names)) or set(map(name_key, seen)) - UNSURE
    if not names & set(map(name_key, seen)) if source.names else len(names) > 1 and not every_name:
        raise SpyhopError(
            f"{tables}: say in `names` which labels mean the species; it has {', '.join(map(repr, seen[:20]))}"
        )
    for recording, site, labels in found:
        if _skipped(recording.path, source):
            continue
        inside = [label for label in labels if label.start_s < recording.seconds]
        if late := len(labels) - len(inside):
            said = f"{late:,} of its {len(labels):,} labels start after its end at {recording.seconds:g} s"
            if not inside:
                raise SpyhopError(f"{recording.path}: {said}; {tables} must give seconds into each file")
            print(f"{recording.path}: {said}, and are left out", file=sys.stderr)
        ours = [label for label in inside if name_key(label.name) in names]
        calls = sorted((label.start_s, label.end_s, label.name) for label in ours if not label.weak)
        vague = [v for v in inside if name_key(v.name) in UNSURE or (v.weak and name_key(v.name) in names)]
        yield Labelled(
            *(recording, bool(calls), tuple(call[:2] for call in calls), source.site or site, source.split),
            *(source.credit, source.licence),
            unsure=tuple((v.start_s, v.end_s) for v in vague)
            if source.complete
            else ((0, recording.seconds),),
            names=tuple(call[2] for call in calls),
        )
