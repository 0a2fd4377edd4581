"""CSV and TSV as they are really saved: any delimiter, title rows, blank rows, decimal commas."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from itertools import islice
from pathlib import Path

from spyhop.errors import SpyhopError
from spyhop.tables.numbers import EITHER, decimal_marks, parse_number

MAX_BYTES = 200_000_000
MAX_TITLE_ROWS = 50
DELIMITERS = "\t,;|"
END = "\0"  # no text holds it
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
YES, NO = {"true", "yes", "y", "1", "vrai", "wahr"}, {"false", "no", "n", "0", "faux", "falsch"}
TOTALS = {"total", "totals", "grand_total", "sum"}
GUARDED = re.compile(r"'+[=+\-@]")
YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?)(:.*))?")


@dataclass(frozen=True)
class Table:
    path: Path
    delimiter: str
    columns: dict[str, int]  # by `column_key`; a column that was found under an alias has both names
    records: list[tuple[int, list[str]]] = field(repr=False)  # line and cells
    stated_mark: str | None = None  # the decimal mark, where the format fixes it

    def __iter__(self) -> Iterator[Row]:
        return (Row(self, line, cells) for line, cells in self.records)

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def decimal_mark(self) -> str | None:
        if self.stated_mark:
            return self.stated_mark
        marks = decimal_marks(cell for _, cells in self.records for cell in cells)
        if marks:
            return marks.pop() if len(marks) == 1 else None
        if self.delimiter == ";":
            return ","
        return (
            None if any(EITHER.fullmatch(c) and "," in c for _, cells in self.records for c in cells) else "."
        )


@dataclass(frozen=True)
class Row:
    table: Table = field(repr=False)
    line: int
    cells: list[str]

    def text(self, column: str) -> str:
        """Empty where the table has no such column."""
        index = self.table.columns.get(column, len(self.cells))
        cell = self.cells[index] if index < len(self.cells) else ""
        return cell[1:] if GUARDED.match(cell) else cell

    def has(self, column: str) -> bool:
        """False for an empty cell, and for NA and its like."""
        return self.text(column).casefold() not in MISSING

    def number(self, column: str) -> float:
        try:
            return parse_number(self.text(column), self.table.decimal_mark)
        except ValueError as error:
            raise self.error(str(error), column) from error

    def optional_number(self, column: str) -> float | None:
        return self.number(column) if self.has(column) else None

    def flag(self, column: str) -> bool:
        word = self.text(column).casefold()
        if word not in YES | NO:
            raise self.error("is neither yes nor no", column)
        return word in YES

    def time(self, column: str, zone: tzinfo = UTC) -> datetime:
        """UTC. `zone` is for times that state none."""
        text = self.text(column).upper().removesuffix("UTC").strip()
        zone = UTC if self.text(column).upper().endswith("UTC") else zone
        if match := YEAR_FIRST.fullmatch(text):
            year, month, day, hour, rest = match.groups()
            text = f"{year}-{month:0>2}-{day:0>2}T{hour or 0:0>2}{rest or ':00'}"
        try:
            time = datetime.fromisoformat(text)
            return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC)
        except (ValueError, OverflowError) as error:
            raise self.error(
                "is not a time with its year first, like 2024-02-01T13:05:00Z", column
            ) from error

    def error(self, cause: str, column: str | None = None) -> SpyhopError:
        value = f"{column} {self.text(column)[:60]!r} " if column else ""
        return SpyhopError(f"{self.table.path}, line {self.line}: {value}{cause}")


def column_key(heading: str) -> str:
    """`Begin Time (s)` is `begin_time_s`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", heading).casefold()).strip("_")


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SpyhopError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SpyhopError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    if len(text) > MAX_BYTES:
        raise SpyhopError(f"{path}: a table is at most {MAX_BYTES:,} characters")
    if "\0" in text:
        raise SpyhopError(f"{path}: not UTF-8 text; save it as CSV UTF-8")
    return text


def read_table(
    path: Path | str, required: Sequence[str], aliases: Mapping[str, Sequence[str]] | None = None
) -> Table:
    """The header is the first row that has every required column. Name columns by their `column_key`."""
    path, aliases = Path(path), aliases or {}
    text = read_text(path)
    best: list[str] = list(required)
    for delimiter in DELIMITERS:
        records = _records(path, text, delimiter)
        try:
            for line, cells in islice(records, MAX_TITLE_ROWS):  # noqa: B007
                columns = _columns(cells, aliases)
                missing = [name for name in required if name not in columns]
                best = min(best, missing, key=len)
                if not missing:
                    break
            else:
                continue
        except SpyhopError:  # the quotes make no sense with this delimiter
            continue
        keys = [column_key(cell) for cell in cells]
        for name in (*required, *aliases):
            if name in columns and keys.count(keys[columns[name]]) > 1:
                raise SpyhopError(f"{path}, line {line}: two columns are named {cells[columns[name]]!r}")
        return Table(path, delimiter, columns, _body(path, records, cells))
    if not text.strip():
        raise SpyhopError(f"{path}: the file is empty")
    raise SpyhopError(f"{path}: no column named {', '.join(best)}; the header needs {', '.join(required)}")


def _columns(cells: list[str], aliases: Mapping[str, Sequence[str]]) -> dict[str, int]:
    columns = {key: index for index, cell in enumerate(cells) if (key := column_key(cell))}
    for name, others in aliases.items():
        if found := [columns[other] for other in (name, *others) if other in columns]:
            columns[name] = found[0]
    return columns


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(f"{text}\n{END}"), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == [END]:
                return
            # An open quotation runs to the end of the file, or swallows rows up to the next one.
            inner = [row for cell in cells if "\n" in cell for row in cell.split("\n")[1:]]
            if any(row == END or row.count(delimiter) == len(cells) - 1 > 0 for row in inner):
                raise csv.Error("a quotation mark is not closed")
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SpyhopError(f"{path}, line {line}: {error}") from error


def _body(
    path: Path, records: Iterator[tuple[int, list[str]]], header: list[str]
) -> list[tuple[int, list[str]]]:
    body = [(line, cells) for line, cells in records if cells != header and not cells[0].startswith("# ")]
    if body and column_key(body[-1][1][0]) in TOTALS:
        body.pop()
    for line, cells in body:
        if any(cells[len(header) :]):
            raise SpyhopError(
                f"{path}, line {line}: {len(cells)} values under {len(header)} headings; "
                "put quotation marks round a value that holds the delimiter"
            )
    return body
