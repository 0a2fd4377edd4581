"""Every page, API call and command of a shore, on a small archive and a large one."""

import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from pyais import encode_dict
from sqlalchemy import text

from benchmarks.figure import Figure, by_size
from benchmarks.processes import cost
from benchmarks.shore_service import Site, new_site
from spyhop import packets
from spyhop_shore.archive import tables
from spyhop_shore.archive.export import FORMS
from spyhop_shore.home import Home
from tests.processes import SPYHOP, until
from tests.shore import sea, servers
from tests.shore.harness import MMSI, ROUTE, SITE, Radio, alert

SIZES = ((3, 10), (1000, 1000))  # buoys, and reports from each
LOADS, MOST_MS = 10, 200
API = "/api/v1"
PAGES = (
    *(
        "/",
        "/signin",
        "/review",
        "/review/{report}",
        "/review?show=rejected",
        "/review?show=probable&buoy=b2",
    ),
    *("/fleet", "/fleet?days=365"),
)
READS = (
    *(f"{API}/advisories{form}" for form in ("", ".geojson", ".nmea")),
    *(f"{API}/{path}" for path in ("cap.atom", "cap/1.xml", "buoys", "notices", "voyage-log.csv", "reports")),
    *(
        f"{API}/reports/{{report}}{part}"
        for part in ("", "/verdicts", "/clicks.png", "/clicks.flac?audible=1")
    ),
    *("/health", "/metrics"),
)


def _multiply(home: Home, fleet: int, each: int) -> None:
    """Copies each buoy's one report in SQL, each copy older and under new ids."""
    copies = f"WITH RECURSIVE k(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM k WHERE n < {each - 1})"
    ago = f"n * {timedelta(days=365) // timedelta(milliseconds=each)}"
    numbered, renamed = f"id + n * {fleet}", "printf('%04x', n) || {}"
    changes = {
        tables.reports: {
            "id": numbered,
            "alert": renamed.format("alert"),
            "encounter": renamed.format("encounter"),
        }
        | {name: f"{name} - {ago}" for name in ("received", "first_call", "last_call")},
        tables.verdicts: {"id": numbered, "report": f"report + n * {fleet}"},
    }
    with home.archive() as archive, archive.writing() as db:
        db.execute(text("PRAGMA cache_size = -1000000"))  # KiB
        for table, changed in changes.items():
            columns = ", ".join(changed.get(name, name) for name in table.c.keys())  # noqa: SIM118
            rows = f"(SELECT * FROM {table.name} WHERE id <= {fleet})"
            db.execute(text(f"{copies} INSERT INTO {table.name} SELECT {columns} FROM k CROSS JOIN {rows}"))
        days = "SELECT {}, date(last_call / 1000, 'unixepoch'), species, 0, count(*) FROM reports GROUP BY 1, 2, 3"
        for buoy in ("buoy", "''"):
            db.execute(text(f"INSERT OR REPLACE INTO tallies {days.format(buoy)}"))


def requests_ms(site: Site) -> dict[str, dict[str, float]]:
    """By kind, the slowest of several answers to each request, after the first."""
    spent: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    sent, headers = alert(chunks=1), {"Authorization": f"Bearer {site.key}"}
    with (
        servers.serving(site.home.folder),
        Radio(site.fleet[0], site.home.settings.broker.port) as radio,
        httpx.Client(base_url=site.home.url(), headers=headers, follow_redirects=True, timeout=60) as client,
    ):
        for message in (sent, *packets.split_chunks(sent.id, packets.pack_bundle(sea.sperm_whale()))):
            radio.send(message)
        until(lambda: client.get(f"{API}/reports?limit=1").json()[0]["evidence"] == "checked")
        ids = {"report": client.get(f"{API}/reports?limit=1").json()[0]["id"]}

        def ask(kind: str, method: str, path: str, **body: Any) -> httpx.Response:
            began = time.perf_counter()
            response = client.request(method, path.format(**ids), **body).raise_for_status()
            spent[kind][f"{method} {path}"].append(1000 * (time.perf_counter() - began))
            return response

        write = partial(ask, "API write")
        (ship,) = encode_dict({"type": 1, "mmsi": MMSI, "lat": SITE[0], "lon": SITE[1]})
        for _ in range(1 + LOADS):
            for kind, paths in (("page", PAGES), ("API read", READS)):
                for path in paths:
                    ask(kind, "GET", path)
            for decision in ("reject", "undo"):
                write("POST", API + "/reports/{report}/review", json={"decision": decision})
            ids["sighting"] = write("POST", f"{API}/sightings", json={"position": "42.9, 5.9"}).json()["id"]
            write("POST", f"{API}/acknowledgements", json={"advisories": [ids["sighting"]]})
            write("DELETE", API + "/sightings/{sighting}")
            write("DELETE", f"{API}/route")
            write("PUT", f"{API}/route", json={"type": "LineString", "coordinates": ROUTE})
            write("POST", f"{API}/ais", content=ship)
            ask("way in or out", "POST", "/signin", data={"key": site.key})
            ask("way in or out", "GET", "/signin", params={"key": site.key})
            ask("way in or out", "POST", "/signout")
    return {kind: {request: max(each[1:]) for request, each in own.items()} for kind, own in spent.items()}


def commands(site: Site, scratch: Path) -> Iterator[tuple[str, object]]:
    shore, key = partial(cost, SPYHOP, "shore"), packets.public_text(packets.new_key())
    at = ("--folder", site.home.folder)
    brief = {
        "init": shore("init", "--folder", scratch / "new"),
        "enrol": shore("enrol", "new", key, "--latitude", "43", "--longitude", "6", *at),
        "command": shore("command", "new", "--check-in-h", "6", *at),
        "revoke": shore("revoke", "new", *at),
        "enrol-user": shore("enrol-user", "ada", *at),
        "revoke-user": shore("revoke-user", "ada", *at),
        "certify": shore("certify", "shore.example.org", *at),
    }
    yield f"Slowest of `shore {'`, `'.join(brief)}`", max(brief.values())
    yield "`shore status`", shore("status", *at)
    for form in FORMS:
        yield f"`shore export {form}`", shore("export", form, scratch / form, *at)
    yield "`shore backup`", shore("backup", scratch / "a.zip", *at)
    yield "`shore restore`", shore("restore", scratch / "a.zip", "--folder", scratch / "restored")


def figures() -> list[Figure]:
    """Each buoy's reports spread over the past year, and up to twenty whales are about now."""
    answers, costs = [], []
    for fleet, each in SIZES:
        with new_site(fleet) as site, TemporaryDirectory() as scratch:
            site.take([buoy.packet(alert(age_s=86_400)) for buoy in site.fleet])
            _multiply(site.home, fleet, each)
            site.take([buoy.packet(alert(bearing_deg=90)) for buoy in site.fleet[:20]])
            answers.append(requests_ms(site))
            costs.append(dict(commands(site, Path(scratch))))
    rows = []
    for kind in answers[0]:
        slowest = [max((ms, request) for request, ms in each[kind].items()) for each in answers]
        measured = "; ".join(f"{ms:.0f} ms (`{request}`)" for ms, request in slowest)
        name, met = f"Shore: slowest {kind}, of {len(answers[0][kind])}", max(slowest)[0] < MOST_MS
        rows.append(Figure(name, measured, f"< {MOST_MS} ms", met=met))
    return rows + by_size(costs)
