"""Detection in recordings, each on its own."""

import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from spyhop.detector import OFFLINE_DELAY_S, Detector
from spyhop.encounters import Detection, Encounter
from spyhop.errors import SpyhopError
from spyhop.memory import keep_freed_memory
from spyhop.model import DEFAULT_SPECIES, Model
from spyhop.recordings import Recording, open_recording

PARALLEL_VALUES = 100_000_000  # below this many samples, starting processes costs more than it saves


@dataclass(frozen=True)
class Result:
    """Times are seconds into the file: `recording.time_at` gives them in UTC."""

    recording: Recording
    detections: tuple[Detection, ...]
    encounters: tuple[Encounter, ...]  # each would have raised an alert
    presence: dict[str, float]  # for each species that the sample rate can carry
    notes: tuple[str, ...]


def detect(
    source: Path | str | Recording,
    species: Sequence[Model | Path | str] = DEFAULT_SPECIES,
    *,
    engine: str = "onnx",
    advance: Callable[[float], object] = lambda seconds: None,
) -> Result:
    """`species` are shipped models by name, or model files. `advance` is told of each block's seconds."""
    recording = source if isinstance(source, Recording) else open_recording(source)
    detector = Detector(species, engine=engine, delay_s=OFFLINE_DELAY_S)
    heard, findings = detector.heard_at(recording.rate_hz), []
    for block in recording.blocks() if heard else ():
        found = detector.push(replace(block, start=None))
        findings.append((found.detections, found.encounters))
        advance(block.seconds)
    found = detector.finish()
    findings.append((found.detections, found.encounters))
    unheard = tuple(
        f"{model.species} needs a sample rate of {model.lowest_rate_hz:,} Hz or more, not {recording.rate_hz:,}"
        for model in detector.models
        if model not in heard
    )
    detections = sorted((d for ended, _ in findings for d in ended), key=lambda d: (d.start_s, d.species))
    latest = {(e.start_s, e.species): e for _, grown in findings for e in grown}
    return Result(
        recording,
        tuple(replace(d, end_s=min(d.end_s, recording.seconds)) for d in detections),
        tuple(latest[key] for key in sorted(latest)),
        {model.species: detector.presence(model.species) for model in heard},
        recording.notes + unheard,
    )


def _attempt(recording: Recording, **options: Any) -> Result | SpyhopError:
    keep_freed_memory()  # in whichever process has the file
    try:
        return detect(recording, **options)
    except SpyhopError as error:
        return error


def detect_all(
    recordings: Sequence[Recording],
    models: Sequence[Model],
    engine: str,
    workers: int,
    advance: Callable[[float], object],
) -> Iterator[Result | SpyhopError]:
    """In the order given. A bad file yields its error, and the rest go on."""
    attempt = partial(_attempt, species=models, engine=engine)
    size = sum(recording.samples * recording.channels + 100_000 for recording in recordings)
    if min(workers, len(recordings)) == 1 or size < PARALLEL_VALUES:
        yield from (attempt(recording, advance=advance) for recording in recordings)
        return
    from multiprocessing import get_context

    ignore_interrupt = (signal.SIGINT, signal.SIG_IGN)  # the parent takes it, and ends the pool
    with get_context("spawn").Pool(min(workers, len(recordings)), signal.signal, ignore_interrupt) as pool:
        results = pool.imap(attempt, recordings, chunksize=max(1, min(50, len(recordings) // (8 * workers))))
        for recording, result in zip(recordings, results, strict=True):
            advance(recording.seconds)
            yield result
