"""One audio file: what it holds, when it started, and its samples."""

import hashlib
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from spyhop.blocks import Block, Floats
from spyhop.errors import SpyhopError
from spyhop.recordings.decoding import Pcm
from spyhop.recordings.metadata import broadcast_time, harp_segments, stated_times
from spyhop.recordings.names import time_in_name, zone_named
from spyhop.recordings.riff import Wave, read_wave
from spyhop.recordings.starts import settle

BLOCK_VALUES = 1 << 19  # 2 MB of floats, which stay in the processor's cache
BLOCK_S = 600
FINGERPRINT_SAMPLES = 65_536
MAX_RATE_HZ = 5_000_000
MAX_CHANNELS = 256
SEGMENT_TOLERANCE_S = 0.01
LOSSY_SHORTFALL_S = 0.5  # an MP3's length is often an estimate


class Decoder(Protocol):
    @property
    def floating(self) -> bool: ...

    def decode(self, path: Path, first: int, count: int, step: int) -> Iterator[Floats]: ...


@dataclass(frozen=True)
class Stretch:
    """Samples of a file that have no gap between them. Only a HARP on a duty cycle writes several."""

    first: int
    samples: int
    start: datetime | None


@dataclass(frozen=True)
class Recording:
    path: Path
    rate_hz: int
    channels: int
    samples: int
    stretches: tuple[Stretch, ...]
    notes: tuple[str, ...]  # for the user; they leave out the path, so that equal ones can be shown once
    decoder: Decoder = field(repr=False)
    channel: int | None = None  # from 1, where only one of the file's is read
    whole: Recording | None = field(default=None, repr=False)  # then, the file with all of them

    @property
    def seconds(self) -> float:
        return self.samples / self.rate_hz

    @property
    def start(self) -> datetime | None:
        return self.stretches[0].start

    @property
    def end(self) -> datetime | None:
        return self.time_at(self.seconds)

    @cached_property
    def fingerprint(self) -> str:
        """The same for a copy under another name or in another lossless container, whichever channel is heard."""
        if self.whole:
            return self.whole.fingerprint
        samples = self.read(0, FINGERPRINT_SAMPLES / self.rate_hz)
        digest = hashlib.sha256(samples.tobytes()).hexdigest()
        return f"{self.samples} {digest}" if samples.any() else str(self.path)

    @property
    def _block_samples(self) -> int:
        return BLOCK_VALUES // (self.whole or self).channels

    def time_at(self, offset_s: float) -> datetime | None:
        """UTC of a place in the file."""
        stretch = next(
            (s for s in self.stretches[::-1] if s.first <= offset_s * self.rate_hz), self.stretches[0]
        )
        return stretch.start and stretch.start + timedelta(seconds=offset_s - stretch.first / self.rate_hz)

    def only_channel(self, channel: int) -> Recording:
        if not 1 <= channel <= self.channels:
            raise SpyhopError(f"{self.path}: has {self.channels} channels, and so no channel {channel}")
        return self if self.whole else replace(self, channels=1, channel=channel, whole=self)

    def blocks(
        self, seconds: float | None = None, *, start_s: float = 0.0, end_s: float | None = None
    ) -> Iterator[Block]:
        """Blocks of `seconds` each; by default, of the size that is fastest."""
        step = min(self._block_samples, BLOCK_S * self.rate_hz)
        step = step if seconds is None else max(round(seconds * self.rate_hz), 1)
        first = max(round(start_s * self.rate_hz), 0)
        last = self.samples if end_s is None else min(round(end_s * self.rate_hz), self.samples)
        for stretch in self.stretches:
            position, stop = max(first, stretch.first), min(last, stretch.first + stretch.samples)
            for samples in self._decode(position, stop, step):
                into = timedelta(seconds=(position - stretch.first) / self.rate_hz)
                after_gap = position == stretch.first > first
                yield Block(samples, self.rate_hz, stretch.start and stretch.start + into, after_gap)
                position += len(samples)

    def read(self, start_s: float = 0.0, seconds: float | None = None) -> Floats:
        """(samples, channels): as much of that span as the file holds."""
        first = round(start_s * self.rate_hz)
        last = self.samples if seconds is None else min(first + round(seconds * self.rate_hz), self.samples)
        pieces = list(self._decode(max(first, 0), last, 8 * self._block_samples))
        return (
            pieces[0] if len(pieces) == 1 else np.concatenate([np.empty((0, self.channels), "f4"), *pieces])
        )

    def _decode(self, position: int, stop: int, step: int) -> Iterator[Floats]:
        if position >= stop:
            return
        try:
            for samples in self.decoder.decode(self.path, position, stop - position, step):
                if self.decoder.floating and not np.isfinite(samples).all():
                    at_s = (position + np.isfinite(samples).all(axis=1).argmin()) / self.rate_hz
                    raise SpyhopError(f"{self.path}: holds NaN or infinite samples, first at {at_s:.3f} s")
                yield samples[:, [self.channel - 1]] if self.channel else samples
                position += len(samples)
        except OSError as error:
            raise SpyhopError(f"{self.path}: {error.strerror}") from error
        allowed = LOSSY_SHORTFALL_S * self.rate_hz if getattr(self.decoder, "lossy", False) else 0
        if position < stop and position < self.samples - allowed:
            raise SpyhopError(
                f"{self.path}: cut short or damaged: only {position / self.rate_hz:.1f} s "
                f"of its {self.seconds:.1f} s can be read"
            )


