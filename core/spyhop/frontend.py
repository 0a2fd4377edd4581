"""Audio to what a network hears: each band's level above its own recent background.

Frames are in seconds and bands in hertz, so any rate is served without resampling. Subtracting the
background cancels the gain and the hydrophone's response. Training, buoy and shore all use this one definition.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop.decimation import Decimator
from spyhop.regroup import Regrouper
from spyhop.runtime import product

Levels = NDArray[np.uint8]  # (frames, bands)

LEVEL_DB = 0.25  # one step of a level
BACKGROUND = 48  # the level of a band at its background, so levels span -12 to +52 dB
SILENT = 1e-30  # a band with no more power than this holds no signal at all
MOST_SWEEPS = 8
CACHED_VALUES = 131_072  # samples transformed together, so that their spectra stay in the processor's cache


@dataclass(frozen=True)
class FrontEnd:
    rate_hz: int  # audio at twice this rate or more is first decimated, by a whole factor
    frame_s: float
    hop_s: float
    taper: float  # the share of the frame that a Tukey window fades: 1 is a Hann window
    edges_hz: tuple[float, ...]  # a band sums the power of the bins from one edge up to the next
    group: int  # frames that share a background
    memory: int  # groups that it is the mean level of, their own being the last
    sweeps_hz_s: tuple[float, ...] = ()  # glides in pitch, which the bands follow in turn

    def __post_init__(self) -> None:
        if not 0 < self.hop_s <= self.frame_s or not 8 <= self.frame_s * self.rate_hz <= 8192:
            raise ValueError("a frame must hold 8 to 8,192 samples, and hop_s must not exceed frame_s")
        if self.hop_s * self.rate_hz < 1 or not 0 < self.taper <= 1:
            raise ValueError("a hop must be a sample or more, and taper above 0 and at most 1")
        if not (1 <= self.group <= 4096 and 1 <= self.memory <= 256):
            raise ValueError("group must be from 1 to 4,096 and memory from 1 to 256")
        if (
            not 2 <= len(self.edges_hz) <= 513
            or self.edges_hz[0] <= 0
            or self.edges_hz[-1] > self.rate_hz / 2
        ):
            raise ValueError("give 1 to 512 bands, above 0 Hz and up to half of rate_hz")
        if np.diff(np.ceil(np.array(self.edges_hz) * self.frame_s)).min() < 1:
            raise ValueError(f"every band must hold a bin, and bins are {1 / self.frame_s:g} Hz apart")
        if len(self.sweeps_hz_s) > MOST_SWEEPS or not all(
            abs(sweep) * self.frame_s <= self.rate_hz / 2 for sweep in self.sweeps_hz_s
        ):
            raise ValueError(
                f"give up to {MOST_SWEEPS} sweeps_hz_s, that cross at most half of rate_hz in a frame"
            )

    @property
    def bands(self) -> int:
        return len(self.edges_hz) - 1


class Framing:
    """A front end at one source rate."""

    def __init__(self, front_end: FrontEnd, source_hz: float) -> None:
        self.front_end = front_end
        self.factor = max(1, int(source_hz // front_end.rate_hz))
        self.rate_hz = source_hz / self.factor
        self.frame = round(front_end.frame_s * self.rate_hz)
        self.hop = max(1, round(front_end.hop_s * self.rate_hz))
        self.hop_s = self.hop / self.rate_hz
        first_bins = np.ceil(np.array(front_end.edges_hz) * front_end.frame_s).astype(int)
        # Band b is bins[b] up to bins[b + 1]. One beyond Nyquist is empty, and stays at its background.
        self.bins = np.minimum(first_bins, self.frame // 2)

    @cached_property
    def window(self) -> NDArray[np.float64]:
        """Applied to the frame's first differences, which removes offsets and whitens the sea. Starts at 0."""
        from_edge = 0.5 - np.abs(np.arange(self.frame) / self.frame - 0.5)
        return np.sin(np.pi * np.minimum(from_edge / self.front_end.taper, 0.5)) ** 2

    @cached_property
    def swept_windows(self) -> NDArray:
        """(frame, sweeps). Each undoes its sweep, so that a call which glides at that pace gathers in one bin."""
        from_middle_s = (np.arange(self.frame) - self.frame / 2) / self.rate_hz
        turns = np.outer(from_middle_s**2 / 2, self.front_end.sweeps_hz_s or [0])
        return self.window[:, None] * np.exp(-2j * np.pi * turns)

    @cached_property
    def _band_of_bin(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(self.front_end.bands), np.diff(self.bins))

    @cached_property
    def transform(self) -> Floats:
        """(frame, 2 × bins): difference, window and DFT in one. No slower than an FFT and its import."""
        from_middle = np.arange(self.frame) / self.frame - 0.5
        turns = np.outer(from_middle, np.arange(self.bins[0], self.bins[-1]))
        matrix = self.swept_windows.take(self._band_of_bin, axis=1, mode="wrap") * np.exp(-2j * np.pi * turns)
        matrix[:-1] -= matrix[1:].copy()
        return matrix.astype(np.complex64).view(np.float32)

    @cached_property
    def band_sums(self) -> Floats:
        """(2 × bins, bands)"""
        return np.eye(self.front_end.bands, dtype=np.float32)[self._band_of_bin.repeat(2)]

    @cached_property
    def _halves(self) -> tuple[Floats, Floats, Floats]:
        """The transform's real parts are odd about its middle and its imaginary parts even, so half of each will do."""
        top = self.transform[: (self.frame + 1) // 2].copy()
        top[self.frame // 2 :] /= 2  # an odd frame's middle sample is added to itself
        return top[:, ::2].copy(), top[:, 1::2].copy(), self.band_sums[::2].copy()

    def _powers(self, frames: Floats) -> Floats:
        if self.front_end.sweeps_hz_s:  # which spoil the symmetry
            return product(np.square(product(frames, self.transform)), self.band_sums)
        odd, even, band_sums = self._halves
        front, back = frames[:, : len(odd)].copy(), frames[:, ::-1][:, : len(odd)].copy()
        real = product(front - back, odd)
        imaginary = product(np.add(front, back, out=front), even)
        np.square(real, out=real)
        real += np.square(imaginary, out=imaginary)
        return product(real, band_sums)

    def _frames(self, audio: Floats) -> Floats:
        """(groups, group, frame), of the whole groups in `audio`."""
        group, item = self.front_end.group, audio.strides[0]
        groups = max(0, (len(audio) - self.frame + self.hop) // (group * self.hop))
        return as_strided(
            audio, (groups, group, self.frame), (group * self.hop * item, self.hop * item, item)
        )

    def spectra(self, audio: Floats) -> Floats:
        """(groups, group, 2 × bins): real and imaginary parts in turn."""
        frames = self._frames(audio)
        parts = product(frames.reshape(-1, self.frame), self.transform)
        return parts.reshape(*frames.shape[:2], parts.shape[1])

    def powers(self, audio: Floats) -> Floats:
        """(groups, group, bands)"""
        frames, batch = self._frames(audio), max(1, CACHED_VALUES // (self.front_end.group * self.frame))
        powers = np.empty((*frames.shape[:2], self.front_end.bands), np.float32)
        for first in range(0, len(frames), batch):
            sums = self._powers(frames[first : first + batch].reshape(-1, self.frame))
            powers[first : first + batch] = sums.reshape(-1, *powers.shape[1:])
        # A stuck converter gives a constant, of which only rounding error (below -130 dB) gets this far.
        rounding = np.square(frames[..., 0]) * np.float32(1e-13 * self.frame)
        powers[powers @ np.ones(self.front_end.bands, np.float32) <= rounding] = 0
        return powers


@lru_cache(maxsize=32)
def framing(front_end: FrontEnd, source_hz: float) -> Framing:
    return Framing(front_end, source_hz)


class Background:
    """Turns band powers into levels. Silence neither counts towards the background nor differs from it."""

    def __init__(self, memory: int) -> None:
        self.memory = memory
        self._past: Floats | None = None  # (memory - 1, 2, bands): each group's total, and how many it sums

    def levels(self, powers: Floats) -> Levels:
        """Takes (groups, group, bands), and overwrites it."""
        groups, group, bands = powers.shape
        heard = (powers > SILENT).astype(np.float32)
        # Without AVX-512, numpy takes four times as long over log10.
        steps = np.log(np.maximum(powers, SILENT, out=powers), out=powers)
        steps *= heard
        add_up = np.full(group, 1, np.float32)
        if self._past is None:
            self._past = np.zeros((self.memory - 1, 2, bands), np.float32)
        sums = np.concatenate([self._past, np.stack([add_up @ steps, add_up @ heard], axis=1)])
        self._past = sums[groups:]
        recent = sums[:groups].copy()
        for age in range(1, self.memory):
            recent += sums[age : age + groups]
        steps -= (recent[:, 0] / np.maximum(recent[:, 1], 1))[:, None]
        steps *= heard
        steps *= np.float32(10 / np.log(10) / LEVEL_DB)
        steps += BACKGROUND + 0.5
        return np.clip(steps, 0, 255, out=steps).astype(np.uint8).reshape(-1, bands)


class LevelStream:
    """Takes audio that is already decimated, and gives levels a group at a time."""

    def __init__(self, at: Framing) -> None:
        self.framing = at
        self._audio = Regrouper(at.front_end.group * at.hop, at.frame - at.hop)
        self._background = Background(at.front_end.memory)
        self._nothing = np.zeros((0, at.front_end.bands), np.uint8)

    def push(self, audio: Floats) -> Levels:
        powers = [self.framing.powers(part) for part in self._audio.push_in_parts(audio)]
        return self._background.levels(np.concatenate(powers)) if powers else self._nothing

    def finish(self) -> Levels:
        frames = (len(self._audio) - self._audio.overlap) // self.framing.hop
        if frames <= 0:
            return self._nothing
        missing = self._audio.size + self._audio.overlap - len(self._audio)
        powers = self.framing.powers(self._audio.push(np.zeros(missing, np.float32)))
        powers[0, frames:] = 0
        return self._background.levels(powers)[:frames]


def decimated(audio: Floats, at: Framing) -> Floats:
    decimator = Decimator(at.factor)
    return np.concatenate([decimator.push(audio), decimator.finish()])


def levels_of(audio: Floats, rate_hz: float, front_end: FrontEnd) -> Levels:
    """The levels of one whole mono clip."""
    stream = LevelStream(framing(front_end, rate_hz))
    return np.concatenate([stream.push(decimated(audio.astype(np.float32), stream.framing)), stream.finish()])
