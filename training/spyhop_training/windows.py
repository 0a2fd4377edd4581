"""Scores a labelled recording, and cuts it into the windows that count as one whale or one other sound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop.encounters import Rule, Tracker, strongest
from spyhop.evidence import Scores
from spyhop_training.bank import mono
from spyhop_training.labelled import Labelled
from spyhop_training.recipe import Recipe
from spyhop_training.scorers import Scorer

PART_VALUES = 50_000_000  # samples read at once; a longer recording is scored in parts
MOST_PART_S = 1800


@dataclass(frozen=True)
class Judged:
    """One part of one recording, as one scorer heard it."""

    item: Labelled
    whales: NDArray  # a score for each window with the species
    whale_peaks: NDArray  # the highest single score in each of those
    others: NDArray  # a score for each window without it
    quiet: Scores  # all the steps without it
    false_peaks: NDArray  # the highest of those in each call's length

    @property
    def quiet_s(self) -> float:
        return len(self.quiet.logits) * self.quiet.step_s


def _windows(logits: Floats, steps: float) -> list[Floats]:
    return np.array_split(logits, max(1, round(len(logits) / max(steps, 1)))) if len(logits) else []


def _judge(item: Labelled, scores: Scores, rule: Rule, recipe: Recipe) -> Judged:
    logits, step_s = scores.logits, scores.step_s
    if item.calls is None:  # a clip's length at a time, by presence
        calls = _windows(logits, recipe.clip_s / step_s)
        values = np.array([strongest(window, rule.steps) for window in calls])
        calls, quiet = (calls, logits[:0]) if item.present else ([], logits)
        whales, others = (values, values[:0]) if item.present else (values[:0], values)
    else:  # a call's length at a time, by the highest score
        centres_s = scores.start_s + (np.arange(len(logits)) + 0.5) * step_s

        def near(span: tuple[float, float], margin_s: float) -> slice:
            return slice(*np.searchsorted(centres_s, (span[0] - margin_s, span[1] + margin_s)))

        calls = [
            window for span in item.calls if len(window := logits[near(span, max(step_s, recipe.call_s / 2))])
        ]
        free = np.ones(len(logits), bool)
        for span in item.calls + item.unsure:
            free[near(span, 2 * recipe.call_s)] = False
        quiet, whales = logits[free], np.array([window.max() for window in calls])
        others = np.array([window.max() for window in _windows(quiet, 2 * recipe.call_s / step_s)])
    peaks = [
        np.array([w.max() for w in windows]) for windows in (calls, _windows(quiet, recipe.call_s / step_s))
    ]
    return Judged(item, whales, peaks[0], others, replace(scores, logits=quiet), peaks[1])


def judge(item: Labelled, scorers: Sequence[Scorer], recipe: Recipe) -> list[list[Judged]]:
    """For each part, each scorer's."""
    recording = item.recording
    longest_s = min(MOST_PART_S, PART_VALUES / recording.rate_hz / recording.channels)
    starts_s, part_s = np.linspace(
        0, recording.seconds, int(recording.seconds / longest_s) + 1, False, retstep=True
    )
    parts = []
    for start_s in starts_s.tolist():
        audio = mono(recording, start_s, float(part_s))
        if len(audio) >= (recipe.front_end.frame_s + recipe.front_end.hop_s) * recording.rate_hz:
            scored = [replace(scorer.score(audio, recording.rate_hz), start_s=start_s) for scorer in scorers]
            parts.append(
                [_judge(item, s, scorer.rule, recipe) for s, scorer in zip(scored, scorers, strict=True)]
            )
    return parts


def false_presence(judged: Sequence[Judged], rule: Rule, period_s: float = 900) -> tuple[int, int]:
    """Of the periods of whale-free audio, joined site by site: how many give an encounter, and how many there are."""
    alerts = periods = 0
    for site in {part.item.site for part in judged}:
        own = [part.quiet for part in judged if part.item.site == site]
        logits = np.concatenate([scores.logits for scores in own])
        for period in _windows(logits, period_s / own[0].step_s):
            alerts += bool(Tracker(rule).push(replace(own[0], start_s=0, logits=period))[1])
            periods += 1
    return alerts, periods
