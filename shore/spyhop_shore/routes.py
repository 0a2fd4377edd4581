"""A ferry's route, from GPX or GeoJSON."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely

from spyhop.arrays import Doubles
from spyhop.errors import SpyhopError
from spyhop_shore.archive.users import Route

MAX_BYTES, MAX_WAYPOINTS = 10_000_000, 2000
TOLERANCE_DEG = 0.0003  # about 30 m: a logged track is thinned to its turns
PIECE = 250  # points
MALFORMED = (
    ElementTree.ParseError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
)


def load(path: Path) -> Route:
    with path.open("rb") as file:
        return read_route(file.read(MAX_BYTES + 1), str(path))


def read_route(content: bytes, name: str) -> Route:
    if len(content) > MAX_BYTES:
        raise SpyhopError(f"{name}: a route file is at most {MAX_BYTES:,} bytes")
    try:
        is_xml = content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
        lines = _gpx(content) if is_xml else list(_geojson(json.loads(content)))
        if len(lines) != 1:
            raise ValueError(f"it holds {len(lines) or 'no'} routes, tracks or lines, where one is needed")
        points = np.array([(lon, lat) for lon, lat, *_ in lines[0]], dtype=float).reshape(-1, 2)
        if not (np.abs(points) <= (180, 85)).all():
            raise ValueError("its positions are not WGS 84 longitudes and latitudes in degrees")
        if (points == points[:1]).all():
            raise ValueError("it has fewer than two waypoints")
    except MALFORMED as error:
        raise SpyhopError(f"{name}: not a GPX or GeoJSON route: {error}") from error
    points[:, 0] = np.unwrap(points[:, 0], period=360)
    line = _turns(points)
    if not 0 < line.length < 100 or len(line.coords) > MAX_WAYPOINTS:
        raise SpyhopError(
            f"{name}: a route is from 100 m to 5,000 NM long, with at most {MAX_WAYPOINTS:,} turns"
        )
    return tuple((round((lon + 180) % 360 - 180, 6), round(lat, 6)) for lon, lat in line.coords)


def _turns(points: Doubles) -> shapely.LineString:
    """Douglas-Peucker is quadratic on a zigzag, so it goes by pieces, and over the whole only if that is short."""
    pieces = [shapely.LineString(points[at : at + PIECE + 1]) for at in range(0, len(points) - 1, PIECE)]
    thinned = shapely.simplify(pieces, TOLERANCE_DEG, preserve_topology=False)
    line = shapely.LineString(shapely.get_coordinates(thinned))
    if len(line.coords) > 5 * MAX_WAYPOINTS:
        return line
    return line.simplify(TOLERANCE_DEG, preserve_topology=False)


def _gpx(content: bytes) -> list[list[tuple[str, str]]]:
    """Its routes; failing that its tracks; failing that its loose waypoints."""
    root = ElementTree.fromstring(content.lstrip(b" \t\r\n"))
    for lines, point in (
        (root.findall("{*}rte"), "rtept"),
        (root.findall("{*}trk"), "trkpt"),
        ([root], "wpt"),
    ):
        found = [
            [(p.attrib["lon"], p.attrib["lat"]) for p in line.iterfind(f".//{{*}}{point}")] for line in lines
        ]
        if any(found):
            return [line for line in found if line]
    return []


def _geojson(thing: dict[str, Any]) -> Iterator[list[list[float]]]:
    if thing["type"] == "LineString":
        yield thing["coordinates"]
    elif thing["type"] == "MultiLineString":
        yield [point for part in thing["coordinates"] for point in part]
    for inner in filter(
        None, (thing.get("geometry"), *thing.get("features", ()), *thing.get("geometries", ()))
    ):
        yield from _geojson(inner)
