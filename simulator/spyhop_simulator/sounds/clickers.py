"""What else clicks in the sea, and might pass for a sperm whale."""

import numpy as np
from numpy.random import Generator

from spyhop_simulator.sounds.delphinids import orca_pod
from spyhop_simulator.sounds.shaping import (
    Path,
    Sound,
    absorption,
    add,
    gain,
    hump,
    impulse,
    log_uniform,
    rhythm,
    ripple,
    scattered,
    shaped,
    tone,
    train,
    unit,
    wander,
    white,
)


def _echolocation(
    rng: Generator,
    seconds: float,
    rate_hz: int,
    peaks_hz: tuple[float, float],
    intervals_s: tuple[float, float],
) -> Sound:
    """Single short pulses, in bouts whose pace and level swing as the head scans."""
    samples = np.zeros(round(seconds * rate_hz), np.float32)
    for _ in range(rng.integers(1, 4)):
        voice = (
            hump(log_uniform(rng, *peaks_hz), rng.uniform(0.6, 1.5), 1),
            ripple(rng, 2),
            absorption(log_uniform(rng, 30, 1500)),
        )
        path = Path.draw(rng, (0.0005, 0.08), (0.0005, 0.035))
        takes = [
            unit(path.carry(rng, impulse(rng, rate_hz, log_uniform(rng, 2e-5, 2e-4), *voice), rate_hz))
            for _ in range(3)
        ]
        bouts = []
        for start_s in scattered(rng, seconds, 0.18):
            length_s = log_uniform(rng, 0.7, 16)
            interval_s = (
                log_uniform(rng, *intervals_s) if rng.random() < 0.85 else log_uniform(rng, 0.003, 0.02)
            )
            length_s = min(length_s, 300 * interval_s)
            bouts.append(
                start_s - length_s / 2 + rhythm(rng, length_s, interval_s, 0.06, rng.uniform(0.03, 0.4))
            )
        clicks = train(
            rng, seconds, rate_hz, np.concatenate(bouts), takes, rng.uniform(1, 3), rng.uniform(2, 7)
        )
        samples += clicks * gain(rng.uniform(-12, 0))
    return Sound(samples)


