"""Reports, their evidence, and their review."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from sqlalchemy import Connection

from spyhop import packets
from spyhop_shore import media, review
from spyhop_shore.archive import evidence, reports, tables
from spyhop_shore.archive.reports import Report
from spyhop_shore.verdicts import Reason, Value, Verdict
from spyhop_shore.web.access import Here, Reviewer, Viewer

router = APIRouter(tags=["reports"])
UNCHANGING = {"Cache-Control": "private, max-age=3600"}


class Judgement(Value):
    time: datetime
    verdict: Verdict
    reviewer: str | None
    reasons: list[Reason]


class Review(Value):
    decision: review.Decision


class Selection(Value):
    """Which reports to list."""

    buoy: Annotated[str | None, Query(pattern=r"^[a-z0-9_-]{1,32}$")] = None
    show: Literal[Verdict, "unreviewed", "all"] = "all"
    before: Annotated[int | None, Query(ge=1, lt=2**31)] = None

    def find(self, db: Connection, limit: int) -> list[Report]:
        columns = tables.reports.c
        where = [columns.buoy == self.buoy] if self.buoy else []
        if self.before:
            where.append(columns.id < self.before)
        if self.show != "all":
            where.append(
                columns.reviewer.is_(None) if self.show == "unreviewed" else columns.verdict == self.show
            )
        return reports.find(db, *where, limit=limit)


def report_or_404(db: Connection, id: int) -> Report:
    if report := reports.get(db, id):
        return report
    raise HTTPException(404, f"there is no report {id}")


@router.get("/reports")
def list_reports(
    shore: Here,
    _: Viewer,
    wanted: Annotated[Selection, Depends()],
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[Report]:
    """Newest first. Pass the last `id` as `before` for the next page."""
    with shore.archive.reading() as db:
        return wanted.find(db, limit)


@router.get("/reports/{id}")
def one_report(shore: Here, _: Viewer, id: int) -> Report:
    with shore.archive.reading() as db:
        return report_or_404(db, id)


@router.get("/reports/{id}/verdicts")
def verdicts(shore: Here, _: Viewer, id: int) -> list[Judgement]:
    """Oldest first."""
    with shore.archive.reading() as db:
        return [Judgement(**row._asdict()) for row in reports.history(db, report_or_404(db, id).id)]


@router.post("/reports/{id}/review")
def decide(shore: Here, user: Reviewer, id: int, said: Review) -> Report:
    with shore.archive.writing() as db:
        review.decide(db, report_or_404(db, id), said.decision, user.name, shore.settings, shore.clock.now())
        return report_or_404(db, id)


def _bundle(shore: Here, _: Viewer, id: int) -> packets.Bundle:
    with shore.archive.reading() as db:
        if bundle := evidence.load(db, report_or_404(db, id).id):
            return bundle
    raise HTTPException(404, f"report {id} has no evidence")


Held = Annotated[packets.Bundle, Depends(_bundle)]


@router.get("/reports/{id}/{kind}.png")
def picture(bundle: Held, kind: media.Kind, small: bool = False) -> Response:
    """A spectrogram."""
    if not (spectrogram := media.spectrogram(bundle.evidence, kind)):
        raise HTTPException(404, f"the evidence holds no {kind}")
    png = spectrogram.png(360, 56, 16) if small else spectrogram.png(1200, 200)
    return Response(png, media_type="image/png", headers=UNCHANGING)


@router.get("/reports/{id}/{kind}.flac")
def sound(bundle: Held, kind: media.Kind, audible: bool = False) -> Response:
    """As recorded; `clicks` is the snippets end to end. `audible` gives mono at 48 kHz, and `low` sped up."""
    clip = (media.audible if audible else media.recorded)(bundle.evidence, kind)
    if not clip:
        raise HTTPException(404, f"the evidence holds no {kind}")
    return Response(evidence.flac(clip), media_type="audio/flac", headers=UNCHANGING)
