"""The one place that wires a real buoy, and the loop that runs it."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spyhop.clock import SystemClock
from spyhop.errors import SpyhopError
from spyhop.packets import Alert
from spyhop_edge.buoy import Buoy, Event
from spyhop_edge.capture import BLOCK_S, Microphone
from spyhop_edge.home import Home
from spyhop_edge.hull import SerialHull
from spyhop_edge.mqtt import MqttLink
from spyhop_edge.nmea import Instrument
from spyhop_edge.recorder import Recorder
from spyhop_edge.sentences import FRESH_S, SentencePort
from spyhop_edge.settings import BuoySettings, SerialSettings

WATCHDOG_EVERY_S = 5.0
IDLE_S, SERIAL_EVERY_S = 1.0, 0.2  # the longest wait for audio, which comes in bursts

log = logging.getLogger(__name__)


class LinuxClock(SystemClock):
    def __init__(self) -> None:
        self.boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()

    def steady_s(self) -> float:
        return time.clock_gettime(time.CLOCK_BOOTTIME)


@dataclass(frozen=True)
class Devices:
    hull: SerialHull | None
    compass: Instrument | None
    gps: Instrument | None


def open_devices(settings: BuoySettings, opened: ExitStack) -> Devices:
    def port(serial: SerialSettings) -> SentencePort:
        opened.callback((each := SentencePort(serial)).close)
        return each

    gps = Instrument(port(settings.gps)) if settings.gps.port else None
    compass = (
        Instrument(port(settings.compass)) if settings.compass.port not in ("", settings.gps.port) else None
    )
    hull = SerialHull(port(settings.hull)) if settings.hull.port else None
    deadline_s = time.monotonic() + FRESH_S
    while hull and not hull.status() and time.monotonic() < deadline_s:  # the first decision needs a depth
        time.sleep(BLOCK_S)
    return Devices(hull, gps if settings.compass.port == settings.gps.port else compass, gps)


class Watchdog:
    """systemd's notification protocol. Only the main loop feeds it, so a hang there restarts the buoy."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address, self._fed_s = "\0" + address[1:] if address.startswith("@") else address, -1e9

    def feed(self) -> None:
        if self._address and time.monotonic() - self._fed_s >= WATCHDOG_EVERY_S:
            self._fed_s = time.monotonic()
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, suppress(OSError):
                systemd.sendto(b"READY=1\nWATCHDOG=1", socket.MSG_DONTWAIT, self._address)


def log_event(event: Event) -> None:
    detail = event.detail
    if isinstance(detail, Alert):
        bearing = f", bearing {detail.direction.bearing_deg:.0f}°" if detail.direction else ""
        log.info(
            "%s %s: %s whale%s", "renewal" if detail.renewal else "alert", detail.id, detail.species, bearing
        )
    elif event.kind == "check_in":
        log.info("check-in %s: %s", detail.id, ", ".join(detail.health.alarms) or "no alarms")
    elif event.kind == "receipt":
        log.log(logging.INFO if detail.index is None else logging.DEBUG, "shore has %s", detail.id)
    elif event.kind == "ship":
        log.info("a loud ship is closing" if detail else "the ship is no longer closing")
    else:
        log.info("%s: %s", event.kind, detail)


def run(home: Home, stop: threading.Event) -> bool:
    """Until `stop` is set. True where the node should now be switched off."""
    settings, watchdog = home.settings, Watchdog()
    if not (settings.audio.device or settings.audio.board):
        raise SpyhopError(f"{home.path}: name the sound card in audio.device; `spyhop buoy check` lists them")
    home.detector()

    def alive() -> bool:
        watchdog.feed()
        return not stop.is_set()

    with ExitStack() as opened:
        parts: dict[str, Any] = vars(open_devices(settings, opened)) | {
            "link": MqttLink(settings.name, settings.link)
        }
        parts |= {"key": home.key, "shore_key": home.shore_key, "clock": LinuxClock(), "on_event": log_event}
        if settings.audio.board:
            from spyhop_edge.rest import attend  # 14 MB that a node with a sound card does without

            return attend(settings, parts, alive)
        buoy = opened.enter_context(Buoy(settings, **parts))
        recorder = opened.enter_context(Recorder(settings)) if settings.storage.record else None
        _listen(buoy, opened.enter_context(Microphone(settings.audio)), recorder, alive)
    return False


def _listen(buoy: Buoy, microphone: Microphone, recorder: Recorder | None, alive: Callable[[], bool]) -> None:
    buoy.step()
    deployed_s, settings = buoy.memory.deployed_s or 0.0, buoy.settings
    # A serial reading is dated by when it is read, and a receipt lets the next packet go.
    idle_s = SERIAL_EVERY_S if settings.hull.port or settings.gps.port or settings.compass.port else IDLE_S
    while alive():
        if (captured := microphone.read(BLOCK_S if buoy.waiting else idle_s)) is None:
            buoy.step()
            continue
        if recorder:
            start_s = buoy.time.now_s - captured.lag_s - captured.block.seconds
            recorder.offer(replace(captured.block, start=buoy.time.utc(start_s)), start_s - deployed_s)
        buoy.step(captured.block, lag_s=captured.lag_s, overruns=captured.overruns)
