"""A whole shore as one zip file. Its archive is always SQLite, so a backup also moves a shore between databases."""

import json
import os
import re
import shutil
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, delete, func, insert, select, text

from spyhop.errors import SpyhopError
from spyhop.settings import check
from spyhop_shore.archive import Archive
from spyhop_shore.archive.tables import buoys, metadata, users
from spyhop_shore.config import ShoreSettings
from spyhop_shore.home import KEY, SETTINGS, SQLITE, Home

MARK = b"Spyhop shore backup 1"


def back_up(home: Home, path: Path) -> None:
    """Safe while shore runs. The file holds private keys."""
    if path.exists() or not path.parent.is_dir():
        raise SpyhopError(f"{path}: give a new file in a folder that exists")
    named = [home.coast, *home.validators.values()]
    files = [home.folder / SETTINGS, home.folder / KEY, *home.tls.rglob("*"), *filter(None, named)]
    with (
        TemporaryDirectory(dir=path.parent) as scratch,
        home.archive() as archive,
        archive.reading() as source,
    ):
        snapshot, whole = Path(scratch, SQLITE), Path(scratch, "backup.zip")
        if source.dialect.name == "sqlite":
            source.execute(text("VACUUM INTO :path"), {"path": str(snapshot)})
        else:
            with Archive(snapshot) as copy, copy.writing() as target:
                _copy(source.execution_options(isolation_level="REPEATABLE READ"), target)
        whole.touch(mode=0o600)
        with whole.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as backup:
                backup.comment = MARK
                backup.write(snapshot, SQLITE)
                for each in files:
                    if each.is_file() and each.resolve().is_relative_to(home.folder.resolve()):
                        backup.write(each, each.resolve().relative_to(home.folder.resolve()))
            file.flush()
            os.fsync(file.fileno())
        whole.rename(path)


def restore(path: Path, folder: Path, postgresql: str | None) -> None:
    """Into SQLite, or into an empty PostgreSQL database. Nothing that exists is overwritten."""
    check({"archive": postgresql}, ShoreSettings, "--postgresql")
    if any(folder.glob("[!.]*")):  # the service's folder is a user's home, with its hidden files
        raise SpyhopError(f"{folder}: is not empty; restore into a new --folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        try:
            with zipfile.ZipFile(path) as backup:
                if backup.comment != MARK:
                    raise zipfile.BadZipFile("it lacks this release's mark")
                if sum(member.file_size for member in backup.infolist()) > shutil.disk_usage(folder).free:
                    raise SpyhopError(f"{path}: there is no room for it in {folder}")
                for member in backup.infolist():
                    Path(backup.extract(member, scratch)).chmod(0o600)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise SpyhopError(f"{path}: not a whole Spyhop backup: {error}") from error
        rest = re.sub(r"(?m)^\s*archive\s*=.*\n?", "", (scratch / SETTINGS).read_text(encoding="utf-8-sig"))
        where = f"archive = {json.dumps(postgresql, ensure_ascii=False)}\n" if postgresql else ""
        (scratch / SETTINGS).write_text(where + rest, encoding="utf-8")
        if postgresql:
            _fill(Home.open(scratch), scratch / SQLITE)
        for each in list(scratch.iterdir()):
            each.rename(folder / each.name)


def _fill(home: Home, snapshot: Path) -> None:
    with Archive(snapshot) as old, old.reading() as source, home.archive() as new, new.writing() as target:
        if any(target.scalar(select(func.count()).select_from(table)) for table in (buoys, users)):
            raise SpyhopError("that PostgreSQL database already holds a shore: restore into an empty one")
        _copy(source, target)
        for table in metadata.tables.values():
            if (counter := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, counter.name)
                target.execute(select(func.setval(sequence, func.greatest(func.max(counter), 1))))
    snapshot.unlink()


def _copy(source: Connection, target: Connection) -> None:
    for table in metadata.tables.values():
        target.execute(delete(table))
        for rows in (
            source.execute(select(table), execution_options={"yield_per": 200}).mappings().partitions()
        ):
            target.execute(insert(table), [dict(row) for row in rows])
