import csv
import io
import json
import re
import string

import httpx
import numpy as np
import pytest
import soundfile

from spyhop.errors import SpyhopError
from spyhop_shore.archive import users
from spyhop_shore.chart.land import land
from spyhop_shore.chart.view import View, land_path
from spyhop_shore.service import exercise_shore
from spyhop_shore.words import PHRASES
from tests.shore import sea
from tests.shore.harness import MMSI, ROUTE, FakeBuoy, alert, api, check_in, ferry


def test_without_signing_in_only_health_answers(shore, buoy):
    buoy.report(sea.sperm_whale())
    with httpx.Client(base_url=shore.url, verify=False) as stranger:
        routes = [
            (m, path) for path, item in stranger.get("/openapi.json").json()["paths"].items() for m in item
        ]
        routes += [("get", path) for path in ("/", "/review", "/review/1", "/fleet", "/events", "/metrics")]
        assert len(routes) > 20
        for method, path in routes:
            assert stranger.request(method, path.format(id=1, kind="audio")).status_code == 401, path
        assert stranger.get("/", headers={"Accept": "text/html"}).headers["location"] == "/signin"
        assert stranger.get("/signin?key=guess").status_code == 401
        assert stranger.get("/health").status_code == 200


def test_a_public_shore_shows_only_what_is_in_force(tmp_path, clock):
    with exercise_shore(tmp_path, clock, web=True) as shore:
        public = shore.settings.web.model_copy(update={"public": True})
        shore.settings = shore.settings.model_copy(update={"web": public})
        FakeBuoy(shore).send(alert())
        with httpx.Client(base_url=shore.url, verify=False) as stranger:
            assert "Slow to 10 kn in the zone" in stranger.get("/").text
            assert stranger.get("/api/v1/reports").status_code == 401
            clock.advance(hours=3)
            assert stranger.get("/api/v1/cap/1.xml").status_code == 404


def test_a_viewer_cannot_review_and_a_revoked_user_is_out(shore, buoy):
    buoy.send(alert())
    crew = api(shore, "crew", "viewer")
    assert crew.post("/api/v1/reports/1/review", json={"decision": "reject"}).status_code == 403
    with shore.archive.writing() as db:
        users.revoke(db, "crew")
    assert crew.get("/api/v1/advisories").status_code == 401


def test_the_cookie_alone_changes_nothing(shore, buoy):
    buoy.send(alert())
    with httpx.Client(base_url=shore.url, follow_redirects=True, verify=False) as browser:
        assert "HttpOnly" in browser.get(shore.sign_in_url("ada")).history[0].headers["set-cookie"]
        assert browser.post("/api/v1/reports/1/review", json={"decision": "reject"}).status_code == 401


def test_bad_requests_name_their_cause(shore, buoy):
    ada, as_json = api(shore), {"Content-Type": "application/json"}
    for answer, status, cause in [
        (ada.put("/api/v1/route", content=b"<gpx>"), 422, "not a GPX"),
        (ada.post("/api/v1/sightings", content=bytes(20_000)), 413, "at most"),
        (ada.post("/api/v1/sightings", json={"position": "here"}), 422, "not a position"),
        (ada.post("/api/v1/sightings", json={"position": "42.9 6.1", "distance_nm": 2}), 422, "both"),
        (ada.post("/api/v1/sightings", json={"position": "42.9 6.1", "distance": 2}), 422, "distance"),
        (ada.post("/api/v1/reports/1/review", data={"decision": "confirm"}), 422, "Content-Type"),
        (ada.post("/api/v1/sightings", content="{,}", headers=as_json), 422, "not JSON"),
        (ada.get("/api/v1/reports?show=whales"), 422, "show: Input should be 'rejected'"),
        (ada.get(f"/api/v1/reports/{10**30}"), 404, "no report"),
        (ada.get("/api/v1/reports?before=-1"), 422, "before"),
        (ada.get("/review?buoy=%00"), 422, "buoy"),
        (ada.get("/fleet?days=100000"), 422, "days"),
    ]:
        assert answer.status_code == status and cause in answer.json()["detail"], answer.url


def test_a_query_may_be_typed_by_hand(shore, buoy):
    ada = api(shore)
    buoy.send(alert())
    assert [r["id"] for r in ada.get("/api/v1/reports?buoy=&show=&before=&limit=").json()] == [1]
    for end, rows in (("", 1), ("2027-06-01T14:01:00+02:00", 1), ("2027-06-01T13:59+02:00", 0)):
        assert ada.get(f"/api/v1/voyage-log.csv?hours=1&end={end}").text.count("\n") == 1 + rows


