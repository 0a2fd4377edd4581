"""Spectrograms of detections. They are kept, so that a report can be made again without the audio."""

import base64
import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.image import imsave
from numpy.lib.stride_tricks import sliding_window_view

from spyhop.channels import Listener
from spyhop.decimation import Decimator
from spyhop.errors import SpyhopError
from spyhop.recordings import open_recording
from spyhop_survey.results import Results
from spyhop_survey.review import Check
from spyhop_survey.store import Store, write_whole

VIEWS = {"sperm": (10.0, 0.004, (0.0, 24_000.0)), "fin": (80.0, 1.28, (8.0, 40.0))}  # seconds, frame and band
WIDTH, HEIGHT = 720, 96
RANGE_DB = 27


@dataclass(frozen=True)
class Picture:
    check: Check
    source: str  # a data URL
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float

    def across(self, time_s: float) -> float:
        """As a percentage from the left."""
        return round(float(np.clip((time_s - self.start_s) / (self.end_s - self.start_s), 0, 1)) * 100, 2)

    def up(self, hz: float) -> float:
        return round((hz - self.low_hz) / (self.high_hz - self.low_hz) * 100, 2)


class Gallery:
    def __init__(self, results: Results, store: Store) -> None:
        self._results, self._folder = results, store.folder / "pictures"
        self._files = {file.name: file for file in results.manifest.files}

    def picture(self, check: Check) -> Picture | None:
        """None where it was not kept and the audio is out of reach."""
        file, heard = self._files.get(check.file), self._results.species.get(check.species)
        if not (file and heard):
            return None
        top_hz = heard.model.band_hz[1]
        seconds, frame_s, (low_hz, high_hz) = VIEWS.get(
            check.species, (10.0, min(1, 64 / top_hz), (0.0, top_hz))
        )
        start_s = max(0.0, min((check.start_s + check.end_s - seconds) / 2, file.seconds - seconds))
        view = (start_s, min(start_s + seconds, file.seconds), low_hz, min(high_hz, file.rate_hz / 2))
        kept = self._folder / f"{hashlib.sha256(repr((file, view)).encode()).hexdigest()[:24]}.png"
        try:
            content = _draw(Path(self._results.manifest.folder) / file.name, frame_s, *view)
            self._folder.mkdir(exist_ok=True)
            write_whole(kept, content)
        except SpyhopError:
            if not kept.exists():
                return None
            content = kept.read_bytes()
        return Picture(check, "data:image/png;base64," + base64.b64encode(content).decode(), *view)


def _draw(path: Path, frame_s: float, start_s: float, end_s: float, low_hz: float, high_hz: float) -> bytes:
    recording = open_recording(path)
    listener = Listener(recording.rate_hz, recording.channels)
    decimator = Decimator(max(1, int(recording.rate_hz / high_hz / 3)))
    pieces = [
        decimator.push(listener.push(b.samples)) for b in recording.blocks(start_s=start_s, end_s=end_s)
    ]
    audio = np.concatenate([*pieces, decimator.push(listener.finish()), decimator.finish()])
    if not len(audio):
        raise SpyhopError(f"{path}: has changed since the survey")
    rate_hz = recording.rate_hz / decimator.factor
    frame = round(frame_s * rate_hz)
    pooled = -(-3 * len(audio) // (frame * WIDTH))  # frames in a column, so that no click falls between two
    starts = np.linspace(0, len(audio) - 1, WIDTH * pooled).astype(int)
    frames = sliding_window_view(np.pad(audio - audio.mean(), frame // 2), frame)[starts]
    size = max(frame, round(HEIGHT * rate_hz / (high_hz - low_hz)))
    power = np.abs(np.fft.rfft(frames * np.hanning(frame).astype("f4"), size, norm="forward")) ** 2
    power = power[:, round(low_hz / rate_hz * size) : round(high_hz / rate_hz * size) + 1]
    power = power.reshape(WIDTH, pooled, -1).max(axis=1) + power.max() * 1e-12 + 1e-30
    background = np.median(power, axis=0)
    above_db = 10 * np.log10(power / np.maximum(background, np.percentile(background, 30)))
    top_db = max(RANGE_DB / 2, min(RANGE_DB * 1.5, above_db.max()))
    imsave(
        content := io.BytesIO(),
        above_db.T.round(),
        vmin=0,
        vmax=top_db,
        cmap="Greys",
        origin="lower",
        format="png",
    )
    return content.getvalue()
