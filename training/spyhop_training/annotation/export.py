"""Labels as tables for people and Raven, and as folders of clips for `spyhop train`."""

from itertools import accumulate
from pathlib import Path

import soundfile

from spyhop.errors import SpyhopError
from spyhop.labels import Label, raven_text
from spyhop.progress import progress
from spyhop.tables import write_csv
from spyhop_training.annotation.project import Project
from spyhop_training.annotation.thumbnails import fresh_folder


def export(project: Project, output: Path, *, clips: bool) -> None:
    names, candidates, sources = project.labels(), project.candidates(), project.sources()
    if not names:
        raise SpyhopError(
            f"{project.folder}: has no labels yet; `spyhop annotate page` opens it for labelling"
        )
    used = {candidates[number].recording for number in names if clips}
    recordings = {
        index: sources[index].open() for index in used
    }  # one that is gone must leave no half export
    fresh_folder(output)
    boxes = [
        (
            str(sources[c.recording].path),
            round(c.start_s, 4),
            round(c.end_s, 4),
            round(c.low_hz, 1),
            round(c.high_hz, 1),
        )
        for c in candidates
    ]
    header, numbers = ("file", "start_s", "end_s", "low_hz", "high_hz", "label"), sorted(names)
    write_csv(output / "labels.csv", header, ((*boxes[number], names[number]) for number in numbers))
    history = project.rows("SELECT candidate, label, via, time_utc FROM answers ORDER BY batch, candidate")
    write_csv(
        output / "history.csv",
        (*header, "via", "given_utc"),
        ((*boxes[number], *rest) for number, *rest in history),
    )
    starts_s = accumulate((source.seconds for source in sources), initial=0.0)
    raven = raven_text(
        (Label(*boxes[number][:3], names[number], *boxes[number][3:]) for number in numbers),
        top_hz=project.scope.high_hz,
        file_starts_s={str(source.path): start_s for source, start_s in zip(sources, starts_s, strict=False)},
    )
    (output / "labels.selections.txt").write_text(raven, encoding="utf-8", errors="backslashreplace")
    if not clips:
        return
    with progress("Cutting clips", len(numbers)) as advance:
        for number in numbers:
            each, recording = candidates[number], recordings[candidates[number].recording]
            start_s, end_s = project.scope.window(each.start_s, each.end_s, recording.seconds)
            when = f"_{time:%Y%m%dT%H%M%SZ}" if (time := recording.time_at(start_s)) else ""
            path = output / "clips" / names[number] / recording.path.parent.name / f"clip{number}{when}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                samples = recording.read(start_s, end_s - start_s)
                soundfile.write(file, samples, recording.rate_hz, "FLOAT", format="WAV")
            advance(1)
