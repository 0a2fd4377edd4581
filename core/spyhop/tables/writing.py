"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cache, lru_cache
from operator import methodcaller
from pathlib import Path
from typing import Any, TextIO

FORMULA = re.compile(r"'*[=+\-@]|[\t\r]|\s+[=+\-@]")


def as_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula. `Row.text` takes it off."""
    return "'" + text if FORMULA.match(text) else text


def write_rows(file: TextIO, rows: Iterable[Sequence[Any]], *, delimiter: str = ",") -> None:
    """Pass numbers as numbers. None and NaN are empty, booleans `true` or `false`, and times ISO 8601."""
    cells = ([_cell_maker(value.__class__)(value) for value in row] for row in rows)
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(cells)


def write_csv(path: Path | str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with Path(path).open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        write_rows(file, [header])
        write_rows(file, rows)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    write_rows(text, [header, *rows])
    return text.getvalue()


@lru_cache(maxsize=256)  # most cells repeat the one above
def _text_cell(text: str) -> str:
    return as_text(text.replace("\r\n", "\n").replace("\r", "\n"))


def _number_cell(value: object) -> object:
    return None if value != value else value


@cache
def _cell_maker(kind: type) -> Callable[[Any], object]:
    makers: dict[type, Callable[[Any], object]] = {
        bool: {True: "true", False: "false"}.get,
        str: _text_cell,
        Path: lambda path: _text_cell(str(path)),
        datetime: methodcaller("isoformat"),
    }
    return next((make for base, make in makers.items() if issubclass(kind, base)), _number_cell)
