"""What every synthetic sound is made with: spectra, envelopes, rhythms and the sea's echoes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from spyhop.blocks import Floats

Spectrum = Callable[[NDArray], NDArray]  # hertz to amplitude


@dataclass(frozen=True)
class Sound:
    samples: Floats  # mono, at an arbitrary level
    calls: tuple[tuple[float, float], ...] = ()  # start and end in seconds of each call or stretch of clicks


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def gain(decibels: float) -> float:
    return 10 ** (decibels / 20)


def white(rng: Generator, length: int) -> Floats:
    return rng.standard_normal(length, np.float32)


def unit(samples: NDArray) -> Floats:
    """Scaled to an energy of 1."""
    return (samples / max(float(np.linalg.norm(samples)), 1e-20)).astype(np.float32)


def hump(centre_hz: float, below: float, above: float | None = None) -> Spectrum:
    """A bell over log frequency, whose widths either side are in octaves."""

    def spectrum(hertz: NDArray) -> NDArray:
        octaves = np.log2(np.maximum(hertz, 1e-3) / centre_hz)
        return np.exp(-0.5 * np.minimum((octaves / np.where(octaves < 0, below, above or below)) ** 2, 60))

    return spectrum


def absorption(range_m: float) -> Spectrum:
    """Thorp's formula for sea water."""

    def spectrum(hertz: NDArray) -> NDArray:
        khz2 = (hertz / 1000) ** 2
        db_per_km = 0.11 * khz2 / (1 + khz2) + 44 * khz2 / (4100 + khz2) + 2.75e-4 * khz2
        return 10 ** (-np.minimum(db_per_km * range_m / 1000, 200) / 20)

    return spectrum


def ripple(rng: Generator, depth_db: float) -> Spectrum:
    """An uneven response, with a knot every half octave."""
    knots = np.arange(0, 20, 0.5) + rng.uniform(0, 0.5)
    amplitudes = 10 ** (rng.normal(0, depth_db, len(knots)) / 20)
    return lambda hertz: np.interp(hertz, 2**knots, amplitudes)


def shaped(samples: NDArray, rate_hz: int, *spectra: Spectrum) -> Floats:
    """Filtered without delay, so an impulse needs some silence before it."""
    length = fft.next_fast_len(len(samples), real=True)
    transform = fft.rfft(samples.astype(np.float32), length)
    hertz = fft.rfftfreq(length, 1 / rate_hz).astype(np.float32)
    for spectrum in spectra:
        transform *= spectrum(hertz)
    return fft.irfft(transform, length)[: len(samples)]


def burst(rng: Generator, rate_hz: int, decay_s: float, rise_s: float = 0) -> Floats:
    """Noise of unit energy whose amplitude falls by 1/e in `decay_s`."""
    time_s = np.arange(1, max(3, round((6 * decay_s + 2 * rise_s) * rate_hz)), dtype=np.float32) / rate_hz
    envelope = np.exp(-time_s / decay_s) * (1 - np.exp(-time_s / rise_s) if rise_s else 1)
    return unit(white(rng, len(time_s)) * envelope)


def tone(
    contour_hz: Sequence[float] | NDArray,
    seconds: float,
    rate_hz: int,
    harmonics: Sequence[float] | NDArray = (1,),
    fade: float = 0.5,
) -> Floats:
    """Glides through `contour_hz`. `fade` is the share of it spent rising and falling."""
    along = np.linspace(0, 1, max(4, round(seconds * rate_hz)))
    hertz = np.interp(along, np.linspace(0, 1, len(contour_hz)), contour_hz)
    phase = (2 * np.pi * (np.cumsum(hertz) / rate_hz % 1)).astype(np.float32)
    samples = np.zeros(len(along), np.float32)
    for number, level in enumerate(harmonics, 1):
        samples += np.sin(number * phase) * (number * hertz < rate_hz / 2) * np.float32(level)
    return (samples * np.sin(np.pi * np.minimum(np.minimum(along, 1 - along) / fade, 0.5)) ** 2).astype(
        np.float32
    )


def add(into: Floats, samples: NDArray, at: int) -> None:
    """Whatever falls outside is dropped."""
    first, last = max(0, at), min(len(into), at + len(samples))
    if first < last:
        into[first:last] += samples[first - at : last - at]


