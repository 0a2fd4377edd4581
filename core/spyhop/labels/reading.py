"""Raven selection tables, Audacity label tracks, APLOSE results and plain tables."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from spyhop.errors import SpyhopError
from spyhop.labels.label import Label
from spyhop.tables import Row, Table, column_key, read_table, read_text

ALIASES = {
    "start": (
        "begin_time_s",
        "start_s",
        "start_time",
        "start_time_s",
        "begin_time",
        "begin",
        "onset",
        "onset_s",
    ),
    "end": ("end_time_s", "end_s", "end_time", "stop", "stop_s", "stop_time", "offset", "offset_s"),
    "duration": ("duration_s", "delta_time_s"),
    "file": (
        "begin_path",
        "begin_file",
        "filename",
        "file_name",
        "path",
        "recording",
        "sound_file",
        "audio_file",
    ),
    "low": ("low_freq_hz", "low_hz", "min_frequency", "start_frequency", "freq_min", "low_freq", "fmin"),
    "high": ("high_freq_hz", "high_hz", "max_frequency", "end_frequency", "freq_max", "high_freq", "fmax"),
}
NAME_COLUMNS = ("annotation", "label", "species", "class", "call_type", "sound_type", "name", "tag", "tags")
MEASURE = re.compile(r"selection|view|channel|(begin|end)_.*|.*_(s|hz|db|u|time|frames|samples|bits)")
TIME = r" *[-+]?[\d.,]+(?:[eE][-+]?\d+)? *"
AUDACITY = re.compile(rf"\s*{TIME}\t{TIME}(?:\t|\n|$)")
OFFSET_ROUNDING_S = 0.001


def read_labels(path: Path | str, *, column: str | None = None) -> list[Label]:
    """`column` holds the names; by default it is a usual one, such as Annotation, Label or Species."""
    path = Path(path)
    text = read_text(path)
    if not text.strip() and path.suffix.lower() == ".txt":
        return []  # Audacity writes nothing for a track with no labels
    if AUDACITY.match(text):
        return _audacity(path, text)
    table = read_table(path, ["start", *([column_key(column)] if column else [])], ALIASES)
    if not {"end", "duration"} & set(table.columns):
        raise SpyhopError(f"{path}: no column named end or duration")
    files = {row.text("file") for row in table}
    if "selection" in table.columns and len(files) > 1 and "file_offset_s" not in table.columns:
        raise SpyhopError(f"{path}: its times run across several files; add File Offset (s) to it in Raven")
    names = column_key(column) if column else _name_column(table)
    return [_label(row, names) for row in _current(table)]


def _name_column(table: Table) -> str:
    known = {table.columns[name] for name in ALIASES if name in table.columns}
    others = [
        key for key, index in table.columns.items() if index not in known and not MEASURE.fullmatch(key)
    ]
    return next((key for key in (*NAME_COLUMNS, *others) if any(row.text(key) for row in table)), "")


def _current(table: Table) -> Iterator[Row]:
    """Raven repeats a selection for each view, and APLOSE keeps a box that was later corrected."""
    corrected = {row.text("is_update_of_id").removesuffix(".0") for row in table} - {""}
    seen = set()
    for row in table:
        selection = tuple(map(row.text, ("selection", "file", "start", "end")))
        if row.text("annotation_id") not in corrected and not (selection[0] and selection in seen):
            yield row
        seen.add(selection)


def _label(row: Row, names: str) -> Label:
    start_s = _seconds(row, "start")
    if row.text("type") == "POINT":
        end_s = start_s
    else:
        end_s = _seconds(row, "end") if "end" in row.table.columns else start_s + _seconds(row, "duration")
    if start_s < 0 or end_s < start_s:
        raise row.error(f"a label cannot run from {start_s:g} s to {end_s:g} s")
    if row.has("file_offset_s") and abs(shift_s := row.number("file_offset_s") - start_s) > OFFSET_ROUNDING_S:
        start_s, end_s = start_s + shift_s, end_s + shift_s
    return Label(
        row.text("file").replace("\\", "/") or None,
        start_s,
        end_s,
        _name(row.text(names)),
        row.optional_number("low"),
        row.optional_number("high"),
        row.time("start_datetime") if row.has("start_datetime") else None,
        weak=row.text("type") == "WEAK" if row.has("type") else row.has("is_box") and not row.flag("is_box"),
        channel=_channel(row),
    )


def _channel(row: Row) -> int:
    """Only Raven's is used: other tables may count from 0, or say left and right."""
    return int(row.number("channel")) if row.has("selection") and row.has("channel") else 1


def _name(cell: str) -> str:
    """A spreadsheet may write class 1 as 1.0, and macOS an accent apart from its letter."""
    return unicodedata.normalize("NFC", re.sub(r"^(\d+)[.,]0$", r"\1", cell))


def _seconds(row: Row, column: str) -> float:
    if clock := re.fullmatch(r"(\d{1,6}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)", row.text(column)):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    return row.number(column)


def _audacity(path: Path, text: str) -> list[Label]:
    """No quoting and no thousands: a comma can only be the decimal mark."""
    records = []
    for line, content in enumerate(text.split("\n"), 1):
        cells = [cell.strip() for cell in content.split("\t")]
        numbers = 3 if cells[0] == "\\" else 2
        if any(cells):
            records.append((line, [cell.replace(",", ".") for cell in cells[:numbers]] + cells[numbers:]))
    labels: list[Label] = []
    for row in Table(path, "\t", {"start": 0, "end": 1, "label": 2, "low": 1, "high": 2}, records, "."):
        if row.text("start") == "\\":
            low_hz, high_hz = (hz if (hz := row.number(edge)) >= 0 else None for edge in ("low", "high"))
            labels[-1] = replace(labels[-1], low_hz=low_hz, high_hz=high_hz)
        elif 0 <= (start_s := row.number("start")) <= (end_s := row.number("end")):
            labels.append(Label(None, start_s, end_s, _name(row.text("label"))))
        else:
            raise row.error("a label must start at 0 or later, and end no earlier than it starts")
    return labels
