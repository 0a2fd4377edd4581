"""Sperm whales: clicks that ring round the head, in dives, creaks and codas."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop_simulator.sounds.shaping import (
    LEAD_S,
    Path,
    Sound,
    absorption,
    burst,
    gain,
    hump,
    layered,
    log_uniform,
    rhythm,
    ripple,
    scattered,
    shaped,
    train,
    unit,
)

STRETCH_GAP_S = 2.5  # clicks closer than this belong to one stretch


@dataclass(frozen=True)
class Voice:
    pulse_interval_s: float = 0.005  # sound's round trip in the head, which grows with the animal
    pulse_loss_db: float = 9.0  # from one pulse to the next
    peak_hz: float = 12_000  # on the axis of the beam
    click_interval_s: float = 0.9

    @classmethod
    def draw(cls, rng: Generator) -> Voice:
        interval_s = float(np.clip(0.75 * np.exp(rng.normal(0, 0.4)), 0.38, 2.0))
        return cls(rng.uniform(0.002, 0.008), rng.uniform(4, 18), rng.uniform(7_000, 16_000), interval_s)


def click(rng: Generator, rate_hz: int, voice: Voice, off_axis: float) -> Floats:
    """At the whale, with unit energy. From 0 to 1, `off_axis` lowers the pitch and blurs the pulses."""
    decay_s = 0.00006 * 20**off_axis
    levels_db = [-28 * (1 - off_axis) + rng.normal(0, 2), *(-voice.pulse_loss_db * np.arange(4))]
    pulses = [
        (LEAD_S + number * voice.pulse_interval_s, burst(rng, rate_hz, decay_s) * gain(level_db))
        for number, level_db in enumerate(levels_db)
    ]
    pulses.append((LEAD_S, burst(rng, rate_hz, voice.pulse_interval_s) * gain(-26 + 22 * off_axis)))
    return unit(
        shaped(
            layered(pulses, rate_hz),
            rate_hz,
            hump(voice.peak_hz * 0.27**off_axis, 0.85, 0.7 + 0.6 * off_axis),
        )
    )


def dive_times(rng: Generator, seconds: float, voice: Voice) -> tuple[NDArray, NDArray]:
    """Regular clicks, and the far quicker, fainter ones of the creaks that interrupt them at prey."""
    regular = rhythm(
        rng, seconds, voice.click_interval_s, log_uniform(rng, 0.008, 0.08), rng.uniform(0, 0.15)
    )
    creaks = [np.zeros(0)]
    for start_s in rng.uniform(0, seconds, rng.poisson(seconds / 70)):
        creaks.append(start_s + np.cumsum(np.geomspace(0.2, 0.02, rng.integers(30, 90))))
        kept = (regular < start_s) | (regular > creaks[-1][-1] + rng.uniform(1, 5))
        regular = regular[kept]
    quick = np.concatenate(creaks)
    return regular, quick[quick < seconds]


def coda_times(rng: Generator, seconds: float) -> NDArray:
    """One pattern of a few clicks, repeated."""
    count = rng.integers(3, 10)
    gaps = log_uniform(rng, 0.3, 1.5) / count * np.exp(rng.normal(0, rng.uniform(0.05, 0.5), count))
    times = (rhythm(rng, seconds, rng.uniform(2.2, 4.5), 0.15)[:, None] + np.cumsum(gaps) - gaps[0]).ravel()
    return times[times < seconds]


def stretches(times_s: NDArray) -> tuple[tuple[float, float], ...]:
    runs = np.split(np.sort(times_s), np.flatnonzero(np.diff(np.sort(times_s)) > STRETCH_GAP_S) + 1)
    return tuple((float(run[0]), float(run[-1]) + 0.05) for run in runs if len(run) > 1)


def bout_times(rng: Generator, seconds: float) -> NDArray:
    """Runs of rapid clicks, as whales make when they meet."""
    bouts = [
        start_s + rhythm(rng, log_uniform(rng, 0.4, 4), log_uniform(rng, 0.02, 0.25), 0.05, 0.3)
        for start_s in scattered(rng, seconds, 0.2)
    ]
    times = np.concatenate(bouts)
    return times[times < seconds]


def _takes(
    rng: Generator, rate_hz: int, voice: Voice, off_axis: float, path: Path, farthest_m: float
) -> list[Floats]:
    """One animal's clicks as received, from several aspects."""
    water = absorption(log_uniform(rng, 100, farthest_m)), ripple(rng, rng.uniform(0, 5))
    aspects = np.clip(off_axis + rng.normal(0, rng.uniform(0.02, 0.2), 6), 0, 1.2)
    clicks = (path.carry(rng, click(rng, rate_hz, voice, aspect), rate_hz) for aspect in aspects)
    return [unit(shaped(each, rate_hz, *water)) for each in clicks]


