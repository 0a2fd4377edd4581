import hmac
import json
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import capvalidator
import numpy as np
import pyais
import pytest
import shapely
from cap_tools.models import Alert as CapAlert
from xsdata.formats.dataclass.models.builders import XmlMetaBuilder
from xsdata.formats.dataclass.parsers import XmlParser

from spyhop.packets import Health, new_id
from spyhop_shore import ships
from spyhop_shore.advisories import Area
from spyhop_shore.outputs.area_notice import VALID_FOR
from spyhop_shore.service import exercise_shore
from tests.processes import until
from tests.shore.harness import NOON, SITE, FakeBuoy, alert, api, check_in, offset


@pytest.fixture
def ada(shore):
    return api(shore)


def cap(client, notice):
    content = client.get(f"/api/v1/cap/{notice}.xml").raise_for_status().content
    checked = capvalidator.check_schema(content)
    assert checked.passed, checked.message
    return XmlParser().from_bytes(content, CapAlert)


def test_cap_passes_the_schema_and_an_independent_parser(buoy, clock, ada, monkeypatch):
    # cap-tools holds xsdata at 24, which looks for annotations where Python 3.14 no longer keeps them.
    monkeypatch.setattr(XmlMetaBuilder, "find_declared_class", lambda _, model, field: model)
    encounter = new_id()
    buoy.send(alert(encounter=encounter, bearing_deg=90, age_s=0))
    clock.advance(minutes=10)
    buoy.send(alert(encounter=encounter, age_s=0))
    ada.post("/api/v1/reports/2/review", json={"decision": "reject"})
    buoy.send(alert(exercise=True))
    first, update, cancel, drill = (cap(ada, notice) for notice in (1, 2, 3, 4))
    assert [m.msg_type.value for m in (first, update, cancel)] == ["Alert", "Update", "Cancel"]
    assert (first.status.value, drill.status.value, first.references) == ("Actual", "Exercise", None)
    assert update.references == f"{first.sender},{first.identifier},2027-06-01T12:00:00-00:00"
    assert len(cancel.references.split()) == 2
    assert [info.language for info in first.infos] == ["en", "fr", "it"]
    corners = first.infos[0].areas[0].polygons[0].split()
    assert corners[0] == corners[-1]
    assert shapely.Polygon([c.split(",") for c in corners]).contains(shapely.Point(offset(90, 14_000)))
    assert update.infos[0].areas[0].circles == ["42.9000,6.1000 15.41"]
    feed = ElementTree.fromstring(ada.get("/api/v1/cap.atom").content)
    assert [link.get("href")[-10:] for link in feed.iterfind("{*}entry/{*}link")] == [
        "/cap/4.xml",
        "/cap/3.xml",
    ]


def test_area_notices_decode_in_gpsd(shore, ada):
    buoy = FakeBuoy(shore, site=(-33.25, -70.5))
    buoy.send(alert(age_s=90))

    def decoded():
        text = ada.get("/api/v1/advisories.nmea").text
        (line,) = subprocess.run(
            ["gpsdecode", "-u"], input=text, capture_output=True, text=True
        ).stdout.splitlines()
        message = json.loads(line)
        assert (message["type"], message["dac"], message["fid"]) == (8, 1, 22)
        length, digits = message["data"].split(":")
        bits = "".join(f"{byte:08b}" for byte in bytes.fromhex(digits))[: int(length)]
        assert len(bits) == 55 + 2 * 87
        edges = np.cumsum([0, 10, 7, 4, 5, 5, 6, 18, 3, 2, 25, 24, 3, 12])
        return [int(bits[a:b], 2) for a, b in zip(edges, edges[1:], strict=False)]  # noqa: RUF007

    place = [2**25 - 70.5 * 60_000, 2**24 - 33.25 * 60_000]
    assert decoded() == [1, 1, 6, 1, 11, 58, 121, 0, 1, *place, 4, 902]
    ada.post("/api/v1/reports/1/review", json={"decision": "reject"})
    assert decoded()[:2] == [1, 126]


