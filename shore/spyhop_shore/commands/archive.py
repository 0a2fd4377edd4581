"""Exports and backups."""

from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Literal

from spyhop.errors import SpyhopError
from spyhop_shore.commands.folder import Folder, opened


def export(
    form: Literal["csv", "raven", "darwin-core", "training"],
    output: Path,
    *,
    since: date | None = None,
    until: date | None = None,
    exercises: bool = False,
    licence: str = "unstated",
    folder: Folder = Path(),
) -> None:
    """Write the archive into a new folder.

    Parameters
    ----------
    form
        `training` is the reviewed clips, with the manifest that `spyhop train` takes.
    since
        The first day, in UTC, such as 2027-06-01.
    until
        The last day.
    exercises
        Include replays and simulations, marked as such.
    licence
        Of your recordings, for Darwin Core and the training manifest.
    """
    from spyhop_shore.archive.export import FORMS, Export

    if output.exists() and any(output.iterdir()):
        raise SpyhopError(f"{output}: is not empty; export into a new folder")
    if since and until and since > until:
        raise SpyhopError(f"--since {since} is after --until {until}")
    first, last = (datetime.combine(day, time(), UTC) if day else None for day in (since, until))
    end = last + timedelta(days=1) if last and last.year < 9999 else None
    with opened(folder, write=False) as (home, db):
        output.mkdir(parents=True, exist_ok=True)
        wanted = Export(db, home, output, first, end, exercises or home.settings.exercise, licence)
        print(f"{output}: {FORMS[form](wanted)}.")
        if not wanted.exercises and wanted.leaves_out_exercises():
            print("Exercises are left out; --exercises includes them.")


def backup(file: Path, *, folder: Folder = Path()) -> None:
    """Save the archive, settings and keys as one zip file, even while shore runs."""
    from spyhop_shore.archive.backup import back_up
    from spyhop_shore.home import Home

    back_up(Home.open(folder), file)
    print(f"Wrote {file}. It holds shore's private keys.")


def restore(file: Path, *, folder: Folder = Path(), postgresql: str | None = None) -> None:
    """Make a shore from a backup, in an empty folder.

    Parameters
    ----------
    postgresql
        An empty database for the archive, which otherwise goes into SQLite.
    """
    from spyhop_shore.archive import backup

    backup.restore(file, folder, postgresql)
    print(f"Restored into {folder}.")
