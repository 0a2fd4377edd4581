"""What a survey keeps in DIR/scores: a part for each batch, and a manifest that puts them in order."""

import io
import json
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from spyhop.encounters import Rule
from spyhop.errors import SpyhopError
from spyhop.evidence import Scores
from spyhop_survey.settings import Survey

FORMAT = 1
TABLES = ("minutes", "pulses", "tracks")


@dataclass(frozen=True)
class Run:
    """Audio that was heard without a break. Its times are seconds from its own start."""

    piece: int  # of its batch
    start_s: float  # in that piece
    seconds: float
    scores: list[Scores]
    minutes: NDArray
    pulses: NDArray
    tracks: NDArray


@dataclass(frozen=True)
class Part:
    runs: list[Run]
    failures: list[tuple[str, str]]  # path and message


@dataclass(frozen=True)
class Listed:
    """A model, as far as reading its scores needs it."""

    species: str
    sha256: str
    rule: Rule
    lowest_rate_hz: int
    rate_hz: int
    band_hz: tuple[float, float]


@dataclass(frozen=True, slots=True)
class File:
    name: str  # within the folder
    rate_hz: int
    channels: int
    seconds: float
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Place:
    """Where a stretch of a file lies in its stream."""

    stream: int
    offset_s: float
    file: int
    into_s: float
    seconds: float
    utc_s: float | None


class Manifest(BaseModel):
    format: int = FORMAT
    version: str  # of Spyhop
    folder: str
    settings: Survey
    models: list[Listed]
    array_m: tuple[tuple[float, float, float], ...] | None
    files: list[File]
    places: list[Place]
    parts: list[tuple[str, list[tuple[int, float]]]]  # its name, and the stream and offset of each piece
    unopened: list[tuple[str, str]]  # file and cause


def pack(part: Part) -> bytes:
    """An .npz, which numpy alone can open."""
    runs = [
        {
            "piece": run.piece,
            "start_s": run.start_s,
            "seconds": run.seconds,
            "scores": [(s.species, s.start_s, s.step_s, len(s.logits)) for s in run.scores],
            "rows": [len(getattr(run, table)) for table in TABLES],
        }
        for run in part.runs
    ]
    arrays = {name: np.concatenate([getattr(run, name) for run in part.runs]) for name in TABLES if runs}
    arrays["logits"] = np.concatenate([np.zeros(0, "f4"), *(s.logits for r in part.runs for s in r.scores)])
    arrays["index"] = np.array(
        json.dumps({"format": FORMAT, "runs": runs, "failures": part.failures}).encode()
    )
    np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
    return content.getvalue()


def printable(name: str) -> str:
    """A file's name need not be valid UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def write_whole(path: Path, content: bytes) -> None:
    """A kill leaves the file as it was, or complete."""
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


class Store:
    def __init__(self, output: Path) -> None:
        self.output, self.folder = output, output / "scores"

    def path(self, part: str) -> Path:
        return self.folder / f"{part}.npz"

    def done(self, part: str) -> bool:
        """A part in which a file failed is heard again, since the cause may have passed."""
        try:
            return self.path(part).exists() and not self.read(part).failures
        except SpyhopError:
            return False

    def read(self, part: str) -> Part:
        try:
            with np.load(self.path(part)) as file:
                arrays = dict(file)
            index = json.loads(arrays["index"].item())
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise SpyhopError(
                f"{self.path(part)}: missing or damaged; run the survey again to mend it"
            ) from error

        def take(name: str, count: int) -> NDArray:
            taken, arrays[name] = arrays[name][:count], arrays[name][count:]
            return taken

        runs = []
        for run in index["runs"]:
            scores = [
                Scores(name, start_s, step_s, take("logits", n)) for name, start_s, step_s, n in run["scores"]
            ]
            runs.append(
                Run(
                    run["piece"],
                    run["start_s"],
                    run["seconds"],
                    scores,
                    *map(take, TABLES, run["rows"], strict=True),
                )
            )
        return Part(runs, [(path, message) for path, message in index["failures"]])

    def save(self, manifest: Manifest) -> None:
        write_whole(self.folder / "manifest.json", manifest.model_dump_json().encode())

    def manifest(self) -> Manifest:
        path = self.folder / "manifest.json"
        if not path.is_file():
            raise SpyhopError(f"{self.output}: holds no finished survey; give the --output folder of one")
        try:
            manifest = Manifest.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise SpyhopError(f"{path}: damaged, or made by a later Spyhop; run the survey again") from error
        if manifest.format > FORMAT:
            raise SpyhopError(f"{path}: made by a later Spyhop; upgrade to use it")
        return manifest
