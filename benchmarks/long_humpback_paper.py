"""The humpback paper's experiments on the corpus's test sites. It downloads microsoft/resnet-50."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import NOT_RUN, corpus
from benchmarks.figure import Figure
from benchmarks.processes import cost
from tests.processes import SPYHOP

TRIALS = 30
CLEAN_FOUND = 0.95  # the paper's, at 1% false


def figures() -> list[Figure]:
    if not (root := corpus()):
        return [Figure("The humpback paper", NOT_RUN)]
    from spyhop_training.humpback_paper import AS_RECORDED, shares

    with TemporaryDirectory() as folder:
        command = SPYHOP, "humpback-paper", root / "manifest.csv", "--output", folder
        costs = [cost(*command, "--trials", str(trials)) for trials in (1, TRIALS)]
        results = json.loads(Path(folder, "humpback-paper.json").read_bytes())
    rows = [Figure(f"`humpback-paper`, 1 and {TRIALS} trials", "; ".join(map(str, costs)))]
    for row in (row for row in results["rows"] if not row["snr_db"]):
        clean, found = row["experiment"] in (AS_RECORDED, "E1 clean"), row["found_at_1_percent"]
        rows.append(
            Figure(
                f"{row['experiment']}, {row['method']}: found / false / found at 1% false",
                "{:.0%} / {:.0%} / {:.0%}".format(*shares(row), found),
                target=f"{CLEAN_FOUND:.0%} at 1%" if clean else "",
                met=found >= CLEAN_FOUND if clean else None,
            )
        )
    return rows
