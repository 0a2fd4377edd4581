"""A sample of detections for a person to check, and the precision that their verdicts give."""

from dataclasses import astuple, dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from spyhop.tables import Row, column_key, read_table
from spyhop_survey.results import Results
from spyhop_survey.statistics import wilson

HEADER = ("number", "file", "species", "start_s", "end_s", "verdict")
WORDS = {
    "right": ("right", "yes", "y", "true", "1", "correct", "ok"),
    "wrong": ("wrong", "no", "n", "false", "0", "incorrect"),
    "unsure": ("unsure", "?", "maybe", "u"),
    "": ("",),
}
VERDICTS = {word: verdict for verdict, words in WORDS.items() for word in words}
STRATA = 4
ROUNDING_S = 0.002


@dataclass(frozen=True)
class Check:
    file: str
    species: str
    start_s: float
    end_s: float
    verdict: str = ""  # right, wrong, unsure, or empty until someone has looked


@dataclass(frozen=True)
class Stratum:
    scores: tuple[float, float]
    detections: int
    right: int
    wrong: int
    unsure: int


@dataclass(frozen=True)
class Precision:
    value: float
    low: float
    high: float
    strata: list[Stratum]
    confirmed: NDArray  # rows of the detections that were judged right

    @property
    def checked(self) -> int:
        return sum(s.right + s.wrong + s.unsure for s in self.strata)


def read_checks(path: Path) -> list[Check]:
    if not path.exists():
        return []
    return [_check(row) for row in read_table(path, HEADER[1:])]


def rows_of(checks: list[Check]) -> list[tuple]:
    return [(number, *astuple(check)) for number, check in enumerate(checks, 1)]


def sample(results: Results, species: str, count: int, earlier: list[Check]) -> list[Check]:
    """One from each of `count` equal runs of the ranked scores, shuffled so that any first few are fair."""
    detections, rng = results.species[species].detections, np.random.default_rng(0)
    ranked = np.argsort(detections["score"], kind="stable")
    ranked = ranked[~np.isin(ranked, _matches(results, species, earlier))]
    if not (count := min(count, len(ranked))):
        return []
    rows = rng.permutation([rng.choice(run) for run in np.array_split(ranked, count)])
    return checks_of(results, species, rows)


def checks_of(results: Results, species: str, rows: NDArray) -> list[Check]:
    detections = results.species[species].detections[rows]
    places = zip(*results.timeline.in_file(detections["tape_s"]), detections["seconds"], strict=True)
    files = results.manifest.files
    return [Check(files[f].name, species, round(float(s), 3), round(float(s + n), 3)) for f, s, n in places]


def precision_of(results: Results, species: str, checks: list[Check]) -> Precision | None:
    """Weights each quarter of the scores alike, so verdicts still serve after the threshold has moved.

    A quarter that nobody has checked, and each `unsure`, widens the interval by all that it could be.
    """
    scores = results.species[species].detections["score"]
    judged = zip(_matches(results, species, checks), checks, strict=True)
    verdicts = {row: check.verdict for row, check in judged if row >= 0 and check.verdict}
    if not {"right", "wrong"} & set(verdicts.values()):
        return None
    strata = []
    for rows in np.array_split(np.argsort(scores, kind="stable"), min(STRATA, len(scores))):
        given = [verdicts[row] for row in np.intersect1d(rows, list(verdicts)).tolist()]
        counts = (given.count(verdict) for verdict in ("right", "wrong", "unsure"))
        strata.append(Stratum((scores[rows[0]], scores[rows[-1]]), len(rows), *counts))
    sizes, right, wrong, unsure = np.array([(s.detections, s.right, s.wrong, s.unsure) for s in strata]).T
    checked = right + wrong + unsure
    seen = checked > 0
    share, weights = sizes[seen].sum() / len(scores), sizes[seen] / sizes[seen].sum()
    least, most = (weights @ (count[seen] / checked[seen]) for count in (right, right + unsure))
    worth = 1 / np.sum(weights**2 / checked[seen])  # as many checks as a plain random sample would need
    low, high = share * wilson(least, worth)[0], share * wilson(most, worth)[1] + 1 - share
    confirmed = np.array([row for row, verdict in verdicts.items() if verdict == "right"], int)
    return Precision(least / (least + 1 - most), low, high, strata, confirmed)


def unmatched(results: Results, checks: list[Check]) -> int:
    """Verdicts on no present detection, which count for nothing."""
    judged = [check for check in checks if check.verdict]
    return len(judged) - sum(
        row >= 0 for species in results.species for row in _matches(results, species, judged)
    )


def _check(row: Row) -> Check:
    if (verdict := VERDICTS.get(row.text("verdict").casefold())) is None:
        raise row.error("must be right, wrong, unsure or empty", "verdict")
    if not row.text("species") or not row.text("file"):
        raise row.error("the file and the species are needed")
    return Check(row.text("file"), row.text("species"), row.number("start_s"), row.number("end_s"), verdict)


def _matches(results: Results, species: str, checks: list[Check]) -> list[int]:
    """The row of the strongest detection that each check overlaps, or -1."""
    detections, found = results.species[species].detections, []
    files, starts_s = results.timeline.in_file(detections["tape_s"])
    numbers = {normalize("NFC", file.name): number for number, file in enumerate(results.manifest.files)}
    for check in checks:
        own = column_key(check.species) == column_key(species)
        rows = np.flatnonzero(files == (numbers.get(normalize("NFC", check.file), -1) if own else -1))
        starts, ends = starts_s[rows], starts_s[rows] + detections["seconds"][rows]
        rows = rows[(starts < check.end_s - ROUNDING_S) & (ends > check.start_s + ROUNDING_S)]
        found.append(int(rows[detections["score"][rows].argmax()]) if len(rows) else -1)
    return found
