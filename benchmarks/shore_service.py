"""Shore's speed on loopback, as real processes: broker to page, and a burst from the whole fleet."""

import resource
import selectors
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from sqlalchemy import func, select

from benchmarks.figure import Figure
from spyhop import packets
from spyhop.clock import SystemClock
from spyhop_shore import intake
from spyhop_shore.archive import buoys, tables, users
from spyhop_shore.home import Home
from tests.processes import free_port
from tests.shore import servers
from tests.shore.harness import ROUTE, SITE, FakeBuoy, Radio, alert, check_in

FLEET, ALERTS_EACH, TIMED_ALERTS = 1000, 5, 200
WATCH = """
window.shown = {};
new MutationObserver(() => {
  for (const card of document.querySelectorAll("[data-advisory]")) shown[card.dataset.advisory] ??= Date.now();
}).observe(document.body, { subtree: true, childList: true, attributes: true });
"""


@dataclass(frozen=True)
class Site:
    home: Home
    fleet: list[Any]
    key: str

    def take(self, sent: list[intake.Packet]) -> None:
        with self.home.archive() as archive:
            intake.take(archive, sent, self.home.key, self.home.settings, SystemClock().now())


def figures() -> list[Figure]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 16_384), most_files))
    return [*to_page(), burst(large=False), burst(large=True)]


@contextmanager
def new_site(count: int, **set_up: Any) -> Iterator[Site]:
    """Buoys stand in a grid 10 NM apart, and have all checked in."""
    with TemporaryDirectory() as name:
        Home.create(folder := Path(name), **set_up)
        servers.set_ports(folder, free_port(), free_port())
        home, fleet = Home.open(folder), [FakeBuoy(None, f"b{number}") for number in range(count)]
        with home.archive() as archive, archive.writing() as db:
            for number, buoy in enumerate(fleet):
                place = buoys.Site(
                    latitude_deg=SITE[0] - number // 32 / 6, longitude_deg=SITE[1] + number % 32 / 4.5
                )
                buoys.enrol(db, buoy.name, buoy.public_key, place)
                buoy.shore_key = home.key.public_key()
            key = users.enrol(db, users.User(name="ferry", role="reviewer", speed_kn=22, route=ROUTE))
        site = Site(home, fleet, key)
        site.take([buoy.packet(check_in()) for buoy in fleet])
        yield site


def to_page() -> Iterator[Figure]:
    """From publishing an alert to its card standing in Chromium's page."""
    with new_site(3) as site, servers.serving(site.home.folder), servers.chromium() as browser:
        page, buoy, late_ms = browser.new_page(), site.fleet[0], []
        page.goto(f"{site.home.url()}/signin?key={site.key}")
        page.evaluate(WATCH)
        with Radio(buoy, site.home.settings.broker.port) as radio:
            radio.send(check_in())
            for pause_s in np.random.default_rng(0).uniform(0.05, 0.15, TIMED_ALERTS):
                time.sleep(pause_s)
                sent = alert(age_s=7200 - 3)  # it soon expires, which keeps the list short
                packet, began = buoy.packet(sent), time.time()
                radio.client.publish(*packet)
                shown = page.wait_for_function(
                    "id => shown[id]", arg=f"{buoy.name}.{sent.encounter}", polling=50
                )
                late_ms.append(shown.json_value() - 1000 * began)
        size = sum(
            page.evaluate(
                "performance.getEntries().filter(e => e.initiatorType != 'fetch').map(e => e.decodedBodySize ?? 0)"
            )
        )
    median_ms, worst_ms = np.quantile(late_ms, (0.5, 0.99))
    measured = f"{worst_ms:.0f} ms (median {median_ms:.0f})"
    yield Figure(
        "Shore: broker to open page, 99th percentile", measured, "< 250 ms", met=bool(worst_ms < 250)
    )
    yield Figure(
        "Shore: bridge page with all it loads, uncompressed",
        f"{size / 1000:.0f} KB",
        "< 300 KB",
        met=size < 300_000,
    )


def burst(*, large: bool) -> Figure:
    """Every buoy has its own connection and sends each alert once. The clock stops at the last receipt."""
    with ExitStack() as parts:
        set_up = {}
        if large:
            set_up = {
                "mosquitto": "localhost",
                "postgresql": parts.enter_context(servers.postgresql(durable=True))(),
            }
        site = parts.enter_context(new_site(FLEET, **set_up))
        home, rng = site.home, np.random.default_rng(0)
        if large:
            parts.enter_context(servers.mosquitto(home.tls, home.settings.broker.port))
        shores = [
            psutil.Process(parts.enter_context(servers.serving(home.folder, *options)).pid)
            for options in [(), ("--worker",)][: 1 + large]
        ]
        links = Links(parts, site)
        waves = []
        for encounter, buoy in ((packets.new_id(), buoy) for buoy in site.fleet):
            aim = {"bearing_deg": rng.uniform(0, 360)} if rng.random() < 0.5 else {"species": "fin"}
            waves.append(
                [buoy.packet(alert(encounter=encounter, renewal=n, **aim)) for n in range(ALERTS_EACH)]
            )
        cpu_s = -_cpu_s(shores)
        began, total = time.perf_counter(), FLEET * ALERTS_EACH
        for wave in zip(*waves, strict=True):
            for client, (topic, packet) in zip(links.clients, wave, strict=True):
                client.publish(topic, packet, qos=1)
        links.pump(lambda: links.receipts == total)
        rate = links.receipts / (time.perf_counter() - began)
        cpu_s += _cpu_s(shores)
        with home.archive() as archive, archive.reading() as db:
            lost = total - db.execute(select(func.count(tables.reports.c.id))).scalar_one()
    name = "Mosquitto with TLS, PostgreSQL, two processes" if large else "embedded broker, SQLite"
    measured = f"{rate:,.0f} alerts/s, {lost} lost; {1000 * cpu_s / total:.2f} ms of shore's CPU each"
    return Figure(
        f"Shore: burst from 1,000 buoys ({name})",
        measured,
        "≥ 500/s, none lost",
        met=rate >= 500 and not lost,
    )


class Links:
    """A paho client for each buoy, all on one thread."""

    def __init__(self, parts: ExitStack, site: Site) -> None:
        self.selector = parts.enter_context(selectors.DefaultSelector())
        self.clients: list[Client] = []
        self.receipts = self.subscribed = 0
        for buoy in site.fleet:
            client = Client(CallbackAPIVersion.VERSION2, buoy.name)
            if site.home.settings.broker.tls:
                tls = site.home.authority.certify_buoy(buoy.name)
                client.tls_set(str(tls / "ca.pem"), str(tls / "cert.pem"), str(tls / "key.pem"))
            client.on_message = lambda *_: setattr(self, "receipts", self.receipts + 1)
            client.on_subscribe = lambda *_: setattr(self, "subscribed", self.subscribed + 1)
            client.connect("127.0.0.1", site.home.settings.broker.port, keepalive=600)
            link: Any = client.socket()
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.subscribe(packets.topic(buoy.name, "down"), qos=1)
            self.selector.register(link, selectors.EVENT_READ, client)
            self.clients.append(client)
            parts.callback(client.disconnect)
        self.pump(lambda: self.subscribed == len(site.fleet))

    def pump(self, done: Any) -> None:
        while not done() and (ready := self.selector.select(30)):
            for key, _ in ready:
                key.data.loop_read()


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)
