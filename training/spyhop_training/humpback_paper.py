"""The six experiments of the 2017 humpback paper: song units against backgrounds, from -10 to 10 dB."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import signal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from spyhop.blocks import Floats
from spyhop.encounters import strongest
from spyhop.model import Model
from spyhop.progress import progress
from spyhop_training import metrics
from spyhop_training.dataset import read_sources
from spyhop_training.reports import table
from spyhop_training.sections import Holdout, Source
from spyhop_training.song_trials import RATE_HZ, Side
from spyhop_training.splits import split

EXPERIMENTS = {
    "E1 clean": ("clean",),
    "E2 wind": ("wind",),
    "E3 rain": ("rain",),
    "E4 ships": ("ship",),
    "E5 chorus": ("chorus",),
    "E6 all": ("wind", "rain", "ship", "chorus"),
}
KINDS = ("clean", *EXPERIMENTS["E6 all"])
SNRS_DB = (-10, -5, 0, 5, 10)
AS_RECORDED = "As recorded"
IMAGENET, SPECTRA, DETECTOR = METHODS = ("ImageNet features and SVM", "Spectra and SVM", "Spyhop's detector")

Seen = dict[str, NDArray]  # for each method, a row for each window


@dataclass(frozen=True)
class Trials:
    whales: dict[tuple[str, int | None], Seen]  # by background and SNR; None is as recorded
    others: dict[str, Seen]


def _seen(windows: Sequence[Floats], features: Callable[[NDArray], NDArray], model: Model) -> Seen:
    powers = (
        signal.spectrogram(np.array(windows), RATE_HZ, "hamming", 256, 128)[2] + 1e-12
    )  # the paper's 23 ms
    logits = [strongest(model.score_audio(window, RATE_HZ).logits, model.rule.steps) for window in windows]
    return {
        IMAGENET: features(10 * np.log10(powers)),
        SPECTRA: np.log10(np.concatenate([powers.mean(axis=2), powers.max(axis=2)], axis=1)),
        DETECTOR: np.array(logits) - model.rule.logit,
    }


def _trials(side: Side, count: int, see: Callable[[list[Floats]], Seen], seed: int) -> Trials:
    """`count` units at each SNR, taken in turn so that each is used about equally, and five times the backgrounds."""
    rng = np.random.default_rng(seed)
    order = iter(np.resize(rng.permutation(len(side.units)), 2 * len(KINDS) * len(SNRS_DB) * count).tolist())
    whales: dict[tuple[str, int | None], Seen] = {
        (kind, snr_db): see([side.mixed(rng, kind, next(order), snr_db) for _ in range(count)])
        for kind in KINDS
        for snr_db in SNRS_DB
    }
    whales["clean", None] = see([side.unit(rng, i) for i in rng.permutation(len(side.units))[: 5 * count]])
    others = {
        kind: see([side.background(rng, kind, next(order)) for _ in range(5 * count)]) for kind in KINDS
    }
    return Trials(whales, others)


def _experiment(
    name: str, method: str, kinds: Sequence[str], snrs_db: Sequence[int | None], train: Trials, test: Trials
) -> list[dict[str, Any]]:
    """One SVM learns from all the SNRs together. The detector learns nothing more."""

    def whales(trials: Trials, snrs_db: Sequence[int | None]) -> NDArray:
        return np.concatenate([trials.whales[kind, snr_db][method] for kind in kinds for snr_db in snrs_db])

    def others(trials: Trials) -> NDArray:
        return np.concatenate([trials.others[kind][method] for kind in kinds])

    score: Callable[[NDArray], NDArray] = np.asarray
    if method != DETECTOR:
        sides = whales(train, snrs_db), others(train)
        svm = make_pipeline(StandardScaler(), LinearSVC(C=0.01, class_weight="balanced", dual=False))
        score = svm.fit(np.concatenate(sides), np.repeat([1, 0], list(map(len, sides)))).decision_function
    noise, rows = score(others(test)), []
    for snr_db in snrs_db:
        units = score(whales(test, [snr_db]))
        rows.append(
            {
                **{"experiment": name, "method": method, "snr_db": snr_db, "auc": metrics.auc(units, noise)},
                "confusion": [[int(np.sum(s > 0)), int(np.sum(s <= 0))] for s in (units, noise)],
                "found_at_1_percent": float(np.mean(units > metrics.threshold_at(noise, len(noise), 0.01))),
            }
        )
    return rows


def run(
    manifest: Path,
    features: Callable[[NDArray], NDArray],
    model: Model,
    count: int,
    sites: Sequence[str] = (),
) -> dict[str, Any]:
    """Judges on the manifest's test sites, or else on `sites`, which are then taken out of its training side."""
    items = read_sources([Source(manifest=manifest, column="content")], "humpback", every_name=True)
    data, held_out = split(items, Holdout(validation=tuple(sites))), "validation" if sites else "test"
    sides = {name: Side(data[name], name) for name in ("train", held_out)}
    with progress("Listening to trials", 2 * (2 * len(KINDS) + 1) * 5 * count) as advance:

        def see(windows: list[Floats]) -> Seen:
            advance(len(windows))
            return _seen(windows, features, model)

        train, test = (_trials(side, count, see, seed) for seed, side in enumerate(sides.values()))
    plans: list[tuple[str, Sequence[str], Sequence[int | None]]] = [(AS_RECORDED, ["clean"], [None])]
    plans += [(name, kinds, SNRS_DB) for name, kinds in EXPERIMENTS.items()]
    return {
        "units": {name: len(side.units) for name, side in sides.items()},
        "sites": {name: sorted({song.site for song in side.songs}) for name, side in sides.items()},
        "seen_by_detector": sorted({i.site for i in data[held_out]} & {s[0] for s in model.card["sources"]}),
        "rows": [
            row
            for name, kinds, snrs_db in plans
            for method in METHODS
            for row in _experiment(name, method, kinds, snrs_db, train, test)
        ],
    }


