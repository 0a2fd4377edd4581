"""The archive, for spreadsheets, Raven, biodiversity databases and training."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, Table, select

from spyhop.evidence import Clip, Evidence
from spyhop.labels import Label, raven_text
from spyhop.tables import write_csv
from spyhop_shore import media
from spyhop_shore.archive import evidence, reports, streamed, tables
from spyhop_shore.archive.reports import Report
from spyhop_shore.config import ADVICE
from spyhop_shore.home import Home
from spyhop_shore.verdicts import RANK, Finding

TAXA = {"sperm": ("Physeter macrocephalus", 137119), "fin": ("Balaenoptera physalus", 137091)}  # WoRMS's ids
SOUND: dict[str, media.Kind] = {"fin": "low"}  # every other species is in the wide-band audio
BANDS_HZ = {"sperm": (2000.0, 20_000.0), "fin": (15.0, 30.0)}


@dataclass(frozen=True)
class Export:
    db: Connection
    home: Home
    folder: Path
    since: datetime | None = None
    until: datetime | None = None
    exercises: bool = False
    licence: str = ""

    def wanted(self, table: Table, time: str) -> list[ColumnElement[bool]]:
        where = [] if self.exercises else [~table.c.exercise]
        where += [table.c[time] >= self.since] if self.since else []
        return where + ([table.c[time] < self.until] if self.until else [])

    def reports(self, *where: ColumnElement[bool]) -> Iterator[Report]:
        return reports.stream(self.db, *self.wanted(tables.reports, "last_call"), *where)

    def leaves_out_exercises(self) -> bool:
        return bool(
            self.db.scalar(select(tables.tallies.c.exercise).where(tables.tallies.c.exercise).limit(1))
        )

    def write(self, name: str, header: str, rows: Iterable[Sequence[object]]) -> int:
        counted = 0

        def counting() -> Iterator[Sequence[object]]:
            nonlocal counted
            for counted, row in enumerate(rows, 1):  # noqa: B007
                yield row

        write_csv(self.folder / name, header.split(), counting())
        return counted

    def sound(self, report: Report) -> tuple[str, Clip, Evidence] | None:
        """Writes the clip that holds the report's species."""
        bundle = evidence.load(self.db, report.id)
        if not bundle or not (clip := media.recorded(bundle.evidence, SOUND.get(report.species, "audio"))):
            return None
        name = f"{'exercise-' * report.exercise}{report.buoy}-report-{report.id}.flac"
        (self.folder / name).write_bytes(evidence.flac(clip))
        return name, clip, bundle.evidence


def as_csv(export: Export) -> str:
    names = (
        "id buoy encounter species exercise first_call last_call received latitude_deg longitude_deg "
        "score verdict reviewer"
    )
    wanted, verdicts, efforts = (
        export.wanted(tables.reports, "last_call"),
        tables.verdicts.c,
        tables.efforts.c,
    )
    columns = tables.reports.c

    def rows() -> Iterator[tuple[object, ...]]:
        """Making a `Report` of each would cost more than writing it."""
        query = select(*columns[*names.split(), "finding"]).where(*wanted).order_by(columns.id)
        for *cells, said in streamed(export.db, query):
            finding = Finding.model_validate_json(said)
            yield *cells, finding.bearing_deg, " ".join([reason.text for reason in finding.reasons])

    count = export.write("reports.csv", f"{names} bearing_deg reasons", rows())
    history = select(*verdicts["report", "time", "verdict", "reviewer"], columns.exercise)
    for name, query in (
        ("verdicts", history.where(verdicts.report == columns.id, *wanted).order_by(verdicts.id)),
        ("efforts", select(*efforts[1:]).where(*export.wanted(tables.efforts, "start")).order_by(efforts.id)),
    ):
        export.write(f"{name}.csv", " ".join(query.selected_columns.keys()), streamed(export.db, query))
    return f"{count:,} reports, with their verdicts and the effort"


def as_raven(export: Export) -> str:
    count = 0
    for report in export.reports(tables.reports.c.evidence == "checked"):
        if written := export.sound(report):
            name, clip, held = written
            label = f"{report.species} ({report.verdict}{', exercise' * report.exercise})"
            low_hz, high_hz = np.minimum(BANDS_HZ.get(report.species, (0, np.inf)), clip.rate_hz / 2)
            labels = [
                Label(None, *span, label, low_hz, high_hz) for span in _calls(report.species, clip, held)
            ]
            table = export.folder / name.replace(".flac", ".Table.1.selections.txt")
            table.write_text(raven_text(labels, top_hz=clip.rate_hz / 2), encoding="utf-8")
            count += 1
    return f"{count:,} clips, each with a selection table of the buoy's detections"


