"""The material that examples are mixed from: real excerpts and synthetic sounds, each transformed once.

A piece is kept as one complex amplitude for each band and frame. Mixing those is ten times cheaper than mixing
audio and running the front end again, and is exact for bands of one bin (see `mixing.Mixer`).
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop.channels import Listener
from spyhop.errors import SpyhopError
from spyhop.frontend import Framing, decimated, framing
from spyhop.progress import progress
from spyhop.recordings import Recording
from spyhop_simulator.sounds import SOUNDS
from spyhop_training.labelled import Labelled, Spans
from spyhop_training.recipe import Recipe

CALL, UNSURE, SOMEWHERE = 1, 2, 3  # marks on frames; SOMEWHERE fills a piece whose file alone is labelled
STRETCH_S = 300  # of a long recording, read at a time
PEAK_FRAMES = 10
THREADS = 2  # numpy and the FFT release Python's lock, so a second core helps

Piece = tuple[Floats, NDArray[np.int8], str, str]


@dataclass(frozen=True)
class Bank:
    amplitudes: NDArray[np.int16]  # (pieces, bands, 2, frames)
    scales: Floats  # (pieces, bands): times these, a piece has a mean power of 1 in the species' band
    marks: NDArray[np.int8]  # (pieces, frames), or (pieces, classes, frames)
    peaks: Floats  # (pieces,): the power of the loudest frames in that band
    roles: NDArray[np.str_]  # real_call, real_other, call, other or sea
    names: NDArray[np.str_]  # site or sound

    def save(self, folder: Path) -> None:
        with TemporaryDirectory(dir=folder.parent) as drafts:  # another run may be preparing the same sounds
            (draft := Path(drafts, "bank")).mkdir()
            for part in fields(self):
                np.save(draft / part.name, getattr(self, part.name))
            if not folder.exists():
                draft.rename(folder)

    @classmethod
    def load(cls, folder: Path) -> Bank:
        return cls(*(np.asarray(np.load(folder / f"{part.name}.npy", mmap_mode="r")) for part in fields(cls)))


def mono(recording: Recording, start_s: float = 0, seconds: float | None = None) -> Floats:
    """The channel that a buoy would listen to."""
    listener = Listener(recording.rate_hz, recording.channels)
    return np.concatenate([listener.push(recording.read(start_s, seconds)), listener.finish()])


def amplitudes_of(audio: Floats, at: Framing, frames: int) -> Floats:
    length = (frames - 1) * at.hop + at.frame
    # Mirrored, so that the joint makes no click.
    spectra = at.spectra(np.pad(audio, (0, max(0, length - len(audio))), "reflect")[:length]).reshape(
        frames, -1
    )
    powers = np.square(spectra) @ at.band_sums
    firsts = spectra.view(np.complex64)[:, np.minimum(at.bins[:-1], at.bins[-1] - 1) - at.bins[0]]
    edges_hz = np.array(at.front_end.edges_hz, np.float32)
    # Dividing by frequency undoes the front end's differencing, so that a ratio of powers is the sound's own.
    values = (np.sqrt(powers) / (edges_hz[1:] + edges_hz[:-1]) * (firsts / (np.abs(firsts) + 1e-30))).T
    return np.stack([values.real, values.imag], axis=1)


def packed(amplitudes: Floats) -> tuple[NDArray[np.int16], Floats]:
    """In half the memory, with the scale of each band. Rounding lies 90 dB under the band's loudest frame."""
    scales = np.maximum(np.abs(amplitudes).max(axis=(-2, -1)), 1e-30) / np.iinfo(np.int16).max
    return np.rint(amplitudes / scales[..., None, None]).astype(np.int16), scales


def _marks(calls: Spans, unsure: Spans, recipe: Recipe, at: Framing, rate_hz: float) -> NDArray[np.int8]:
    centres_s = (np.arange(recipe.frames) * at.hop + at.frame / 2) / rate_hz
    marks = np.zeros(recipe.frames, np.int8)
    for mark, margin_s, spans in ((UNSURE, recipe.call_s, calls + unsure), (CALL, at.hop_s / 2, calls)):
        for start_s, end_s in spans:
            marks[slice(*np.searchsorted(centres_s, (start_s - margin_s, end_s + margin_s)))] = mark
    return marks


