"""The pulsed calls of orcas, and the whistles and squawks of smaller dolphins."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop_simulator.sounds.shaping import (
    Path,
    Sound,
    add,
    gain,
    hump,
    log_uniform,
    ripple,
    scattered,
    tone,
    unit,
    wander,
)
from spyhop_simulator.sounds.voicing import ALONG, POINTS, enveloped, received, stretched, voiced


def _smoothed(octaves: NDArray, points: int) -> NDArray:
    window = np.hanning(2 * points + 3)[1:-1]
    return np.convolve(np.pad(octaves, points, "edge"), window / window.sum(), "valid")


def _pulse_rates(rng: Generator) -> NDArray:
    """One to four parts, between which the rate jumps or slides. A slow buzz may open or close the call."""
    count = rng.choice([1, 2, 3, 4], p=[0.3, 0.35, 0.25, 0.1])
    lengths = 8 + (rng.dirichlet(np.full(count, 1.5)) * 4 * POINTS).astype(int)
    parts, octave = [], np.log2(np.clip(rng.lognormal(np.log(1100), 0.45), 450, 4000))
    for length in lengths:
        along = np.linspace(0, 1, length)
        glide = rng.normal(0.05, 0.15 if rng.random() < 0.5 else 0.6) * along ** log_uniform(rng, 0.3, 3)
        parts.append(octave + glide + log_uniform(rng, 0.005, 0.12) * wander(rng, length, rng.uniform(1, 5)))
        octave = np.clip(parts[-1][-1] + rng.normal(0, 0.6), np.log2(450), np.log2(4500))
    for end, chance in ((0, 0.35), (len(parts) + 1, 0.15)):
        if rng.random() < chance:
            buzz = np.log2(log_uniform(rng, 60, 450)) + np.linspace(
                0, rng.normal(0.2, 0.4), rng.integers(30, 160)
            )
            parts.insert(end, buzz)
    octaves = _smoothed(stretched(np.concatenate(parts), 4 * POINTS), int(rng.choice([1, 3, 12])))
    if rng.random() < 0.15:  # excitement
        octaves += rng.uniform(0.03, 0.3) * np.sin(
            np.linspace(0, 2 * np.pi * rng.uniform(3, 12), len(octaves))
        )
    return 2**octaves


def _orca_call(rng: Generator, rate_hz: int) -> Floats:
    length_s = float(np.clip(rng.lognormal(np.log(0.95), 0.45), 0.25, 2.6))
    body = hump(log_uniform(rng, 1100, 6500), rng.uniform(0.7, 2), rng.uniform(0.6, 1.8))
    call = voiced(
        rng, _pulse_rates(rng), length_s, rate_hz, body, ripple(rng, 4), rough=log_uniform(rng, 5e-4, 0.015)
    )
    call = enveloped(rng, call, log_uniform(rng, 0.02, 0.25), log_uniform(rng, 0.03, 0.4), 0.45)
    if rng.random() < 0.4:  # the second voice, which rises and then holds
        rise = rng.uniform(0.1, 0.8) * np.exp(-ALONG * rng.uniform(3, 15)) - rng.normal(0.05, 0.1) * ALONG
        high = tone(
            log_uniform(rng, 4500, 10_500) * 2**-rise, length_s * rng.uniform(0.4, 1), rate_hz, (1, 0.4), 0.2
        )
        add(call, unit(high) * gain(rng.uniform(-15, 2)), int(rng.integers(len(call) // 4 + 1)))
    return call * np.float32(np.sqrt(length_s))


def orca_pod(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    times = scattered(rng, max(seconds - 0.7, seconds / 2), log_uniform(rng, 0.1, 0.6))
    calls = [(at_s, _orca_call(rng, rate_hz) * np.float32(gain(rng.normal(0, 5)))) for at_s in times]
    return received(rng, seconds, rate_hz, calls, Path.draw(rng, (0.005, 0.6), (0.01, 0.5)))


def _whistle(rng: Generator, rate_hz: int, pitch_hz: float) -> Floats:
    length_s = float(np.clip(rng.lognormal(np.log(0.6), 0.6), 0.12, 2.2))
    octaves = rng.normal(0.15, 0.5) * (ALONG ** log_uniform(rng, 0.4, 3) - 0.5)
    bends = wander(rng, POINTS, rng.uniform(1, 3 + 5 * length_s))
    octaves += log_uniform(rng, 0.04, 0.4) * _smoothed(bends, int(rng.integers(2, 10)))
    if rng.random() < 0.2:  # loops
        octaves += log_uniform(rng, 0.03, 0.4) * np.sin(
            2 * np.pi * log_uniform(rng, 1.5, 12) * length_s * ALONG
        )
    if rng.random() < 0.2:
        octaves[rng.integers(POINTS) :] += rng.normal(0, 0.2)
    levels = [1, *(gain(rng.uniform(-30, -2)) / number for number in (1, 2))]
    contour_hz = np.clip(pitch_hz * 2 ** (octaves + rng.normal(0, 0.15)), 3000, 26_000)
    call = enveloped(rng, tone(contour_hz, length_s, rate_hz, levels, 0.02), 0.1, 0.12, rng.uniform(0.2, 0.9))
    return call * np.float32(np.sqrt(length_s))


def _squawk(rng: Generator, rate_hz: int) -> Floats:
    """Clicks so fast that they merge, with most of their power above an orca's calls."""
    contour_hz = log_uniform(rng, 120, 900) * np.exp(rng.uniform(0.05, 0.4) * wander(rng, POINTS, 2))
    body = hump(log_uniform(rng, 11_000, 35_000), rng.uniform(0.6, 1.3), 1)
    call = voiced(rng, contour_hz, log_uniform(rng, 0.1, 1), rate_hz, body, ripple(rng, 3), rough=0.01)
    return enveloped(rng, call, 0.1, 0.1)


