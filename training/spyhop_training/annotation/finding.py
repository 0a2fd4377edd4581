"""Runs a finder over recordings, and keeps what it finds in a project."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from spyhop.errors import SpyhopError
from spyhop.progress import progress
from spyhop.recordings import Recording, check_time_options, in_order, open_all
from spyhop_training.annotation.calls import Finder, windows
from spyhop_training.annotation.patches import Patches, patch_of
from spyhop_training.annotation.project import MAX_CANDIDATES, Candidate, Project, Source
from spyhop_training.annotation.spectra import Piece, Scope, pieces, window_count

TOO_MANY = f"a project holds at most {MAX_CANDIDATES:,} candidates; share the recordings among several"


class Full(Exception):
    pass


def find(
    folder: Path,
    paths: Sequence[Path],
    method: str,
    finder: Finder,
    scope: Scope,
    *,
    timezone: str | None = None,
    time_format: str | None = None,
) -> tuple[Project, int]:
    """Searches only recordings that are new to the project. Also gives how many could not be read."""
    if not paths:
        raise SpyhopError("name at least one recording or folder")
    check_time_options(timezone, time_format)
    errors: list[SpyhopError] = []

    def fail(error: SpyhopError) -> None:
        errors.append(error)
        print(f"spyhop: {error}", file=sys.stderr)

    opened, unopened = open_all(paths, timezone=timezone, time_format=time_format)
    for problem in unopened:
        fail(problem)
    recordings = []
    for each in opened:
        if each.rate_hz > 2 * (scope.low_hz * scope.high_hz) ** 0.5:
            recordings.append(each)
        else:
            cause = (
                f"a rate of {each.rate_hz:,} Hz carries too little of {scope.low_hz:g}-{scope.high_hz:g} Hz"
            )
            fail(SpyhopError(f"{each.path}: {cause}; search a lower band"))
    if not recordings:
        raise SpyhopError("none of the recordings could be used")
    if (
        finder is windows
        and (count := sum(window_count(each, scope) for each in recordings)) > MAX_CANDIDATES
    ):
        raise SpyhopError(f"these recordings make {count:,} windows, and {TOO_MANY}")
    project = Project.start(folder, method, scope)
    recordings = _unsearched(project, in_order(recordings), fail)
    for note, path in {note: each.path for each in reversed(recordings) for note in each.notes}.items():
        print(f"{path}: {note}", file=sys.stderr)
    with progress("Searching", sum(each.seconds for each in recordings)) as advance:
        for each in recordings:
            try:
                found = _search(each, finder, scope, MAX_CANDIDATES - len(project), advance)
            except SpyhopError as error:
                fail(error)
            except Full:
                raise SpyhopError(f"{each.path}: not added, nor any after it, since {TOO_MANY}") from None
            else:
                project.add(
                    Source(each.path.resolve(), each.samples, each.rate_hz, timezone, time_format), found
                )
    return project, len(errors)


def _unsearched(
    project: Project, recordings: list[Recording], fail: Callable[[SpyhopError], None]
) -> list[Recording]:
    """One with the name and length of a recording that is gone has moved, and keeps its labels."""
    sources = project.sources()
    known, gone, new = {source.path: source for source in sources}, defaultdict(list), []
    for number, source in enumerate(sources):
        if not source.path.exists():
            gone[source.path.name, source.samples].append(number)
    found = defaultdict(list)
    for recording in recordings:
        if (path := recording.path.resolve()) in known:
            try:
                known[path].open()
            except SpyhopError as error:
                fail(error)
        elif (path.name, recording.samples) in gone:
            found[path.name, recording.samples].append(path)
        else:
            new.append(recording)
    for key, paths in found.items():
        if len(paths) > 1 or len(gone[key]) > 1:
            raise SpyhopError(
                f"{paths[0]}: several recordings have this name and length, so which has moved cannot be told; "
                f"put back {sources[gone[key][0]].path}"
            )
        project.move(gone[key][0], paths[0])
    return new


def _search(
    recording: Recording, finder: Finder, scope: Scope, room: int, advance: Callable[[float], object]
) -> list[tuple[Candidate, Patches]]:
    found = []
    for piece in pieces(recording, scope):
        found += [_described(piece, candidate) for candidate in finder(piece)]
        if len(found) > room:
            raise Full
        advance(piece.seconds)
    return found


def _described(piece: Piece, candidate: Candidate) -> tuple[Candidate, Patches]:
    excerpt, middle_s, half_s = piece.excerpt, (candidate.start_s + candidate.end_s) / 2, piece.scope.call_s
    peaks_db = excerpt.frames(candidate.start_s, candidate.end_s).max(axis=0)
    band = int(peaks_db.argmax())
    measures = {
        "level_db": peaks_db[band],
        "peak_hz": sum(excerpt.at.front_end.edges_hz[band : band + 2]) / 2,
    }
    rounded = {name: float(f"{value:.5g}") for name, value in (measures | candidate.measures).items()}
    high_hz = min(candidate.high_hz, piece.recording.rate_hz / 2)
    patch = patch_of(excerpt.frames(middle_s - half_s, middle_s + half_s))
    return replace(candidate, high_hz=high_hz, measures=rounded), patch
