"""The plane wave that best explains a click's delays, in the buoy's axes."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from spyhop.arrays import SOUND_SPEED_M_S, Array, Doubles
from spyhop.bearings.correlation import Correlations

POSITION_SD_M = 0.01  # how well a hydrophone's place on the frame is known
SLACK_S = 16e-6  # what the search forgives: its own grid, misplaced hydrophones, another sound speed
REACH_S = 40e-6  # under half a cycle of a click
FLAT_M = 0.03  # an array thinner than this cannot tell one side of itself from the other


@dataclass(frozen=True)
class Wave:
    delays_s: Doubles  # (pairs,)
    heights: Doubles  # (pairs,) correlation at those delays
    directions: tuple[Doubles, ...]  # unit vectors to the source: two for a flat array, none for a line
    noise: Doubles  # (3, 3) covariance of a direction that differs from click to click
    bias: Doubles  # (3, 3) covariance that every click from this direction shares


def fit_wave(correlations: Correlations, array: Array) -> Wave:
    xyz = array.xyz_m
    baselines_s = (xyz[correlations.first] - xyz[correlations.second]) / SOUND_SPEED_M_S
    guess = _search(correlations, baselines_s, array.aperture_m)
    delays_s, heights = correlations.peaks(baselines_s @ guess, REACH_S)

    # Least squares along the axes that the array spans. A free length absorbs the sound speed.
    count = len(correlations.channels)
    left, spans_s, axes = np.linalg.svd(baselines_s)
    rank = int(np.sum(spans_s * SOUND_SPEED_M_S / count > FLAT_M))
    inverse = axes[:rank].T / spans_s[:rank] @ left[:, :rank].T
    direction = inverse @ delays_s
    directions: tuple[Doubles, ...] = ()
    if rank == 3:
        directions = (direction,)
    elif rank == 2:
        off_plane = np.sqrt(np.maximum(1 - direction @ direction, 0)) * axes[2]
        directions = (direction + off_plane, direction - off_plane)

    # Pairs share channels, so an error of 1 in each arrival time has this covariance.
    spread = count * inverse @ inverse.T
    coherence = float(np.clip(heights.mean(), 0.05, 0.99))
    timing_s = 6e-6 * np.sqrt(1 / coherence**2 - 1)
    bias = spread * (POSITION_SD_M / SOUND_SPEED_M_S) ** 2
    if rank == 2:
        # Near its own plane a flat array has little hold on the angle out of it.
        in_plane = np.trace(bias) + 0.01**2
        bias = bias + np.outer(axes[2], axes[2]) * in_plane / max(off_plane @ off_plane, np.sqrt(in_plane))
    units = tuple(d / (np.linalg.norm(d) + 1e-12) for d in directions)
    return Wave(delays_s, heights, units, spread * timing_s**2, bias)


def _search(correlations: Correlations, baselines_s: Doubles, aperture_m: float) -> Doubles:
    """Steers over the sphere. Adding all pairs keeps one from locking on the wrong cycle, or on the echo."""
    sphere = _sphere(int(np.clip(3000 * aperture_m**2, 2000, 100_000)))
    values = correlations.values.astype(np.float32)
    for _ in range(round(SLACK_S / correlations.lag_s)):
        values[:, 1:-1] = np.maximum(values[:, 1:-1], np.maximum(values[:, :-2], values[:, 2:]))
    lags = (baselines_s / correlations.lag_s).astype(np.float32) @ sphere + np.float32(
        correlations.middle + 0.5
    )
    power = sum(pair.take(at, mode="clip") for pair, at in zip(values, lags.astype(np.intp), strict=True))
    return sphere[:, np.argmax(power)].astype(np.float64)


@lru_cache(maxsize=8)
def _sphere(points: int) -> np.ndarray:
    """(3, points) evenly spread, on a Fibonacci spiral."""
    down = 1 - (2 * np.arange(points) + 1) / points
    around = np.arange(points) * np.pi * (3 - np.sqrt(5))
    level = np.sqrt(1 - down**2)
    return np.array([level * np.cos(around), level * np.sin(around), down], dtype=np.float32)
