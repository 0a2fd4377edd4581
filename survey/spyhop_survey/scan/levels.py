"""Sound levels minute by minute, as powers relative to full scale."""

from functools import lru_cache
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop.decimation import Decimator
from spyhop.regroup import Regrouper
from spyhop_survey.bands import EDGES_HZ, OCTAVES_HZ, SLICES, summed

MINUTE = np.dtype(
    [
        ("start_s", "f8"),
        ("seconds", "f8"),
        ("alive", "?"),  # not a constant, as from a dead converter
        ("mean", "f4", SLICES),
        ("background", "f4", len(OCTAVES_HZ)),  # the median frame, which clicks and pulses leave alone
    ]
)
# Frames of a second resolve the low bands; above 708 Hz, frames of about 20 ms fall between clicks.
LOW_OCTAVES, LOW_RATE_HZ, SHORT_FRAME_S = 6, 2100, 0.02
FRAMES_AT_ONCE = 128


@lru_cache(maxsize=16)
def _tables(rate_hz: float, frame: int, first: int, last: int) -> tuple[Floats, Floats, Floats]:
    """The window, and what share of each bin's real and imaginary parts each slice and octave takes."""
    window = np.hanning(frame + 1)[:-1]
    edges = EDGES_HZ[9 * first : 9 * last + 1] * frame / rate_hz
    below = np.clip(edges - np.arange(frame // 2 + 1).repeat(2)[:, None] + 0.5, 0, 1)
    slices = np.diff(below) * 2 * frame / np.square(window).sum()
    slices[:, edges[1:] > frame / 2] = np.nan
    octaves = summed(slices, 9)
    return window.astype("f4"), slices.astype("f4"), octaves[:, np.isfinite(octaves[0])].astype("f4")


def _fast_length(least: int) -> int:
    """With no prime factor over 5. Importing scipy.fft would cost as much as hearing ten minutes of audio."""
    return next(length for length in count(least) if 30**20 % length == 0)


class _Spectra:
    """Hann frames over a range of octaves."""

    def __init__(self, rate_hz: float, frame: int, octaves: range, start_s: float, edges_s: NDArray) -> None:
        self._window, self._slices, self._octaves = _tables(rate_hz, frame, octaves.start, octaves.stop)
        self._frames, self._range, self._done = Regrouper(frame), octaves, 0
        self._bounds = np.ceil((edges_s - start_s) * rate_hz / frame - 0.5).astype(int)  # in frames
        self._sums = np.zeros((len(edges_s) - 1, len(self._slices)))
        self._each: list[Floats] = [np.zeros((0, self._octaves.shape[1]), "f4")]

    def push(self, audio: Floats) -> None:
        frames = self._frames.push(audio).reshape(-1, len(self._window))
        for first in range(0, len(frames), FRAMES_AT_ONCE):
            # With the default norm, numpy transforms in doubles and takes nine times as long.
            windowed = frames[first : first + FRAMES_AT_ONCE] * self._window
            powers = np.fft.rfft(windowed, norm="forward").view("f4")
            self._each.append(np.square(powers, out=powers) @ self._octaves)
            bounds = np.clip(self._bounds - self._done, 0, len(powers))
            for minute in np.flatnonzero(np.diff(bounds)):
                self._sums[minute] += powers[bounds[minute] : bounds[minute + 1]].sum(axis=0)
            self._done += len(powers)

    def fill(self, minutes: NDArray) -> None:
        each, first = np.concatenate(self._each), self._range.start
        for minute, sums, start, end in zip(
            minutes, self._sums, self._bounds, self._bounds[1:], strict=False
        ):
            if len(frames := each[start:end]):
                minute["mean"][9 * first : 9 * self._range.stop] = (
                    sums.astype("f4") @ self._slices / len(frames)
                )
                minute["background"][first : first + each.shape[1]] = np.median(frames, axis=0)


class Meter:
    """Measures from 0 to `seconds` of a mono stream that starts at `start_s`, no later than 0."""

    def __init__(self, rate_hz: int, start_s: float, seconds: float) -> None:
        self._start_s = start_s
        self._edges_s = np.append(60.0 * np.arange(max(1, round(seconds / 60))), seconds)
        self._decimator = Decimator(max(1, rate_hz // LOW_RATE_HZ))
        self.low_rate_hz = rate_hz / self._decimator.factor
        self._low_audio: list[Floats] = []
        frame = max(16, 2 ** round(np.log2(SHORT_FRAME_S * rate_hz)))
        self._high = _Spectra(rate_hz, frame, range(LOW_OCTAVES, len(OCTAVES_HZ)), start_s, self._edges_s)
        self._has_high = rate_hz / 2 > EDGES_HZ[9 * LOW_OCTAVES]

    def push(self, audio: Floats) -> None:
        self._low_audio.append(self._decimator.push(audio))
        if self._has_high:
            self._high.push(audio)

    def finish(self, seconds: float) -> tuple[NDArray, Floats]:
        """The minutes up to `seconds`, and the whole stream at `low_rate_hz`."""
        audio = np.concatenate([*self._low_audio, self._decimator.finish()])
        frame = _fast_length(max(16, int(self.low_rate_hz)))
        low = _Spectra(self.low_rate_hz, frame, range(LOW_OCTAVES), self._start_s, self._edges_s)
        low.push(audio)
        minutes = np.zeros(len(self._edges_s) - 1, MINUTE)
        minutes["start_s"], minutes["seconds"] = (
            self._edges_s[:-1],
            np.diff(np.minimum(self._edges_s, seconds)),
        )
        minutes["mean"] = minutes["background"] = np.nan
        low.fill(minutes)
        self._high.fill(minutes)
        bounds = np.rint((self._edges_s - self._start_s) * self.low_rate_hz).astype(int)
        inner = (audio[start + 16 : end - 16] for start, end in pairwise(bounds))
        minutes["alive"] = [len(part) < 2 or part.min() < part.max() for part in inner]
        return minutes[minutes["seconds"] > 0], audio
