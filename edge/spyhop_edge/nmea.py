"""A compass, a tilt sensor, a GPS receiver, or one instrument that is all three."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from spyhop.packets import Position
from spyhop_edge.seams import Fix, Heading
from spyhop_edge.sentences import FRESH_S, SentencePort

KINDS = frozenset(b"RMC GGA GLL ZDA HDT THS HDG HDM HTM XDR".split())
MADE_UP = frozenset("NEMS")  # the modes of a position that is void, estimated, manual or simulated
DECIMAL = re.compile(r"[-+]?\d*\.?\d+")
TILTS = {"PITCH": "pitch", "PTCH": "pitch", "TRIM": "pitch", "ROLL": "roll", "HEEL": "roll"}


def readings(fields: list[str]) -> dict[str, Any]:
    """What one sentence says of position, time, true, magnetic, pitch and roll. None withdraws a reading."""
    try:
        return dict(_readings(fields[0], fields[1:]))
    except ValueError, KeyError:  # an empty or impossible field
        return {}


def _readings(address: str, values: list[str]) -> Iterator[tuple[str, Any]]:
    match address if address.startswith("P") else address[2:], values:
        case "RMC", [clock, "A", lat, north, lon, east, _, _, date, *more] if not MADE_UP & {*more[2:3]}:
            yield "position", _position(lat, north, lon, east)
            with suppress(ValueError):
                yield "time", _time(clock, date, "%d%m%y")
        case "GGA", [_, lat, north, lon, east, "1" | "2" | "3" | "4" | "5", *_]:
            yield "position", _position(lat, north, lon, east)
        case "GLL", [lat, north, lon, east, _, "A", *more] if not MADE_UP & {*more[:1]}:
            yield "position", _position(lat, north, lon, east)
        case "RMC" | "GGA" | "GLL", _:
            yield "position", None
        case "ZDA", [clock, day, month, year, *_] if len(year) == 4:
            yield "time", _time(clock, day + month + year, "%d%m%Y")
        case ("HDT", [heading, *_]) | ("THS", [heading, "A", *_]):
            yield "true", Heading(_angle(heading, 0, 360), magnetic=False)
        case "HDM", [heading, *_]:
            yield "magnetic", Heading(_angle(heading, 0, 360))
        case "HDG", [heading, deviation, deviation_side, declination, side, *_]:
            heading_deg = (_angle(heading, 0, 360) + _easterly(deviation, deviation_side)) % 360
            yield "magnetic", Heading(heading_deg, declination_deg=_easterly(declination, side))
        case "PTNTHTM", [heading, "N", pitch, "N", roll, "N", *_]:
            yield "magnetic", Heading(_angle(heading, 0, 360))
            yield from (("pitch", _angle(pitch, -90, 90)), ("roll", _angle(roll, -90, 90)))
        case "XDR", _:
            for kind, value, unit, name in zip(values, values[1:], values[2:], values[3:], strict=False):
                if (kind, unit) == ("A", "D") and name.upper() in TILTS and DECIMAL.fullmatch(value):
                    yield TILTS[name.upper()], _angle(value, -90, 90)


def _angle(text: str, low: float, high: float) -> float:
    if not low <= (value := float(text)) <= high:
        raise ValueError(text)
    return value


def _easterly(text: str, side: str) -> float:
    return _angle(text, 0, 180) * {"E": 1, "W": -1}[side] if text else 0.0


def _position(lat: str, north: str, lon: str, east: str) -> Position:
    def degrees(text: str) -> float:
        whole, minutes = divmod(_angle(text, 0, 18_000), 100)
        return round(whole + minutes / 60, 7)

    return Position(
        latitude_deg=degrees(lat) * {"N": 1, "S": -1}[north],
        longitude_deg=degrees(lon) * {"E": 1, "W": -1}[east],
    )


def _time(clock: str, date: str, date_format: str) -> datetime:
    minute = datetime.strptime(f"{date} {clock[:4]}", f"{date_format} %H%M").replace(tzinfo=UTC)
    return minute + timedelta(seconds=_angle(clock[4:], 0, 61))


class Instrument:
    def __init__(self, port: SentencePort) -> None:
        self.port = port
        self._latest: dict[str, tuple[Any, float]] = {}

    def heading(self) -> Heading | None:
        fresh = self._fresh()
        heading = fresh.get("true") or fresh.get("magnetic")
        return heading and replace(
            heading, pitch_deg=fresh.get("pitch", 0.0), roll_deg=fresh.get("roll", 0.0)
        )

    def fix(self) -> Fix | None:
        fresh = self._fresh()
        if not fresh.get("position"):
            return None
        since = timedelta(seconds=time.monotonic() - self._latest["time"][1]) if "time" in fresh else None
        return Fix(fresh["position"], None if since is None else fresh["time"] + since)

    def _fresh(self) -> dict[str, Any]:
        now_s = time.monotonic()
        for fields in self.port.read(KINDS):
            said = readings(fields)
            if said.get("position", True) is None:  # without a fix, a receiver's date is its own guess
                self._latest.pop("time", None)
            self._latest |= {name: (value, now_s) for name, value in said.items()}
        return {name: value for name, (value, at_s) in self._latest.items() if now_s - at_s <= FRESH_S}