@pytest.mark.parametrize("age_s", [0, 1500, 6000])
def test_an_area_notice_holds_the_whole_grown_sector(shore, buoy, ada, age_s):
    buoy.send(alert(bearing_deg=350, age_s=age_s, exercise=True))
    *areas, label = pyais.decode(*ada.get("/api/v1/advisories.nmea").text.split()).sub_areas
    shapes = []
    for area in areas:
        half_deg = (area["right"] - area["left"]) % 360 / 2 if area["shape"] == 2 else None
        aim = {"bearing_deg": area["left"] + half_deg, "half_angle_deg": half_deg} if half_deg else {}
        drawn = Area(latitude_deg=area["lat"], longitude_deg=area["lon"], radius_m=area["radius"], **aim)
        shapes.append(drawn.shape(-500 if aim else 0).buffer(30))
    (advisory,) = shore.advisories()
    assert shapely.union_all(shapes).contains(advisory.area.shape(advisory.grown_m(NOON + VALID_FOR)))
    assert label["text"] == "EXERCISE" and (areas[0]["lat"], areas[0]["lon"]) == SITE


def test_geojson_is_valid_even_across_the_antimeridian(shore, ada):
    FakeBuoy(shore, site=(-17.0, 179.99)).send(alert())
    area, buoy = (
        shapely.geometry.shape(f["geometry"])
        for f in ada.get("/api/v1/advisories.geojson").json()["features"]
    )
    assert area.is_valid and area.area < 0.03 and all(part.exterior.is_ccw for part in area.geoms)
    assert area.contains(buoy) and area.contains(shapely.Point(-179.99, -17))
    assert ada.get("/").status_code == 200


def test_health_and_metrics(shore, buoy, ada):
    buoy.send(alert(), check_in(health=Health(battery=0.5)))
    shore.take([("spyhop/toulon/up", b"noise")])
    assert ada.get("/health").json()["healthy"]
    lines = ada.get("/metrics").text.splitlines()
    for line in (
        "reports_total 1.0",
        'refused_total{reason="malformed"} 1.0',
        'buoy_battery_ratio{buoy="toulon"} 0.5',
    ):
        assert f"spyhop_{line}" in lines
    shore.receiver.subscribed.clear()
    assert ada.get("/health").status_code == 503 and "Shore cannot hear its buoys" in ada.get("/").text


def test_a_webhook_is_retried_in_order_across_a_restart_and_never_stale(tmp_path, clock):
    taken, refused, working = [], [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, works = self.rfile.read(int(self.headers["Content-Length"])), working.is_set()
            genuine = self.headers["Spyhop-Signature"] == "sha256=" + hmac.digest(b"s", body, "sha256").hex()
            (taken if works else refused).append((json.loads(body)["id"], genuine))
            self.send_response(200 if works else 503)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        hooks = [{"url": f"http://127.0.0.1:{server.server_port}/", "secret": "s"}]
        with exercise_shore(tmp_path, clock, webhooks=hooks) as shore:
            FakeBuoy(shore).send(alert(), alert(age_s=7000), alert())
            until(lambda: len(refused) >= 2)
        clock.advance(minutes=10)
        working.set()
        with exercise_shore(tmp_path, clock, webhooks=hooks):
            until(lambda: len(taken) == 2)
        server.shutdown()
    assert set(refused) == {(1, True)} and taken == [(1, True), (3, True)]


def test_the_ais_feed_survives_noise_and_a_dropped_link(tmp_path, clock):
    def encoded(**fields):
        return "".join(f"{line}\r\n" for line in pyais.encode_dict(fields)).encode()

    def seen():
        with shore.archive.reading() as db:
            return [(s.mmsi, s.name, s.latitude_deg, s.speed_kn) for s in ships.around(db, NOON)]

    place = encoded(type=1, mmsi=7, lat=42.5, lon=6.0, speed=102.3, course=360)
    nowhere, damaged = encoded(type=1, mmsi=8, lat=91, lon=181), encoded(type=1, mmsi=9).replace(b"*", b"0*")
    with socket.create_server(("127.0.0.1", 0)) as receiver:
        receiver.settimeout(30)
        feed = {"feed": f"tcp://127.0.0.1:{receiver.getsockname()[1]}"}
        with exercise_shore(tmp_path, clock, ais=feed) as shore:
            for data in (
                b"\xff\x00\n$GPRMC\n!AIVDM,,,\n" + nowhere + damaged + place,
                encoded(type=5, mmsi=7, shipname="ZEUS"),
            ):
                with receiver.accept()[0] as link:
                    link.sendall(data)
            until(lambda: seen() == [(7, "ZEUS", 42.5, None)])