def shares(row: dict[str, Any]) -> tuple[float, float]:
    """Of units found, and of backgrounds taken for one."""
    found, false = (passed / (passed + stopped) for passed, stopped in row["confusion"])
    return found, false


def _grouped(rows: Sequence[dict[str, Any]], *keys: str) -> dict[tuple, list[dict[str, Any]]]:
    groups: dict[tuple, list[dict[str, Any]]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def summary(results: dict[str, Any]) -> str:
    at_0_db = _grouped([row for row in results["rows"] if not row["snr_db"]], "experiment")
    rows = (
        [name, *("{:.0%} / {:.0%} / {:.0%}".format(*shares(row), row["found_at_1_percent"]) for row in own)]
        for (name,), own in at_0_db.items()
    )
    sides = (
        f"{name}: {count} units from {', '.join(results['sites'][name])}"
        for name, count in results["units"].items()
    )
    seen = ", ".join(results["seen_by_detector"])
    return (
        "At 0 dB: units found / backgrounds taken for one / units found where 1% of backgrounds pass.\n\n"
        f"{table(['Experiment', *METHODS], rows)}\nSong for {'; for '.join(sides)}.\n"
        + (f"\n**The detector was trained on {seen}**, so its figures are not held out.\n" if seen else "")
    )


def write_report(results: dict[str, Any], path: Path) -> None:
    picture = Figure(figsize=(12, 3.8), layout="constrained")
    panels = dict(zip(METHODS, picture.subplots(1, 3, sharey=True), strict=True))
    by_snr = _grouped([row for row in results["rows"] if row["snr_db"] is not None], "experiment", "method")
    for (name, method), own in by_snr.items():
        label = f"{name}, {shares(own[0])[1]:.0%} false"
        panels[method].plot(SNRS_DB, [shares(row)[0] for row in own], marker="o", label=label)
    for method, axes in panels.items():
        axes.set(title=method, xlabel="SNR (dB)", xticks=SNRS_DB, ylim=(0, 1.02))
        axes.legend(fontsize="small")
        axes.grid(alpha=0.3)
    panels[IMAGENET].set_ylabel("Share of units found")
    picture.savefig(path.with_suffix(".png"), dpi=90)
    header = ["Experiment", "Method", "SNR (dB)", "Unit as unit", "Unit as background"]
    header += ["Background as unit", "Background as background", "AUC", "Found at 1% false"]
    rows = (
        [
            r["experiment"],
            r["method"],
            r["snr_db"],
            *r["confusion"][0],
            *r["confusion"][1],
            r["auc"],
            r["found_at_1_percent"],
        ]
        for r in results["rows"]
    )
    path.write_text(
        f"# Humpback song units against backgrounds\n\n{summary(results)}\n"
        f"![Units found against SNR]({path.stem}.png)\n\n## Confusion matrices\n\n{table(header, rows)}",
        encoding="utf-8",
    )
