"""The IWC-SORP library of Antarctic blue and fin whale calls (Miller et al. 2021), as it is downloaded.

Each site and year is a folder, with its audio in `wav` and a Raven table for each kind of call. The table's
name says the kind, in a spelling that differs from site to site.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from spyhop.errors import SpyhopError
from spyhop.labels import Label
from spyhop.recordings import Recording, find_recordings, open_recording
from spyhop.tables import Row, column_key, read_table, read_text
from spyhop_training.label_tables import Paired

KINDS = {
    "blue_a": r"((bm)?ant|bm|abw)_?a",
    "blue_b": r"((bm)?ant|bm|abw)_?b",
    "blue_z": r"((bm)?ant|bm|abw)_?z",
    "blue_d": r"(bm|abw|blue)_?d(_?calls?)?|d_?calls?",
    "fin_20_plus": r"(bp|fin)?_?20_?(hz)?_?plus",
    "fin_20": r"(bp|fin)?_?20_?hz|(bp|fin)_?20",
    "fin_downsweep": r"(bp|fin)?_?(downsweeps?|dwnswp|dswp)|(bp|fin)_?ds",
}
COLUMNS = ("begin_file", "begin_time_s", "end_time_s")


def kind_of(table: Path) -> str:
    """A table of anything else, such as unidentified calls, marks time that is unsure."""
    name = column_key(re.sub(r"(?<=\d)(?=B[mp])", "_", table.stem).replace("+", "plus"))
    return next((kind for kind, spelt in KINDS.items() if re.search(f"(^|_)({spelt})(_|$)", name)), "unsure")


def read_library(root: Path) -> Paired:
    """Every recording, with its site and its labels. All were reviewed, so one with no label holds no call."""
    sites = [folder for folder in (root, *sorted(root.iterdir())) if (folder / "wav").is_dir()]
    if not sites:
        raise SpyhopError(f"{root}: holds no site of the library, which is a folder with `wav` inside it")
    return [found for site in sites for found in _site(site)]


def _site(folder: Path) -> Iterator[tuple[Recording, str, list[Label]]]:
    recordings = {path.stem.casefold(): open_recording(path) for path in find_recordings([folder / "wav"])}
    tables = [
        path
        for path in sorted(folder.glob("[!.]*.[tT][xX][tT]"))
        if kind_of(path) != "unsure" or "begin_time" in column_key(read_text(path))
    ]
    if all(kind_of(path) == "unsure" for path in tables):
        raise SpyhopError(f"{folder}: holds no table of calls, with a name like Site.Bm.Ant-A.selections.txt")
    labels: dict[Path, list[Label]] = {recording.path: [] for recording in recordings.values()}
    for path in tables:
        kind, table, lost = kind_of(path), read_table(path, COLUMNS), 0
        if not {"file_offset_s", "beg_file_samp_samples"} & set(table.columns):
            raise SpyhopError(f"{path}: add File Offset (s) or Beg File Samp (samples) to it in Raven")
        for row in table:
            spans = list(_spans(row, recordings))
            lost += not spans
            for recording, start_s, end_s in spans:
                labels[recording.path].append(Label(None, start_s, end_s, kind))
        if lost:
            print(f"{path}: {lost} of {len(table)} rows name audio that is not in wav", file=sys.stderr)
    if not any(labels.values()):
        raise SpyhopError(f"{folder}: none of its labels is for a recording in {folder / 'wav'}")
    for recording in recordings.values():  # Raven lists a selection once for each view
        yield recording, folder.name, list(dict.fromkeys(labels[recording.path]))


def _named(file: str, recordings: dict[str, Recording]) -> Recording | None:
    """One site's tables add the mooring and the recorder to each file's name."""
    stem = PureWindowsPath(file).stem.casefold()
    return recordings.get(stem) or recordings.get(stem.split("_")[0])


def _spans(row: Row, recordings: dict[str, Recording]) -> Iterator[tuple[Recording, float, float]]:
    """Begin Time runs on through all of a site's files, and a call may end in the next one."""
    if not (first := _named(row.text("begin_file"), recordings)):
        return
    lasts_s = row.number("end_time_s") - row.number("begin_time_s")
    timed = row.has("file_offset_s")
    start_s = row.number("file_offset_s") if timed else row.number("beg_file_samp_samples") / first.rate_hz
    if lasts_s < 0 or not 0 <= start_s <= first.seconds:
        raise row.error(
            f"a call of {lasts_s:g} s at {start_s:g} s is not inside {first.path.name}; "
            "the audio must have the rate and length that it was labelled at"
        )
    yield first, start_s, min(start_s + lasts_s, first.seconds)
    last = _named(row.text("end_file"), recordings)
    if last and last is not first and start_s + lasts_s > first.seconds:
        yield last, 0.0, start_s + lasts_s - first.seconds