def open_recording(
    path: Path | str, *, timezone: str | None = None, time_format: str | None = None
) -> Recording:
    """Reads the header alone. `timezone` is for times that state none; `time_format` is as in strptime."""
    path = path if isinstance(path, Path) else Path(path)
    zone = None if timezone is None else zone_named(timezone)
    notes: list[str] = []
    try:
        wave = _wave(path)
        if wave and wave.sample_type:
            decoder: Decoder = Pcm(wave.sample_type, wave.offset, wave.channels)
            rate_hz, channels, samples, chunks = wave.rate_hz, wave.channels, wave.samples, wave.chunks
            if wave.claimed_samples != samples:
                notes.append(
                    "the header is unfinished or stale; the whole file was read"
                    if not samples < wave.claimed_samples
                    else "the file is shorter than its header says; what it holds was read"
                )
        else:
            if wave and wave.claimed_samples < wave.samples:
                raise ValueError("the header of this compressed WAV is unfinished; convert it with ffmpeg")
            from spyhop.recordings.compressed import describe

            decoder, rate_hz, channels, samples, comment = describe(path, notes)
            chunks = wave.chunks if wave else {b"LIST": comment.encode()}
        if not samples:
            raise ValueError("holds no audio")
        if rate_hz > MAX_RATE_HZ or channels > MAX_CHANNELS:
            raise ValueError(f"the header is damaged: {channels} channels at {rate_hz} Hz")
    except OSError as error:
        raise SpyhopError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise SpyhopError(f"{path}: {error}") from error

    segments = harp_segments(wave, notes) if wave else []
    claims = [*(("HARP header", time) for _, time in segments[:1]), *stated_times(path, chunks, notes)]
    others = (("name", time_in_name(path, time_format, notes)), ("broadcast header", broadcast_time(chunks)))
    start = settle(path, claims + [(source, time) for source, time in others if time], zone, notes)
    stretches = _stretches(segments, rate_hz, samples) if segments else (Stretch(0, samples, start),)
    return Recording(path, rate_hz, channels, samples, stretches, tuple(notes), decoder)


def _wave(path: Path) -> Wave | None:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise ValueError("is a folder, or one that cannot be listed")
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("is not an ordinary file")
    if not status.st_size:
        raise ValueError("the file is empty")
    with path.open("rb") as file:
        return read_wave(file, status.st_size)


def _stretches(segments: list[tuple[int, datetime]], rate_hz: int, samples: int) -> tuple[Stretch, ...]:
    kept = segments[:1]
    for first, time in segments[1:]:
        if abs((time - kept[-1][1]).total_seconds() - (first - kept[-1][0]) / rate_hz) > SEGMENT_TOLERANCE_S:
            kept.append((first, time))
    ends = [first for first, _ in kept[1:]] + [samples]
    return tuple(Stretch(first, end - first, time) for (first, time), end in zip(kept, ends, strict=True))
