"""Validates each report whose evidence has arrived, away from the thread that takes alerts."""

import logging
import queue
import threading
from collections.abc import Iterable
from functools import cache

from sqlalchemy import delete, insert, select

from spyhop.clock import Clock
from spyhop.errors import SpyhopError
from spyhop.model import SHIPPED, Model, load_model
from spyhop.packets import PacketError, unpack_bundle
from spyhop_shore import ships
from spyhop_shore.archive import Archive, advisories, evidence, reports, tables
from spyhop_shore.archive.tables import arrivals
from spyhop_shore.home import Home
from spyhop_shore.validation.judge import Case, judge
from spyhop_shore.verdicts import Finding, Reason
from spyhop_shore.workers import Worker

log = logging.getLogger(__name__)
SWEEP_S = 5.0  # for evidence that a worker took before it died


@cache
def shipped_validator(species: str) -> Model | None:
    return load_model(f"{species}-shore") if (SHIPPED / f"{species}-shore.onnx").is_file() else None


class Validator:
    def __init__(self, archive: Archive, home: Home, clock: Clock) -> None:
        self._archive, self._settings, self._clock = archive, home.settings, clock
        self._own = {species: load_model(path) for species, path in home.validators.items()}
        for species, model in self._own.items():
            if model.species != species:
                raise SpyhopError(f"[validators] {species}: that model is for {model.species}")
        self._waiting: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._busy = threading.Lock()
        self.worker = Worker("validator", self._step, lambda: self.add([0]))

    def model(self, species: str) -> Model | None:
        return self._own.get(species) or shipped_validator(species)

    def add(self, ids: Iterable[int]) -> None:
        for id in ids:
            self._waiting.put(id)

    def sweep(self) -> None:
        with self._archive.reading() as db:
            ids = db.scalars(select(arrivals.c.report).order_by(arrivals.c.report.desc())).all()
        for id in ids:
            if not self.worker.stopping.is_set():
                self._validate(id)

    def _step(self) -> None:
        try:
            self._validate(self._waiting.get(timeout=SWEEP_S))
        except queue.Empty:
            self.sweep()

    def _validate(self, id: int) -> None:
        with self._busy:
            with self._archive.reading() as db:
                packed = db.scalar(select(arrivals.c.packed).where(arrivals.c.report == id))
                if packed is None or (report := reports.get(db, id)) is None:
                    return
                traffic = ships.around(db, report.last_call)
            self._record(id, *self._examine(report, packed, traffic))

    def _examine(
        self, report: reports.Report, packed: bytes, traffic: list[ships.Ship]
    ) -> tuple[str, Finding, dict[str, bytes]]:
        """The state of the evidence, the finding, and what to store."""
        try:
            bundle, place = unpack_bundle(packed), (report.latitude_deg, report.longitude_deg)
            finding = judge(Case(report.species, bundle, self.model(report.species), place, traffic))
            return "checked", finding, evidence.columns(bundle)
        except Exception as error:  # whatever is wrong with evidence, the alert stands
            log.error("report %d: %s", report.id, error, exc_info=not isinstance(error, PacketError))
            text = "Rests on the buoy's detector alone: its evidence could not be read."
            unread = {"reasons": (Reason(check="evidence", says="nothing", text=text),)}
            return "damaged", report.finding.model_copy(update=unread), {"packed": packed}

    def _record(self, id: int, state: str, finding: Finding, stored: dict[str, bytes]) -> None:
        with self._archive.writing() as db:
            old, now = reports.get(db, id), self._clock.now()
            if old and db.execute(delete(arrivals).where(arrivals.c.report == id)).rowcount:
                db.execute(insert(tables.evidence), {"report": id} | stored)
                verdict = old.verdict if old.reviewer else finding.verdict
                new = old.model_copy(update={"evidence": state, "finding": finding, "verdict": verdict})
                reports.change(db, old, new, finding.reasons, now, None)
                advisories.revise(db, [new], self._settings, now)