def _by_class(marks: list[NDArray[np.int8]], recipe: Recipe) -> NDArray[np.int8]:
    return np.stack(marks) if recipe.classes else marks[0]


def _synthetic(recipe: Recipe, role: str, name: str, count: int) -> Iterator[Piece]:
    rate_hz = recipe.material.rate_hz or recipe.front_end.rate_hz
    at = framing(recipe.front_end, rate_hz)
    seconds = (recipe.frames * at.hop + at.frame) / at.rate_hz
    rng, detectors = np.random.default_rng([recipe.seed, *f"{role} {name}".encode()]), recipe.detectors
    for _ in range(count):
        sound = SOUNDS[name](rng, seconds, rate_hz)
        calls = [sound.calls if role == "call" and name in d.material.calls else () for d in detectors]
        marks = [_marks(own, (), d, at, at.rate_hz) for own, d in zip(calls, detectors, strict=True)]
        amplitudes = amplitudes_of(decimated(sound.samples, at), at, recipe.frames)
        yield amplitudes, _by_class(marks, recipe), role, name


def _free_spans(item: Labelled, margin_s: float) -> list[tuple[float, float]]:
    spans, from_s = [], 0.0
    for start_s, end_s in sorted((item.calls or ()) + item.unsure):
        spans.append((from_s, start_s - margin_s))
        from_s = max(from_s, end_s + margin_s)
    return [(a, b) for a, b in [*spans, (from_s, item.recording.seconds)] if b - a > margin_s or not spans]


def _plan(
    rng: Generator, items: list[Labelled], recipe: Recipe, calls: bool
) -> list[tuple[Labelled, float, float, float]]:
    """From where to where to cut, and at what speed. A site counts by the root of its length, so none dominates."""
    places: list[tuple[Labelled, float, float]] = []
    for item in items:
        if calls and item.present:
            places += [(item, a, b) for a, b in item.calls or [(0, item.recording.seconds)]]
        elif not calls and (item.calls is not None or not item.present):
            places += [(item, *span) for span in _free_spans(item, recipe.call_s)]
    if not places:
        return []
    lengths = np.array([max(end_s - start_s, recipe.call_s) for _, start_s, end_s in places])
    totals: Counter[str] = Counter()
    for (item, *_), length in zip(places, lengths, strict=True):
        totals[item.site] += length
    weights = lengths / np.sqrt([totals[item.site] for item, *_ in places])
    count = recipe.material.real_calls if calls else recipe.material.real_others
    speeds = recipe.augment.call_speed if calls else recipe.augment.other_speed
    cuts = []
    for index in rng.choice(len(places), count, p=weights / weights.sum()):
        item, first_s, last_s = places[index]
        speed = round(float(np.exp(rng.uniform(*np.log(sorted(speeds))))), 2) if rng.random() < 0.7 else 1.0
        seconds = (recipe.frames * recipe.front_end.hop_s + recipe.front_end.frame_s) * speed * 1.02
        if calls and item.calls:  # anywhere that holds the call
            start_s = rng.uniform(*sorted((last_s - 0.9 * seconds, first_s - 0.1 * seconds)))
            start_s = max(0.0, min(start_s, item.recording.seconds - seconds))
            cuts.append((item, start_s, start_s + seconds, speed))
        else:
            start_s = rng.uniform(first_s, max(first_s, last_s - seconds))
            cuts.append((item, start_s, min(last_s, start_s + seconds), speed))
    return cuts


