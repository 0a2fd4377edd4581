"""Start times that recorders write inside a file or beside it."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from spyhop.errors import SpyhopError
from spyhop.recordings.names import zone_named
from spyhop.recordings.riff import Wave

MAX_SIDECAR_BYTES = 1_000_000
AUDIOMOTH = re.compile(rb"Recorded at (\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)/(\d\d)/(\d{4}) \((UTC[-+:\d]*)\)")
GUANO = re.compile(rb"^\s*Timestamp\s*:\s*([^\r\n\0]+)", re.MULTILINE)
SOUNDTRAP = re.compile(rb'SamplingStartTimeUTC="([^"]*)"')
BEXT_DATE = slice(320, 338)
HARP_HEADER_BYTES = 56
HARP_SEGMENT = struct.Struct("<6BHII16x")  # date and time, milliseconds, offset and length in bytes


def stated_times(path: Path, chunks: dict[bytes, bytes], notes: list[str]) -> Iterator[tuple[str, datetime]]:
    """Each source with its time, most trusted first. A time is naive where its source states no zone."""
    for source, read in (("SoundTrap log", _soundtrap), ("GUANO", _guano), ("AudioMoth comment", _audiomoth)):
        try:
            if time := read(path, chunks):
                yield source, time
        except ValueError, OSError, SpyhopError:
            notes.append(f"the time in its {source} cannot be read")


def broadcast_time(chunks: dict[bytes, bytes]) -> datetime | None:
    """Editors stamp this with the time of export, so it is trusted least."""
    with suppress(KeyError, ValueError):
        year, month, day, hour, minute, second = struct.unpack(
            "4sx2sx2s2sx2sx2s", chunks[b"bext"][BEXT_DATE].ljust(18)
        )
        if int(year) > 1970:
            return datetime(int(year), int(month), int(day), int(hour), int(minute), int(second))  # noqa: DTZ001
    return None


def harp_segments(wave: Wave, notes: list[str]) -> list[tuple[int, datetime]]:
    """First sample and time of each segment. HARP clocks keep UTC."""
    table = wave.chunks.get(b"harp", b"")[HARP_HEADER_BYTES:]
    segments, first = [], 0
    for year, month, day, hour, minute, second, ms, _, length in HARP_SEGMENT.iter_unpack(
        table[: len(table) - len(table) % HARP_SEGMENT.size]
    ):
        if first >= wave.samples or not wave.sample_type:
            break
        try:
            time = datetime(2000 + year, month, day, hour, minute, second, tzinfo=UTC)
        except ValueError:
            notes.append("the times in its HARP header cannot be read")
            return []
        if samples := length // (wave.channels * int(wave.sample_type[1])):
            segments.append((first, time + timedelta(milliseconds=ms)))
        first += samples
    return segments


def _soundtrap(path: Path, chunks: dict[bytes, bytes]) -> datetime | None:
    log = str(path).removesuffix(path.suffix) + ".log.xml"
    if not os.access(log, os.F_OK):  # a tenth of what pathlib costs, for each of 100,000 files
        return None
    with Path(log).open("rb") as file:
        match = SOUNDTRAP.search(file.read(MAX_SIDECAR_BYTES))  # the audio's entry comes before the clicks'
    return datetime.fromisoformat(match[1].decode()).replace(tzinfo=UTC) if match else None


def _guano(path: Path, chunks: dict[bytes, bytes]) -> datetime | None:
    match = GUANO.search(chunks.get(b"guan", b""))
    return datetime.fromisoformat(match[1].decode().strip()) if match else None


def _audiomoth(path: Path, chunks: dict[bytes, bytes]) -> datetime | None:
    if not (match := AUDIOMOTH.search(chunks.get(b"LIST", b""))):
        return None
    clock, day, month, year, zone = (field.decode() for field in match.groups())
    return datetime.fromisoformat(f"{year}-{month}-{day}T{clock}").replace(tzinfo=zone_named(zone))
