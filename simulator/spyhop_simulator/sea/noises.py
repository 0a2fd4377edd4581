"""Everything that is not a whale: weather, shrimp, ferries, the buoy's own pump, and a scenario's extras."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from spyhop.blocks import Floats
from spyhop_simulator.scenario import Ferry, Noise, Scenario
from spyhop_simulator.sea.bands import CLICKS, LOW_RATE_HZ, PULSES, amplitude
from spyhop_simulator.sea.beds import Bed, levelled, looped, lowest_rate_hz, recorded
from spyhop_simulator.sea.mixes import Second
from spyhop_simulator.sea.motion import KNOT_M_S, ferry_at, towards
from spyhop_simulator.sounds import SOUNDS, Sound, antarctic, fin, rumbles
from spyhop_simulator.sounds.shaping import shaped, white

Maker = Callable[[Generator, float, int], Sound]

HIGH_TAKE_S, LOW_TAKE_S = 60, 300
FERRY_REACH_M = 10_000
# Levels in dB re 1 µPa, in the band of clicks or of pulses. A ferry's are at 1 m and 20 knots.
FERRY_CLICKS_DB, FERRY_PULSES_DB = 160.0, 172.0
SHIPPING_DB, FLOW_DB, PUMP_DB, CARD_DB = 92.0, 86.0, 115.0, 105.0
ABSORBED_DB_PER_M = 0.0005  # near 6 kHz
STEADY = 0.02  # a level is held until it is this far out, since a constant is cheaper to mix
LOWEST_CLICK_RATE_HZ = 16_000
LOW_SOUNDS = {module.__name__ for module in (antarctic, fin, rumbles)}
HIGHEST_PEAK = 2000  # 66 dB: a sound that lies outside the band must not be levelled by its faint skirt


@dataclass
class Layer:
    make_bed: Callable[[], Bed]
    level: Callable[[Second], float]  # amplitude in band by the end of that second
    delays: Callable[[Second, Bed], Sequence[float]] | None  # None in the low mix
    start_s: float = 0
    end_s: float = math.inf
    _bed: Bed | None = None
    _level: float | None = None

    def add(self, second: Second) -> None:
        level = self.level(second) if second.time_s + 1 < self.end_s else 0.0
        before = (0.0 if second.time_s else level) if self._level is None else self._level
        if abs(level - before) < STEADY * before:
            level = before
        self._level = level
        if level or before:
            self._bed = self._bed or self.make_bed()
            rows = self._bed.second(self.delays(second, self._bed) if self.delays else [0])
            (second.high if self.delays else second.low).add(rows, before, level)


def all_round(second: Second, bed: Bed) -> list[float]:
    """Each hydrophone hears another part of the take, so they are unrelated."""
    channels = len(second.hydrophones_m)
    return [bed.length * channel // channels for channel in range(channels)]


def at_once(second: Second, _: Bed) -> list[float]:
    return [0] * len(second.hydrophones_m)


def wind(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """Knudsen's slope, 17 dB a decade above 500 Hz."""
    return Sound(
        shaped(white(rng, round(seconds * rate_hz)), rate_hz, lambda hz: np.maximum(hz, 500) ** -0.85)
    )


