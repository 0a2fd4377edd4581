"""Land polygons: Natural Earth's 1:10 million (public domain), or the user's GeoJSON."""

from functools import cache
from pathlib import Path

import numpy as np
import shapely

from spyhop.errors import SpyhopError

MAX_BYTES = 200_000_000
STEP_DEG = 0.002  # land.npz holds shapely's ragged array, each vertex as whole steps from the one before


@cache
def land(path: Path | None) -> shapely.STRtree:
    if path is None:
        with np.load(Path(__file__).with_name("land.npz")) as packed:
            vertices, offsets = (
                packed["steps"].cumsum(axis=1).T * STEP_DEG,
                (packed["rings"], packed["polygons"]),
            )
        kind = shapely.GeometryType.POLYGON
        return shapely.STRtree(shapely.from_ragged_array(kind, np.ascontiguousarray(vertices), offsets))
    if path.stat().st_size > MAX_BYTES:
        raise SpyhopError(f"{path}: a coast is at most {MAX_BYTES:,} bytes; cut it down to your own sea")
    try:
        parts = shapely.get_parts(shapely.from_geojson(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        raise SpyhopError(f"{path}: not UTF-8 text; save it as GeoJSON in UTF-8") from error
    except shapely.errors.ShapelyError as error:
        raise SpyhopError(f"{path}: not GeoJSON: {error}") from error
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(parts)))
    polygons = parts[shapely.get_type_id(parts) == shapely.GeometryType.POLYGON]
    if not len(polygons) or (np.abs(shapely.total_bounds(polygons)) > (180.1, 90.1, 180.1, 90.1)).any():
        raise SpyhopError(f"{path}: a coast needs polygons of the land, in WGS 84 longitudes and latitudes")
    return shapely.STRtree(polygons)
