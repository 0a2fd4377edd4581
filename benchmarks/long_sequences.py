"""How often the tests of call sequences reject, with structure planted and with none, and what they cost."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.figure import Figure
from benchmarks.processes import cost
from spyhop_survey.sequences.information import against_distance
from spyhop_survey.sequences.patterns import order_of
from tests.processes import SPYHOP
from tests.survey.chains import chain, coded, table_text

LEVEL, TRIALS = 0.05, 99
SHAPES = {"400 short sequences": (400, 5), "5 long sequences": (5, 400)}


def p_values(sets: int, count: int, **structure: float) -> dict[str, list[float]]:
    found: dict[str, list[float]] = defaultdict(list)
    rng = np.random.default_rng(0)
    for _ in range(sets):
        sequences = coded(rng, count, **structure)
        for row in against_distance(sequences, 3, TRIALS, rng)[1:]:
            for null, chance in row.chances.items():
                found[f"{null} at {row.distance}"].append(chance.p)
        for length in (2, 3, 4):
            if order := order_of(sequences, length, TRIALS, rng):
                found[f"runs of {length}"].append(order.p)
                found[f"patterns of {length}"] += [pattern.p for pattern in order.patterns]
                found[f"any pattern of {length}"].append(min((each.q for each in order.patterns), default=1))
    return found


def rejections(name: str, found: dict[str, list[float]], tests: list[str], low: float, high: float) -> Figure:
    shares = {test: float(np.mean(np.array(found[test]) <= LEVEL)) for test in tests}
    said = "; ".join(f"{test} {share:.1%}" for test, share in shares.items())
    return Figure(name, said, f"{low:.1%} to {high:.1%}", met=all(low <= s <= high for s in shares.values()))


def figures() -> list[Figure]:
    free = ["global at 2", "global at 3", "local at 2", "local at 3", "runs of 2", "patterns of 2"]
    chained = ["bigram at 2", "bigram at 3", "runs of 3", "runs of 4", "patterns of 3", "patterns of 4"]
    rows = []
    for shape, (count, length) in SHAPES.items():
        found = p_values(400, count, mean_length=length)
        rows.append(rejections(f"Rejected at 5%, independent calls, {shape}", found, free, 0.025, 0.075))
        found = p_values(400, count, mean_length=length, repeat=0.4)
        rows.append(rejections(f"Rejected at 5%, a bigram chain, {shape}", found, chained, 0.025, 0.075))
        anything = ["any pattern of 3", "any pattern of 4"]
        rows.append(rejections(f"Sets with a false discovery at 5%, {shape}", found, anything, 0, 0.075))
    for back, count in ((2, 400), (3, 400), (3, 1000)):
        found = p_values(50, count, repeat=0.4, echo=0.15, back=back)
        name = f"Found, where 15% of calls copy the one {back} before, {count:,} short sequences"
        rows.append(rejections(name, found, [f"bigram at {back}", f"runs of {back + 1}"], 0.9, 1))
    with tempfile.TemporaryDirectory() as folder:
        for count in (200, 15_400):
            sequences, table = chain(np.random.default_rng(0), count, repeat=0.4), Path(folder) / "calls.csv"
            table.write_text(table_text(sequences))
            used = cost(SPYHOP, "sequences", table, "--output", folder)
            name = f"`spyhop sequences`, {sum(map(len, sequences)):,} calls"
            rows.append(Figure(name, f"{used.cpu_s:.1f} CPU s, {used.megabytes:.0f} MB"))
    return rows
