"""Finds the audio in folders that hold other things too."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from spyhop.errors import SpyhopError
from spyhop.recordings.recording import Recording, open_recording

ENDINGS = (
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac"),
    *(".aif", ".aiff", ".aifc", ".caf", ".au", ".mp3", ".ogg", ".opus"),
)
SYSTEM_FOLDERS = {"$RECYCLE.BIN", "System Volume Information", "__MACOSX", "lost+found", "@eaDir"}
DIGITS = re.compile(r"\d+")


def find_recordings(paths: Iterable[Path | str] | Path | str) -> list[Path]:
    """Each file once. A path that is named directly is always kept, so that opening it gives its error."""
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, Path | str) else paths):
        for real, file in _found(path):
            found.setdefault(real, file)
    return list(found.values())


def open_all(
    paths: Iterable[Path], *, timezone: str | None = None, time_format: str | None = None
) -> tuple[list[Recording], list[SpyhopError]]:
    """Each recording under the paths once, and an error for each path that gives none."""
    files: dict[str, Path] = {}
    recordings, errors = [], []
    for path in paths:
        try:
            for real, file in _found(path):
                files.setdefault(real, file)
        except SpyhopError as error:
            errors.append(error)
    for file in files.values():
        try:
            recordings.append(open_recording(file, timezone=timezone, time_format=time_format))
        except SpyhopError as error:
            errors.append(error)
    return recordings, errors


def _found(path: Path) -> list[tuple[str, Path]]:
    """Each file's resolved path, and its path as given."""
    if not path.is_dir():
        return [(os.path.realpath(path), path)]
    inside = sorted(_walk(str(path), set()), key=lambda pair: name_order(pair[0]))
    if not inside:
        raise SpyhopError(f"{path}: holds no recordings (WAV, RF64, W64, FLAC, AIFF, MP3 or Ogg)")
    return [(real, Path(name)) for name, real in inside]


def name_order(name: str) -> str:
    """A sort key that puts `take2` before `take10`."""
    return DIGITS.sub(lambda digits: digits[0].zfill(20), name.casefold())


def _walk(folder: str, seen: set[str]) -> Iterator[tuple[str, str]]:
    """Yields each path with the path that it resolves to."""
    real = os.path.realpath(folder)
    if real in seen:
        return
    seen.add(real)
    try:
        entries = list(os.scandir(folder))
    except OSError:
        yield folder, real  # opening it reports the cause, and the other folders go on
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name in SYSTEM_FOLDERS:
            continue
        if entry.is_dir():
            yield from _walk(entry.path, seen)
        elif entry.name.lower().endswith(ENDINGS):
            yield entry.path, os.path.realpath(entry) if entry.is_symlink() else f"{real}{os.sep}{entry.name}"
