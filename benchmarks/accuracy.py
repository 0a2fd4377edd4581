"""The shipped buoy models, with default settings, on the corpus's test sites."""

from pathlib import Path

import numpy as np

from benchmarks.corpus import NOT_RUN, auc_and_recall, corpus, rows_of, trials
from benchmarks.figure import Figure
from spyhop import Detector, detect
from spyhop.recordings import joined, open_recording
from spyhop_training.metrics import rate_bound

TARGETS = {"sperm": (0.96, 0.75), "fin": (0.985, 0.88)}
PUBLISHED = {"sperm": (0.634, 0.08), "fin": (0.948, 0.72)}  # the thesis's weights, as the corpus reports them
MUST_ALERT = {
    "sperm": ("watkins_93570", "watkins_84016"),
    "fin": ("noaa_vanparijs_fin", "sanctsound_mb01", "sanctsound_ci05"),
}


def on_trials(species: str) -> list[Figure]:
    files, truth = zip(*trials(species), strict=True)
    presence = np.array([detect(file, [species]).presence[species] for file in files])
    present, sites = (
        np.array([row["present"] == "1" for row in truth]),
        np.array([row["site"] for row in truth]),
    )
    (auc, recall), (auc_wanted, recall_wanted) = (
        auc_and_recall(presence[present], presence[~present]),
        TARGETS[species],
    )
    by_site = (
        "{} {:.3f} / {:.2f}".format(
            site, *auc_and_recall(presence[present & (sites == site)], presence[~present])
        )
        for site in sorted(set(sites[present]))
    )
    return [
        Figure(
            f"Trials, {species}: AUC",
            f"{auc:.3f}",
            f"{auc_wanted}",
            f"{PUBLISHED[species][0]}",
            met=auc >= auc_wanted,
        ),
        Figure(
            f"Trials, {species}: recall at 1% false",
            f"{recall:.3f}",
            f"{recall_wanted}",
            f"{PUBLISHED[species][1]}",
            met=recall >= recall_wanted,
        ),
        Figure(f"Trials, {species}: both, by site", "; ".join(by_site)),
    ]


def alerts_joined(files: list[Path], species: str) -> bool:
    detector = Detector([species])
    found = [detector.push(block).encounters for block in joined(map(open_recording, files), close_gaps=True)]
    return any([*found, detector.finish().encounters])


def on_files(root: Path, species: str) -> list[Figure]:
    sites: dict[tuple[str, str], list[Path]] = {}
    for row in rows_of(root / "manifest.csv"):
        if row["split"] == "test":
            sites.setdefault((row[species], row["site"]), []).append(root / row["file"])
    absent = {site: files for (label, site), files in sites.items() if label == "absent"}
    results = [
        result for files in absent.values() for file in files if (result := detect(file, [species])).presence
    ]
    alone = [result.recording.path.name for result in results if result.encounters]
    together = [site for site, files in absent.items() if alerts_joined(files, species)]
    hours = sum(result.recording.seconds for result in results) / 3600
    missed = [site for site in MUST_ALERT[species] if not alerts_joined(sites["present", site], species)]
    false = f"{len(alone)} of {len(results)} files, {len(together)} of {len(absent)} sites joined"
    false += f" ({', '.join(alone + together)})" if alone or together else ""
    bound = f"; under {rate_bound(len(together), hours):.1f} an hour, from {hours:.2f} h"
    found = f"{len(MUST_ALERT[species]) - len(missed)} of {len(MUST_ALERT[species])}" + "".join(
        f", not {s}" for s in missed
    )
    return [
        Figure(
            f"False {species} alerts on test audio", false + bound, "none", met=not alone and not together
        ),
        Figure(f"Test sites that must alert for {species}", found, "all", met=not missed),
    ]


def figures() -> list[Figure]:
    if not (root := corpus()):
        return [Figure("Accuracy", NOT_RUN)]
    return [figure for species in TARGETS for figure in on_trials(species) + on_files(root, species)]
