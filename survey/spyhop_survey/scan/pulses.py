"""Measures everything that could be a 20 Hz pulse, after section 7.2.2 of Best (2022).

Which of them are a whale's is decided later, from the score that each is given.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop.decimation import Decimator
from spyhop.evidence import Scores

PULSE = np.dtype(
    [("time_s", "f8"), ("centre_hz", "f4"), ("bandwidth_hz", "f4"), ("snr_db", "f4"), ("logit", "f4")]
)
RATE_HZ, FRAME_S, HOP_S = 100, 1.024, 0.08
FREQUENCIES_HZ = np.arange(10, 36, 0.25)
SEARCHED = (FREQUENCIES_HZ >= 14) & (FREQUENCIES_HZ <= 30)
APART_S = 2.0  # a peak is the highest within this
POOLED_S = 0.6
SKIRT_HZ = 1.5  # beyond the 6 dB edges, where the ends of the sweep lie
BACKGROUND_S = 60.0
MARGIN_S = 4.0  # of audio, that a pulse needs on either side
SCORED_S = 0.5
LEAST_SNR_DB = 6.0


def find_pulses(audio: Floats, rate_hz: float, start_s: float, scores: Scores) -> NDArray:
    """`audio` starts at `start_s`, on the same time scale as the scores."""
    decimator = Decimator(max(1, int(rate_hz // RATE_HZ)))
    audio = np.concatenate([decimator.push(audio), decimator.finish()])
    rate_hz /= decimator.factor
    transform = _transform(rate_hz)
    if len(audio) < len(transform) or not len(scores.logits):
        return np.zeros(0, PULSE)
    hop = max(1, round(HOP_S * rate_hz))
    frames = sliding_window_view(np.pad(audio, len(transform) // 2, "edge"), len(transform))[::hop]
    hop_s, found = hop / rate_hz, []
    margin = round(MARGIN_S / hop_s)
    bounds = np.linspace(0, len(frames), max(1, round(len(frames) * hop_s / BACKGROUND_S)) + 1).astype(int)
    for start, end in pairwise(bounds):
        first = max(0, start - margin)
        parts = np.square(np.ascontiguousarray(frames[first : end + margin]) @ transform)
        for frame, *measures in _measure(parts[:, ::2] + parts[:, 1::2], start - first, end - first, hop_s):
            time_s = start_s + (first + frame) * hop_s + 0.5 / rate_hz
            steps = (time_s - scores.start_s + np.array([-SCORED_S, SCORED_S])) // scores.step_s
            low, high = np.clip(steps, 0, len(scores.logits) - 1).astype(int)
            found.append((time_s, *measures, scores.logits[low : high + 1].max()))
    return np.array(found, PULSE)


@lru_cache(maxsize=8)
def _transform(rate_hz: float) -> Floats:
    """(frame, 2 × frequencies): a Hann window and the DFT, centred on a sample."""
    half = round(FRAME_S * rate_hz / 2)
    times_s = np.arange(-half, half + 1) / rate_hz
    matrix = np.hanning(len(times_s))[:, None] * np.exp(-2j * np.pi * np.outer(times_s, FREQUENCIES_HZ))
    return (matrix - matrix.mean(axis=0)).astype("c8").view("f4")


def _measure(
    power: Floats, start: int, end: int, hop_s: float
) -> Iterator[tuple[float, float, float, float]]:
    """Frame, centre frequency, bandwidth and SNR of each peak between two frames."""
    background = np.median(power[::2], axis=0)
    if not background.all():
        background = np.full_like(background, power.max() * 1e-8 + 1e-30)  # a sound in digital silence
    noise = np.median(background[(FREQUENCIES_HZ >= 15) & (FREQUENCIES_HZ <= 25)])
    # Tones are played down, but a dip in the noise must not be played up.
    weights = SEARCHED / np.maximum(background, noise)
    strength = power @ weights
    apart, pooled = round(APART_S / hop_s), round(POOLED_S / hop_s)
    highest = sliding_window_view(np.pad(strength, apart), 2 * apart + 1).max(axis=1)
    for peak in start + np.flatnonzero((strength == highest)[start:end] & (strength[start:end] > 0)):
        near = power[(first := max(0, int(peak) - pooled)) : peak + pooled + 1]
        envelope = near.max(axis=0) - background
        top = int((envelope * weights).argmax())
        if envelope[top] < noise * 10 ** (LEAST_SNR_DB / 10):
            continue
        low_hz, high_hz = _edge(envelope, top, -1), _edge(envelope, top, 1)
        inside = np.abs(FREQUENCIES_HZ - (low_hz + high_hz) / 2) <= (high_hz - low_hz) / 2 + SKIRT_HZ
        frame = first + _middle((near - background / np.log(2))[:, inside].sum(axis=1))
        yield frame, (low_hz + high_hz) / 2, high_hz - low_hz, 10 * np.log10(envelope[top] / noise)


def _edge(envelope: Floats, top: int, way: int) -> float:
    """Where the envelope has fallen by 6 dB."""
    side, limit = envelope[top::way], envelope[top] / 4
    if not (fallen := int((side < limit).argmax())):
        return FREQUENCIES_HZ[::way][-1]
    bins = fallen - (limit - side[fallen]) / (side[fallen - 1] - side[fallen])
    return FREQUENCIES_HZ[top] + way * bins * (FREQUENCIES_HZ[1] - FREQUENCIES_HZ[0])


def _middle(power: Floats) -> float:
    """The centroid of the pulse's energy, which noise moves less than it moves the peak."""
    above = np.maximum(power.astype(float) - max(float(power.max()) / 10, 0), 1e-40)
    return float(above @ np.arange(len(above)) / above.sum())
