"""The buoy's one database: waiting packets and its memory, changed together or not at all."""

import logging
import sqlite3
from contextlib import suppress
from pathlib import Path

from spyhop.errors import SpyhopError
from spyhop.packets import new_id

VERSION = 1
FILE = "outbox.sqlite"
RESERVE_BYTES = 4_000_000  # claimed at the start, so that a full disk still has room for 10,000 alerts
JOURNAL_BYTES = 1_000_000

Key = tuple[str, int]  # a report's id, and a chunk's index, ALERT, CHECK_IN or MEMORY
Changes = dict[Key, tuple[float, bytes] | None]  # each row's time and body, or None to delete it
ALERT, CHECK_IN, MEMORY = -1, -2, -3

log = logging.getLogger(__name__)


class Store:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / FILE
        try:
            self._open()
        except sqlite3.DatabaseError as error:
            with suppress(AttributeError):
                self.close()
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise SpyhopError(
                    f"{self.path}: another buoy is running in this folder; stop it first"
                ) from error
            if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                raise SpyhopError(f"{self.path}: {error}") from error
            # Nobody is at sea to mend it, and a buoy that cannot start warns no one.
            aside = self.path.rename(folder / f"damaged-{new_id()}.sqlite")
            log.error(
                "%s was damaged (%s). It is kept as %s, and a new one begun", self.path, error, aside.name
            )
            self._open()

    def _open(self) -> None:
        self._db = db = sqlite3.connect(self.path, timeout=0, isolation_level=None, check_same_thread=False)
        # A lasting journal keeps its place on a full disk; without secure_delete, shedding needs little.
        for pragma in (
            "locking_mode=EXCLUSIVE",
            "journal_mode=PERSIST",
            "synchronous=FULL",
            "secure_delete=OFF",
        ):
            db.execute(f"PRAGMA {pragma}")
        db.executescript("BEGIN EXCLUSIVE; COMMIT")
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            self.close()
            raise SpyhopError(f"{self.path}: written by a later Spyhop; upgrade to use it")
        if not version:
            db.executescript(f"""
                BEGIN;
                DROP TABLE IF EXISTS rows;
                CREATE TABLE rows (id TEXT, part INTEGER, time_s REAL, body BLOB, PRIMARY KEY (id, part));
                INSERT INTO rows VALUES ('', 0, 0, zeroblob({RESERVE_BYTES}));
                COMMIT;
                BEGIN;
                DELETE FROM rows;
                PRAGMA user_version = {VERSION};
                COMMIT;
            """)
        if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            error = sqlite3.DatabaseError(verdict)
            error.sqlite_errorname = "SQLITE_CORRUPT"
            raise error
        # What SQLite itself would put in the journal differs between its versions. Zeros after the end do no harm.
        with suppress(OSError), self.path.with_name(f"{FILE}-journal").open("ab") as journal:
            journal.write(bytes(max(0, JOURNAL_BYTES - journal.tell())))

    def index(self) -> list[tuple[str, int, float, int]]:
        """Each row's id, part, time and size, oldest first."""
        return self._db.execute(
            "SELECT id, part, time_s, length(body) FROM rows ORDER BY time_s, part"
        ).fetchall()

    def read(self, key: Key) -> bytes | None:
        row = self._db.execute("SELECT body FROM rows WHERE id = ? AND part = ?", key).fetchone()
        return row[0] if row else None

    def write(self, changes: Changes) -> bool:
        """False where the disk would not take it, and nothing has changed."""
        try:
            with self._db as db:
                db.execute("BEGIN")
                db.executemany("DELETE FROM rows WHERE id = ? AND part = ?", changes)
                db.executemany(
                    "INSERT INTO rows VALUES (?, ?, ?, ?)", [k + v for k, v in changes.items() if v]
                )
        except sqlite3.DatabaseError as error:
            log.warning("%s: %s", self.path, error)
            return False
        return True

    def close(self) -> None:
        self._db.close()
