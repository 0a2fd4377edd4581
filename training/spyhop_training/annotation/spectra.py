"""The band and time scale that a project looks at, and recordings as spectrograms at that scale."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from spyhop.blocks import Floats
from spyhop.channels import Listener
from spyhop.decimation import Decimator
from spyhop.errors import SpyhopError
from spyhop.frontend import SILENT, Framing, FrontEnd, framing
from spyhop.recordings import Recording

BANDS = 64
GROUP = 32  # frames transformed together
PIECE_WINDOWS, PIECE_SAMPLES = 25, 4_000_000  # at most, in a piece that shares a background


@dataclass(frozen=True)
class Scope:
    low_hz: float
    high_hz: float
    call_s: float

    def __post_init__(self) -> None:
        if not (0 < self.low_hz <= 0.9 * self.high_hz and self.high_hz <= 250_000):
            raise SpyhopError(
                f"a band of {self.low_hz:g} to {self.high_hz:g} Hz will not do: start it above 0 Hz and a tenth or "
                "more below its top, and end it by 250,000 Hz"
            )
        if not 8 / self.high_hz <= self.call_s <= 30:
            raise SpyhopError(f"in this band, a call must last from {8 / self.high_hz:.2g} to 30 s")

    @property
    def window_s(self) -> float:
        return 2 * self.call_s

    def window(self, start_s: float, end_s: float, seconds: float) -> tuple[float, float]:
        """What is shown and played of a span, in a recording of so many seconds."""
        length_s = min(max(self.window_s, end_s - start_s), seconds)
        first_s = min(max((start_s + end_s - length_s) / 2, 0), seconds - length_s)
        return first_s, first_s + length_s

    def front_end(self, *, linear: bool = False) -> FrontEnd:
        """Bands that widen with frequency; or for pictures, every bin and finer steps."""
        frame_s = max(min(self.call_s / 6, 256 / self.high_hz), 12 / (self.high_hz - self.low_hz))
        first, last = max(1, round(self.low_hz * frame_s)), round(self.high_hz * frame_s) + 1
        bins = (
            np.arange(first, last + 1) if linear else np.unique(np.geomspace(first, last, BANDS + 1).round())
        )
        rate_hz = math.ceil(2.9 * last / frame_s)
        hop_s = max(min(frame_s / 2, self.window_s / (256 if linear else 32)), 1.01 / rate_hz)
        return FrontEnd(rate_hz, frame_s, hop_s, 1, tuple(((bins - 0.5) / frame_s).tolist()), GROUP, 1)


@dataclass(frozen=True)
class Excerpt:
    """Some of the channel that a buoy would listen to, at the lowest rate that carries the band."""

    audio: Floats
    start_s: float
    at: Framing

    @classmethod
    def read(cls, recording: Recording, front_end: FrontEnd, start_s: float, end_s: float) -> Excerpt:
        at, start_s = framing(front_end, recording.rate_hz), max(start_s, 0)
        listener, decimator = Listener(recording.rate_hz, recording.channels), Decimator(at.factor)
        blocks = recording.blocks(start_s=start_s, end_s=end_s)
        parts = [decimator.push(listener.push(block.samples)) for block in blocks]
        audio = np.concatenate([*parts, decimator.push(listener.finish()), decimator.finish()])
        return cls(audio if len(audio) else np.zeros(1, np.float32), start_s, at)

    def between(self, start_s: float, end_s: float) -> Floats:
        return self.audio[
            slice(*(max(0, round((s - self.start_s) * self.at.rate_hz)) for s in (start_s, end_s)))
        ]

    @cached_property
    def above_db(self) -> Floats:
        """(frames, bands) over each band's median. Frame `i` is centred `i` hops in. Silence is 0 dB."""
        at, frames = self.at, len(self.audio) // self.at.hop + 1
        padded = np.pad(self.audio, (at.frame // 2, at.frame + GROUP * at.hop), "reflect")
        powers = at.powers(padded).reshape(-1, at.front_end.bands)[:frames]
        heard, level_db = powers > SILENT, 10 * np.log10(np.maximum(powers, SILENT))
        if not heard.any():
            return np.zeros_like(powers)
        return np.where(heard, level_db - np.median(level_db[heard.any(axis=1)], axis=0), 0)

    def frames(self, start_s: float, end_s: float) -> Floats:
        """That span of `above_db`, which is taken as 0 dB beyond the excerpt."""
        first, last = (round((s - self.start_s) / self.at.hop_s) for s in (start_s, end_s))
        if 0 <= first < last <= len(self.above_db):
            return self.above_db[first:last]
        wanted = np.arange(first, max(last, first + 1))
        held = wanted.clip(0, len(self.above_db) - 1)
        return self.above_db[held] * (held == wanted)[:, None]


@dataclass(frozen=True)
class Piece:
    """A run of whole windows. Its excerpt reaches further, so that a call on its edge is seen whole."""

    recording: Recording
    scope: Scope
    windows: tuple[tuple[float, float], ...]

    @property
    def seconds(self) -> float:
        return self.windows[-1][1] - self.windows[0][0]

    def holds(self, start_s: float, end_s: float) -> bool:
        return self.windows[0][0] <= (start_s + end_s) / 2 < self.windows[-1][1]

    @cached_property
    def excerpt(self) -> Excerpt:
        front_end = self.scope.front_end()
        # Whole hops from the file's start, so that neighbouring pieces see the same frames.
        hop_s, margin_s = framing(front_end, self.recording.rate_hz).hop_s, self.scope.window_s
        start_s = (self.windows[0][0] - margin_s) // hop_s * hop_s
        return Excerpt.read(self.recording, front_end, start_s, self.windows[-1][1] + margin_s)


def window_count(recording: Recording, scope: Scope) -> int:
    """The last window takes in a remainder of under a quarter."""
    return max(1, math.ceil(recording.seconds / scope.window_s - 0.25))


def pieces(recording: Recording, scope: Scope) -> Iterator[Piece]:
    rate_hz, count = framing(scope.front_end(), recording.rate_hz).rate_hz, window_count(recording, scope)
    most = min(PIECE_WINDOWS, max(3, int(PIECE_SAMPLES / rate_hz / scope.window_s)))
    for first, last in pairwise(
        np.linspace(0, count, math.ceil(count / most) + 1).round().astype(int).tolist()
    ):
        edges = [
            recording.seconds if edge == count else edge * scope.window_s for edge in range(first, last + 1)
        ]
        yield Piece(recording, scope, tuple(pairwise(edges)))
