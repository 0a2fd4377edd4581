"""Anything that scores audio, in one form: models, a network before quantisation, and the thesis's baselines."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import ndimage, signal

from spyhop.blocks import Floats
from spyhop.encounters import Rule
from spyhop.evidence import Scores
from spyhop.frontend import BACKGROUND, framing, levels_of
from spyhop.graphs import weighted_layers
from spyhop.model import Model
from spyhop_simulator.sounds import SOUNDS, noise
from spyhop_training.bank import mono
from spyhop_training.labelled import Labelled
from spyhop_training.network import Network
from spyhop_training.recipe import Recipe

TEMPLATE_CALLS = 200


@dataclass(frozen=True)
class Scorer:
    name: str
    score: Callable[[Floats, int], Scores]  # of a mono clip at a rate
    rule: Rule
    alerts: bool = True  # false where the scores are not logits, and the rule's threshold means nothing
    weights: int = 0
    multiplications_per_s: float = 0  # after the front end


def of_model(name: str, model: Model) -> Scorer:
    weights = sum(np.count_nonzero(layer.weights) for layer in weighted_layers(model.content))
    work = model.card["multiplications_per_frame"] / model.front_end.hop_s
    return Scorer(name, model.score_audio, model.rule, True, int(weights), work)


def of_network(name: str, network: Network, like: Model, output: int = 0) -> Scorer:
    @torch.no_grad()
    def score(audio: Floats, rate_hz: int) -> Scores:
        logits = network(torch.from_numpy(levels_of(audio, rate_hz, like.front_end))[None])[0].numpy()
        logits = logits[output] if network.several else logits
        return like.scores(network.lag, logits, framing(like.front_end, rate_hz).hop_s)

    return replace(of_model(name, like), score=score)


def _by_step(values: Floats, per_step: int) -> Floats:
    return np.maximum.reduceat(values, np.arange(0, len(values), per_step)) if len(values) else values


def teager(recipe: Recipe) -> Scorer:
    """Teager-Kaiser energy in the species' band, in dB over its rolling median (thesis 5.2.3)."""

    def score(audio: Floats, rate_hz: int) -> Scores:
        band_hz = recipe.band_hz[0], min(recipe.band_hz[1], 0.48 * rate_hz)
        x = signal.sosfilt(signal.butter(4, band_hz, "bandpass", fs=rate_hz, output="sos"), audio - audio[0])
        energy = np.abs(x[1:-1] ** 2 - x[:-2] * x[2:])
        frame = max(1, round(rate_hz / 1000))
        energy = energy[: len(energy) // frame * frame].reshape(-1, frame).mean(axis=1) + 1e-30
        above_db = 10 * np.log10(energy / ndimage.median_filter(energy, 501))
        return Scores(recipe.species, 0, 250 * frame / rate_hz, _by_step(above_db.astype(np.float32), 250))

    return Scorer("Teager-Kaiser", score, recipe.rule, False, 0, 2 * recipe.front_end.rate_hz)


def template(recipe: Recipe, train: list[Labelled]) -> Scorer | None:
    """Correlation with the mean spectrogram of the timed training calls, or else of synthetic ones."""
    front_end, half_s = recipe.front_end, recipe.call_s
    width = round(2 * half_s / front_end.hop_s)
    clips = []
    timed = [(item, call) for item in train for call in item.calls or ()]
    for item, (start_s, end_s) in timed[:TEMPLATE_CALLS]:
        from_s = max(0, start_s - recipe.clip_s / 2)
        clips.append(
            (
                mono(item.recording, from_s, recipe.clip_s),
                item.recording.rate_hz,
                [(start_s - from_s, end_s - from_s)],
            )
        )
    rng, rate_hz = np.random.default_rng(recipe.seed), front_end.rate_hz
    for name in [] if clips else list(recipe.material.calls)[:1] * 40:
        sound = SOUNDS[name](rng, recipe.clip_s, rate_hz)
        clips.append(
            (
                sound.samples / sound.samples.std() + noise.coloured(rng, recipe.clip_s, rate_hz),
                rate_hz,
                list(sound.calls),
            )
        )
    patches = []
    for audio, rate_hz, calls in clips:
        levels, at = levels_of(audio, rate_hz, front_end), framing(front_end, rate_hz)
        firsts = (round(((a + b - front_end.frame_s) / 2 - half_s) / at.hop_s) for a, b in calls)
        patches += [levels[first : first + width] for first in firsts if 0 <= first <= len(levels) - width]
    if not patches:
        return None
    mean = np.mean(patches, axis=0)
    pattern = (mean - mean.mean()) / np.linalg.norm(mean - mean.mean())

    def score(audio: Floats, rate_hz: int) -> Scores:
        levels = levels_of(audio, rate_hz, front_end).astype(np.float32) - BACKGROUND
        match = signal.correlate(
            np.pad(levels, ((width // 2, width - 1 - width // 2), (0, 0))), pattern, "valid"
        )
        step_s = recipe.stride * framing(front_end, rate_hz).hop_s
        return Scores(recipe.species, 0, step_s, _by_step(match[:, 0].astype(np.float32), recipe.stride))

    return Scorer(
        "Spectrogram template", score, recipe.rule, False, pattern.size, pattern.size / front_end.hop_s
    )


def baseline(recipe: Recipe, train: list[Labelled]) -> list[Scorer]:
    scorer = teager(recipe) if recipe.baseline == "teager" else template(recipe, train)
    if not scorer:
        print(
            "There is no baseline: its template is made from timed calls in the training audio",
            file=sys.stderr,
        )
    return [scorer] if scorer else []
