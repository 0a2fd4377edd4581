"""What a ferry's crew does."""

import re
from datetime import timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import AwareDatetime, BeforeValidator, Field
from sqlalchemy import insert

from spyhop.packets import new_id
from spyhop.settings import Settings
from spyhop_shore import ships
from spyhop_shore.advisories import Advisory, rules
from spyhop_shore.archive import advisories, tables, users
from spyhop_shore.geography import EARTH, MILE_M
from spyhop_shore.outputs.voyage_log import voyage_log
from spyhop_shore.positions import read_position
from spyhop_shore.routes import read_route
from spyhop_shore.web.access import Here, Reviewer, Viewer

router = APIRouter(tags=["ferry"])
MOST_SIGHTINGS = 50  # in force from one user
SAME_WHALE_M, SAME_WHALE = 500.0, timedelta(minutes=2)


async def _body(request: Request) -> bytes:
    return await request.body()


Body = Annotated[bytes, Depends(_body)]


class Acknowledgement(Settings):
    advisories: list[str] = Field(max_length=100)


class Sighting(Settings):
    species: Literal["sperm", "fin", "whale"] = "whale"
    position: str = Field(examples=["42°56.0'N 005°52.5'E", "42.933, 5.875"])
    bearing_deg: float | None = Field(
        default=None, ge=0, le=360, description="Of the whale from `position`, true"
    )
    distance_nm: float | None = Field(default=None, ge=0, le=20)


@router.post("/acknowledgements", status_code=204)
def acknowledge(shore: Here, user: Viewer, seen: Acknowledgement) -> None:
    """Silences this user's alarm for these advisories."""
    now = shore.clock.now()
    with shore.archive.writing() as db:
        for advisory in advisories.unexpired(db, now):
            if advisory.id in seen.advisories:
                db.execute(
                    insert(tables.acknowledgements), {"name": user.name, "advisory": advisory.id, "time": now}
                )


@router.post("/sightings", status_code=201)
def add_sighting(shore: Here, user: Viewer, seen: Sighting) -> Advisory:
    """A whale seen just now. Sending it twice makes one advisory."""
    if seen.distance_nm != 0 and (seen.bearing_deg is None) != (seen.distance_nm is None):
        raise HTTPException(422, "give both the bearing and the distance, or neither")
    latitude_deg, longitude_deg = read_position(seen.position)
    lon, lat, _ = EARTH.fwd(
        longitude_deg, latitude_deg, seen.bearing_deg or 0, (seen.distance_nm or 0) * MILE_M
    )
    now, settings, place = shore.clock.now(), shore.settings, (round(lat, 5), round(lon, 5))
    with shore.archive.writing() as db:
        own = [a for a in advisories.in_force(db, now) if (a.basis, a.observer) == ("sighting", user.name)]
        for earlier in own:
            apart_m = EARTH.inv(lon, lat, earlier.area.longitude_deg, earlier.area.latitude_deg)[2]
            if (
                earlier.species == seen.species
                and apart_m < SAME_WHALE_M
                and now - earlier.last_call < SAME_WHALE
            ):
                return earlier
        if len(own) >= MOST_SIGHTINGS:
            raise HTTPException(429, f"you have {MOST_SIGHTINGS} sightings in force")
        advice = settings.advice_for(seen.species)
        new = rules.sighted(
            f"seen.{new_id()}", seen.species, user.name, place, advice, now, exercise=settings.exercise
        )
        advisories.issue(db, [(None, new)], now)
        db.execute(insert(tables.acknowledgements), {"name": user.name, "advisory": new.id, "time": now})
        return advisories.find(db, tables.advisories.c.id == new.id)[0]


@router.delete("/sightings/{id}", status_code=204)
def withdraw_sighting(shore: Here, user: Viewer, id: str) -> None:
    """One's own or, for a reviewer, anyone's."""
    now = shore.clock.now()
    with shore.archive.writing() as db:
        seen = next((a for a in advisories.unexpired(db, now) if (a.id, a.basis) == (id, "sighting")), None)
        if seen is None:
            raise HTTPException(404, "no such sighting is in force")
        if user.role != "reviewer" and seen.observer != user.name:
            raise HTTPException(403, "only its observer or a reviewer may withdraw a sighting")
        advisories.issue(db, [(seen, advisories.cancelled(seen))], now)


@router.put("/route", status_code=204)
def set_route(shore: Here, user: Viewer, body: Body) -> None:
    """The body is a GPX or GeoJSON file."""
    route = read_route(body, "the file")
    with shore.archive.writing() as db:
        users.set_route(db, user.name, route)


@router.delete("/route", status_code=204)
def remove_route(shore: Here, user: Viewer) -> None:
    with shore.archive.writing() as db:
        users.set_route(db, user.name, None)


def _with_plus(time: str) -> str:
    """In a URL, the + of an offset arrives as a space."""
    return re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", time)


@router.get("/voyage-log.csv")
def log(
    shore: Here,
    user: Viewer,
    hours: Annotated[float, Query(gt=0, le=744)] = 24,
    end: Annotated[AwareDatetime | None, BeforeValidator(_with_plus)] = None,
) -> Response:
    """Every notice, and this user's acknowledgements, over the `hours` up to `end` or now."""
    end = end or shore.clock.now()
    if not 1970 < end.year < 9999:
        raise HTTPException(422, "end: out of range")
    with shore.archive.reading() as db:
        text = voyage_log(db, user.name, end - timedelta(hours=hours), end)
    name = f'attachment; filename="voyage-log-{end:%Y-%m-%d}.csv"'
    return Response(text.encode("utf-8-sig"), media_type="text/csv", headers={"Content-Disposition": name})


@router.post("/ais")
def add_ais(shore: Here, _: Reviewer, body: Body) -> dict[str, int]:
    """The body is AIVDM or AIVDO sentences, one a line, received just now."""
    news = list(ships.Decoder().news(body.splitlines(), shore.clock.now()))
    shore.see_ships(news)
    return {"ships": len({each["mmsi"] for each in news})}
