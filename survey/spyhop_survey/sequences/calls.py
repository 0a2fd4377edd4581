"""From tables of labelled calls to sequences."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spyhop.errors import SpyhopError
from spyhop.labels import Label, read_labels

MAX_CALLS, MAX_TYPES = 500_000, 100

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Sequences:
    types: tuple[str, ...]  # commonest first
    calls: Indices  # each call's type, one sequence after another
    lengths: Indices

    @classmethod
    def of(cls, sequences: Sequence[Sequence[str]]) -> Sequences:
        names = [name for sequence in sequences for name in sequence]
        numbers = {name: number for number, name in enumerate(ranked(names))}
        calls = np.array([numbers[name] for name in names], np.intp)
        return cls(tuple(numbers), calls, np.array([len(each) for each in sequences], np.intp))

    @cached_property
    def following(self) -> Indices:
        """For each call, how many come after it in its sequence."""
        return np.repeat(np.cumsum(self.lengths), self.lengths) - np.arange(len(self.calls)) - 1

    def firsts(self, distance: int) -> Indices:
        """The calls that have another so far after them, in the same sequence."""
        return np.flatnonzero(self.following >= distance)

    def pairs(self, distance: int) -> Indices:
        """(types, types): how often each type is followed, so many calls later, by each other."""
        at = self.firsts(distance)
        return tally(self.calls[at], self.calls[at + distance], len(self.types))


@dataclass(frozen=True)
class Repertoire:
    counts: dict[str, int]  # of every call with a type, in a sequence or not
    sequences: Sequences
    notes: tuple[str, ...]


def ranked(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items(), key=lambda item: (-item[1], item[0])))


def tally(first: NDArray, second: NDArray, types: int) -> Indices:
    codes = first.astype(np.intp) * types + second
    return np.bincount(codes, minlength=types * types).reshape(types, types)


def read_repertoire(
    tables: Sequence[Path],
    *,
    column: str | None,
    gap_s: float,
    fewest: int,
    unknown: Collection[str],
    ignore: Collection[str],
) -> Repertoire:
    """A call of an `unknown` type, or of none, ends a sequence. A label to `ignore` is no call at all."""
    source = tables[0] if len(tables) == 1 else f"{tables[0]} and the other tables"
    recordings: dict[str | Path, dict[tuple[float, str], Label]] = defaultdict(dict)
    for table in tables:
        for label in read_labels(table, column=column):
            if not label.weak and label.name.casefold() not in ignore:
                recordings[label.file or table.resolve()][label.start_s, label.name] = label
        if sum(map(len, recordings.values())) > MAX_CALLS:
            raise SpyhopError(f"{source}: more than {MAX_CALLS:,} calls; analyse a part at a time")
    calls = [[each[key] for key in sorted(each)] for _, each in sorted(recordings.items(), key=_name)]
    unknown = {"", *unknown}
    counts = ranked(call.name for each in calls for call in each if call.name.casefold() not in unknown)
    if not 2 <= len(counts) <= MAX_TYPES:
        raise SpyhopError(
            f"{source}: the call types are {', '.join(map(repr, list(counts)[:5])) or 'none'} ({len(counts):,} in "
            f"all), and there must be 2 to {MAX_TYPES}; name the column that holds them with --column"
        )
    runs = [run for each in calls for run in _runs(each, gap_s, unknown) if len(run) >= fewest]
    if not runs:
        raise SpyhopError(
            f"{source}: no {fewest} calls follow one another with pauses under {gap_s:g} s; "
            "raise --gap, or lower --fewest"
        )
    return Repertoire(counts, Sequences.of(runs), tuple(_notes(calls, counts)))


def _name(item: tuple[str | Path, object]) -> str:
    return str(item[0])


def _runs(calls: list[Label], gap_s: float, unknown: Collection[str]) -> Iterator[list[str]]:
    run: list[str] = []
    end_s = -math.inf
    for call in calls:
        known = call.name.casefold() not in unknown
        if round(call.start_s - end_s, 6) >= gap_s or not known:
            yield run
            run = []
        if known:
            run.append(call.name)
        end_s = max(end_s, call.end_s)
    yield run


def _notes(calls: list[list[Label]], counts: dict[str, int]) -> Iterator[str]:
    inside = sum(
        later.start_s < (call.start_s + call.end_s) / 2 for each in calls for call, later in pairwise(each)
    )
    if inside:
        yield (
            f"Calls that start in the first half of the one before: {inside:,}. They are taken in order of their "
            "starts. A call that was labelled twice would count as a repeat."
        )
    spellings = defaultdict(list)
    for name in counts:
        spellings["".join(name.casefold().split())].append(name)
    for alike in spellings.values():
        if len(alike) > 1:
            yield f"{' and '.join(map(repr, alike))} differ only in case or spaces, and count as separate types."
