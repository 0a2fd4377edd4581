"""The --folder that every command takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from spyhop_shore.home import Home

Folder = Annotated[Path, Parameter(help="The one that holds shore.toml.", env_var="SPYHOP_SHORE")]


@contextmanager
def opened(folder: Path, *, write: bool = True) -> Iterator[tuple[Home, Connection]]:
    from spyhop_shore.home import Home

    home = Home.open(folder)
    with home.archive() as archive, archive.writing() if write else archive.reading() as db:
        yield home, db
