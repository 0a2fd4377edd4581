"""FLAC, AIFF, MP3 and the rest, through libsndfile. Only such files pay for importing it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock

import numpy as np
import soundfile

from spyhop.blocks import Floats
from spyhop.recordings.decoding import to_floats

INTEGERS = {"PCM_S8": "i2", "PCM_U8": "i2", "PCM_16": "i2", "PCM_24": "i4", "PCM_32": "i4"}
UNKNOWN_LENGTH = 1 << 60
UNFINISHED = re.compile(r"(?:SSND|data|Data Size) *: \d+ \(should be|(?i:end.of.stream (?:bit|flag))")
SALVAGE_STEP = 1024
COUNTING_STEP = 1 << 16
RUN_UP = 1 << 16  # samples; at the lowest bit rate, a frame may borrow from 50,000 before it
_STANDARD_ERROR = Lock()


class _Sequential(soundfile.SoundFile):
    def seekable(self) -> bool:
        return False  # or soundfile seeks after each read, which slows FLAC and puts clicks into MP3


def _run_up(file: _Sequential, first: int) -> None:
    """An MP3 frame borrows bytes from earlier ones, so the first few after a seek decode wrongly.

    libmpg123 says so on standard error, and libsndfile cannot stop it. Those frames are dropped, and their lines too.
    """
    start = max(0, first - RUN_UP)
    with _STANDARD_ERROR, TemporaryFile() as said, os.fdopen(os.dup(2), "wb") as real:
        os.dup2(said.fileno(), 2)
        try:
            file.seek(start)
            file.read(first - start, "float32")
        finally:
            os.dup2(real.fileno(), 2)
        said.seek(0)
        real.writelines(line for line in said if b"libmpg123" not in line)


@dataclass(frozen=True)
class Sndfile:
    sample_type: str
    lossy: bool

    @property
    def floating(self) -> bool:
        return self.sample_type[0] == "f"

    def decode(self, path: Path, first: int, count: int, step: int) -> Iterator[Floats]:
        """Stops early where the file is damaged."""
        done = 0
        try:
            with _Sequential(os.fsencode(path)) as file:
                buffer = np.empty((min(step, count), file.channels), self.sample_type)
                if first and file.format == "MP3":
                    _run_up(file, first)
                elif first:
                    file.seek(first)
                for done in range(0, count, step):
                    values = file.read(out=buffer[: min(step, count - done)])
                    if not len(values):
                        return
                    yield to_floats(values)
        except soundfile.LibsndfileError:
            if step > SALVAGE_STEP:  # the block that failed may start with good audio
                yield from self.decode(path, first + done, count - done, SALVAGE_STEP)


def describe(path: Path, notes: list[str]) -> tuple[Sndfile, int, int, int, str]:
    """Decoder, rate, channels, samples and the comment. Raises ValueError with the cause."""
    try:
        with _Sequential(os.fsencode(path)) as file:
            decoder = Sndfile(INTEGERS.get(file.subtype, "f4"), lossy=file.format in ("MP3", "OGG"))
            rate_hz, channels, samples, comment = file.samplerate, file.channels, file.frames, file.comment
            if UNFINISHED.search(file.extra_info):  # libsndfile tells of this only in its log
                notes.append("the file is cut short or unfinished; what it holds was read")
    except soundfile.LibsndfileError as error:
        raise ValueError("not audio of a known format (WAV, RF64, W64, FLAC, AIFF, MP3 or Ogg)") from error
    if samples >= UNKNOWN_LENGTH:  # the recorder never came back to write the length
        samples = sum(map(len, decoder.decode(path, 0, UNKNOWN_LENGTH, COUNTING_STEP)))
    return decoder, rate_hz, channels, samples, comment
