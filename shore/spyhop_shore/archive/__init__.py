"""SQLite or PostgreSQL, behind two kinds of transaction."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Result, Select, Table, create_engine, event, make_url, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError

from spyhop.errors import SpyhopError
from spyhop_shore.archive.migrations import migrate
from spyhop_shore.archive.tables import state

_REVISION = state.c.name == "revision"
_READ_REVISION = select(state.c.value).where(_REVISION)
_LOCK = {step: update(state).where(_REVISION).values(value=state.c.value + step) for step in (0, 1)}


class Archive:
    def __init__(self, where: Path | str) -> None:
        self._writer = threading.Lock()  # threads queue here, since SQLite's own wait is a slow poll
        try:
            if isinstance(where, Path):
                where.touch(mode=0o600)
                url = URL.create("sqlite", database=str(where))
                self.engine = create_engine(url, connect_args={"timeout": 30}, max_overflow=50)
                event.listen(self.engine, "connect", _durable)
            else:
                url = make_url(where).set(drivername="postgresql+psycopg")
                self.engine = create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 10})
            migrate(self.engine)
        except ModuleNotFoundError as error:
            raise SpyhopError("PostgreSQL needs its driver: install spyhop-buoy[postgres]") from error
        except DBAPIError as error:
            raise SpyhopError(f"the archive {url.database} does not open: {error.orig}") from error

    def reading(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def writing(self, *, news: bool = True) -> Iterator[Connection]:
        """One writer at a time, over all workers: each first updates the revision, which open pages watch."""
        with self._writer, self.engine.begin() as db:
            db.execute(_LOCK[news])
            yield db

    def revision(self) -> int:
        with self.reading() as db:
            return db.execute(_READ_REVISION).scalar_one()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.engine.dispose()
        if isinstance(error, DBAPIError):
            raise SpyhopError(f"the archive failed: {error.orig}") from error


def _durable(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")  # a receipt promises that the report survives a power cut


def streamed(db: Connection, query: Select) -> Result:
    """Its rows, in constant memory."""
    return db.execute(query, execution_options={"yield_per": 1000})


def upsert(db: Connection, table: Table, rows: Sequence[dict[str, Any]], *, add: bool = False) -> None:
    """Where a row exists, the given columns replace its own, or with `add` are added to them."""
    if rows:
        insert = (sqlite if db.dialect.name == "sqlite" else postgresql).insert(table)
        names = [name for name in rows[0] if name not in table.primary_key.columns]
        changes = {n: insert.excluded[n] + table.c[n] if add else insert.excluded[n] for n in names}
        db.execute(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes), rows)
