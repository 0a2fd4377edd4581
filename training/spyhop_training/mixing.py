"""Fresh examples without end: a sound laid over a background, through a recorder of random quality.

Whales and other sounds are mixed in the same way and at the same levels, so only the sound itself tells them apart.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop.frontend import BACKGROUND, Background, framing
from spyhop_simulator.sounds.shaping import wander
from spyhop_training.bank import SOMEWHERE, UNSURE, Bank
from spyhop_training.recipe import Recipe

HARDEST = 8  # times the usual chance of being drawn: a mislabelled excerpt must not take over
FOOLED = 0.6  # a score from which a whale-free mixture is kept for replay
KEPT_MIXTURES, MOST_LAYERS = 512, 4  # a whale-free one has a sound, two backgrounds and a second sound

Layers = list[tuple[int, float]]  # pieces, with their levels in dB


@dataclass(frozen=True)
class Batch:
    levels: NDArray[np.uint8]  # (examples, frames, bands)
    marks: NDArray[np.int8]  # (examples, frames), or (examples, classes, frames)
    layers: list[Layers]


def _usual(total: Floats) -> float:
    """The median frame's power, which stays above zero in a piece that is mostly silence."""
    return max(float(np.median(total)), 1e-12 * float(total.max()), 1e-30)


class Mixer:
    def __init__(self, bank: Bank, recipe: Recipe) -> None:
        self.bank, self.recipe = bank, recipe
        self.hardness = np.full(len(bank.roles), 0.05)  # how nearly each piece has lately passed for a whale
        self.fooled = np.full(
            (KEPT_MIXTURES, MOST_LAYERS, 2), np.nan
        )  # layers that did so together, oldest first
        self._kinds = np.unique(
            np.char.add(bank.roles.astype(str), bank.names.astype(str)), return_inverse=True
        )[1]
        self._pools = {role: np.flatnonzero(bank.roles == role) for role in set(bank.roles.tolist())}
        self._edges_hz = np.array(recipe.front_end.edges_hz)
        # Two sounds interfere fully in a band of one bin. Over k bins, the cross term shrinks as 1 / sqrt(k).
        bins = np.diff(framing(recipe.front_end, recipe.front_end.rate_hz).bins)
        self._coherence = (1 / np.sqrt(np.maximum(bins, 1))).astype(np.float32)[:, None, None]

    def batch(self, rng: Generator, size: int) -> Batch:
        chances = {}
        for role, pool in self._pools.items():
            relative = np.minimum(self.hardness[pool] / (self.hardness[pool].mean() + 1e-9), HARDEST)
            chances[role] = np.cumsum(1 + self.recipe.fit.mining * relative)
        calls = max(1, round(size * self.recipe.fit.call_share))
        levels, marks, layers = zip(
            *(self._example(rng, chances, i < calls) for i in range(size)), strict=True
        )
        return Batch(np.stack(levels), np.stack(marks), list(layers))

    def note(self, batch: Batch, highest: NDArray) -> None:
        """Mines hard negatives from each example's highest score."""
        for marks, layers, score in zip(batch.marks, batch.layers, highest, strict=True):
            if marks.any():
                continue
            pieces = [piece for piece, _ in layers]
            self.hardness[pieces] += 0.3 * (score - self.hardness[pieces])
            if score > FOOLED:
                self.fooled[:-1], self.fooled[-1] = self.fooled[1:], np.nan
                self.fooled[-1, : len(layers)] = layers

    def _replayed(self, rng: Generator) -> Layers:
        """At times, a mixture that passed for a whale. Half its pieces give way to others of their kind."""
        share, newest = self.recipe.fit.replay, self.fooled[-1, 0, 0]
        if not share or np.isnan(newest) or rng.random() >= share:
            return []
        kept = np.flatnonzero(~np.isnan(self.fooled[:, 0, 0]))
        layers = []
        for piece, level_db in self.fooled[rng.choice(kept)].tolist():
            if not np.isnan(piece):
                if rng.random() < 0.5:
                    piece = rng.choice(np.flatnonzero(self._kinds == self._kinds[int(piece)]))
                layers.append((int(piece), level_db + rng.normal(0, 2)))
        return layers

    def _example(
        self, rng: Generator, chances: dict[str, NDArray], is_call: bool
    ) -> tuple[NDArray, NDArray, Layers]:
        augment, real_share = self.recipe.augment, self.recipe.fit.real_share

        def draw(real: str, synthetic: str, share: float) -> int:
            roles = (real, synthetic) if rng.random() < share else (synthetic, real)
            role = next(role for role in (*roles, "sea") if role in chances)
            return int(self._pools[role][np.searchsorted(chances[role], rng.random() * chances[role][-1])])

        def over_background(piece: int) -> tuple[int, float]:
            low_db, high_db = augment.snr_db
            # A real excerpt's loudest frames may not be its calls, so it gets some room.
            low_db += 4 * (self.bank.marks[piece, ..., 0] == SOMEWHERE).any()
            return piece, (low_db + (high_db - low_db) * rng.random() ** 1.6) - 10 * np.log10(
                self.bank.peaks[piece]
            )

        main = draw("real_call", "call", real_share) if is_call else draw("real_other", "other", real_share)

        def beside_main(piece: int, low_db: float, high_db: float) -> float:
            return (
                layers[0][1]
                + rng.uniform(low_db, high_db)
                + 10 * np.log10(self.bank.peaks[main] / self.bank.peaks[piece])
            )

        if self.bank.roles[main].startswith("real") and rng.random() < augment.as_recorded:
            layers = [(main, 0.0)]
        else:
            layers = [over_background(main), (draw("real_other", "sea", 0.65), 0.0)]
            if "sea" in chances and rng.random() < 0.4:
                layers.append((draw("sea", "sea", 1), rng.uniform(-35, -3)))
        if rng.random() < augment.mixup:
            piece, level_db = over_background(draw("real_other", "other", real_share))
            if is_call:  # about as loud as the whale at most, by its peak or else by its mean
                most_db = beside_main(piece, -10, 3)
                if augment.mixup_limit == "mean":
                    most_db = max(most_db, layers[0][1] + rng.uniform(-10, 3))
                level_db = min(level_db, most_db)
            layers.append((piece, level_db))
        layers = layers if is_call else self._replayed(rng) or layers
        company = len(layers)
        while is_call and rng.random() < augment.chorus:
            piece = draw("real_call", "call", real_share)
            layers.append((piece, beside_main(piece, -12, 0)))
        shifts = rng.integers(self.recipe.frames, size=len(layers))
        if is_call and self.bank.roles[main] == "real_call":
            shifts[0] = 0  # each was cut at a random place, and turning it would break its rhythm
        marks = np.roll(self.bank.marks[main], shifts[0], -1)
        for (piece, _), shift in zip(layers[company:], shifts[company:], strict=True):
            marks[(marks == 0) & (np.roll(self.bank.marks[piece], shift, -1) > 0)] = UNSURE
        powers = self._recorded(rng, self.mixed(rng, layers, shifts), marks)
        front_end = self.recipe.front_end
        grouped = np.ascontiguousarray(powers.T).reshape(-1, front_end.group, front_end.bands)
        levels = Background(front_end.memory).levels(grouped)
        if rng.random() < augment.spec_augment:
            band, frame = rng.integers(front_end.bands), rng.integers(len(levels))
            levels[:, band : band + rng.integers(1, 2 + front_end.bands // 10)] = BACKGROUND
            self._blank(rng, levels.T, marks, frame, BACKGROUND)
        return levels, marks, layers

    def mixed(self, rng: Generator, layers: Layers, shifts: NDArray) -> Floats:
        """(bands, frames) of power."""
        bands, in_band = self.recipe.front_end.bands, self.recipe.in_band
        together = np.zeros(self.bank.amplitudes.shape[1:], np.float32)
        apart, values = np.zeros_like(together), np.empty_like(together)
        for (piece, level_db), shift in zip(layers, shifts, strict=True):
            response_db = self.recipe.augment.response_db * wander(rng, bands, rng.uniform(1, 5))
            gains = 10 ** (response_db / 20)
            gains *= 10 ** (level_db / 20) / np.sqrt(np.mean(gains[in_band] ** 2))
            if rng.random() < self.recipe.augment.low_pass:  # tape, or a lossy codec
                octaves = np.maximum(0, np.log2(self._edges_hz[1:] / self._cut_hz(rng)))
                gains *= 10 ** (-np.minimum(octaves * rng.uniform(15, 120), 50) / 20)
            stored = self.bank.amplitudes[piece]
            values[..., shift:] = stored[..., : stored.shape[2] - shift]
            values[..., :shift] = stored[..., stored.shape[2] - shift :]
            values *= (gains * self.bank.scales[piece]).astype(np.float32)[:, None, None]
            together += values
            apart += np.square(values, out=values)
        np.square(together, out=together)
        together -= apart  # the cross terms
        together *= self._coherence
        together += apart
        return together[:, 0] + together[:, 1]

    def _cut_hz(self, rng: Generator) -> float:
        lowest_hz = min(self.recipe.lowest_rate_hz / 2, 1.5 * self.recipe.band_hz[1], self._edges_hz[-1])
        return lowest_hz * (self._edges_hz[-1] / lowest_hz) ** max(0, rng.uniform(-0.2, 1))

    def _recorded(self, rng: Generator, powers: Floats, marks: NDArray) -> Floats:
        augment, frames = self.recipe.augment, marks.shape[-1]
        if augment.distortion and rng.random() < augment.distortion:
            total, usual = powers.sum(axis=0), np.median(powers[:, ::8], axis=1)
            spill_db = rng.uniform(-35, -10) + 8 * wander(rng, len(powers), 4)
            shares = usual / _usual(total) * 10 ** (spill_db / 10)
            powers += shares[:, None] * total * rng.standard_exponential(powers.shape, np.float32)
        if rng.random() < augment.low_pass:
            powers[self._edges_hz[:-1] > self._cut_hz(rng) * 0.98] = 0
        limiter, gain, dropout, short = rng.random(4) < augment.mishaps
        if limiter:
            total = powers.sum(axis=0)
            powers /= 1 + total / np.float32(_usual(total) * 10 ** rng.uniform(1, 3))
        if gain and rng.random() < 0.5:
            powers *= 10 ** (0.3 * wander(rng, frames, rng.uniform(1, 12)))
        elif gain:
            powers[:, rng.integers(frames) :] *= np.float32(10 ** rng.normal(0, 1.2))
        if dropout:
            self._blank(rng, powers, marks, rng.integers(frames), powers[:, :1] * rng.choice([0, 1e-4]))
        if short:
            end = rng.integers(frames // 3, frames)
            powers[:, end:] = 0
            unheard = UNSURE * marks.any(-1, keepdims=True)
            marks[..., end:] = np.where(marks[..., end:] == SOMEWHERE, SOMEWHERE, unheard)
        return powers

    @staticmethod
    def _blank(
        rng: Generator, values: NDArray, marks: NDArray, frame: int | np.integer, fill: NDArray | int
    ) -> None:
        span = slice(frame, frame + rng.integers(1, 2 + marks.shape[-1] // 20))
        values[:, span] = fill
        marks[..., span] = np.where(marks[..., span] == 1, UNSURE, marks[..., span])
