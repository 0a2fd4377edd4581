"""Alerts as they are stored, and the history of their verdicts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, Row, func, insert, select, update

from spyhop.packets import Alert
from spyhop_shore.archive import streamed, upsert
from spyhop_shore.archive.tables import reports, tallies, verdicts
from spyhop_shore.validation.alert import first_finding
from spyhop_shore.verdicts import Finding, Reason, Value, Verdict

Tally = Counter[tuple[str, date, str, bool]]  # buoy, day, what, exercise


def advisory_id(buoy: str, encounter: str, exercise: bool) -> str:
    return f"{buoy}.{encounter}" + ("x" if exercise else "")


class Report(Value):
    id: int
    buoy: str
    alert: str = Field(description="The buoy's own id for it")
    encounter: str
    species: str
    exercise: bool
    received: datetime
    first_call: datetime
    last_call: datetime
    latitude_deg: float = Field(description="Of the buoy")
    longitude_deg: float
    score: float
    evidence: Literal["none", "awaited", "arrived", "checked", "damaged"]
    finding: Finding
    verdict: Verdict
    reviewer: str | None = None
    reviewed: int | None = Field(
        default=None, description="The report of this encounter that the reviewer looked at"
    )

    @property
    def advisory(self) -> str:
        return advisory_id(self.buoy, self.encounter, self.exercise)

    @property
    def tally(self) -> tuple[str, date, str, bool]:
        what = "rejected" if self.verdict == "rejected" else self.species
        return self.buoy, self.last_call.date(), what, self.exercise


_SELECT = select(*(reports.c[name] for name in Report.model_fields))


def find(db: Connection, *where: ColumnElement[bool], limit: int | None = None) -> list[Report]:
    """Newest first."""
    return [
        _report(row) for row in db.execute(_SELECT.where(*where).order_by(reports.c.id.desc()).limit(limit))
    ]


def get(db: Connection, id: int) -> Report | None:
    return next(iter(find(db, reports.c.id == id)), None) if 0 < id < 2**31 else None


def stream(db: Connection, *where: ColumnElement[bool]) -> Iterator[Report]:
    """Oldest first."""
    return map(_report, streamed(db, _SELECT.where(*where).order_by(reports.c.id)))


def _report(row: Row[Any]) -> Report:
    return Report.model_validate(row._asdict() | {"finding": Finding.model_validate_json(row.finding)})


def add(
    db: Connection, alerts: Sequence[tuple[Row[Any], Alert, bytes]], now: datetime, *, exercise: bool
) -> list[Report]:
    """Takes each alert with its buoy and packet, and returns those that are new."""
    ids = {alert.id for _, alert, _ in alerts}
    known = select(reports.c.buoy, reports.c.alert).where(reports.c.alert.in_(ids))
    seen = {tuple(row) for row in db.execute(known)}
    last_id = db.scalar(select(func.max(reports.c.id))) or 0
    new: list[tuple[Report, bytes]] = []
    for buoy, alert, packet in alerts:
        if (buoy.name, alert.id) in seen:
            continue
        seen.add((buoy.name, alert.id))
        place, finding = alert.position or buoy, first_finding(alert)
        last_call = now - timedelta(seconds=alert.age_s)  # never the buoy's clock
        report = Report(
            id=last_id + len(new) + 1,
            buoy=buoy.name,
            alert=alert.id,
            encounter=alert.encounter,
            species=alert.species,
            exercise=exercise or alert.exercise,
            received=now,
            first_call=last_call - timedelta(seconds=alert.duration_s),
            last_call=last_call,
            latitude_deg=place.latitude_deg,
            longitude_deg=place.longitude_deg,
            score=alert.score,
            evidence="awaited" if alert.chunks else "none",
            finding=finding,
            verdict=finding.verdict,
        )
        new.append((report, packet))
    if new:
        db.execute(insert(reports), [_columns(report) | {"packet": packet} for report, packet in new])
        db.execute(insert(verdicts), [_history(report, report.finding.reasons, now) for report, _ in new])
        count(db, Counter(report.tally for report, _ in new))
    return [report for report, _ in new]


def change(
    db: Connection, old: Report, new: Report, why: Iterable[Reason], now: datetime, by: str | None
) -> None:
    db.execute(update(reports).where(reports.c.id == old.id), _columns(new))
    db.execute(insert(verdicts), _history(new, why, now) | {"reviewer": by})
    moved = Counter([new.tally])
    moved.subtract([old.tally])
    count(db, moved)


def history(db: Connection, id: int) -> Sequence[Row[Any]]:
    return db.execute(select(verdicts).where(verdicts.c.report == id).order_by(verdicts.c.id)).all()


def count(db: Connection, amounts: Tally) -> None:
    both = Counter(amounts)
    for (_, *rest), amount in amounts.items():
        both["", *rest] += amount  # type: ignore[index]
    rows = [
        dict(zip(tallies.c.keys(), (*key, amount), strict=True)) for key, amount in both.items() if amount
    ]
    upsert(db, tallies, rows, add=True)


def _columns(report: Report) -> dict[str, Any]:
    return vars(report) | {"finding": report.finding.model_dump_json()}


def _history(report: Report, why: Iterable[Reason], now: datetime) -> dict[str, Any]:
    return {"report": report.id, "time": now, "verdict": report.verdict, "reasons": [vars(r) for r in why]}
