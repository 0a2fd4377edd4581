"""People and ferries that may sign in. Each has one random access key, of which only a hash is kept."""

import hashlib
import secrets
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, delete, select, update

from spyhop.errors import SpyhopError
from spyhop.settings import Settings
from spyhop_shore.archive import upsert
from spyhop_shore.archive.tables import users
from spyhop_shore.config import Name

Route = tuple[tuple[float, float], ...]  # longitude and latitude of each waypoint


class User(Settings):
    name: Name
    role: Literal["viewer", "reviewer"] = "viewer"
    mmsi: int | None = Field(default=None, ge=1, le=999_999_999)  # of its own ship
    speed_kn: float | None = Field(default=None, ge=1, le=70)  # in service
    route: Route | None = None


def enrol(db: Connection, user: User) -> str:
    """Returns a new access key; any earlier one stops working. What `user` leaves unset is kept."""
    key = secrets.token_urlsafe(24)
    known = db.scalar(select(users.c.name).where(users.c.name == user.name))
    upsert(db, users, [user.model_dump(exclude_unset=bool(known)) | {"key_hash": _hash(key)}])
    return key


def revoke(db: Connection, name: str) -> None:
    if not db.execute(delete(users).where(users.c.name == name)).rowcount:
        raise SpyhopError(f"there is no user named {name}: see `spyhop shore status`")


def with_key(db: Connection, key: str) -> User | None:
    columns = select(*(users.c[name] for name in User.model_fields))
    row = db.execute(columns.where(users.c.key_hash == _hash(key))).first()
    return User(**row._asdict()) if row else None


def set_route(db: Connection, name: str, route: Route | None) -> None:
    db.execute(update(users).where(users.c.name == name).values(route=route))


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
