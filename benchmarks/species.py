"""The humpback, orca and dolphin detectors on the corpus's test files, each species against all the rest."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.corpus import NOT_RUN, corpus, rows_of
from benchmarks.detect import record
from benchmarks.figure import Figure
from benchmarks.processes import cost
from spyhop import Block, Detector, load_model
from spyhop.recordings import open_recording
from spyhop_training.metrics import auc
from tests.processes import SPYHOP

TARGETS = {
    "humpback": (0.68, 0.90),
    "orca": (0.93, 0.93),
    "dolphin": (0.99, 0.93),
}  # published weights, and ours
HEARD_S, SHORTEST_S, LOWEST_RATE_HZ = 10, 2, 14_000
RESAMPLES = 500


def speed() -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        path = record(Path(folder, "sea.wav"), 600, 48_000)
        spent = cost(SPYHOP, "detect", path, "--species", ",".join(TARGETS), "--workers", "1")
    return Figure(
        "Detect all three, 10 min of mono 48 kHz", f"{spent.cpu_s:.1f} CPU s, {spent.megabytes:.0f} MB"
    )


def accuracy(root: Path) -> list[Figure]:
    rows = [
        row
        for row in rows_of(root / "manifest.csv")
        if row["split"] == "test" and not row["content"].startswith(("fin", "blue"))
        if float(row["seconds"]) >= SHORTEST_S and int(row["sample_rate"]) >= LOWEST_RATE_HZ
    ]
    models, presences, alerts = [load_model(species) for species in TARGETS], [], []
    for row in rows:
        recording, detector = open_recording(root / row["file"]), Detector(models)
        found = detector.push(Block(recording.read(0, HEARD_S), recording.rate_hz)), detector.finish()
        presences.append([detector.presence(species) for species in TARGETS])
        alerts.append({encounter.species for each in found for encounter in each.encounters})
    contents, sites = (np.array([row[key] for row in rows]) for key in ("content", "site"))
    rng, results = np.random.default_rng(0), []
    for presence, (species, (published, target)) in zip(
        np.transpose(presences), TARGETS.items(), strict=True
    ):
        own = contents == species
        groups = [
            [presence[side & (sites == site)] for site in sorted(set(sites[side]))] for side in (own, ~own)
        ]
        draws = [
            auc(
                *(
                    np.concatenate([side[i] for i in rng.integers(len(side), size=len(side))])
                    for side in groups
                )
            )
            for _ in range(RESAMPLES)
        ]
        value, (low, high) = auc(presence[own], presence[~own]), np.quantile(draws, (0.025, 0.975))
        measured = f"{value:.3f} ({low:.2f} to {high:.2f} by site; {own.sum()} files, {len(groups[0])} sites)"
        false = [
            content
            for content, raised in zip(contents[~own], np.array(alerts)[~own], strict=True)
            if species in raised
        ]
        results += [
            Figure(f"Test files, {species}: AUC", measured, f"{target:.2f}", f"{published}", value >= target),
            Figure(
                f"Test files of others that alert for {species}",
                f"{len(false)} of {np.sum(~own)} {' '.join(sorted(set(false)))}",
            ),
        ]
    return results


def figures() -> list[Figure]:
    return [*(accuracy(root) if (root := corpus()) else [Figure("Other species", NOT_RUN)]), speed()]
