"""Blocks in; scores, detections and encounters out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np

from spyhop.blocks import Block
from spyhop.encounters import Detection, Encounter, Presence, Tracker
from spyhop.engine import Engine, engine_named
from spyhop.errors import SpyhopError
from spyhop.evidence import Evidence, Scores
from spyhop.model import DEFAULT_SPECIES, Model, load_model

HIGHEST_RATE_HZ = 2_000_000
OFFLINE_DELAY_S = 120  # long enough that the networks' context is little of each run


@dataclass(frozen=True)
class Findings:
    scores: list[Scores] = field(default_factory=list)
    detections: list[Detection] = field(default_factory=list)  # that have ended
    encounters: list[Encounter] = field(default_factory=list)  # the state of each that began or grew


class Detector:
    """Times are seconds since the first sample, counting gaps where the blocks' times tell their length.

    After a gap, or a change of rate or channels, listening starts afresh while encounters carry on.
    Findings may come up to `delay_s` of audio late, which saves running the networks over their context as often.
    """

    def __init__(
        self,
        models: Sequence[Model | Path | str] = DEFAULT_SPECIES,
        *,
        engine: str | type[Engine] = "onnx",
        keep_evidence: bool = False,
        delay_s: float = 0,
    ) -> None:
        self.models = [model if isinstance(model, Model) else load_model(model) for model in models]
        self._trackers = {model.species: Tracker(model.rule) for model in self.models}
        if len(self._trackers) < len(self.models):
            raise SpyhopError("two of the models are for the same species: give one of them")
        self._presences = {model.species: Presence(model.rule) for model in self.models}
        kind = engine_named(engine) if isinstance(engine, str) else engine
        self._make_engine = partial(kind, keep_evidence=keep_evidence, delay_s=delay_s)
        self._engine: Engine | None = None
        self._shape = (1, 0)  # rate and channels
        self._since_s, self._samples = 0.0, 0  # when this stretch of listening began, and its length
        self._origin: datetime | None = None
        self._earlier: Evidence | None = None

    @property
    def seconds(self) -> float:
        """The time of the end of the last block."""
        return self._since_s + self._samples / self._shape[0]

    def time_of(self, seconds: float) -> datetime | None:
        """By the clock of the latest block that had a time."""
        return self._origin + timedelta(seconds=seconds) if self._origin else None

    def heard_at(self, rate_hz: int) -> list[Model]:
        return [model for model in self.models if rate_hz >= model.lowest_rate_hz]

    def presence(self, species: str) -> float:
        """The strongest evidence so far, from 0 to 1."""
        return self._presences[species].value

    def push(self, block: Block) -> Findings:
        samples = np.asarray(block.samples, np.float32)
        samples = samples[:, None] if samples.ndim == 1 else samples
        if samples.ndim != 2 or not 0 < samples.shape[1] <= 1024 or not 0 < block.rate_hz <= HIGHEST_RATE_HZ:
            raise SpyhopError(
                f"a block is (samples, channels) at up to {HIGHEST_RATE_HZ:,} Hz, "
                f"not {samples.shape} at {block.rate_hz:,} Hz"
            )
        if not np.isfinite(np.vdot(flat := samples.ravel(order="K"), flat)):
            raise SpyhopError("a block holds NaN, infinite or absurdly large samples")
        findings = Findings()
        if block.after_gap or self._shape != (block.rate_hz, samples.shape[1]):
            findings = self.finish()
            expected = self.time_of(self.seconds)
            if block.after_gap and block.start and expected:
                self._since_s += max(0.0, (block.start - expected).total_seconds())
            self._shape = (block.rate_hz, samples.shape[1])
            if models := self.heard_at(block.rate_hz):
                self._engine = self._make_engine(models, *self._shape)
        if block.start:
            self._origin = block.start - timedelta(seconds=self.seconds)
        self._samples += len(samples)
        if self._engine:
            self._follow(self._engine.push(samples), findings)
        return findings

    def finish(self) -> Findings:
        """Judges what is left of the stream. A later block starts a new stretch."""
        findings = Findings()
        if self._engine:
            self._follow(self._engine.finish(), findings)
            if findings.encounters or not self._earlier or self._samples > 10 * self._shape[0]:
                self._earlier = self._engine.evidence().later_by(self._since_s)
        for tracker in self._trackers.values():
            findings.detections.extend(tracker.finish())
        self._engine, self._since_s, self._samples, self._shape = None, self.seconds, 0, (1, 0)
        return findings

    def evidence(self) -> Evidence:
        """What is held of the recent past. Just after a gap, that is what came before it."""
        if self._engine and not self._earlier:
            return self._engine.evidence().later_by(self._since_s)
        return self._earlier or Evidence()

    def _follow(self, scored: list[Scores], findings: Findings) -> None:
        ended_before_gap = bool(findings.encounters)
        for scores in scored:
            scores = replace(scores, start_s=scores.start_s + self._since_s)
            detections, encounters = self._trackers[scores.species].push(scores)
            self._presences[scores.species].push(scores)
            findings.scores.append(scores)
            findings.detections.extend(detections)
            findings.encounters.extend(encounters)
        if self._samples > 3 * self._shape[0] and not ended_before_gap:
            self._earlier = None
