"""Fin whales: songs of one-second downsweeps near 20 Hz."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop_simulator.sounds.shaping import Path, Sound, add, convolved, gain, tone, unit


@dataclass(frozen=True)
class Note:
    from_hz: float
    to_hz: float
    seconds: float
    level_db: float = 0.0


@dataclass(frozen=True)
class Singer:
    """A is the classic downsweep; B is the low, narrow pulse, or backbeat."""

    a: Note = Note(25, 18, 1.0)
    b: Note = Note(19.5, 17.5, 0.9, -3)
    interval_s: float = 14.0
    doublet: float = 1.0  # the interval after a B over that after an A
    b_share: float = 0.3

    @classmethod
    def draw(cls, rng: Generator) -> Singer:
        low_hz, b_hz = rng.triangular(13, 18, 25), rng.uniform(13.5, 19)
        a = Note(low_hz + rng.triangular(3, 6, 25), low_hz, rng.uniform(0.6, 1.6))
        b = Note(b_hz + rng.uniform(1, 6), b_hz, rng.uniform(0.7, 1.4), rng.uniform(-8, 1))
        interval_s = float(np.clip(15 * np.exp(rng.normal(0, 0.45)), 7, 40))
        doublet = float(np.clip(interval_s * rng.uniform(0.65, 1.5), 7, 40)) / interval_s
        return cls(a, b, interval_s, doublet, float(rng.choice([0, 0.15, 0.5, 0.5])))


def pulse(rng: Generator, rate_hz: int, note: Note) -> Floats:
    """At the whale, with unit energy at 0 dB. The sweep slows as it falls."""
    fallen = 1 - np.linspace(1, 0, 16) ** rng.uniform(1, 1.8)
    contour_hz = note.from_hz + (note.to_hz - note.from_hz) * fallen + rng.normal(0, 0.15)
    return unit(tone(contour_hz, note.seconds * 1.25, rate_hz, fade=rng.uniform(0.6, 1))) * gain(
        note.level_db
    )


def song_notes(rng: Generator, seconds: float, singer: Singer) -> list[tuple[float, Note]]:
    """When each pulse starts. With a `b_share` of a half the two types alternate."""
    notes, time_s = [], rng.uniform(0, min(singer.interval_s, seconds / 2))
    is_b = rng.random() < singer.b_share
    while time_s < seconds:
        notes.append((time_s, singer.b if is_b else singer.a))
        skipped = 2 if rng.random() < 0.04 else 1
        time_s += singer.interval_s * (singer.doublet if is_b else 1) * skipped * rng.normal(1, 0.02)
        is_b = not is_b and rng.random() < singer.b_share / (1 - singer.b_share)
    return notes


def _singer(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    samples: NDArray = np.zeros(round(seconds * rate_hz), np.float32)
    path = Path.draw(rng, (0.05, 1.2 if rng.random() < 0.5 else 5), (0.1, 2.2))
    if rng.random() < 0.35:  # over a rough bottom, or far off, the echoes are all that arrives
        path = replace(path, tail_s=rng.uniform(0.3, 1.2), tail_db=rng.uniform(3, 15))
    response = path.response(rng, rate_hz)
    notes = song_notes(rng, seconds, Singer.draw(rng))
    for time_s, note in notes:
        source = pulse(rng, rate_hz, note)
        response = 0.95 * response + 0.3 * path.response(rng, rate_hz)
        received = unit(convolved(source, response)) * gain(note.level_db + rng.normal(0, 1.2))
        add(samples, received, round(time_s * rate_hz))
    return Sound(samples, tuple((at_s + 0.2, at_s + note.seconds + 0.1) for at_s, note in notes))


def fin(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    """One singer, as received."""
    return _singer(rng, seconds, rate_hz)


def fin_chorus(rng: Generator, seconds: float, rate_hz: int) -> Sound:
    singers = [_singer(rng, seconds, rate_hz) for _ in range(rng.integers(2, 7))]
    samples = sum(
        singer.samples * gain(-rng.uniform(0, 7) * place**0.5) for place, singer in enumerate(singers)
    )
    return Sound(np.asarray(samples), tuple(sorted(call for singer in singers for call in singer.calls)))
