"""The fleet: who is enrolled, how each is, and when it was listening."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import Connection, Row, insert, select, update

from spyhop.errors import SpyhopError
from spyhop.packets import CheckIn, Health, check_buoy_name, public_text, read_public_text
from spyhop.settings import Settings
from spyhop_shore.archive import reports, upsert
from spyhop_shore.archive.tables import buoys, check_ins, commands, efforts
from spyhop_shore.config import RangeKm, ShoreSettings
from spyhop_shore.verdicts import Value

GRACE = timedelta(minutes=15)  # to rise, attach to the network and try again
CLOCK_SLACK = timedelta(minutes=2)
LONGEST_EFFORT_S = 400 * 86_400.0
State = Literal["listening", "overdue", "unable", "unheard"]


class Site(Settings):
    latitude_deg: float = Field(ge=-85, le=85)
    longitude_deg: float = Field(ge=-180, le=180)
    ranges_km: dict[str, RangeKm] = Field(default={})


class Buoy(Value):
    name: str
    state: State = Field(description="unable: it cannot alert")
    latitude_deg: float
    longitude_deg: float
    ranges_km: dict[str, float] = Field(description="Of detection, for each species that it listens for")
    contact: datetime | None
    due: datetime | None
    health: Health
    exercise: bool


def enrol(db: Connection, name: str, public_key: str, site: Site) -> None:
    """A revoked name may be enrolled again, and a known key may move to a new site. Its ranges stay until restated."""
    public_key = public_text(read_public_text(public_key))
    old = db.execute(select(buoys).where(buoys.c.name == check_buoy_name(name))).first()
    if old and not old.revoked and old.public_key != public_key:
        raise SpyhopError(f"{name} is enrolled with another key: revoke it first")
    row = {"name": name, "public_key": public_key, "revoked": False} | vars(site)
    if old and not old.revoked:
        row["ranges_km"] = old.ranges_km | site.ranges_km
    else:
        row |= {"checked_in": None, "due": None, "check_in": None}
    upsert(db, buoys, [row])


def revoke(db: Connection, name: str) -> None:
    db.execute(update(buoys).where(buoys.c.name == enrolled(db, name).name).values(revoked=True))


def enrolled(db: Connection, name: str) -> Row[Any]:
    row = db.execute(select(buoys).where(buoys.c.name == check_buoy_name(name), ~buoys.c.revoked)).first()
    if row is None:
        raise SpyhopError(f"no buoy named {name} is enrolled: see `spyhop shore status`")
    return row


def fleet(db: Connection, settings: ShoreSettings, now: datetime) -> list[Buoy]:
    rows = db.execute(select(buoys).where(~buoys.c.revoked).order_by(buoys.c.name))
    usual = {species: settings.advice_for(species).range_km for species in settings.species}
    return [_buoy(row, usual | row.ranges_km, now) for row in rows]


def _buoy(row: Row[Any], ranges_km: dict[str, float], now: datetime) -> Buoy:
    said = row.check_in or {}
    health = Health.model_validate(said.get("health", {}))
    state: State = "listening" if health.can_alert and "deaf" not in health.alarms else "unable"
    if row.due is None or now > row.due + GRACE:
        state = "overdue" if row.due else "unheard"
    return Buoy(
        name=row.name,
        state=state,
        **(said.get("position") or {"latitude_deg": row.latitude_deg, "longitude_deg": row.longitude_deg}),
        ranges_km={s: km for s, km in ranges_km.items() if s in (said.get("models") or ranges_km)},
        contact=row.contact,
        due=row.due,
        health=health,
        exercise=said.get("exercise", False),
    )


def touch(db: Connection, names: Sequence[str], now: datetime) -> None:
    db.execute(update(buoys).where(buoys.c.name.in_(names)).values(contact=now))


def add_check_in(db: Connection, buoy: str, check_in: CheckIn, packet: bytes, now: datetime) -> None:
    if db.scalar(select(check_ins.c.id).where(check_ins.c.buoy == buoy, check_ins.c.id == check_in.id)):
        return
    db.execute(insert(check_ins), {"buoy": buoy, "id": check_in.id, "received": now, "packet": packet})
    written = now - timedelta(seconds=check_in.age_s)
    db.execute(
        update(buoys).where(
            buoys.c.name == buoy, buoys.c.checked_in.is_(None) | (buoys.c.checked_in <= written)
        ),
        {
            "checked_in": written,
            "due": written + timedelta(seconds=check_in.next_s),
            "check_in": check_in.model_dump(mode="json", exclude={"efforts"}),
        },
    )
    if outcome := check_in.command:
        its = (commands.c.buoy == buoy) & (commands.c.sequence == outcome.sequence)
        if (db.scalar(select(commands.c.outcome).where(its)) or {"state": "trial"})["state"] == "trial":
            db.execute(update(commands).where(its).values(outcome=outcome.model_dump()))
    _add_efforts(db, buoy, check_in, now)


def _add_efforts(db: Connection, buoy: str, check_in: CheckIn, now: datetime) -> None:
    wrong = now - check_in.sent if abs(now - check_in.sent) > CLOCK_SLACK else timedelta()
    listened: reports.Tally = Counter()
    for effort in check_in.efforts:
        seconds = min(effort.seconds, LONGEST_EFFORT_S)
        age_s = (now - effort.start - wrong).total_seconds()
        start = now - timedelta(seconds=min(max(age_s, seconds), 10 * LONGEST_EFFORT_S))
        counts = {"seconds": seconds, "listened_s": min(effort.listened_s, seconds)}
        faults = {"gaps": effort.gaps, "overruns": effort.overruns, "exercise": check_in.exercise}
        db.execute(insert(efforts), {"buoy": buoy, "start": start} | counts | faults)
        for day, share in _by_day(start, seconds):
            listened[buoy, day.date(), "listened_s", check_in.exercise] += round(share * counts["listened_s"])
    reports.count(db, listened)


def _by_day(start: datetime, seconds: float) -> Iterator[tuple[datetime, float]]:
    end = start + timedelta(seconds=seconds)
    while start < end:
        midnight = datetime.combine(start.date() + timedelta(days=1), time(), start.tzinfo)
        yield start, (min(midnight, end) - start).total_seconds() / seconds
        start = midnight
