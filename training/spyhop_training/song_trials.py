"""The humpback paper's trials: two seconds of background, with or without a close song unit in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage, signal

from spyhop.blocks import Floats
from spyhop.errors import SpyhopError
from spyhop_simulator.sounds.shaping import Path, gain, hump, shaped
from spyhop_training.bank import mono
from spyhop_training.labelled import Labelled, name_key

RATE_HZ = 11_025  # a quarter of the paper's, which tapes also carry
WINDOW = 2 * RATE_HZ
LONGEST_S = 600  # of each recording is used
EDGES_HZ = (60, 400, 800, 1600, 3000, 5000)
STEP = RATE_HZ // 50
CLOSE_DB, UNIT_DB, GAP_DB = 12, 8, 4  # over a recording's quiet level: a unit's peak, its edges, and a gap
SHORTEST_UNIT_S, SHORTEST_GAP_S = 0.25, 0.4
FADE = RATE_HZ // 25
SINGERS = 12
NOISES = ("wind", "rain", "ship")


@dataclass(frozen=True)
class Song:
    site: str
    audio: Floats
    units: list[slice]
    gaps: list[slice]


def _runs(where: NDArray, shortest_s: float) -> list[slice]:
    runs = (found[0] for found in ndimage.find_objects(ndimage.label(where)[0]))
    return [run for run in runs if (run.stop - run.start) * STEP >= shortest_s * RATE_HZ]


def _above_quiet_db(audio: Floats, band_hz: tuple[float, float]) -> NDArray:
    """For each step; NaN in an edit's silence."""
    band = signal.sosfilt(signal.butter(4, band_hz, "bandpass", fs=RATE_HZ, output="sos"), audio)
    power = np.square(band[: len(band) // STEP * STEP]).reshape(-1, STEP).mean(axis=1)
    level_db = 10 * np.log10(ndimage.median_filter(power, 7) + 1e-30)
    level_db[level_db < level_db.max() - 90] = np.nan
    return level_db - np.nanquantile(level_db, 0.15)


def segmented(audio: Floats, site: str) -> Song:
    """A unit is loud over the song's band, and a gap quiet in every part of it. The rest is neither."""
    level_db = _above_quiet_db(audio, (EDGES_HZ[0], EDGES_HZ[-1]))
    units = [run for run in _runs(level_db > UNIT_DB, SHORTEST_UNIT_S) if level_db[run].max() > CLOSE_DB]
    loudest_db = np.max([_above_quiet_db(audio, band_hz) for band_hz in pairwise(EDGES_HZ)], axis=0)
    gaps = _runs(loudest_db < GAP_DB, SHORTEST_GAP_S)
    return Song(
        site, audio, *([slice(r.start * STEP, r.stop * STEP) for r in runs] for runs in (units, gaps))
    )


def _read(item: Labelled) -> Floats:
    audio = soxr.resample(mono(item.recording, 0, LONGEST_S), item.recording.rate_hz, RATE_HZ)
    high_pass = signal.butter(4, EDGES_HZ[0], "highpass", fs=RATE_HZ, output="sos")
    return signal.sosfilt(high_pass, audio - audio[0]).astype(np.float32)


def _level(audio: NDArray) -> Floats:
    return (audio / max(float(audio.std()), 1e-20)).astype(np.float32)


def _window(rng: Generator, audio: Floats) -> Floats:
    first = rng.integers(len(audio) - WINDOW + 1)
    return _level(audio[first : first + WINDOW])


class Side:
    """The sounds of the training sites, or of the held-out ones. Every window has an RMS of 1."""

    def __init__(self, items: Sequence[Labelled], name: str) -> None:
        usable = [i for i in items if i.recording.rate_hz >= RATE_HZ and i.recording.seconds >= 2.01]
        of_kind = {
            kind: [item for item in usable if name_key(item.names[0]) == kind]
            for kind in ("humpback", *NOISES)
        }
        self._noises = {kind: [_read(item) for item in of_kind[kind]] for kind in NOISES}
        songs = [segmented(_read(item), item.site) for item in of_kind["humpback"]]
        self.songs = [s for s in songs if s.units and sum(g.stop - g.start for g in s.gaps) >= WINDOW / 2]
        self.units = [(song, unit) for song in self.songs for unit in song.units]
        if lacking := [kind for kind, found in {"humpback": self.units, **self._noises}.items() if not found]:
            raise SpyhopError(
                f"the {name} sites lack {', '.join(lacking)}: each needs a file of over 2 s at {RATE_HZ:,} Hz or "
                "more whose content says so, and the humpback's must hold close song with gaps in it"
            )

    def unit(self, rng: Generator, index: int) -> Floats:
        """As recorded, with what surrounds it."""
        song, unit = self.units[index % len(self.units)]
        first = round(rng.uniform(*sorted((unit.start, unit.stop - WINDOW))))
        first = min(max(first, 0), len(song.audio) - WINDOW)
        return _level(song.audio[first : first + WINDOW])

    def background(self, rng: Generator, kind: str, index: int) -> Floats:
        """A clean one comes from the recording that the unit of that index is in."""
        if kind == "clean":
            return self._gaps(rng, self.units[index % len(self.units)][0])
        if kind == "chorus":
            return self._chorus(rng)
        return _window(rng, self._noises[kind][rng.integers(len(self._noises[kind]))])

    def mixed(self, rng: Generator, kind: str, index: int, snr_db: float) -> Floats:
        """The paper's Eq. 4: the ratio of mean squares over the window."""
        return _level(self.unit(rng, index) * gain(snr_db) + self.background(rng, kind, index))

    @staticmethod
    def _gaps(rng: Generator, song: Song) -> Floats:
        """Few gaps last two seconds, so they are joined, at constant power."""
        lengths = np.array([gap.stop - gap.start for gap in song.gaps])
        rise, joined = np.sin(np.linspace(0, np.pi / 2, FADE)), np.zeros(FADE)
        while len(joined) < WINDOW + 2 * FADE:
            gap = song.audio[song.gaps[rng.choice(len(lengths), p=lengths / lengths.sum())]]
            joint = joined[-FADE:] * rise[::-1] + gap[:FADE] * rise
            joined = np.concatenate([joined[:-FADE], joint, gap[FADE:]])
        return _window(rng, joined[FADE:].astype(np.float32))

    def _chorus(self, rng: Generator) -> Floats:
        """Many singers, dulled and smeared by distance."""
        voices = sum(
            _window(rng, self.songs[index].audio) for index in rng.integers(len(self.songs), size=SINGERS)
        )
        echoing = Path.draw(rng, (0.05, 0.8), (0.2, 0.6)).carry(rng, np.tile(voices, 2), RATE_HZ)
        return _level(shaped(echoing[WINDOW : 2 * WINDOW], RATE_HZ, hump(400, 3, 1.3)))
