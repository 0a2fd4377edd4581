"""Pairs the labels in a table, or a folder of tables, with the recordings that they are for."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from spyhop.errors import SpyhopError
from spyhop.labels import Label, labels_in, read_labels
from spyhop.labels.label import file_key
from spyhop.recordings import Recording, find_recordings, open_recording
from spyhop_training.sections import Source

Paired = list[tuple[Recording, str, list[Label]]]  # each with its site
# What AudioMoths, Song Meters, SoundTraps and people leave beside recordings.
NOT_LABELS = re.compile(r"config\.txt|.*_summary\.txt|.*\.(accel|temp)\.csv|read_?me.*", re.IGNORECASE)
EDGE = r"(?!(?<=\d)\d|(?<=[a-z])[a-z])"  # of a name: `take1` is not inside `take10`, nor `b` inside `labels`


def own_labels(
    recordings: list[Recording], labels: list[Label], table: Path, skipped: Sequence[Path] = ()
) -> Iterator[list[Label]]:
    """For each recording. Where two have one name, a label's folder must say which it is for."""
    stems = Counter(path.stem.casefold() for path in (*(each.path for each in recordings), *skipped))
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


def channels_matter(recording: Recording, labels: list[Label]) -> bool:
    """Whether each label is heard on its own channel. A mono file may be a copy of any.

    Raven says channel 1 unless told otherwise, so that alone leaves the choice to the detector's listener.
    """
    return recording.channels > 1 and any(label.channel > 1 for label in labels)


def read_tables(source: Source) -> Paired:
    """Each recording that a table speaks of. No other is opened, unless labels are placed by their UTC."""
    assert source.labels and source.audio
    paths, by_stem = find_recordings([source.audio]), defaultdict(list)
    for path in paths:
        by_stem[path.stem].append(path)
    beside: dict[Path, list[Label]] = defaultdict(list)  # placed by their table's name
    placed: list[Label] = []  # by a file or a time of their own
    inside = sorted(source.labels.rglob("[!.]*.[tTcC][xXsS][tTvV]"))
    for table in [source.labels] if source.labels.is_file() else inside:
        try:
            labels = read_labels(table, column=source.column)
            if any(label.file or label.start_utc for label in labels):
                placed += labels
            else:
                beside[_recording_of(table, by_stem)] += labels
        except SpyhopError:
            if table == source.labels or not (NOT_LABELS.fullmatch(table.name) or source.skips(table)):
                raise
    named = {file_key(label.file) for label in placed if label.file}
    anywhere = any(label.start_utc or not label.file for label in placed)
    recordings = [
        open_recording(path, timezone=source.timezone)
        for path in paths
        if not source.skips(path) and (anywhere or path in beside or file_key(path.name) in named)
    ]
    skipped = list(filter(source.skips, paths))
    found = [
        (recording, recording.path.parent.name, beside.get(recording.path, []) + own)
        for recording, own in zip(
            recordings, own_labels(recordings, placed, source.labels, skipped), strict=True
        )
        if own or recording.path in beside
    ]
    if not found:
        raise SpyhopError(f"{source.labels}: none of its labels is for a recording in {source.audio}")
    if lost := _lost(placed, found, skipped):
        print(
            f"{source.labels}: {len(lost):,} of {len(placed):,} labels are for audio that is not in "
            f"{source.audio}, such as {lost[0].file or lost[0].start_utc}, and are left out",
            file=sys.stderr,
        )
    return found


def _lost(placed: list[Label], found: Paired, skipped: list[Path]) -> list[Label]:
    used = {(label.file, label.start_utc) for *_, labels in found for label in labels}
    unwanted = {file_key(path.name) for path in skipped}
    return [
        label
        for label in placed
        if (label.file, label.start_utc) not in used and file_key(label.file or "") not in unwanted
    ]


def _recording_of(table: Path, by_stem: dict[str, list[Path]]) -> Path:
    """The one with the longest name inside the table's, or the only one."""
    name = re.sub(r"(\.Table\.\d+)?\.selections$", "", table.stem)  # what Raven adds
    ranks = {
        stem: (len(stem), name.startswith(stem))
        for stem in by_stem
        if stem in name and re.search(EDGE + re.escape(stem) + EDGE, name)
    }
    stems = [stem for stem in ranks if ranks[stem] == max(ranks.values())] or list(by_stem)
    if len(stems) > 1:
        raise SpyhopError(f"{table}: names no one recording; start its file name with that of its audio")
    named = by_stem[stems[0]]
    near = [path for path in named if len(named) == 1 or path.parent.name == table.parent.name]
    if len(near) != 1:
        raise SpyhopError(
            f"{table}: several recordings are named {named[0].stem}; put it in a folder named as its own is"
        )
    return near[0]