def layered(parts: Sequence[tuple[float, NDArray]], rate_hz: int) -> Floats:
    """The sum of (start in seconds, samples), as long as it needs to be."""
    total = np.zeros(max(round(at_s * rate_hz) + len(samples) for at_s, samples in parts), np.float32)
    for at_s, samples in parts:
        add(total, samples, round(at_s * rate_hz))
    return total


def convolved(samples: NDArray, response: NDArray) -> Floats:
    length = len(samples) + len(response) - 1
    fast = fft.next_fast_len(length, real=True)
    return fft.irfft(fft.rfft(samples, fast) * fft.rfft(response, fast), fast)[:length].astype(np.float32)


def wander(rng: Generator, length: int, turns: float) -> Floats:
    """A smooth random line of about unit spread, which changes course `turns` times."""
    knots = rng.standard_normal(int(turns) + 2)
    return np.interp(np.linspace(0, turns, length), np.arange(len(knots)), knots).astype(np.float32)


def rhythm(rng: Generator, seconds: float, interval_s: float, jitter: float, drift: float = 0) -> NDArray:
    """Times from 0 up to `seconds`. `jitter` and `drift` are shares of the interval: one quick, one slow."""
    count = int(2 * seconds / interval_s) + 3
    intervals = interval_s * np.exp(rng.normal(0, jitter, count) + drift * wander(rng, count, count / 12))
    times = np.cumsum(intervals) - rng.uniform(0, intervals[0])
    return times[times < seconds]


def scattered(rng: Generator, seconds: float, per_second: float) -> NDArray:
    return np.sort(rng.uniform(0, seconds, max(1, rng.poisson(seconds * per_second))))


def train(
    rng: Generator,
    seconds: float,
    rate_hz: int,
    times_s: NDArray,
    takes: Sequence[Floats],
    spread_db: float,
    swell_db: float = 0,
) -> Floats:
    """One of `takes` at each time. Levels vary from one to the next by `spread_db`, and slowly by `swell_db`."""
    samples = np.zeros(round(seconds * rate_hz), np.float32)
    count = len(times_s)
    levels_db = rng.normal(0, spread_db, count) + swell_db * wander(rng, count, count / 8)
    for time_s, level_db, take in zip(times_s, levels_db, rng.integers(len(takes), size=count), strict=True):
        add(samples, takes[take] * np.float32(gain(level_db)), round(time_s * rate_hz))
    return samples


@dataclass(frozen=True)
class Path:
    """How the sea smears a sound: single echoes, then a diffuse tail."""

    echoes: tuple[
        tuple[float, float, float], ...
    ]  # delay in seconds, amplitude, and roughness as a decay time
    tail_s: float
    tail_db: float

    @classmethod
    def draw(cls, rng: Generator, delays_s: tuple[float, float], tails_s: tuple[float, float]) -> Path:
        echoes = tuple(
            (
                log_uniform(rng, *delays_s),
                -gain(rng.uniform(-18, 1)),
                log_uniform(rng, tails_s[0] / 10, tails_s[1] / 3),
            )
            for _ in range(rng.choice(4, p=[0.25, 0.4, 0.25, 0.1]))
        )
        return cls(echoes, log_uniform(rng, *tails_s), rng.uniform(-24, 5))

    def response(self, rng: Generator, rate_hz: int) -> Floats:
        """Its fine grain differs each time, as the surface moves."""
        parts = [(0.0, np.ones(1, np.float32)), (0.0, burst(rng, rate_hz, self.tail_s) * gain(self.tail_db))]
        return layered(
            parts + [(at, burst(rng, rate_hz, rough) * level) for at, level, rough in self.echoes], rate_hz
        )

    def carry(self, rng: Generator, samples: Floats, rate_hz: int) -> Floats:
        return convolved(samples, self.response(rng, rate_hz))


LEAD_S = 0.001  # silence before a click, for `shaped`


def impulse(rng: Generator, rate_hz: int, decay_s: float, *spectra: Spectrum) -> Floats:
    return unit(
        shaped(
            layered([(LEAD_S, burst(rng, rate_hz, decay_s)), (3 * LEAD_S, np.zeros(1))], rate_hz),
            rate_hz,
            *spectra,
        )
    )
