"""Detections as CSV, Parquet, Raven and Audacity files, and the summary of each recording."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spyhop.labels import Label, audacity_text, raven_text
from spyhop.results import DETECTIONS, SUMMARY
from spyhop.tables import write_csv
from spyhop_survey.results import Results
from spyhop_survey.spans import UNDATED_S, covered_s, stamp, union, utc

ROW = np.dtype(
    [("file", "i4"), ("species", "i4"), *((name, "f8") for name in ("start_s", "end_s", "at_s", "score"))]
)
RAVEN, AUDACITY = ".spyhop.selections.txt", ".spyhop.labels.txt"


def write_detections(results: Results, output: Path) -> None:
    rows, species, files = _rows(results), list(results.species), results.manifest.files
    listed = (
        (files[file].name, species[kind], start_s, end_s, stamp(at_s), score)
        for file, kind, start_s, end_s, at_s, score in map(np.void.item, rows)
    )
    write_csv(output / "detections.csv", DETECTIONS, listed)
    write_csv(output / "summary.csv", SUMMARY, _summary(results, rows))
    _write_labels(results, rows, output)


def write_parquet(results: Results, output: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows, files = _rows(results), [file.name for file in results.manifest.files]
    at_ms, undated = np.rint(rows["at_s"] * 1000).astype("i8"), rows["at_s"] >= UNDATED_S
    columns = [
        pa.DictionaryArray.from_arrays(rows["file"], files),
        pa.DictionaryArray.from_arrays(rows["species"], list(results.species)),
        rows["start_s"],
        rows["end_s"],
        pa.array(at_ms, pa.timestamp("ms", "UTC"), mask=undated),
        rows["score"],
    ]
    made_with = {f"{name}_model_sha256": heard.model.sha256 for name, heard in results.species.items()}
    made_with |= {
        f"{name}_threshold": str(heard.model.rule.threshold) for name, heard in results.species.items()
    }
    table = pa.Table.from_arrays(columns, names=DETECTIONS, metadata=made_with)
    pq.write_table(table, output / "detections.parquet")


def _rows(results: Results) -> NDArray:
    parts = []
    for number, heard in enumerate(results.species.values()):
        rows, tape_s = np.zeros(len(heard.detections), ROW), heard.detections["tape_s"]
        rows["file"], starts_s = results.timeline.in_file(tape_s)
        rows["start_s"], rows["end_s"] = starts_s.round(3), (starts_s + heard.detections["seconds"]).round(3)
        rows["species"], rows["at_s"] = number, results.timeline.at(tape_s)
        rows["score"] = heard.detections["score"].round(6)
        parts.append(rows)
    rows = np.concatenate(parts)
    return rows[np.lexsort((rows["start_s"], rows["file"]))]


def _summary(results: Results, rows: NDArray) -> Iterator[tuple]:
    timeline, files = results.timeline, results.manifest.files
    starts_s = timeline.at_s[np.unique(timeline.file, return_index=True)[1]]
    columns = []
    for number, (species, heard) in enumerate(results.species.items()):
        raised = union(heard.encounters[:, 1] - 0.01, heard.encounters[:, 2])
        alerted_s = np.bincount(
            timeline.file, covered_s(raised, timeline.tape_s, timeline.tape_s + timeline.seconds)
        )
        counts = np.bincount(rows["file"][rows["species"] == number], minlength=len(files))
        columns.append((species, counts.tolist(), heard.strongest, (alerted_s > 0).tolist()))
    for index, (file, seconds) in enumerate(zip(files, results.heard_s.round(3).tolist(), strict=True)):
        for species, found, strongest, alerts in columns:
            if index in strongest:
                yield (
                    file.name,
                    species,
                    utc(starts_s[index]),
                    seconds,
                    found[index],
                    strongest[index],
                    alerts[index],
                )


def _write_labels(results: Results, rows: NDArray, output: Path) -> None:
    """A file of each kind for each recording with detections, in the archive's own folders."""
    for folder, ending in (("raven", RAVEN), ("audacity", AUDACITY)):
        for earlier in list((output / folder).rglob(f"*{ending}")):
            earlier.unlink()
    models = [heard.model for heard in results.species.values()]
    for number, own in groupby(map(np.void.item, rows), lambda row: row[0]):
        file = results.manifest.files[number]
        top_hz, path = file.rate_hz / 2, (Path(results.manifest.folder) / file.name).as_posix()
        labels = [
            Label(
                path,
                start_s,
                min(end_s, file.seconds),
                model.species,
                model.band_hz[0],
                min(model.band_hz[1], top_hz),
            )
            for _, kind, start_s, end_s, _, _ in own
            for model in [models[kind]]
        ]
        for target, text in (
            (output / "raven" / (file.name + RAVEN), raven_text(labels, top_hz=top_hz)),
            (output / "audacity" / (file.name + AUDACITY), audacity_text(labels)),
        ):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8")
