"""Every figure for a set of scorers on held-out recordings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy import signal

from spyhop.blocks import Floats
from spyhop.encounters import Rule, probability
from spyhop.progress import progress
from spyhop_training import metrics
from spyhop_training.bank import mono
from spyhop_training.labelled import Labelled
from spyhop_training.recipe import Recipe
from spyhop_training.scorers import Scorer
from spyhop_training.windows import Judged, false_presence, judge

FALSE_PER_HOUR = 20
SNRS_DB = (-20, -15, -10, -5, 0, 5, 10)
SNR_TRIALS = 30
RESAMPLES = 200
HIGHEST_THRESHOLD = 0.999

Figures = dict[str, Any]  # plain JSON, as a model's card stores it


def judge_all(items: Sequence[Labelled], scorers: Sequence[Scorer], recipe: Recipe) -> list[list[Judged]]:
    """For each scorer, every part of every recording."""
    parts = []
    with progress("Scoring", sum(item.recording.seconds for item in items)) as advance:
        for item in items:
            parts += judge(item, scorers, recipe)
            advance(item.recording.seconds)
    return [[part[index] for part in parts] for index in range(len(scorers))]


def calibrated(judged: Sequence[Judged], rule: Rule) -> Rule:
    """The rule, with its threshold raised until whale-free audio gives no encounter."""
    while false_presence(judged, rule)[0] and rule.threshold < HIGHEST_THRESHOLD:
        rule = replace(rule, threshold=round(probability(rule.logit + 0.25), 4))
    return rule


def _all(parts: Sequence[Judged], name: str) -> NDArray:
    return np.concatenate([np.zeros(0), *(getattr(part, name) for part in parts)])


def _threshold(quiet: Sequence[Judged]) -> float:
    return metrics.threshold_at(
        _all(quiet, "false_peaks"), sum(p.quiet_s for p in quiet) / 3600, FALSE_PER_HOUR
    )


def _ranking(loud: Sequence[Judged], quiet: Sequence[Judged]) -> tuple[float, float, float]:
    whales, others = _all(loud, "whales"), _all(quiet, "others")
    recall = float(np.mean(_all(loud, "whale_peaks") > _threshold(quiet)))
    return metrics.auc(whales, others), metrics.average_precision(whales, others), recall


def _redrawn(rng: np.random.Generator, parts: Sequence[Judged]) -> list[Judged]:
    """Files, and then windows within each, since the windows of one file are alike."""
    drawn = [parts[index] for index in rng.integers(len(parts), size=len(parts))]
    names = ("whales", "whale_peaks", "others", "false_peaks")
    return [replace(p, **{name: rng.choice(v := getattr(p, name), len(v)) for name in names}) for p in drawn]


def _figures(judged: Sequence[Judged], scorer: Scorer) -> Figures:
    loud, quiet = [p for p in judged if len(p.whales)], [p for p in judged if len(p.others)]
    whales, others, hours = _all(loud, "whales"), _all(quiet, "others"), sum(p.quiet_s for p in quiet) / 3600
    figures: Figures = {
        "name": scorer.name,
        "weights": scorer.weights,
        "multiplications_per_s": scorer.multiplications_per_s,
    }
    figures |= {"whale_windows": len(whales), "other_windows": len(others), "quiet_hours": hours}
    if loud and quiet:
        rng = np.random.default_rng(0)
        draws = [_ranking(_redrawn(rng, loud), _redrawn(rng, quiet)) for _ in range(RESAMPLES)]
        ranges = np.quantile(draws, (0.025, 0.975), axis=0).T.tolist()
        for name, value, interval in zip(
            ("auc", "map", "recall"), _ranking(loud, quiet), ranges, strict=True
        ):
            figures[name] = [value, *interval]
        false_shares = np.geomspace(1 / len(others), 1, 30)
        figures["roc"] = [
            [share, float(np.mean(whales > np.quantile(others, 1 - share)))]
            for share in false_shares.tolist()
        ]
    if quiet and scorer.alerts:
        alerts, periods = false_presence(quiet, scorer.rule)
        figures["false_presence"] = [alerts / periods, *metrics.share_interval(alerts, periods)]
        figures |= {
            "false_alerts": alerts,
            "periods": periods,
            "false_alerts_per_hour_bound": metrics.rate_bound(alerts, hours),
        }
    figures["sites"] = [
        _site(site, judged, whales, others, scorer) for site in sorted({p.item.site for p in judged})
    ]
    return figures


def _site(site: str, judged: Sequence[Judged], whales: NDArray, others: NDArray, scorer: Scorer) -> Figures:
    """A site that has only whales, or only other sounds, is ranked against the other side of all sites."""
    own = [part for part in judged if part.item.site == site]
    own_whales, own_others = _all(own, "whales"), _all(own, "others")
    sides = own_whales if len(own_whales) else whales, own_others if len(own_others) else others
    figures: Figures = {"site": site, "whale_windows": len(own_whales), "other_windows": len(own_others)}
    figures["auc"] = metrics.auc(*sides) if all(map(len, sides)) else None
    if scorer.alerts and len(own_whales):
        figures["detected"] = float(np.mean(_all(own, "whale_peaks") >= scorer.rule.logit))
    if scorer.alerts and len(own_others):
        worst = max((part for part in own if len(part.others)), key=lambda part: part.others.max())
        figures |= {"worst_score": probability(worst.others.max()), "worst_sound": worst.item.content}
        figures["false_alerts"] = false_presence(own, scorer.rule)[0]
    return figures


def _excerpt(
    rng: np.random.Generator, items: Sequence[Labelled], recipe: Recipe, rate_hz: int, calls: bool
) -> Floats | None:
    """A clip's length at `rate_hz` with an RMS of 1 in band: round a call, or free of any."""
    item = items[int(rng.integers(len(items)))]
    recording, start_s = item.recording, rng.uniform(0, max(0, item.recording.seconds - recipe.clip_s))
    spans = item.calls or ()
    if calls and spans:
        start_s = max(0, spans[rng.integers(len(spans))][0] - recipe.clip_s / 2)
    elif any(a < start_s + recipe.clip_s and b > start_s for a, b in spans + item.unsure):
        return None
    audio, length = mono(recording, start_s, recipe.clip_s), round(recipe.clip_s * rate_hz)
    audio = soxr.resample(audio - audio.mean(), recording.rate_hz, rate_hz)[:length]
    audio = np.pad(audio, (0, length - len(audio)), "reflect")
    band = signal.butter(
        4, (recipe.band_hz[0], min(recipe.band_hz[1], 0.49 * rate_hz)), "bandpass", fs=rate_hz, output="sos"
    )
    rms = float(signal.sosfilt(band, audio).std())
    return audio / rms if rms else None