def shipping(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """Ships too far to tell apart: level to 60 Hz, then falling."""
    return Sound(shaped(white(rng, round(seconds * rate_hz)), rate_hz, lambda hz: np.maximum(hz, 60) ** -1.5))


def ferry_span_s(ferry: Ferry) -> tuple[float, float]:
    """From when until when it can be heard."""
    reach_s = FERRY_REACH_M / (ferry.speed_kn * KNOT_M_S)
    return 60 * ferry.closest_min - reach_s, 60 * ferry.closest_min + reach_s


class Noises:
    """Builds a scenario's layers. Each has its own generator, so adding one changes no other."""

    def __init__(self, scenario: Scenario, rng: Generator) -> None:
        self._scenario = scenario
        self._rngs = dict(zip(("weather", "ferries", "noises", "buoy"), rng.spawn(4), strict=True))

    def layers(self) -> list[Layer]:
        scenario = self._scenario
        ferries = [layer for ferry in scenario.ferries for layer in self._ferry(ferry)]
        return [*self._weather(), *self._buoy(), *ferries, *map(self._extra, scenario.noises)]

    def _weather(self) -> Iterator[Layer]:
        rng, plays = self._rngs["weather"], self._scenario.plays
        rows = [
            (60 * w.at_min, w.wind_m_s, w.rain_mm_h, amplitude(w.shrimp_db) * bool(w.shrimp_db))
            for w in self._scenario.weather
        ]
        times_s, wind_m_s, rain_mm_h, shrimp = np.array(rows).T

        def changing(levels: np.ndarray) -> Callable[[Second], float]:
            return lambda second: float(np.interp(second.time_s, times_s, levels))

        def anywhere(second: Second, _: Bed) -> list[float]:
            return second.delays(snaps.normal(0, 1000, 3)).round().tolist()

        snaps = rng.spawn(1)[0]
        breeze = changing(amplitude(72.5) * np.maximum(wind_m_s, 1))
        yield Layer(self._high(rng, wind, plays), breeze, all_round)
        yield Layer(
            self._high(rng, SOUNDS["rain"], plays), changing(amplitude(85) * rain_mm_h**0.77), all_round
        )
        # Snaps are cheap to make, and the likeliest to be mistaken, so they are renewed more often.
        yield Layer(self._high(rng, SOUNDS["shrimp"], math.ceil(plays / 4)), changing(shrimp), anywhere)
        yield Layer(self._low(rng, shipping), lambda _: amplitude(SHIPPING_DB), None)
        yield Layer(self._low(rng, SOUNDS["flow"]), lambda _: amplitude(FLOW_DB), None)

    def _buoy(self) -> Iterator[Layer]:
        rng = self._rngs["buoy"]

        def pump(second: Second) -> float:
            return amplitude(PUMP_DB) * second.pumping

        # The worst pump there could be: it ticks and thumps.
        yield Layer(self._high(rng, SOUNDS["cavitation"], None, 10), pump, all_round)
        yield Layer(self._low(rng, SOUNDS["thumps"]), pump, None)
        for fault in self._scenario.faults:
            if fault.kind == "card":
                bed = self._high(rng, SOUNDS["sperm"], None)  # as like a whale as a fault can be
                yield Layer(bed, lambda _: amplitude(CARD_DB), at_once, fault.start_s, fault.end_s)

    def _ferry(self, ferry: Ferry) -> Iterator[Layer]:
        rng, closest_s = self._rngs["ferries"], 60 * ferry.closest_min
        span_s = ferry_span_s(ferry)
        reach_s = span_s[1] - closest_s

        def level(source_db: float, absorbed_db_per_m: float, second: Second) -> float:
            range_m = math.dist(ferry_at(ferry, second.time_s), second.hydrophones_m[0])
            fade = min(1, 5 * (1 - abs(second.time_s - closest_s) / reach_s))
            louder_db = 60 * math.log10(ferry.speed_kn / 20)  # Ross's law
            return amplitude(source_db + louder_db - absorbed_db_per_m * range_m) / range_m * max(fade, 0)

        def delays(second: Second, _: Bed) -> list[float]:
            return second.delays(ferry_at(ferry, second.time_s)).round().tolist()

        hiss, rumble = partial(level, FERRY_CLICKS_DB, ABSORBED_DB_PER_M), partial(level, FERRY_PULSES_DB, 0)
        if not ferry.recording:
            yield Layer(self._high(rng, SOUNDS["cavitation"], None, 30), hiss, delays, *span_s)
            yield Layer(self._low(rng, SOUNDS["ship"], 2 * reach_s + 2), rumble, None, *span_s)
            return
        bed, high = self._recorded(ferry.recording)
        yield Layer(bed, hiss if high else rumble, delays if high else None, *span_s)

    def _extra(self, noise: Noise) -> Layer:
        def delays(second: Second, bed: Bed) -> list[float]:
            if noise.bearing_deg is None:
                return all_round(second, bed)
            return second.delays(1000 * towards(noise.bearing_deg)).tolist()

        if noise.recording:
            bed, high = self._recorded(noise.recording)
        else:
            make, rng = SOUNDS[noise.sound or ""], self._rngs["noises"]
            high = make.__module__ not in LOW_SOUNDS
            bed = self._high(rng, make, self._scenario.plays) if high else self._low(rng, make)
        return Layer(
            bed, lambda _: amplitude(noise.level_db), delays if high else None, noise.start_s, noise.end_s
        )

    def _high(
        self, rng: Generator, make: Maker, plays: int | None, seconds: float = HIGH_TAKE_S
    ) -> Callable[[], Bed]:
        rate_hz, seconds = self._scenario.rate_hz, min(seconds, self._scenario.seconds + 1)
        return partial(Bed, partial(_take, rng.spawn(1)[0], make, seconds, rate_hz), rate_hz, plays)

    def _low(self, rng: Generator, make: Maker, seconds: float = LOW_TAKE_S) -> Callable[[], Bed]:
        return partial(Bed, partial(_take, rng.spawn(1)[0], make, seconds, LOW_RATE_HZ), LOW_RATE_HZ, 1)

    def _recorded(self, path: Path) -> tuple[Callable[[], Bed], bool]:
        high = lowest_rate_hz(path) >= LOWEST_CLICK_RATE_HZ
        rate_hz, band = (self._scenario.rate_hz, CLICKS) if high else (LOW_RATE_HZ, PULSES)
        return partial(Bed, partial(recorded, path, rate_hz, band), rate_hz), high


def _take(rng: Generator, make: Maker, seconds: float, rate_hz: int) -> Floats:
    # An odd length, so that the detector's frames cut each playing differently.
    loop = looped([make(rng, seconds, rate_hz).samples[37:].astype(np.float32, copy=False)], rate_hz)
    loop = levelled(loop, rate_hz, PULSES if rate_hz == LOW_RATE_HZ else CLICKS)
    return loop / np.float32(max(1, np.abs(loop).max() / HIGHEST_PEAK))
