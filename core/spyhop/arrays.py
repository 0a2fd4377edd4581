"""Where the hydrophones are, and which way the buoy faces.

Buoy axes: x towards the heading mark, y to starboard, z down. World axes: north, east, down.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spyhop.errors import SpyhopError
from spyhop.tables import read_table

Doubles = NDArray[np.float64]

SOUND_SPEED_M_S = 1510.0  # the Mediterranean in winter; within 2% of any sea that a buoy listens in
MAX_CHANNELS = 16
MAX_APERTURE_M = 100.0


@dataclass(frozen=True)
class Array:
    positions_m: tuple[tuple[float, float, float], ...]  # a row for each channel

    def __post_init__(self) -> None:
        object.__setattr__(self, "positions_m", tuple(tuple(map(float, p)) for p in self.positions_m))
        if not 1 <= self.channels <= MAX_CHANNELS:
            raise SpyhopError(f"an array has 1 to {MAX_CHANNELS} hydrophones, not {self.channels}")
        if any(len(p) != 3 for p in self.positions_m) or not np.isfinite(self.xyz_m).all():
            raise SpyhopError("each hydrophone needs three finite numbers: x, y and z in metres")
        if len(set(self.positions_m)) < self.channels:
            raise SpyhopError("two hydrophones have the same position")
        if self.aperture_m > MAX_APERTURE_M:
            raise SpyhopError(f"the array is {self.aperture_m:g} m across: give its positions in metres")

    @property
    def channels(self) -> int:
        return len(self.positions_m)

    @property
    def xyz_m(self) -> Doubles:
        return np.array(self.positions_m)

    @property
    def aperture_m(self) -> float:
        return max(math.dist(a, b) for a in self.positions_m for b in self.positions_m)


PYRAMID = Array(((0.9, 0, 0), (0, 0.9, 0), (-0.9, 0, 0), (0, -0.9, 0), (0, 0, -1.0)))


@dataclass(frozen=True)
class Attitude:
    time_s: float
    heading_deg: float  # of the heading mark, from true north: deviation and declination are already applied
    pitch_deg: float = 0.0  # heading mark up
    roll_deg: float = 0.0  # starboard down
    sd_deg: float = 1.0  # of the heading's error, which no averaging removes

    @property
    def to_world(self) -> Doubles:
        angles = np.radians([self.heading_deg, self.pitch_deg, self.roll_deg])
        (ch, cp, cr), (sh, sp, sr) = np.cos(angles), np.sin(angles)
        heading = np.array([[ch, -sh, 0], [sh, ch, 0], [0, 0, 1]])
        pitch = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
        roll = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
        return heading @ pitch @ roll


def turn_deg(angle_deg: Doubles | float) -> Doubles:
    """The same angle, from -180 to 180."""
    return (np.asarray(angle_deg) + 180) % 360 - 180


def attitude_at(readings: Sequence[Attitude], time_s: float) -> Attitude:
    """Interpolates between readings. With none, x is true north and the buoy is upright."""
    if not readings:
        return Attitude(time_s, 0.0, sd_deg=0.0)
    rows = sorted((r.time_s, r.heading_deg, r.pitch_deg, r.roll_deg, r.sd_deg) for r in readings)
    times_s, headings, *rest = np.array(rows).T
    heading, *others = (
        float(np.interp(time_s, times_s, v)) for v in (np.unwrap(headings, period=360), *rest)
    )
    return Attitude(time_s, heading % 360, *others)


def read_array(path: Path) -> Array:
    """Columns `x_m, y_m, z_m`, a row for each channel, in the order of any `channel` column."""
    axes = ("x_m", "y_m", "z_m")
    table = read_table(path, axes, {axis: (axis[0],) for axis in axes})
    rows = list(table)
    if "channel" in table.columns:
        rows.sort(key=lambda row: row.number("channel"))
        numbers = [row.number("channel") for row in rows]
        if numbers not in (list(range(len(rows))), list(range(1, len(rows) + 1))):
            raise SpyhopError(f"{path}: number the channels 1 to {len(rows)}, each once")
    positions_m = tuple((row.number("x_m"), row.number("y_m"), row.number("z_m")) for row in rows)
    try:
        return Array(positions_m)
    except SpyhopError as error:
        raise SpyhopError(f"{path}: {error}") from error