def _recall_by_snr(
    items: Sequence[Labelled], scorers: Sequence[Scorer], thresholds: list[float], recipe: Recipe
) -> NDArray | None:
    """(trials, scorers, SNRs): real whales, with whatever noise they came with, laid over real whale-free audio."""
    long = [item for item in items if item.recording.seconds >= 0.4 * recipe.clip_s]
    loud, quiet = [i for i in long if i.present], [i for i in long if i.calls is not None or not i.present]
    rng, rate_hz, found = np.random.default_rng(recipe.seed), recipe.front_end.rate_hz, []
    for _ in range(SNR_TRIALS if loud and quiet else 0):
        whale, sea = _excerpt(rng, loud, recipe, rate_hz, True), _excerpt(rng, quiet, recipe, rate_hz, False)
        if whale is not None and sea is not None:
            mixes = [sea + whale * 10 ** (snr_db / 20) for snr_db in SNRS_DB]
            peaks = [[scorer.score(mix, rate_hz).logits.max() for mix in mixes] for scorer in scorers]
            found.append(np.array(peaks) > np.array(thresholds)[:, None])
    return np.array(found) if found else None


def evaluate(items: Sequence[Labelled], scorers: Sequence[Scorer], recipe: Recipe) -> list[Figures]:
    judged = judge_all(items, scorers, recipe)
    figures = [_figures(parts, scorer) for parts, scorer in zip(judged, scorers, strict=True)]
    found = _recall_by_snr(items, scorers, [_threshold(parts) for parts in judged], recipe)
    if found is not None:
        for own, counts in zip(figures, found.sum(axis=0).tolist(), strict=True):
            own["recall_by_snr"] = [
                [snr_db, count / len(found), *metrics.share_interval(count, len(found))]
                for snr_db, count in zip(SNRS_DB, counts, strict=True)
            ]
    return figures