def _calls(species: str, clip: Clip, held: Evidence) -> Iterator[tuple[float, float]]:
    """Where in the clip the buoy's score is above one half."""
    for scores in (scores for scores in held.scores if scores.species == species):
        edges = np.flatnonzero(np.diff(np.concatenate([[0], scores.logits > 0, [0]])))
        times_s = (scores.start_s + edges * scores.step_s - clip.start_s).clip(
            0, len(clip.samples) / clip.rate_hz
        )
        yield from ((start, end) for start, end in times_s.reshape(-1, 2).tolist() if end > start)


def as_darwin_core(export: Export) -> str:
    """One occurrence for each encounter that is not rejected."""
    header = (
        "occurrenceID basisOfRecord occurrenceStatus scientificName scientificNameID eventDate decimalLatitude "
        "decimalLongitude geodeticDatum coordinateUncertaintyInMeters identificationVerificationStatus identifiedBy "
        "samplingProtocol locationID datasetName license occurrenceRemarks"
    )
    columns = tables.reports.c
    ranges_km = {row.name: row.ranges_km for row in export.db.execute(select(tables.buoys))}
    where = (
        *export.wanted(tables.reports, "last_call"),
        columns.verdict != "rejected",
        columns.species.in_(TAXA),
    )
    keys = columns["encounter", "buoy", "exercise"]
    details = columns["species", "verdict", "reviewer", "latitude_deg", "longitude_deg"]
    query = select(*keys, columns.first_call, columns.last_call, *details).where(*where)
    settings = export.home.settings
    usual_km = {species: settings.advice_for(species).range_km for species in TAXA}

    def occurrence(its: list[Row]) -> tuple[object, ...]:
        best = max(its, key=lambda r: (RANK[r.verdict], r.last_call))
        encounter, buoy, exercise, _, _, species, verdict, reviewer, latitude_deg, longitude_deg = best
        span = min(r.first_call for r in its), max(r.last_call for r in its)
        name, aphia_id = TAXA[species]
        range_km = ranges_km[buoy].get(species, usual_km[species])
        status = "verified" if verdict == "confirmed" else f"unverified ({verdict})"
        return (
            *(
                f"spyhop:{reports.advisory_id(buoy, encounter, exercise)}",
                "MachineObservation",
                "present",
                name,
            ),
            f"urn:lsid:marinespecies.org:taxname:{aphia_id}",
            "{:.19}Z/{:.19}Z".format(*map(datetime.isoformat, span)),
            *(latitude_deg, longitude_deg, "WGS84", round(1000 * range_km), status, reviewer),
            *("passive acoustic monitoring", buoy, settings.name, export.licence),
            "Exercise: replayed or simulated" if exercise else "",
        )

    encounters = groupby(streamed(export.db, query.order_by(*keys, columns.id)), key=itemgetter(0, 1, 2))
    rows = (occurrence(list(its)) for _, its in encounters)
    return f"{export.write('occurrence.csv', header, rows):,} occurrences"


def as_training_set(export: Export) -> str:
    """Only clips that a reviewer looked at. A decision speaks of the report's own species, and no other."""
    columns, silent = tables.reports.c, 0

    def rows() -> Iterator[tuple[object, ...]]:
        nonlocal silent
        looked_at = columns.reviewed == columns.id, columns.verdict.in_(("confirmed", "rejected"))
        for report in export.reports(*looked_at, columns.species.in_(ADVICE)):
            if not (written := export.sound(report)):
                silent += 1
                continue
            said = "present" if report.verdict == "confirmed" else "absent"
            labels = (said if species == report.species else "unknown" for species in ADVICE)
            credit = f"{export.home.settings.name}; reviewed by {report.reviewer}"
            yield written[0], report.buoy, "train", *labels, credit, export.licence, report.exercise

    count = export.write(
        "manifest.csv", f"file site split {' '.join(ADVICE)} credit licence exercise", rows()
    )
    left_out = (
        f"; {silent:,} more have no audio, since a PIC32 buoy keeps only 8 ms round each click"
        if silent
        else ""
    )
    return f"{count:,} reviewed clips{left_out}"


FORMS: dict[str, Callable[[Export], str]] = {
    "csv": as_csv,
    "raven": as_raven,
    "darwin-core": as_darwin_core,
    "training": as_training_set,
}