def dolphin_school(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """From one whistle to a crowd of them."""
    pitch_hz, squawks = log_uniform(rng, 6000, 15_000), rng.choice([0, 0.3], p=[0.7, 0.3])
    calls = [
        (at_s, _squawk(rng, rate_hz) if rng.random() < squawks else _whistle(rng, rate_hz, pitch_hz))
        for at_s in scattered(rng, max(seconds - 0.4, seconds / 2), log_uniform(rng, 0.15, 4))[:16]
    ]
    calls = [(at_s, call * np.float32(gain(rng.normal(0, 5)))) for at_s, call in calls]
    return received(rng, seconds, rate_hz, calls, Path.draw(rng, (0.003, 0.25), (0.003, 0.15)))


def dolphin_buzzes(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """Clicks that run together as a dolphin closes on prey or quarrels, with no whistle."""
    body, calls = hump(log_uniform(rng, 12_000, 40_000), rng.uniform(0.6, 1.4), 1), []
    for at_s in scattered(rng, max(seconds - 0.6, seconds / 2), log_uniform(rng, 0.2, 1.2))[:6]:
        octaves = rng.normal(0.3, 0.6) * ALONG + rng.uniform(0.05, 0.4) * wander(rng, POINTS, 2)
        contour_hz, length_s = log_uniform(rng, 70, 800) * 2**octaves, log_uniform(rng, 0.2, 1.5)
        # A turning head changes the colour of its beam.
        first, last = (voiced(rng, contour_hz, length_s, rate_hz, body, ripple(rng, 5)) for _ in range(2))
        turn = np.linspace(0, 1, len(first), dtype=np.float32)
        calls.append((at_s, enveloped(rng, first * (1 - turn) + last * turn, 0.15, 0.1, 0.6)))
    return received(rng, seconds, rate_hz, calls, Path.draw(rng, (0.0002, 0.02), (0.001, 0.03)))
