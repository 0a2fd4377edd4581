"""A scenario under way: the sea feeds the buoy, and the ferries report their positions to shore."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from spyhop.blocks import Block
from spyhop.errors import SpyhopError
from spyhop_shore.ships import Ship
from spyhop_simulator.rig import Rig, launch
from spyhop_simulator.scenario import Scenario
from spyhop_simulator.sea import Sea
from spyhop_simulator.sea.bands import CLICKS, FULL_SCALE_DB, PULSES, decibels
from spyhop_simulator.sea.motion import KNOT_M_S, ferry_at, on_chart
from spyhop_simulator.sea.noises import ferry_span_s

FIRST_MMSI = 227_999_000
AIS_EVERY_S, AIS_REACH_M = 30, 60_000
MOST_AT_ONCE = 40  # each source holds up to a minute of sound, or ten if it is recorded
SAMPLES = 3000  # at most, for the timeline


@dataclass(frozen=True)
class Sample:
    time_s: float
    depth_m: float
    clicks_noise_db: float  # re 1 µPa, in band
    pulses_noise_db: float


class Voyage:
    def __init__(self, sea: Sea, rig: Rig) -> None:
        self.sea, self.rig, self.scenario = sea, rig, rig.scenario
        self.samples: list[Sample] = []

    def second(self) -> None:
        time_s, hull = self.sea.time_s, self.rig.hull
        if time_s % AIS_EVERY_S == 0:
            self.rig.shore.see_ships(self._ships(time_s))
        heard = self.sea.second(hull.depth_m, pumping=hull.pumping)
        self.rig.step(
            None if self.scenario.faulty("no_audio", time_s) else Block(heard, self.scenario.rate_hz)
        )
        if time_s % max(5, self.scenario.seconds // SAMPLES) == 0 and time_s <= self.scenario.seconds:
            noise_db = (FULL_SCALE_DB + decibels(self.sea.noise.power(band, 5)) for band in (CLICKS, PULSES))
            self.samples.append(Sample(time_s, hull.depth_m, *noise_db))

    def _ships(self, time_s: float) -> Iterator[Ship]:
        for number, ferry in enumerate(self.scenario.ferries):
            if abs(time_s - 60 * ferry.closest_min) * ferry.speed_kn * KNOT_M_S < AIS_REACH_M:
                latitude_deg, longitude_deg = on_chart(self.scenario.site, ferry_at(ferry, time_s))
                yield Ship(
                    mmsi=FIRST_MMSI + number,
                    name=ferry.name,
                    time=self.rig.clock.now(),
                    latitude_deg=latitude_deg,
                    longitude_deg=longitude_deg,
                    speed_kn=ferry.speed_kn,
                    course_deg=ferry.course_deg % 360,
                )


def _check_crowding(scenario: Scenario) -> None:
    cards = (fault for fault in scenario.faults if fault.kind == "card")
    spans_s = [(span.start_s, span.end_s) for span in (*scenario.whales, *scenario.noises, *cards)]
    spans_s += [(max(0, start_s), end_s) for start_s, end_s in map(ferry_span_s, scenario.ferries)]
    for time_s in sorted({start_s for start_s, _ in spans_s}):
        if (count := sum(start_s <= time_s < end_s for start_s, end_s in spans_s)) > MOST_AT_ONCE:
            raise SpyhopError(
                f"the scenario has {count} sources sounding at minute {time_s / 60:.0f}: "
                f"spread them out, so that there are at most {MOST_AT_ONCE} at once"
            )


@contextmanager
def set_out(scenario: Scenario, *, keep: Path | None = None, web_port: int | None = None) -> Iterator[Voyage]:
    _check_crowding(scenario)
    sea = Sea(scenario)
    with launch(scenario, sea.frame, keep=keep, web_port=web_port) as rig:
        yield Voyage(sea, rig)
