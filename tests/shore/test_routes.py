import json

import numpy as np
import pytest

from spyhop.errors import SpyhopError
from spyhop_shore.routes import read_route

POINTS = ((5.9, 43.0), (6.5, 42.8), (8.6, 41.9))
GPX = '<?xml version="1.0"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1">{}</gpx>'
LINE = {"type": "LineString", "coordinates": [[*point, 0] for point in POINTS]}


def line(points):
    return json.dumps({"type": "LineString", "coordinates": points}).encode()


def tags(tag):
    return "".join(f'<{tag} lat="{lat}" lon="{lon}"/>' for lon, lat in POINTS)


@pytest.mark.parametrize(
    "content",
    [
        GPX.format(f'<wpt lat="1" lon="1"/><rte>{tags("rtept")}</rte>').encode("utf-8-sig"),
        GPX.format(f"<trk><trkseg>{tags('trkpt')}</trkseg></trk>").encode("utf-16"),
        b"\n" + GPX.format(tags("wpt")).encode(),
        json.dumps(LINE).encode("utf-8-sig"),
        json.dumps(
            {"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": LINE}]}
        ).encode(),
    ],
)
def test_every_form_of_a_route_reads_the_same(content):
    assert read_route(content, "route") == POINTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a GPX or GeoJSON"),
        (b"[" * 100_000, "not a GPX or GeoJSON"),
        (GPX.format(f"<rte>{tags('rtept')}</rte>" * 2).encode(), "2 routes"),
        (b'{"type": "LineString", "coordinates": [[650000, 4700000], [1, NaN]]}', "WGS 84"),
        (b'{"type": "LineString", "coordinates": [[5, 43], [5, 43]]}', "fewer than two"),
        (line([]), "fewer than two"),
        (line([[5], [43], [6], [42]]), "not a GPX or GeoJSON"),
        (line([[10**400, 43], [6, 42]]), "not a GPX or GeoJSON"),
    ],
    ids=range(8),
)
def test_a_bad_route_is_refused_with_its_cause(content, cause):
    with pytest.raises(SpyhopError, match=cause):
        read_route(content, "route")


def test_a_logged_track_is_thinned_to_its_turns():
    track = np.vstack([np.linspace(*POINTS[:2], 20_001)[:-1], np.linspace(*POINTS[1:], 777)])
    assert read_route(line(track.tolist()), "track") == POINTS


def test_a_long_zigzag_is_refused():
    with pytest.raises(SpyhopError, match="at most 2,000 turns"):
        read_route(line([(5 + n / 2**14, 42 + n % 2 / 64) for n in range(50_000)]), "route")