def _real(items: list[Labelled], recipe: Recipe) -> Iterator[Piece]:
    rng = np.random.default_rng(recipe.seed)
    stretches, detectors = defaultdict(list), recipe.detectors
    for calls in (True, False):
        for item, start_s, end_s, speed in _plan(rng, items, recipe, calls):
            stretches[item.recording, start_s // STRETCH_S * STRETCH_S].append(
                (item, start_s, end_s, speed, calls)
            )
    for (recording, from_s), cuts in stretches.items():
        slowest = framing(recipe.front_end, recording.rate_hz * min(cut[3] for cut in cuts))
        audio = decimated(mono(recording, from_s, max(cut[2] for cut in cuts) - from_s), slowest)
        rate_hz = recording.rate_hz / slowest.factor
        for item, start_s, end_s, speed, calls in cuts:
            excerpt = audio[round((start_s - from_s) * rate_hz) : round((end_s - from_s) * rate_hz)]
            at = framing(recipe.front_end, rate_hz * speed)  # calling the rate higher plays it faster
            if len(excerpt) < 2 * at.frame * at.factor or at.bins[recipe.in_band.start] == at.bins[-1]:
                continue
            each = []
            for own, detector in zip(item.split_into(recipe), detectors, strict=True):
                marks = np.full(recipe.frames, SOMEWHERE if calls and own.present else 0, np.int8)
                if calls and own.calls is not None:
                    spans = (tuple((a - start_s, b - start_s) for a, b in s) for s in (own.calls, own.unsure))
                    marks = _marks(next(spans), next(spans), detector, at, rate_hz / at.factor)
                    marks[len(excerpt) // at.factor // at.hop :] = UNSURE  # the mirrored part
                each.append(marks)
            marks = _by_class(each, recipe)
            role = "real_call" if calls else "real_other"
            yield amplitudes_of(decimated(excerpt, at), at, recipe.frames), marks, role, item.site


def _sources(items: list[Labelled], recipe: Recipe) -> Iterator[tuple[Iterator[Piece], int]]:
    """Each has its own random numbers, so they may run in any order. With each, the most pieces that it gives."""
    material = recipe.material
    yield _real(items, recipe), material.real_calls + material.real_others
    for role, counts in (("call", material.calls), ("other", material.others), ("sea", material.seas)):
        for name, count in counts.items():
            yield _synthetic(recipe, role, name, count), count


def _level(values: Floats, marks: NDArray, role: str, recipe: Recipe) -> tuple[float, float] | None:
    """A piece's mean power in the species' band, and its loudest frames' over that. None if it holds nothing."""
    power = np.square(values[recipe.in_band], dtype=np.float64).sum(axis=(0, 1))
    called = (np.atleast_2d(marks) == CALL).any(axis=0)
    loudest = np.sort(power[called] if role == "call" or called.any() else power)[-PEAK_FRAMES:]
    if not len(loudest) or not power.mean() > 0:
        return None
    # A sound that lies outside the band is scaled by the whole of it, not by its faint skirt.
    mean = max(power.mean(), 1e-3 * np.square(values, dtype=np.float64).sum() / recipe.frames)
    return mean, max(loudest.mean() / mean, 1)


def build_bank(items: list[Labelled], recipe: Recipe) -> Bank:
    amplitudes = np.empty((recipe.material.pieces, recipe.front_end.bands, 2, recipe.frames), np.int16)
    scales = np.empty(amplitudes.shape[:2], np.float32)
    filled: dict[int, tuple[NDArray, float, str, str]] = {}
    sources, counts = zip(*_sources(items, recipe), strict=True)
    stopped = Event()

    def fill(pieces: Iterator[Piece], first: int) -> None:
        for row, (values, marks, role, name) in enumerate(pieces, first):
            if stopped.is_set():
                return
            advance(1)
            if level := _level(values, marks, role, recipe):
                amplitudes[row], scales[row] = packed(values / np.sqrt(level[0]))
                filled[row] = marks, level[1], role, name

    with progress("Preparing sounds", len(amplitudes)) as advance, ThreadPoolExecutor(THREADS) as pool:
        try:
            list(pool.map(fill, sources, accumulate(counts, initial=0)))
        finally:
            stopped.set()  # or an error, or Ctrl-C, would wait for the sounds under way
    rows = sorted(filled)
    kept = [filled[row] for row in rows]
    for place, row in enumerate(rows):  # closes the gaps, with no second copy
        amplitudes[place], scales[place] = amplitudes[row], scales[row]
    roles = {role for _, _, role, _ in kept}
    made = {name for _, _, role, name in kept if role == "call"}
    if mute := [name for name, count in recipe.material.calls.items() if count and name not in made]:
        raise SpyhopError(
            f"material.calls: {', '.join(mute)} makes no timed calls within band_hz, so it cannot be the species"
        )
    if not roles & {"call", "real_call"}:
        raise SpyhopError(
            f"the training data holds no {recipe.species} calls that its sample rates can carry"
        )
    if not roles & {"sea", "real_other"}:
        raise SpyhopError("there is no background to train on: add audio without calls, or material.seas")
    all_marks, peaks, all_roles, names = (np.array(column) for column in zip(*kept, strict=True))
    used = slice(len(kept))
    return Bank(amplitudes[used], scales[used], all_marks, peaks.astype(np.float32), all_roles, names)