def _animal(
    rng: Generator, seconds: float, rate_hz: int, social: bool, path: Path | None = None
) -> tuple[Floats, NDArray]:
    voice, off_axis = Voice.draw(rng), rng.beta(1.8, 1)
    path = path or Path.draw(rng, (0.002, 0.08 if rng.random() < 0.6 else 0.4), (0.002, 0.07))
    takes = _takes(rng, rate_hz, voice, off_axis, path, 7_000)
    times, creaks = (coda_times(rng, seconds), np.zeros(0)) if social else dive_times(rng, seconds, voice)
    times = times[rng.random(len(times)) > rng.choice([0, 0, 0, 0.15])]  # the beam sweeps away
    samples = train(rng, seconds, rate_hz, times, takes, rng.uniform(0.5, 4), rng.uniform(0, 5))
    if len(creaks):
        samples += train(rng, seconds, rate_hz, creaks, takes, 1) * gain(rng.uniform(-20, -8))
    return samples, times


def _group(rng: Generator, seconds: float, rate_hz: int, animals: int, social_share: float) -> Sound:
    samples, times = _animal(rng, seconds, rate_hz, rng.random() < social_share)
    calls = [times]
    for level_db in rng.uniform(-rng.uniform(6, 24), 0, animals - 1):
        other, times = _animal(rng, seconds, rate_hz, rng.random() < social_share)
        samples += other * gain(level_db)
        calls += [times] if level_db > -6 else []
    return Sound(samples, stretches(np.concatenate(calls)))


def sperm(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """One diving whale, as received."""
    return _group(rng, seconds, rate_hz, 1, 0)


def sperm_deep(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """One far below a buoy in open water, where little echoes but the surface."""
    surface = log_uniform(rng, 0.002, 0.04), -gain(rng.uniform(-7, 0)), log_uniform(rng, 1e-4, 1e-3)
    path = Path((surface,), log_uniform(rng, 0.001, 0.02), rng.uniform(-35, -12))
    samples, times = _animal(rng, seconds, rate_hz, False, path)
    return Sound(samples, stretches(times))


def sperm_group(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    return _group(rng, seconds, rate_hz, round(log_uniform(rng, 1.6, 12)), 0.2)


def sperm_codas(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    return _group(rng, seconds, rate_hz, int(rng.integers(1, 5)), 1)


def sperm_family(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """Females and young in open water, where little echoes: ordinary clicks, codas and rapid bouts together."""
    samples, calls = np.zeros(round(seconds * rate_hz), np.float32), []
    social_share, tail_db = rng.choice([0, 0.4, 0.8]), rng.uniform(-30, -8)
    for place in range(round(log_uniform(rng, 1.3, 14))):
        voice = replace(
            Voice.draw(rng),
            pulse_interval_s=rng.uniform(0.0015, 0.005),
            click_interval_s=log_uniform(rng, 0.35, 0.9),
        )
        path = replace(Path.draw(rng, (0.001, 0.08), (0.001, 0.015)), tail_db=tail_db)
        takes = _takes(rng, rate_hz, voice, rng.beta(1.4, 1.3), path, 3_000)
        if rng.random() > social_share:
            times = rhythm(rng, seconds, voice.click_interval_s, log_uniform(rng, 0.02, 0.15), 0.15)
        else:
            times = (bout_times if place and rng.random() < 0.5 else coda_times)(rng, seconds)
        level_db = -rng.uniform(0, 15) if place else 0
        clicks = train(rng, seconds, rate_hz, times, takes, rng.uniform(1, 5), rng.uniform(1, 6))
        samples += clicks * gain(level_db)
        calls += [times] if level_db > -6 else []
    return Sound(samples, stretches(np.concatenate(calls)))
