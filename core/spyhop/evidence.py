"""What a detector engine remembers, and shore validates from. It is no more than a PIC32 can hold.

Times are seconds since the first sample that the engine was given.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spyhop.blocks import Floats

SNIPPETS = 40
SNIPPET_S = 0.008
CLICK_FRAMES_S = 10.0
LOW_AUDIO_S = 60.0
SCORES_S = 120.0


@dataclass(frozen=True)
class Scores:
    """Step `i` judges the audio from `start_s + i * step_s` for `step_s`."""

    species: str
    start_s: float
    step_s: float
    logits: Floats  # (steps,)

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.logits) * self.step_s


@dataclass(frozen=True)
class Clip:
    start_s: float
    rate_hz: float
    samples: NDArray[np.int16]  # (samples, channels), at any gain that its channels share


@dataclass(frozen=True)
class Frames:
    """Output of a model's front end: each band's level above its background."""

    start_s: float
    step_s: float
    levels: NDArray[np.uint8]  # (frames, bands)


@dataclass(frozen=True)
class Evidence:
    scores: tuple[Scores, ...] = ()  # one for each species
    snippets: tuple[Clip, ...] = ()  # all channels round the strongest recent clicks, oldest first
    click_frames: Frames | None = None  # of the sperm whale model
    low_audio: Clip | None = None  # the listening channel at about 200 Hz
    audio: Clip | None = None  # a few seconds to listen to; only a Linux node has it

    def later_by(self, seconds: float) -> Evidence:
        def moved(part: Any) -> Any:
            return part and replace(part, start_s=part.start_s + seconds)

        whole = (moved(self.click_frames), moved(self.low_audio), moved(self.audio))
        return Evidence(tuple(map(moved, self.scores)), tuple(map(moved, self.snippets)), *whole)
