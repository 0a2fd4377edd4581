"""`spyhop buoy check`: everything that can be tested on deck."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

import numpy as np

from spyhop.blocks import Block
from spyhop.channels import Health as Channel
from spyhop.channels import judge
from spyhop.clock import SystemClock
from spyhop.errors import SpyhopError
from spyhop.packets import CheckIn, Health, PacketError, Receipt, new_id, public_text, seal, unseal
from spyhop_edge import forecast
from spyhop_edge.capture import Captured, Microphone
from spyhop_edge.home import Home
from spyhop_edge.memory import MEMORY, recall
from spyhop_edge.mqtt import MqttLink
from spyhop_edge.navigation import distance_m, true_heading_deg
from spyhop_edge.node import Devices, open_devices
from spyhop_edge.outbox import Outbox
from spyhop_edge.recorder import spare_bytes
from spyhop_edge.sentences import SentencePort
from spyhop_edge.store import Store
from spyhop_firmware.board import AT_WORK_S, Board

LISTEN_S = 2.0
CLOCK_TOLERANCE_S = 10.0

Grade = Literal["ok", "warn", "FAIL"]


@dataclass(frozen=True)
class Finding:
    part: str
    grade: Grade
    detail: str


def _silence(port: SentencePort, wanted: str) -> SpyhopError:
    if port.problem:
        return SpyhopError(f"{port.name}: {port.problem}")
    return SpyhopError(
        f"no {wanted} in {port.bytes_read} bytes" + ("; is the baud rate right?" * bool(port.bytes_read))
    )


class Checks:
    """Each check gives a grade and a sentence, or raises the reason that it fails."""

    def __init__(self, home: Home, wait_s: float) -> None:
        self._home, self._settings, self._wait_s = home, home.settings, wait_s
        self._clock_errors_s: dict[str, float] = {}
        self._charge = 1.0

    def run(self) -> Iterator[Finding]:
        settings = self._settings
        with ExitStack() as opened:
            outbox = Outbox(opened.enter_context(closing(Store(settings.storage.folder))), math.inf)
            # The next run begins a deployment, and so takes back this check's "cannot alert".
            outbox.save(MEMORY.dump_json(replace(recall(outbox.memory), deployed_s=None)))
            self._devices: Devices = open_devices(settings, opened)
            checks = (
                *(self.models, self.microphones, self.hull, self.compass, self.gps, self.disk),
                *(self.shore, self.clock, self.battery, self.storage, self.data),
            )
            for check in checks:
                try:
                    yield Finding(check.__name__, *check())
                except SpyhopError as error:
                    yield Finding(check.__name__, "FAIL", str(error))

    def models(self) -> tuple[Grade, str]:
        detector, audio = self._home.detector(), self._settings.audio
        detector.push(Block(np.zeros((audio.rate_hz, audio.channels), np.float32), audio.rate_hz))
        return "ok", ", ".join(f"{model.species} {model.sha256[:8]}" for model in detector.models)

    def microphones(self) -> tuple[Grade, str]:
        audio = self._settings.audio
        if audio.board:
            return self._board()
        with Microphone(audio) as microphone:
            if not self._await(lambda: microphone.read(0) or microphone.problem) or microphone.problem:
                raise SpyhopError(microphone.problem or "the sound card sends nothing")
            blocks: list[Captured] = []
            end_s = time.monotonic() + LISTEN_S
            while time.monotonic() < end_s:
                blocks += filter(None, [microphone.read(0.1)])
        heard_s = sum(captured.block.seconds for captured in blocks)
        if heard_s < LISTEN_S / 2 or any(captured.overruns for captured in blocks):
            raise SpyhopError(f"audio is being lost: {heard_s:.1f} s of it came in {LISTEN_S:.0f} s")
        samples = np.concatenate([captured.block.samples for captured in blocks])
        _require_channels(judge(samples))
        levels = ", ".join(f"{level:.0f}" for level in 20 * np.log10(samples.std(axis=0)))
        return "ok", f"{audio.channels} channels at {audio.rate_hz:,} Hz; levels {levels} dB of full scale"

    def hull(self) -> tuple[Grade, str]:
        if not (hull := self._devices.hull):
            return "ok", "none: the node stays in touch and transmits at once"
        if not (status := self._await(hull.status, hull.port)):
            raise _silence(hull.port, "$PSPYS sentence")
        self._charge = status.battery
        if status.leak or status.battery <= self._settings.mission.battery_floor:
            raise SpyhopError(
                "it reports a leak" if status.leak else f"the battery is at {status.battery:.0%}"
            )
        hull.order(0, modem=True, drop_ballast=False)
        return "ok", f"depth {status.depth_m:.1f} m, battery {status.battery:.0%}, dry"

    def compass(self) -> tuple[Grade, str]:
        compass, settings = self._devices.compass, self._settings.compass
        if not compass:
            return "ok", "none: " + ("x is true north" if self._settings.audio.array_m else "no bearings")
        if not (heading := self._await(compass.heading, compass.port)):
            raise _silence(compass.port, "heading in degrees")
        if heading.magnetic and settings.declination_deg is None and not heading.declination_deg:
            raise SpyhopError("its heading is magnetic: give the site's compass.declination_deg")
        tilt = f"pitch {heading.pitch_deg:.0f}°, roll {heading.roll_deg:.0f}°"
        return "ok", f"heading {true_heading_deg(heading, settings):.0f}° true, {tilt}"

    def gps(self) -> tuple[Grade, str]:
        if not (gps := self._devices.gps):
            return "warn", "none: a parted mooring will not be noticed"
        if not (fix := self._await(lambda: found if (found := gps.fix()) and found.time else None, gps.port)):
            raise _silence(gps.port, "fix with a date (it needs the sky, and perhaps a longer --wait)")
        self._compare_clock("GPS", fix.time)
        assert self._settings.mooring
        away_m = distance_m(fix.position, self._settings.mooring.position)
        where = f"{fix.position.latitude_deg:.5f}, {fix.position.longitude_deg:.5f}"
        grade: Grade = "ok" if away_m <= self._settings.mooring.radius_m else "warn"
        return grade, f"{where}, {away_m / 1000:,.1f} km from the mooring"

    def disk(self) -> tuple[Grade, str]:
        storage, spare = self._settings.storage, spare_bytes(self._settings)
        if not spare:
            raise SpyhopError(
                f"{storage.folder} has too little free for an outbox of {storage.outbox_mb:g} MB"
            )
        return (
            "ok",
            f"{storage.folder} has {spare / 1e9:,.1f} GB beyond the outbox's {storage.outbox_mb:g} MB",
        )

    def shore(self) -> tuple[Grade, str]:
        """A real check-in, which says that the buoy cannot alert yet, and shore's signed receipt for it."""
        settings, key, shore_key = self._settings, self._home.key, self._home.shore_key
        broker, health = f"{settings.link.host}:{settings.link.port}", Health(can_alert=False)
        with closing(MqttLink(settings.name, settings.link)) as link:

            def connect() -> bool:
                link.open()
                return link.connected

            if not self._await(connect):
                raise SpyhopError(f"broker {broker}: {link.problem or 'no answer'}")
            check_in = CheckIn(
                id=new_id(),
                exercise=settings.exercise,
                sent=SystemClock().now(),
                next_s=3600 * settings.mission.check_in_h,
                health=health,
            )
            link.send(seal(check_in, settings.name, key))

            def receipt() -> Receipt | None:
                messages = [unseal(packet, settings.name, shore_key, "down") for packet in link.receive()]
                return next((m for m in messages if isinstance(m, Receipt) and m.id == check_in.id), None)

            try:
                answer = self._await(receipt)
            except PacketError as error:
                raise SpyhopError(f"shore's answer is a {error}; is link.shore_key right?") from error
        if not answer:
            enrolled = f"{settings.name} enrolled with the key {public_text(key)}"
            raise SpyhopError(f"broker {broker} answers, but shore does not: is it running, and {enrolled}?")
        self._compare_clock("shore", answer.stored)
        return "ok", f"signed receipt through {broker}, {'with' if settings.link.tls else 'without'} TLS"

    def clock(self) -> tuple[Grade, str]:
        if not self._clock_errors_s:
            return "warn", "there is neither GPS nor shore to compare it with"
        said = ", ".join(f"{error_s:+,.1f} s from {name}" for name, error_s in self._clock_errors_s.items())
        if max(map(abs, self._clock_errors_s.values())) > CLOCK_TOLERANCE_S:
            raise SpyhopError(f"{said}: set it before the buoy is sealed")
        return "ok", said

    def battery(self) -> tuple[Grade, str]:
        usual, worst = (forecast.battery_days(self._settings, self._charge, worst=w) for w in (False, True))
        parts = ", ".join(
            f"{name} {wh:.1f}" for name, wh in forecast.day(self._settings).energy_wh.items() if wh
        )
        return self._lasts(usual), f"{usual:,.0f} days, or {worst:,.0f} at the busiest; Wh a day: {parts}"

    def storage(self) -> tuple[Grade, str]:
        settings = self._settings
        if not settings.storage.record or settings.audio.board:
            return "ok", "nothing is recorded"
        share = forecast.recorded_share(settings, spare_bytes(settings))
        return "ok", f"records about {share:.1%} of the time for {settings.storage.deployment_days:g} days"

    def data(self) -> tuple[Grade, str]:
        usual, worst = (forecast.data_days(self._settings, worst=w) for w in (False, True))
        each = f"{forecast.day(self._settings).data_mb:.1f} MB a day"
        return self._lasts(usual), f"{usual:,.0f} days, or {worst:,.0f} at the busiest; {each}"

    def _board(self) -> tuple[Grade, str]:
        audio = self._settings.audio
        with Board.open(audio.board, AT_WORK_S) as board:
            board.install(self._home.detector().models)
            before = board.status()
            time.sleep(LISTEN_S)
            status = board.status()
        if status.now_s - status.missed_s <= before.now_s - before.missed_s:
            raise SpyhopError("the board answers, but its converter sends no audio")
        if len(status.health) != audio.channels:
            raise SpyhopError(f"the board has {len(status.health)} channels, not {audio.channels}")
        _require_channels(status.health)
        return "ok", f"the board has the models, and hears {audio.channels} channels at {status.rate_hz:,} Hz"

    def _lasts(self, days: float) -> Grade:
        return "ok" if days >= self._settings.storage.deployment_days else "warn"

    def _compare_clock(self, name: str, theirs: datetime | None) -> None:
        if theirs:
            self._clock_errors_s[name] = (SystemClock().now() - theirs).total_seconds()

    def _await[T](self, look: Callable[[], T], port: SentencePort | None = None) -> T:
        deadline_s = time.monotonic() + self._wait_s
        while not (found := look()) and time.monotonic() < deadline_s and not (port and port.problem):
            time.sleep(0.05)
        return found


def _require_channels(channels: Sequence[Channel]) -> None:
    if faults := [
        f"channel {n} is {health}" for n, health in enumerate(channels, 1) if health != Channel.GOOD
    ]:
        raise SpyhopError(", ".join(faults))
