"""A project's folder: one SQLite file of candidates, and of every label that they were ever given."""

import json
import os
import re
import secrets
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from spyhop.clock import SystemClock
from spyhop.errors import SpyhopError
from spyhop.recordings import Recording, open_recording
from spyhop_training.annotation.patches import STEPS, Patches
from spyhop_training.annotation.spectra import BANDS, Scope

FILE = "annotation.sqlite"
MAX_CANDIDATES = 100_000
UNSURE, UNSORTED = "unsure", "unsorted"
LABEL = re.compile(r"\w([\w .+()-]{0,38}[\w+)])?")  # it must do as a folder's name on any system
SCHEMA = Path(__file__).with_name("schema.sql")


@dataclass(frozen=True)
class Candidate:
    """A sound that may be worth a label. Its number is its place in the project, from 0."""

    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    measures: dict[str, float] = field(default_factory=dict)
    recording: int = 0


@dataclass(frozen=True)
class Source:
    path: Path
    samples: int
    rate_hz: int
    timezone: str | None
    time_format: str | None

    @property
    def seconds(self) -> float:
        return self.samples / self.rate_hz

    def open(self) -> Recording:
        if not self.path.exists():
            raise SpyhopError(f"{self.path}: is gone; if it has moved, run the same `find` on its new place")
        recording = open_recording(self.path, timezone=self.timezone, time_format=self.time_format)
        if (recording.samples, recording.rate_hz) != (self.samples, self.rate_hz):
            raise SpyhopError(
                f"{self.path}: has changed since it was searched; restore it, or start a new project"
            )
        return recording


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / FILE).is_file():
            raise SpyhopError(f"{folder}: is not an annotation project; `spyhop annotate find` makes one")
        self.key, self.method, scope = self.rows("SELECT key, method, scope FROM project")[0]
        self.scope = Scope(**json.loads(scope))

    @classmethod
    def start(cls, folder: Path, method: str, scope: Scope) -> Project:
        """Opens it if it exists. `method` says how its candidates are found, and cannot change."""
        if not (folder / FILE).exists():
            folder.mkdir(parents=True, exist_ok=True)
            draft = folder / f".{secrets.token_hex(8)}.draft"
            with closing(sqlite3.connect(draft)) as db, db:
                db.executescript(SCHEMA.read_text(encoding="utf-8"))
                row = secrets.token_hex(3), method, json.dumps(asdict(scope))
                db.execute("INSERT INTO project VALUES (?, ?, ?)", row)
            draft.rename(folder / FILE)
        project = cls(folder)
        if (project.method, old := project.scope) != (method, scope):
            raise SpyhopError(
                f"{folder}: was made by `find {project.method}`, for {old.low_hz:g}-{old.high_hz:g} Hz and calls of "
                f"{old.call_s:g} s; use the same options, or another folder"
            )
        return project

    @contextmanager
    def _open(self, begin: str = "BEGIN IMMEDIATE") -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.folder / FILE, timeout=30)) as db, db:
                db.execute(begin)
                yield db
        except sqlite3.Error as error:
            raise SpyhopError(f"{self.folder / FILE}: {error}; nothing was changed") from error

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._open("BEGIN") as db:
            return db.execute(query, values).fetchall()

    def __len__(self) -> int:
        return int(self.rows("SELECT coalesce(max(number) + 1, 0) FROM candidates")[0][0])

    def sources(self, first: int = 0, count: int = -1) -> list[Source]:
        rows = self.rows("SELECT * FROM recordings WHERE number >= ? ORDER BY number LIMIT ?", first, count)
        return [Source(Path(os.fsdecode(path)), *rest) for _, path, *rest in rows]

    def move(self, recording: int, path: Path) -> None:
        with self._open() as db:
            db.execute("UPDATE recordings SET path = ? WHERE number = ?", (os.fsencode(path), recording))

    def add(self, source: Source, found: Sequence[tuple[Candidate, Patches]]) -> None:
        """All of one recording's candidates, or none."""
        with self._open() as db:
            number, first = db.execute(
                "SELECT (SELECT count(*) FROM recordings), coalesce(max(number) + 1, 0) FROM candidates"
            ).fetchone()
            row = (
                os.fsencode(source.path),
                source.samples,
                source.rate_hz,
                source.timezone,
                source.time_format,
            )
            db.execute("INSERT INTO recordings VALUES (?, ?, ?, ?, ?, ?)", (number, *row))
            boxes = (
                (at, each.start_s, each.end_s, each.low_hz, each.high_hz, json.dumps(each.measures), number)
                for at, (each, _) in enumerate(found, first)
            )
            db.executemany("INSERT INTO candidates VALUES (?, ?, ?, ?, ?, ?, ?)", boxes)
            levels = (patch.tobytes() for _, patch in found)
            db.executemany("INSERT INTO patches VALUES (?, ?)", enumerate(levels, first))

    def candidates(self, first: int = 0, count: int = MAX_CANDIDATES) -> list[Candidate]:
        rows = self.rows("SELECT * FROM candidates WHERE number >= ? ORDER BY number LIMIT ?", first, count)
        return [Candidate(row[1], row[2], row[3], row[4], json.loads(row[5]), row[6]) for row in rows]

    def patches(self) -> Patches:
        levels = bytearray()
        with self._open("BEGIN") as db:
            for (patch,) in db.execute("SELECT levels FROM patches ORDER BY number"):
                levels += patch
        return np.frombuffer(levels, np.uint8).reshape(-1, BANDS, STEPS)

    def replace(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        """For what can be computed again: places, scores and offers."""
        with self._open() as db:
            db.execute(f"DELETE FROM {table}")
            for row in rows:
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def labels(self) -> dict[int, str]:
        return dict(self.rows("SELECT candidate, label FROM latest WHERE label IS NOT NULL"))

    def label(
        self, wanted: Mapping[int, str], via: str, *, relabel: bool = False
    ) -> tuple[int, dict[int, str]]:
        """Gives the batch's number and the labels that changed. They are on disk when it returns."""
        with self._open() as db:
            now = dict(db.execute("SELECT candidate, label FROM latest WHERE label IS NOT NULL"))
            spellings = {name.casefold(): name for name in (UNSURE, *now.values())}
            names = {name: clean_label(name) for name in dict.fromkeys(wanted.values())}
            names = {name: spellings.setdefault(clean.casefold(), clean) for name, clean in names.items()}
            changes = {
                number: names[name]
                for number, name in wanted.items()
                if now.get(number) != names[name] and (relabel or number not in now)
            }
            return _append(db, changes, via), changes

    def undo(self, batch: int) -> dict[int, str | None]:
        """Gives back the labels from before that batch, where no other label has been given since."""
        with self._open() as db:
            query = """SELECT candidate, (SELECT label FROM answers WHERE candidate = a.candidate AND batch < a.batch
                ORDER BY batch DESC LIMIT 1) FROM answers a JOIN latest USING (candidate, label) WHERE a.batch = ?"""
            changes = dict(db.execute(query, (batch,)))
            _append(db, changes, "undo")
            return changes


def _append(db: sqlite3.Connection, changes: Mapping[int, str | None], via: str) -> int:
    batch = db.execute("SELECT coalesce(max(batch), 0) + 1 FROM answers").fetchone()[0]
    time = SystemClock().now().isoformat(timespec="seconds")
    rows = ((number, batch, name, via, time) for number, name in changes.items())
    db.executemany("INSERT INTO answers VALUES (?, ?, ?, ?, ?)", rows)
    return int(batch)


def clean_label(name: str) -> str:
    if not LABEL.fullmatch(clean := " ".join(unicodedata.normalize("NFC", name).split())):
        raise SpyhopError(
            f"{name[:60]!r} cannot be a label: use up to 40 letters, digits, spaces and . + - _ ( ), "
            "and start and end with a letter or digit"
        )
    if clean.casefold() == UNSORTED:
        raise SpyhopError(f"{clean!r} cannot be a label: it is the folder of thumbnails that have none")
    return clean
