"""Single calls, cut to one length for a classifier, and the type that it gives each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from spyhop.errors import SpyhopError
from spyhop.frontend import BACKGROUND, FrontEnd, Levels, levels_of
from spyhop.labels import read_labels
from spyhop.model import Model
from spyhop.recordings import Recording, open_all
from spyhop_training.bank import mono
from spyhop_training.label_tables import channels_matter, own_labels
from spyhop_training.labelled import Labelled, Spans

LONGEST_S = 60  # of one call
COLUMNS = ("file", "start_s", "end_s", "time_utc", "call_type", "score")


@dataclass(frozen=True)
class Call:
    recording: Recording
    start_s: float
    end_s: float
    name: str = ""
    channel: int | None = None  # from 1; without one, the listener chooses

    def levels(self, front_end: FrontEnd, frames: int) -> Levels:
        """With what surrounds it. A short one stands in the middle of background; a long one gives its loudest part."""
        if self.end_s - self.start_s > LONGEST_S:
            raise SpyhopError(
                f"{self.recording.path}: {self.end_s - self.start_s:.0f} s is too long for one call, which is "
                f"at most {LONGEST_S} s; give a table of the calls in it"
            )
        margin_s = max(0, frames * front_end.hop_s + front_end.frame_s - (self.end_s - self.start_s)) / 2
        from_s = max(0, self.start_s - margin_s)
        heard = self.recording.only_channel(self.channel) if self.channel else self.recording
        audio = mono(heard, from_s, self.end_s + margin_s - from_s)
        levels = levels_of(audio, self.recording.rate_hz, front_end)
        if not len(levels):
            raise SpyhopError(f"{self.recording.path}: holds no call at {self.start_s:g} s: it ends too soon")
        if (missing := frames - len(levels)) >= 0:
            return np.pad(
                levels, ((missing // 2, missing - missing // 2), (0, 0)), constant_values=BACKGROUND
            )
        first = int(np.convolve(levels.max(axis=1).astype(int), np.ones(frames, int), "valid").argmax())
        return levels[first : first + frames]


def calls_in(recording: Recording, spans: Spans | None = None, names: Sequence[str] = ()) -> Iterator[Call]:
    """With no spans, the whole recording is one call."""
    for index, span in enumerate(((0, recording.seconds),) if spans is None else spans):
        yield Call(recording, *span, names[index] if names else "")


def labelled_calls(items: Sequence[Labelled]) -> list[Call]:
    """A whole file that has several names is no one call."""
    clear = (item for item in items if item.present and (item.calls or len(item.names) < 2))
    return [call for item in clear for call in calls_in(item.recording, item.calls, item.names)]


def chances(model: Model, call: Call) -> NDArray:
    """For each of the model's types, from its highest logit through the call."""
    if call.recording.rate_hz < model.lowest_rate_hz:
        raise SpyhopError(
            f"{call.recording.path}: the classifier needs a sample rate of {model.lowest_rate_hz:,} Hz or more, "
            f"not {call.recording.rate_hz:,}"
        )
    levels = call.levels(model.front_end, model.card["frames"])
    return softmax(model.score_levels(levels).logits.max(axis=0))


def classified(
    model: Model, paths: Sequence[Path], table: Path | None
) -> tuple[list[list[object]], list[SpyhopError]]:
    """A row of `COLUMNS` for each call. A bad file or call gives an error, and the rest go on."""
    recordings, errors = open_all(paths)
    rows = []
    for call in _found(recordings, table) if recordings else ():
        try:
            rows.append(_row(model, call))
        except SpyhopError as error:
            errors.append(error)
    return rows, errors


def _found(recordings: list[Recording], table: Path | None) -> list[Call]:
    if not table:
        return [call for recording in recordings for call in calls_in(recording)]
    labels = read_labels(table)
    if len(recordings) > 1 and any(label.file is None and label.start_utc is None for label in labels):
        raise SpyhopError(
            f"{table}: names no recording; give it with its own one alone, or add a file column"
        )
    calls = []
    for recording, own in zip(recordings, own_labels(recordings, labels, table), strict=True):
        pinned = channels_matter(recording, own)
        calls += [Call(recording, v.start_s, v.end_s, channel=v.channel if pinned else None) for v in own]
    if labels and not calls:
        raise SpyhopError(f"{table}: none of its rows is for one of these recordings")
    return calls


def _row(model: Model, call: Call) -> list[object]:
    found, times = chances(model, call), (round(call.start_s, 3), round(call.end_s, 3))
    best = model.types[found.argmax()], round(float(found.max()), 4)
    return [call.recording.path, *times, call.recording.time_at(call.start_s), *best]
