"""Every analysis of a repertoire's sequences."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from spyhop.progress import progress
from spyhop_survey.sequences.calls import Repertoire
from spyhop_survey.sequences.information import Information, against_distance
from spyhop_survey.sequences.patterns import Order, Pattern, order_of
from spyhop_survey.statistics import Slope, slope


@dataclass(frozen=True)
class Findings:
    repertoire: Repertoire
    counts: dict[str, list[int]]  # by rank, of all calls and of those in sequences
    information: list[Information]
    orders: list[Order]
    trials: int
    level: float

    def notable(self, order: Order) -> list[Pattern]:
        return [pattern for pattern in order.patterns if pattern.q <= self.level]


def zipf(counts: Collection[int]) -> Slope | None:
    """The power of rank that counts follow (Eq. 7.5). None with under four types, or if all are as common."""
    return slope(np.log(np.arange(len(counts)) + 1), np.log(sorted(counts, reverse=True)))


def examine(
    repertoire: Repertoire, *, farthest: int, longest: int, trials: int, level: float, seed: int
) -> Findings:
    sequences, rng = repertoire.sequences, np.random.default_rng(seed)
    counts = {
        "All calls": list(repertoire.counts.values()),
        "Calls in sequences": np.bincount(sequences.calls).tolist(),
    }
    with progress("Shuffling", trials) as advance:
        information = against_distance(sequences, farthest, trials, rng, advance)
    with progress("Testing runs", longest - 1) as advance:
        orders = [order_of(sequences, length, trials, rng, advance) for length in range(2, longest + 1)]
    return Findings(repertoire, counts, information, [order for order in orders if order], trials, level)
