"""`spyhop detect`."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from spyhop.errors import SpyhopError


def detect(
    *paths: Path,
    species: str | None = None,
    model: Annotated[tuple[Path, ...], Parameter(negative=())] = (),
    threshold: Annotated[float | None, Parameter(validator=validators.Number(gt=0, lt=1))] = None,
    output: Path | None = None,
    summary: Path | None = None,
    engine: str = "onnx",
    workers: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    timezone: str | None = None,
    time_format: str | None = None,
) -> None:
    """Find whales in recordings, each file on its own.

    Parameters
    ----------
    paths
        Audio files, or folders of them.
    species
        Shipped models, with commas between. By default sperm,fin, unless --model is given.
    model
        A model file from `spyhop train`. May be repeated.
    threshold
        The score from which a call counts, in place of each model's own.
    output
        A CSV file for the detections.
    summary
        A CSV file with a row for each file and species.
    engine
        onnx, or firmware for the PIC32's C code.
    workers
        Files at a time. By default, one for each core.
    timezone
        For start times that state no zone, such as Europe/Paris or +02:00.
    time_format
        Where the start time stands in the file names, as in strptime.
    """
    from spyhop import results
    from spyhop.detector import Detector
    from spyhop.files import detect_all
    from spyhop.model import chosen
    from spyhop.progress import progress
    from spyhop.recordings import check_time_options, open_all
    from spyhop.tables import write_rows

    if not paths:
        raise SpyhopError("name at least one recording or folder")
    models = Detector(chosen(species, model), engine=engine).models
    models = [each.with_threshold(threshold) for each in models] if threshold else models
    check_time_options(timezone, time_format)
    recordings, errors = open_all(paths, timezone=timezone, time_format=time_format)
    for error in errors:
        print(f"spyhop: {error}", file=sys.stderr)
    tables = [
        (output, results.DETECTIONS, results.detection_rows),
        (summary, results.SUMMARY, results.summary_rows),
    ]
    _check_targets([path for path, *_ in tables if path], [*paths, *(r.path for r in recordings), *model])
    if not recordings:
        sys.exit(1)
    noted: set[str] = set()
    with ExitStack() as stack:
        writers = []
        for target, header, rows in tables:
            if target:
                file = stack.enter_context(
                    target.open("w", encoding="utf-8", errors="backslashreplace", newline="")
                )
                write_rows(file, [header])
                writers.append((file, rows))
        advance = stack.enter_context(progress("Listening", sum(r.seconds for r in recordings)))
        for result in detect_all(recordings, models, engine, workers or os.process_cpu_count() or 1, advance):
            if isinstance(result, SpyhopError):
                errors.append(result)
                print(f"spyhop: {result}", file=sys.stderr)
                continue
            for note in (note for note in result.notes if note not in noted):
                noted.add(note)
                more = " (said once for all such files)" if len(recordings) > 1 else ""
                print(f"{result.recording.path}: {note}{more}", file=sys.stderr)
            print(results.summary_line(result).encode(errors="backslashreplace").decode())
            for file, rows in writers:
                write_rows(file, rows(result))
                file.flush()
    if errors:
        sys.exit(f"spyhop: {len(errors)} of the inputs could not be read; the others were processed")


def _check_targets(targets: list[Path], inputs: list[Path]) -> None:
    """Refuses, before anything is overwritten, a target that would destroy a recording or could not be made."""
    from spyhop.recordings.finding import ENDINGS

    if len({target.resolve() for target in targets}) < len(targets):
        raise SpyhopError("--output and --summary name the same file")
    for target in targets:
        if not target.parent.is_dir():
            raise SpyhopError(f"{target}: there is no folder {target.parent}")
        if target.suffix.lower() in ENDINGS or (
            target.exists() and any(p.exists() and target.samefile(p) for p in inputs)
        ):
            raise SpyhopError(
                f"{target}: writing there could destroy a recording or a model; name a .csv file"
            )
