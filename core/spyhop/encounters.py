"""From scores to detections, and from detections to encounters. Every engine's scores come through here."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spyhop.blocks import Floats
from spyhop.evidence import Scores

LONGEST_DETECTION_S = 30.0  # a dive's clicks come out in stretches, not all at its end


def probability(logit: float | np.floating) -> float:
    return 1 / (1 + math.exp(-max(-700.0, float(logit))))


@dataclass(frozen=True)
class Rule:
    """An encounter is `steps` scores at the threshold or above, in `calls` separate runs, within `window_s`."""

    threshold: float
    steps: int
    calls: int
    window_s: float
    quiet_s: float  # it is over when the rule has not been met for this long

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise ValueError("a threshold lies between 0 and 1")
        if not (1 <= self.calls <= self.steps and 0 < self.window_s <= 3600 and self.quiet_s > 0):
            raise ValueError("a rule needs 1 <= calls <= steps, window_s up to 3,600 and quiet_s above 0")

    @property
    def logit(self) -> float:
        return math.log(self.threshold / (1 - self.threshold))


@dataclass(frozen=True)
class Detection:
    species: str
    start_s: float
    end_s: float
    score: float  # its highest, from 0 to 1


@dataclass(frozen=True)
class Encounter:
    """Its species and `start_s` identify it for as long as it lasts."""

    species: str
    start_s: float  # of its first call
    raised_s: float  # when the calls first added up
    end_s: float  # of its latest call
    calls: int
    score: float


class Tracker:
    """Follows the scores of one species."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.encounter: Encounter | None = None  # the latest
        self._open: Detection | None = None
        self._runs = 0
        self._counted = 0  # runs up to this one belong to an encounter already
        self._hits: deque[tuple[float, int]] = (
            deque()
        )  # start and run of the window's steps over the threshold

    def push(self, scores: Scores) -> tuple[list[Detection], list[Encounter]]:
        """The detections that ended, and the state of each encounter that began or grew."""
        detections: list[Detection] = []
        encounters: dict[float, Encounter] = {}
        high = np.flatnonzero(scores.logits >= self.rule.logit)
        starts_s, ends_s = (
            np.round(scores.start_s + at * scores.step_s, 6).tolist() for at in (high, high + 1)
        )
        for start_s, end_s, logit in zip(starts_s, ends_s, scores.logits[high].tolist(), strict=True):
            run = self._open
            if run and start_s - run.end_s < scores.step_s / 2 and end_s - run.start_s <= LONGEST_DETECTION_S:
                self._open = Detection(run.species, run.start_s, end_s, max(run.score, probability(logit)))
            else:
                detections += self.finish()
                self._open = Detection(scores.species, start_s, end_s, probability(logit))
                self._runs += 1
            if encounter := self._count(self._open, start_s):
                self.encounter = encounters[encounter.start_s] = encounter
        if self._open and scores.end_s - self._open.end_s > scores.step_s / 2:
            detections += self.finish()
        return detections, list(encounters.values())

    def finish(self) -> list[Detection]:
        """Closes the detection under way."""
        ended, self._open = self._open, None
        return [ended] if ended else []

    def _count(self, run: Detection, step_s: float) -> Encounter | None:
        self._hits.append((step_s, self._runs))
        while self._hits[0][0] < run.end_s - self.rule.window_s and len(self._hits) > 1:
            self._hits.popleft()
        first_s, first_run = self._hits[0]
        if len(self._hits) < self.rule.steps or self._runs - first_run + 1 < self.rule.calls:
            return None
        new_calls = self._runs - max(self._counted, first_run - 1)
        self._counted = self._runs
        last = self.encounter
        if last is None or step_s - last.end_s > self.rule.quiet_s:
            return Encounter(run.species, first_s, run.end_s, run.end_s, max(1, new_calls), run.score)
        calls, score = last.calls + new_calls, max(last.score, run.score)
        return Encounter(last.species, last.start_s, last.raised_s, run.end_s, calls, score)


def strongest(windows: Floats, steps: int) -> float:
    """The mean of the `steps` highest logits, in the best of one or more windows."""
    return float(np.sort(windows)[..., -steps:].mean(axis=-1, dtype=np.float64).max())


class Presence:
    """The strongest evidence so far: the best mean of the rule's `steps` highest logits in any one window."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._recent: Floats = np.zeros(0, np.float32)
        self._best = -math.inf

    def push(self, scores: Scores) -> None:
        logits = np.concatenate([self._recent, scores.logits])
        width = max(self.rule.steps, round(self.rule.window_s / scores.step_s))
        self._recent = logits[-width:]
        if len(logits) >= self.rule.steps and strongest(logits, self.rule.steps) > self._best:
            for start in range(0, max(1, len(logits) - width + 1), 1024):
                windows = sliding_window_view(logits[start : start + 1023 + width], min(width, len(logits)))
                self._best = max(self._best, strongest(windows, self.rule.steps))

    @property
    def value(self) -> float:
        if 0 < len(self._recent) < self.rule.steps:
            return probability(self._recent.mean())
        return probability(self._best) if len(self._recent) else 0.0


def presence_of(scores: Scores, rule: Rule) -> float:
    presence = Presence(rule)
    presence.push(scores)
    return presence.value
