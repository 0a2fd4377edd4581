"""Tells a loud, closing ship from the level of low sound, whatever the hydrophones' gain."""

import math
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from statistics import median

import numpy as np

from spyhop.blocks import Floats

BAND_HZ = (60, 1000)  # above fin whale song, below most of a click
PROBE_S = 0.1
STEP_S = 10.0
HISTORY = 360  # an hour of steps
CLOSING_DB_PER_MIN = 1.0  # a 20-knot ferry, head on at 5 km; at 2 km it is 2.7


def is_closing(levels_db: Sequence[float], loud_db: float) -> bool:
    """From a level for each STEP_S. A ship that has passed, or steady rain, is loud but not growing."""
    if len(levels_db) < 9:
        return False
    recent = [
        median(levels_db[end - 3 : end]) for end in range(max(3, len(levels_db) - 9), len(levels_db) + 1)
    ]
    growth_db = max(now - minute_ago for minute_ago, now in zip(recent, recent[6:], strict=False))
    background = sorted(levels_db)[len(levels_db) // 10]
    # Growth at any time in the last half minute counts, since a ship's level wavers as it comes.
    return recent[-1] - background >= loud_db and growth_db >= CLOSING_DB_PER_MIN


@lru_cache(maxsize=4)
def _window(length: int) -> Floats:
    return np.hanning(length).astype(np.float32)


class ShipWatch:
    def __init__(self, loud_db: float) -> None:
        self.closing = False
        self._loud_db = loud_db
        self._levels_db: deque[float] = deque(maxlen=HISTORY)
        self._probes_db: list[float] = []
        self._heard_s = 0.0

    def hear(self, mono: Floats, rate_hz: int) -> None:
        """Probes each second, and takes each step's median, which calls and snaps do not move."""
        length = min(len(mono), round(PROBE_S * rate_hz))
        window = _window(length)
        low, high = (math.ceil(hz * length / rate_hz) for hz in BAND_HZ)
        for start in range(0, len(mono) - length + 1, rate_hz):
            band = np.fft.rfft(mono[start : start + length] * window)[low:high]
            self._probes_db.append(10 * math.log10(float(np.vdot(band, band).real) / length**2 + 1e-30))
            self._heard_s += min(rate_hz, len(mono) - start) / rate_hz
            if self._heard_s >= STEP_S:
                self._levels_db.append(median(self._probes_db))
                self._probes_db, self._heard_s = [], self._heard_s - STEP_S
                self.closing = is_closing(list(self._levels_db), self._loud_db)
