"""From a folder to a finished store: plans the work, and does what has not been done."""

import gc
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from spyhop.errors import SpyhopError
from spyhop.recordings import find_recordings, open_recording
from spyhop_survey.scan.listening import Job, hear_batch
from spyhop_survey.scan.plan import Batch, Stream, batches_of, streams_of
from spyhop_survey.scan.pulses import MARGIN_S
from spyhop_survey.scan.scoring import context_s
from spyhop_survey.settings import Survey
from spyhop_survey.store import FORMAT, File, Listed, Manifest, Place, Store, printable, write_whole
from spyhop_survey.workers import on_cores, on_ray


@dataclass(frozen=True)
class Plan:
    job: Job
    manifest: Manifest
    batches: dict[str, Batch]  # by the name of the part


@contextmanager
def _uncollected() -> Iterator[None]:
    """A plan is millions of objects and no cycles, which the collector would search again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_uncollected()
def plan_survey(folder: Path, job: Job, settings: Survey) -> Plan:
    """Reads headers only."""
    folder = folder.absolute()
    if not folder.exists():
        raise SpyhopError(f"{folder}: no such folder")
    root = folder if folder.is_dir() else folder.parent
    cut = len(os.path.join(root, ""))  # noqa: PTH118

    def name(path: Path) -> str:
        return printable(str(path)[cut:].replace(os.sep, "/"))

    recordings, unopened, stamps = [], [], {}
    for path in find_recordings(folder):
        try:
            recordings.append(
                open_recording(path, timezone=settings.timezone, time_format=settings.time_format)
            )
            status = path.stat()
            stamps[str(path)] = f"{name(path)} {status.st_size} {int(status.st_mtime)}"
        except SpyhopError as error:
            unopened.append((name(path), printable(str(error).removeprefix(f"{path}: "))))
    if not recordings:
        raise SpyhopError(f"{folder}: no recording can be read; {': '.join(unopened[0])}")

    streams = streams_of(recordings)
    made_with = repr((FORMAT, sorted(model.sha256 for model in job.models), job.array))
    batches = batches_of(streams, max(MARGIN_S, *map(context_s, job.models)))
    named = {_part_name(made_with, batch, stamps): batch for batch in batches}
    numbers = {str(recording.path): number for number, recording in enumerate(recordings)}
    manifest = Manifest(
        version=version("spyhop-buoy"),
        folder=printable(str(root)),
        settings=settings,
        models=[
            Listed(m.species, m.sha256, m.rule, m.lowest_rate_hz, m.front_end.rate_hz, (edges[0], edges[-1]))
            for m in job.models
            for edges in [m.front_end.edges_hz]
        ],
        array_m=job.array.positions_m if job.array else None,
        files=[File(name(r.path), r.rate_hz, r.channels, r.seconds, r.notes) for r in recordings],
        places=list(_places(streams, numbers)),
        parts=[(part, [(piece.stream, piece.offset_s) for piece in batch]) for part, batch in named.items()],
        unopened=unopened,
    )
    return Plan(job, manifest, named)


def unheard(plan: Plan, store: Store) -> dict[str, float]:
    """The parts that the store lacks, and their seconds of audio."""
    return {
        part: sum(p.seconds for p in batch) for part, batch in plan.batches.items() if not store.done(part)
    }


def scan(plan: Plan, parts: list[str], store: Store, workers: int, ray: str | None) -> Iterator[str]:
    """Yields each part once it is safely stored."""
    store.folder.mkdir(parents=True, exist_ok=True)
    batches, work = [plan.batches[part] for part in parts], partial(hear_batch, plan.job)
    for index, content in on_ray(work, batches, ray) if ray and parts else on_cores(work, batches, workers):
        write_whole(store.path(parts[index]), content)
        yield parts[index]
    store.save(plan.manifest)


def _part_name(made_with: str, batch: Batch, stamps: dict[str, str]) -> str:
    """A hash of all that the part depends on, so a stale part is never taken for a fresh one."""
    sides = (side for piece in batch for side in (piece.before, piece.spans, piece.after))
    heard = [
        [(stamps[str(span.recording.path)], span.first, span.samples) for span in side] for side in sides
    ]
    return hashlib.sha256(f"{made_with}{heard}".encode()).hexdigest()[:24]


def _places(streams: list[Stream], numbers: dict[str, int]) -> Iterator[Place]:
    for number, stream in enumerate(streams):
        offset, rate_hz = 0, stream[0].recording.rate_hz
        for span in stream:
            start, file = span.recording.stretches[span.stretch].start, numbers[str(span.recording.path)]
            utc_s = start.timestamp() if start else None
            yield Place(number, offset / rate_hz, file, span.first / rate_hz, span.samples / rate_hz, utc_s)
            offset += span.samples
