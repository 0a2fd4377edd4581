"""A label, and the recording that it belongs to."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath

from spyhop.recordings import Recording
from spyhop.recordings.finding import ENDINGS


@dataclass(frozen=True)
class Label:
    file: str | None  # as its table gives it, with forward slashes
    start_s: float  # from the start of that file
    end_s: float
    name: str
    low_hz: float | None = None
    high_hz: float | None = None
    start_utc: datetime | None = None
    weak: bool = False  # the sound is somewhere in the span, and need not fill it
    channel: int = 1  # as Raven counts them


def labels_in(recording: Recording, labels: Iterable[Label]) -> list[Label]:
    """Those that name the recording (with any audio ending) or no file, and those whose UTC falls in it."""
    stem, start, end = file_key(recording.path.name), recording.start, recording.end
    found = []
    for label in labels:
        if label.file is not None and file_key(label.file) == stem:
            found.append(label)
        elif label.start_utc and start and end:
            first_s = (label.start_utc - start).total_seconds()
            last_s = first_s + label.end_s - label.start_s
            if first_s < recording.seconds and (last_s > 0 or first_s == 0):
                found.append(replace(label, start_s=max(first_s, 0), end_s=min(last_s, recording.seconds)))
        elif label.file is None:
            found.append(label)
    return found


def file_key(file: str) -> str:
    """The same for every way in which a table may name one recording."""
    path = PurePosixPath(unicodedata.normalize("NFC", file).casefold())
    return path.stem if path.suffix in ENDINGS else path.name