def test_a_ships_name_stays_text(shore, buoy):
    shore.see_ships([ferry(10).model_copy(update={"name": "<B>&"})])
    assert "&lt;B&gt;&amp;" in api(shore).get("/").text


def test_evidence_comes_back_exactly_as_flac_and_fin_pulses_are_audible(shore, buoy):
    ada, held = api(shore), sea.sperm_whale().evidence
    buoy.report(sea.sperm_whale())
    buoy.report(sea.fin_whale(), species="fin")

    def sound(path):
        return soundfile.read(
            io.BytesIO(ada.get(f"/api/v1/reports/{path}").content), dtype="int16", always_2d=True
        )

    assert np.array_equal(sound("1/audio.flac")[0], held.audio.samples)
    assert np.array_equal(sound("1/clicks.flac")[0], np.concatenate([s.samples for s in held.snippets]))
    samples, rate_hz = sound("2/low.flac?audible=1")
    assert 340 < np.abs(np.fft.rfft(samples[:, 0])).argmax() * rate_hz / len(samples) < 520


def test_the_voyage_log_holds_advisories_and_its_own_acknowledgements(shore, buoy, clock):
    crew, other = api(shore, "Cap Sicié", "viewer"), api(shore, "Other", "viewer")
    buoy.send(alert())
    clock.advance(minutes=1)
    for client in (crew, other):
        client.post("/api/v1/acknowledgements", json={"advisories": [shore.advisories()[0].id, "unknown"]})
    rows = csv.DictReader(io.StringIO(crew.get("/api/v1/voyage-log.csv").content.decode("utf-8-sig")))
    assert [(r["time_utc"][11:16], r["event"], r["by"], r["speed_kn"]) for r in rows] == [
        ("12:00", "alert", "toulon", "10.0"),
        ("12:01", "acknowledged", "Cap Sicié", "10.0"),
    ]


def test_a_quiet_sea_and_a_deaf_one_look_different(shore, buoy, clock):
    crew = api(shore, mmsi=MMSI, route=ROUTE)
    buoy.send(check_in())
    quiet = crew.get("/").text
    assert "headline quiet" in quiet and "Silent whales are missed" in quiet
    clock.advance(hours=13)
    deaf = crew.get("/").text
    assert "headline deaf" in deaf and "toulon · Overdue" in deaf
    assert "<circle" in re.search("<mask.*?</mask>", quiet, re.S)[0]
    assert "<circle" not in re.search("<mask.*?</mask>", deaf, re.S)[0]


def test_every_phrase_has_three_languages_and_none_says_clear():
    for key, phrases in PHRASES.items():
        fields = {frozenset(name for _, name, _, _ in string.Formatter().parse(p) if name) for p in phrases}
        assert len(phrases) == 3 and len(fields) == 1, key
        assert not re.search(r"clear|\blibre|dégagé|\bliber[oa]|sgombr", " ".join(phrases), re.I), key


def test_the_fleet_page_counts_by_day_and_leaves_out_rejections_and_exercises(shore, buoy):
    ada = api(shore)
    buoy.send(alert(), alert(), alert(species="fin"), alert(exercise=True), alert(age_s=86_400))
    ada.post("/api/v1/reports/1/review", json={"decision": "reject"})
    for page in (ada.get("/fleet").text, ada.get("/fleet?buoy=toulon&days=365").text):
        assert "2027-06-01: 1 sperm, 1 fin, 1 rejected" in page and "2027-05-31: 1 sperm, 0 fin" in page


def test_the_users_coast_replaces_natural_earth(tmp_path):
    view = View.holding(np.array([(6.1, 42.9, 40_000)]), (400, 400))
    (path := tmp_path / "land.geojson").write_text(
        json.dumps({"type": "Polygon", "coordinates": [[[6, 43], [6.1, 43], [6.1, 43.1], [6, 43]]]}),
        "utf-8-sig",
    )
    assert land_path(view, path).count("z") == 1 < land_path(view, None).count("z")
    (lines := tmp_path / "lines.geojson").write_text(
        '{"type": "LineString", "coordinates": [[6, 43], [7, 43]]}'
    )
    with pytest.raises(SpyhopError, match="polygons"):
        land(lines)
