"""Reads recordings as recorders leave them. Every command uses this one reader."""

from spyhop.recordings.finding import find_recordings, open_all
from spyhop.recordings.names import check_time_options, zone_named
from spyhop.recordings.recording import Recording, Stretch, open_recording
from spyhop.recordings.streams import follows, in_order, joined

__all__ = [
    "Recording",
    "Stretch",
    "check_time_options",
    "find_recordings",
    "follows",
    "in_order",
    "joined",
    "open_all",
    "open_recording",
    "zone_named",
]
