"""`spyhop annotate find ...`."""

import re
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter
from cyclopts.validators import Number

from spyhop.errors import SpyhopError

if TYPE_CHECKING:
    from spyhop_training.annotation.calls import Finder

find = App(
    name="find", help="Gather candidates into a project. Run it again to resume, or to add recordings."
)
CLICK_BAND = "5000-24000"
Audio = Annotated[Path, Parameter(help="Audio files, or folders of them.")]
Band = Annotated[str, Parameter(help="In hertz, as in 50-250.")]
Call = Annotated[float, Parameter(help="A typical call's length in seconds.")]
Window = Annotated[float, Parameter(validator=Number(gte=0.1, lte=60))]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Options:
    project: Path
    """The project's folder. It is made if need be."""
    timezone: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """For start times that state no zone, such as Europe/Paris or +02:00."""
    time_format: str | None = None
    """Where the start time stands in the file names, as in strptime."""


def _band(text: str) -> tuple[float, float]:
    if not (edges := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[-–]\s*(\d+(?:\.\d+)?)\s*(?:hz)?\s*", text.lower())):
        raise SpyhopError(f"--band {text}: give its two edges in hertz, as in 50-250")
    return float(edges[1]), float(edges[2])


def _run(
    paths: tuple[Path, ...],
    options: Options,
    method: str,
    finder: Finder,
    band_hz: tuple[float, float],
    call_s: float,
) -> None:
    from spyhop_training.annotation import finding
    from spyhop_training.annotation.spectra import Scope

    times = {"timezone": options.timezone, "time_format": options.time_format}
    project, failed = finding.find(options.project, paths, method, finder, Scope(*band_hz, call_s), **times)
    minutes = sum(source.seconds for source in project.sources()) / 60
    print(f"{project.folder}: {len(project):,} candidates from {minutes:,.1f} min of audio")
    if failed:
        sys.exit(f"spyhop: {failed} of the recordings could not be used; the others were searched")


@find.command
def calls(
    *paths: Audio,
    band: Band,
    call: Call = 1.0,
    deviations: Annotated[float, Parameter(validator=Number(gt=0, lte=10))] = 2.0,
    options: Options,
) -> None:
    """Sounds that stand out of the spectrogram.

    Parameters
    ----------
    deviations
        How far a sound must rise above its band's median, in standard deviations. Lower finds more.
    """
    from spyhop_training.annotation.calls import thresholded

    finder = partial(thresholded, deviations=deviations)
    _run(paths, options, f"calls --deviations {deviations:g}", finder, _band(band), call)


@find.command
def windows(*paths: Audio, band: Band, call: Call = 1.0, options: Options) -> None:
    """Every window of two call lengths, so that nothing is missed."""
    from spyhop_training.annotation.calls import windows

    _run(paths, options, "windows", windows, _band(band), call)


@find.command
def trains(*paths: Audio, band: Band = CLICK_BAND, window: Window = 10.0, options: Options) -> None:
    """Trains of like impulses, each with its interval and centroid.

    Parameters
    ----------
    window
        Seconds in which a train is sought.
    """
    from spyhop_training.annotation.clicks import trains

    _run(paths, options, "trains", trains, _click_band(band), window / 2)


@find.command
def tracks(
    *paths: Audio,
    spacing: Annotated[float, Parameter(validator=Number(gt=0, lte=30))],
    channels: str = "1,2",
    band: Band = CLICK_BAND,
    window: Window = 10.0,
    options: Options,
) -> None:
    """Single clicks, each with its time difference between two hydrophones.

    Parameters
    ----------
    spacing
        Metres between the two hydrophones.
    channels
        The two, counted from 1.
    window
        Seconds that are shown round a click.
    """
    from spyhop_training.annotation.clicks import delayed

    if (
        not (pair := re.fullmatch(r"\s*([1-9]\d{0,2})\s*,\s*([1-9]\d{0,2})\s*", channels))
        or pair[1] == pair[2]
    ):
        raise SpyhopError(f"--channels {channels}: name two different ones, counted from 1, as in 1,2")
    finder = partial(delayed, channels=(int(pair[1]) - 1, int(pair[2]) - 1), spacing_m=spacing)
    method = f"tracks --spacing {spacing:g} --channels {pair[1]},{pair[2]}"
    _run(paths, options, method, finder, _click_band(band), window / 2)


def _click_band(text: str) -> tuple[float, float]:
    if (band_hz := _band(text))[1] < 4000:
        raise SpyhopError(
            f"--band {text}: clicks need a band that reaches 4000 Hz; for lower sounds, use `find calls`"
        )
    return band_hz


@find.command
def detections(
    *paths: Audio,
    model: str,
    threshold: Annotated[float, Parameter(validator=Number(gt=0, lt=1))] = 0.2,
    options: Options,
) -> None:
    """What a model detects, down to scores that it would normally turn away.

    Parameters
    ----------
    model
        A shipped model, such as fin, or a model file.
    threshold
        The lowest score that makes a candidate.
    """
    from spyhop.model import load_model
    from spyhop_training.annotation.calls import detections_of

    loaded = load_model(model).with_threshold(threshold)
    recipe, edges_hz = loaded.card["recipe"], loaded.front_end.edges_hz
    method = f"detections --model {loaded.species} ({loaded.sha256[:8]}) --threshold {threshold:g}"
    call_s = min(30, max(recipe["call_s"], recipe["clip_s"] / 8))  # enough to show the rhythm that it hears
    _run(paths, options, method, detections_of(loaded), (edges_hz[0], edges_hz[-1]), call_s)
