"""A clock that tests turn, a buoy that sends what they say, and evidence made to order."""

import queue
import threading
from datetime import UTC, datetime, timedelta

import httpx
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from spyhop import packets
from spyhop.packets import Alert, CheckIn, Direction, Receipt
from spyhop_shore.geography import KNOT_M_S, Plane, polar
from spyhop_shore.ships import Ship

NOON = datetime(2027, 6, 1, 12, tzinfo=UTC)
SITE = (42.9, 6.1)
MMSI = 227_000_001


class HandClock:
    def __init__(self):
        self.time = NOON

    def now(self):
        return self.time

    def advance(self, **span):
        self.time += timedelta(**span)


def alert(**fields):
    usual = {"id": packets.new_id(), "encounter": packets.new_id(), "species": "sperm", "sent": NOON}
    if "bearing_deg" in fields:
        fields["direction"] = Direction(
            bearing_deg=fields.pop("bearing_deg"), uncertainty_deg=3, elevation_deg=-20
        )
    return Alert(**usual | {"age_s": 120, "score": 0.97, "detections": 9} | fields)


def check_in(**fields):
    return CheckIn(**{"id": packets.new_id(), "sent": NOON, "next_s": 12 * 3600} | fields)


def offset(bearing_deg, range_m, origin=SITE):
    """Latitude and longitude."""
    return tuple(Plane(*origin).to_degrees(polar(bearing_deg, range_m))[0, ::-1].tolist())


def ferry(minutes_west, time=NOON, *, speed_kn=22, course_deg=90):
    """So many minutes' run west of the site."""
    lat, lon = offset(270, minutes_west * 60 * speed_kn * KNOT_M_S)
    place = {"latitude_deg": lat, "longitude_deg": lon}
    return Ship(mmsi=MMSI, name="CAP SICIE", time=time, speed_kn=speed_kn, course_deg=course_deg, **place)


ROUTE = (offset(270, 60_000)[::-1], SITE[::-1], offset(90, 60_000)[::-1])


class FakeBuoy:
    """Hands its packets straight to shore, as the broker would."""

    def __init__(self, shore, name="toulon", site=SITE, **ranges_km):
        """Without a shore, the caller enrols it and sets `shore_key`."""
        self.shore, self.name, self.key = shore, name, packets.new_key()
        self.public_key = packets.public_text(self.key)
        if shore:
            self.shore_key = packets.read_public_text(shore.public_key)
            shore.enrol(name, self.public_key, *site, **ranges_km)

    def packet(self, message):
        return packets.topic(self.name, "up"), packets.seal(message, self.name, self.key)

    def send(self, *messages):
        replies = self.shore.take([self.packet(message) for message in messages])
        return [packets.unseal(reply, self.name, self.shore_key, "down") for _, reply in replies]

    def report(self, bundle, **fields):
        """An alert and all its evidence. Returns the report as shore then holds it."""
        id = packets.new_id()
        chunks = packets.split_chunks(
            id, bundle if isinstance(bundle, bytes) else packets.pack_bundle(bundle)
        )
        self.send(alert(id=id, chunks=len(chunks), **fields))
        self.send(*chunks)
        self.shore.settle()
        return next(report for report in self.shore.reports() if report.alert == id)


class Radio:
    """A buoy's MQTT client."""

    def __init__(self, buoy, port, tls=None):
        self.buoy, self.inbox, ready = buoy, queue.SimpleQueue(), threading.Event()
        client = self.client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe(packets.topic(buoy.name, "down"))
        client.on_subscribe = lambda *_: ready.set()
        client.on_message = lambda _, __, message: self.inbox.put(message.payload)
        if tls:
            client.tls_set(*(str(tls / name) for name in ("ca.pem", "cert.pem", "key.pem")))
        client.connect("127.0.0.1", port)
        client.loop_start()
        self.ready = ready

    def send(self, message):
        """Resends until the receipt comes, and returns all that came down."""
        assert self.ready.wait(20)
        replies = []
        for _ in range(20):
            self.client.publish(*self.buoy.packet(message))
            try:
                while not (replies and isinstance(replies[-1], Receipt) and replies[-1].id == message.id):
                    packet = self.inbox.get(timeout=1.5)
                    replies.append(packets.unseal(packet, self.buoy.name, self.buoy.shore_key, "down"))
                return replies
            except queue.Empty:
                continue
        raise AssertionError("no receipt came")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()


def api(shore, name="ada", role="reviewer", **ferry):
    key = shore.sign_in_url(name, role, **ferry).rpartition("=")[2]
    return httpx.Client(
        base_url=shore.url, headers={"Authorization": f"Bearer {key}"}, timeout=30, verify=False
    )