def dolphin_clicks(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    return _echolocation(rng, seconds, rate_hz, (22_000, 70_000), (0.02, 0.25))


def orca_clicks(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    return _echolocation(rng, seconds, rate_hz, (7_000, 35_000), (0.04, 0.4))


def orca_hunt(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """A pod that clicks and calls together. Searching far ahead, an orca clicks almost as slowly as a sperm whale."""
    clicks = _echolocation(rng, seconds, rate_hz, (7_000, 25_000), (0.1, 0.55)).samples
    return Sound(unit(clicks) + unit(orca_pod(rng, seconds, rate_hz).samples) * gain(rng.uniform(-10, 15)))


def pilot_whale_clicks(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    return _echolocation(rng, seconds, rate_hz, (20_000, 50_000), (0.15, 0.55))


def shrimp(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """Snaps at random, from a few near ones to a crackle."""
    bed = log_uniform(rng, 2_500, 14_000), ripple(rng, 3)
    takes = [
        unit(
            Path.draw(rng, (0.0005, 0.03), (0.0003, 0.005)).carry(
                rng,
                impulse(rng, rate_hz, 5e-5, hump(bed[0] * gain(rng.normal(0, 3)), 1.1, 2), bed[1]),
                rate_hz,
            )
        )
        for _ in range(12)
    ]
    times = scattered(rng, seconds, log_uniform(rng, 1.5, 150))
    return Sound(train(rng, seconds, rate_hz, times, takes, rng.uniform(5, 9)))


def rain(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """The hiss of small drops near 14 kHz, and the bubbles that large ones ring."""
    length = round(seconds * rate_hz)
    hiss = shaped(white(rng, length), rate_hz, hump(rng.uniform(12_000, 16_000), rng.uniform(0.2, 1.5), 0.7))
    drops = [
        impulse(
            rng,
            rate_hz,
            log_uniform(rng, 2e-4, 3e-3),
            hump(log_uniform(rng, 1_500, 16_000), log_uniform(rng, 0.1, 1)),
        )
        for _ in range(24)
    ]
    patter = train(rng, seconds, rate_hz, scattered(rng, seconds, log_uniform(rng, 3, 150)), drops, 6)
    return Sound(
        unit(hiss * np.exp(0.2 * wander(rng, length, seconds / 2))) + unit(patter) * gain(rng.uniform(-12, 8))
    )


def cavitation(rng: Generator, seconds: float, rate_hz: int, blades_db: float = 3) -> Sound:
    """A propeller: noise, or collapsing bubbles, in time with its blades."""
    length, blades = round(seconds * rate_hz), int(rng.integers(3, 7))
    turn_s, colour = (
        log_uniform(rng, 0.06, 0.8),
        (hump(log_uniform(rng, 300, 6_000), 2, rng.uniform(1.2, 3)), ripple(rng, 3)),
    )
    passes = rhythm(rng, seconds, turn_s / blades, log_uniform(rng, 0.005, 0.1), 0.02)
    strengths = np.resize(10 ** (rng.normal(0, blades_db, blades) / 20), len(passes)) * np.exp(
        rng.normal(0, rng.uniform(0.1, 0.8), len(passes))
    )
    decay_s = turn_s / blades * log_uniform(rng, 0.02, 0.6)
    time_s = np.arange(1, round(5 * decay_s * rate_hz) + 3) / rate_hz
    swell = (
        np.exp(-time_s / decay_s) * (1 - np.exp(-time_s / (decay_s * log_uniform(rng, 0.05, 2))))
    ).astype(np.float32)
    envelope = np.full(length, log_uniform(rng, 0.03, 0.7), np.float32)
    for pass_s, strength in zip(passes, strengths / swell.max(), strict=True):
        add(envelope, swell * np.float32(strength), round(pass_s * rate_hz))
    noise = white(rng, length)
    crackle = noise * np.abs(noise) ** np.float32(rng.choice([0, 2, 4]))
    return Sound(shaped(crackle * envelope, rate_hz, *colour))


def damaged_propeller(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """One blade is far louder than the rest, and so clicks once a turn, at a whale's pace."""
    return cavitation(rng, seconds, rate_hz, rng.uniform(6, 14))


def echosounder(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """Pings as regular as a clock, and their echoes from the bottom."""
    pitch_hz, length_s = log_uniform(rng, 3_000, 45_000), log_uniform(rng, 0.0008, 0.08)
    sweep = rng.choice([1, rng.uniform(1, 1.4)])
    if pitch_hz * sweep < 0.48 * rate_hz:
        ping = tone([pitch_hz, pitch_hz * sweep], length_s, rate_hz, fade=log_uniform(rng, 0.03, 0.6))
    else:  # only the skirt of its spectrum is recorded
        ping = impulse(rng, rate_hz, min(length_s, 0.003), hump(max(pitch_hz, 24_000), rng.uniform(0.2, 0.6)))
    path = Path.draw(rng, (0.01, 0.6), (0.002, 0.08))
    times = rhythm(rng, seconds, log_uniform(rng, 0.15, 3), 0.0005)
    return Sound(
        train(rng, seconds, rate_hz, times, [path.carry(rng, ping, rate_hz) for _ in range(3)], 1.5, 2)
    )


def knocks(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """Chain, hull, fish and handling: irregular, no two alike, and ringing where they are high."""
    pitch_hz = log_uniform(rng, 150, 5_000)
    takes = [
        impulse(
            rng,
            rate_hz,
            log_uniform(rng, 3e-4, 0.04),
            hump(pitch_hz * gain(rng.normal(0, 4)), log_uniform(rng, 0.1, 2 * (150 / pitch_hz) ** 0.35)),
            ripple(rng, 6),
        )
        for _ in range(10)
    ]
    times = [
        at_s + np.cumsum(rng.exponential(0.07, rng.geometric(0.6)))
        for at_s in scattered(rng, seconds, log_uniform(rng, 0.1, 2))
    ]
    return Sound(train(rng, seconds, rate_hz, np.concatenate(times), takes, 6))


def hammering(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """Piles, sparkers and blasts: low-pitched, and far longer than a click."""
    colour = hump(log_uniform(rng, 150, 1_200), 1.5, rng.uniform(1, 2)), ripple(rng, 3)
    decay_s = log_uniform(rng, 0.04, 0.3)
    times = rhythm(rng, seconds, log_uniform(rng, 0.7, 10), 0.01)
    return Sound(
        train(rng, seconds, rate_hz, times, [impulse(rng, rate_hz, decay_s, *colour) for _ in range(2)], 1)
    )


def glitches(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """A recorder's own faults: spikes and steps with no echo, often on the beat of its card writes."""
    regular = rng.random() < 0.6
    times = (
        rhythm(rng, seconds, log_uniform(rng, 0.02, 2) * (200 / rate_hz) ** 0.5 * 16, 0)
        if regular
        else scattered(rng, seconds, log_uniform(rng, 0.5, 30) / seconds)
    )
    width = round(log_uniform(rng, 1, 60))
    shape = np.ones(width) if rng.random() < 0.5 else np.exp(-np.arange(5 * width) / width)
    return Sound(train(rng, seconds, rate_hz, times, [shape.astype(np.float32)], 0.1 if regular else 6))
