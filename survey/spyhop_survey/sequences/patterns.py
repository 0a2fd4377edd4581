"""Runs of n calls that are commoner or rarer than runs of n - 1 explain.

If n - 1 explain them, a run's first call says nothing of its last once the calls between are known. So each
middle gives a table of first against last calls, and chance is that table shuffled with its sums held.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import xlogy
from scipy.stats import false_discovery_control, hypergeom

from spyhop_survey.sequences.calls import Sequences, tally
from spyhop_survey.sequences.information import information_bits, share_as_high, shuffled_tables

LEAST_EXPECTED = 5  # a run is tested by itself if it is seen or expected this often
BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Pattern:
    calls: tuple[str, ...]
    observed: int
    expected: float
    p: float  # two-sided
    q: float  # the share of false discoveries among patterns as strong, of this length


@dataclass(frozen=True)
class Order:
    """Whether runs of `length` calls hold anything that shorter runs do not."""

    length: int
    runs: int
    bits: float  # what the first call tells of the last, given those between
    chance_bits: float
    p: float
    patterns: tuple[Pattern, ...]  # least likely first


def order_of(
    sequences: Sequences,
    length: int,
    trials: int,
    rng: Generator,
    advance: Callable[[float], object] = lambda share: None,
) -> Order | None:
    """None where no sequence is that long."""
    if not len(at := sequences.firsts(length - 1)):
        return None
    types, runs = len(sequences.types), sequences.calls[at[:, None] + np.arange(length)]
    middles = runs[:, 1:-1] @ types ** np.arange(length - 2)
    order = np.argsort(middles, kind="stable")
    bits, chance, possible = 0.0, np.zeros(trials), 0
    cells: list[tuple[tuple[str, ...], int, int, int, int]] = []
    for alike in np.split(runs[order], np.flatnonzero(np.diff(middles[order])) + 1):
        advance(len(alike) / len(runs))
        table = tally(alike[:, 0], alike[:, -1], types)
        rows, columns = table.sum(axis=1), table.sum(axis=0)
        if min(np.count_nonzero(rows), np.count_nonzero(columns)) < 2:
            continue
        bits += float(information_bits(table)) * len(alike) / len(runs)
        chance += _chance_bits(rows, columns, trials, rng) * len(alike) / len(runs)
        tested = np.maximum(np.outer(rows, columns) / len(alike), table) >= LEAST_EXPECTED
        possible += int(np.sum(rows >= LEAST_EXPECTED) * np.sum(columns >= LEAST_EXPECTED))
        for first, last in np.argwhere(tested):
            names = tuple(sequences.types[call] for call in (first, *alike[0, 1:-1], last))
            cells.append((names, table[first, last], len(alike), rows[first], columns[last]))
    patterns = _tested(cells, possible)
    return Order(length, len(runs), bits, float(chance.mean()), share_as_high(chance, bits), patterns)


def _chance_bits(rows: NDArray, columns: NDArray, trials: int, rng: Generator) -> NDArray:
    """A table that is mostly empty costs less to shuffle call by call."""
    calls, cells = int(rows.sum()), int(np.count_nonzero(rows) * np.count_nonzero(columns))
    batch = BATCH_CELLS // min(calls, cells)
    counts = (min(batch, trials - done) for done in range(0, trials, batch))
    if calls < cells:
        return np.concatenate([_sparse_bits(rows, columns, count, rng) for count in counts])
    return np.concatenate([information_bits(shuffled_tables(rows, columns, count, rng)) for count in counts])


def _sparse_bits(rows: NDArray, columns: NDArray, count: int, rng: Generator) -> NDArray:
    firsts, lasts = (np.repeat(np.arange(len(sums), dtype=np.int32), sums) for sums in (rows, columns))
    cells = np.sort(firsts * len(columns) + rng.permuted(np.tile(lasts, (count, 1)), axis=1))
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    sizes, total = np.diff(starts, append=cells.size), len(firsts)
    counts = np.arange(total + 1)
    inside = np.bincount(starts // total, xlogy(counts, counts)[sizes])
    margins = xlogy(rows, rows).sum() + xlogy(columns, columns).sum()
    return np.maximum((inside - margins) / total + np.log(total), 0) / np.log(2)


def _tested(cells: list[tuple[tuple[str, ...], int, int, int, int]], possible: int) -> tuple[Pattern, ...]:
    """Fisher's test with mid-p values: whole counts would otherwise make it reject too seldom.

    A run that is tested for having been seen often was picked by its result. So `q` is among all the runs that
    could have been seen as often, and those that were not count as p = 1.
    """
    if not cells:
        return ()
    seen, total, first, last = np.array([cell[1:] for cell in cells]).T
    law = hypergeom(total, first, last)
    tails = np.minimum(law.cdf(seen), law.sf(seen - 1)) - law.pmf(seen) / 2
    p = np.clip(2 * tails, 0, 1)
    q = np.minimum(false_discovery_control(p) * possible / len(p), 1)
    columns = (seen, first * last / total, p, q)
    patterns = map(
        Pattern, (cell[0] for cell in cells), *(column.tolist() for column in columns), strict=True
    )
    return tuple(sorted(patterns, key=lambda pattern: (pattern.p, pattern.calls)))
