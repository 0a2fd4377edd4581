"""Runs one model over a piece, so that its scores are those of the uncut stream."""

import math

import numpy as np
from numpy.typing import NDArray

from spyhop.arrays import Array
from spyhop.blocks import Block, Floats
from spyhop.detector import OFFLINE_DELAY_S, Detector
from spyhop.evidence import Scores
from spyhop.frontend import framing
from spyhop.model import Model

TRACK = np.dtype(
    [
        ("time_s", "f8"),  # the middle of the look, which its tracks share
        ("bearing_deg", "f4"),
        ("within_deg", "f4"),
        ("elevation_deg", "f4"),
        ("clicks", "i4"),
        ("at_once", "i4"),  # tracks of this look that overlap in time
    ]
)
LOOK_S = 20.0  # the detector keeps click snippets for about this long
LOOK_BELOW = 2.0  # logits under the model's threshold that still earn a look, so that it can be lowered
SETTLING_S = 1.0  # of the decimator


def reach_s(model: Model) -> tuple[float, float]:
    """How much audio before and after it a score depends on."""
    front = model.front_end
    before = model.context + (front.memory + 1) * front.group
    after = (model.lag + 1) * model.stride + front.group
    return before * front.hop_s + SETTLING_S, after * front.hop_s + front.frame_s + SETTLING_S


def context_s(model: Model) -> float:
    return max(reach_s(model)) + 1.1 * math.lcm(model.front_end.group, model.stride) * model.front_end.hop_s


class Scorer:
    """Positions are samples from the piece's start, which lies `into` its file."""

    def __init__(
        self, model: Model, rate_hz: int, into: int, before: int, body: int, array: Array | None
    ) -> None:
        at = framing(model.front_end, rate_hz)
        grid = math.lcm(model.front_end.group, model.stride) * at.hop * at.factor
        lead, tail = (round(seconds * rate_hz) for seconds in reach_s(model))
        self.first = max((into - lead) // grid, -((before - into) // grid)) * grid - into
        self.last = body + tail
        self._model, self._rate_hz, self._array = model, rate_hz, array
        self._step = model.stride * at.hop * at.factor
        self._detector = Detector([model], keep_evidence=array is not None, delay_s=OFFLINE_DELAY_S)
        self._logits: list[Floats] = [np.zeros(0, "f4")]
        self._tracks: list[tuple] = []
        self._looked_s, self._looked = 0.0, 0

    def push(self, samples: Floats) -> None:
        for second in (
            np.array_split(samples, -(-len(samples) // self._rate_hz)) if self._array else [samples]
        ):
            self._logits += [s.logits for s in self._detector.push(Block(second, self._rate_hz)).scores]
            if self._array and self._detector.seconds - self._looked_s >= LOOK_S:
                self._look()

    def finish(self, heard: int) -> tuple[Scores, NDArray]:
        """The scores that start in the first `heard` samples, and the bearing tracks."""
        self._logits += [scores.logits for scores in self._detector.finish().scores]
        if self._array:
            self._look()
        skipped, kept = -(self.first // self._step), -((self.first - heard) // self._step)
        start_s, step_s = (self.first + skipped * self._step) / self._rate_hz, self._step / self._rate_hz
        tracks = np.array(self._tracks, TRACK)
        tracks = tracks[(tracks["time_s"] >= 0) & (tracks["time_s"] < heard / self._rate_hz)]
        return Scores(
            self._model.species, start_s, step_s, np.concatenate(self._logits)[skipped:kept]
        ), tracks

    def _look(self) -> None:
        from spyhop.bearings import locate

        now_s, floor = self._detector.seconds, self._model.rule.logit - LOOK_BELOW
        if any((logits >= floor).any() for logits in self._logits[self._looked :]):
            snippets = [clip for clip in self._detector.evidence().snippets if clip.start_s >= self._looked_s]
            found = locate(snippets, self._array)
            time_s = self.first / self._rate_hz + (self._looked_s + now_s) / 2
            self._tracks += [
                (time_s, t.bearing_deg, t.within_deg, t.elevation_deg, len(t.clicks), found.track_count)
                for t in found.tracks
            ]
        self._looked_s, self._looked = now_s, len(self._logits)
