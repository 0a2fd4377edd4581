"""What the commands do: options in, progress and a summary out."""

import sys
import time
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from spyhop.arrays import read_array
from spyhop.detector import Detector
from spyhop.errors import SpyhopError
from spyhop.model import Model, chosen
from spyhop.progress import progress
from spyhop.settings import check, read_toml
from spyhop_survey.commands import Options
from spyhop_survey.scan.archive import plan_survey, scan, unheard
from spyhop_survey.scan.listening import Job
from spyhop_survey.settings import Survey, overlaid
from spyhop_survey.spans import total_s
from spyhop_survey.store import Listed, Manifest, Store
from spyhop_survey.wording import counted, duration, messages, species_name
from spyhop_survey.workers import cores

NEEDED = ("pyarrow", "ray")
LOG_EVERY_S = 30
SHOWN_PROBLEMS = 20


def job_of(species: str | None, paths: list[Path], array: Path | None) -> Job:
    return Job(tuple(Detector(chosen(species, paths)).models), read_array(array) if array else None)


def settings_of(
    earlier: Mapping[str, Any], options: Options, models: Sequence[Model | Listed], **given: Any
) -> Survey:
    species = [model.species for model in models]
    thresholds: dict[str, str] = {}
    for text in (part for option in options.threshold or () for part in option.split(",")):
        name, _, value = text.rpartition("=")
        thresholds |= dict.fromkeys([name.strip().lower()] if name else species, value.strip())
    given |= {
        "thresholds": thresholds,
        "sensitivity_db": options.sensitivity,
        "local_zone": options.local_zone,
        "ferry_hours": options.ferry_hours.split(",") if options.ferry_hours else None,
    }
    if options.settings:
        earlier = overlaid(earlier, read_toml(options.settings))
        check(earlier, Survey, options.settings)
    settings = check(overlaid(earlier, {k: v for k, v in given.items() if v is not None}), Survey, "options")
    if unknown := set(settings.thresholds) - set(species):
        raise SpyhopError(
            f"a threshold is given for {min(unknown)!r}, but the survey is of {', '.join(species)}"
        )
    return settings


def survey(
    folder: Path, output: Path, job: Job, settings: Survey, workers: int | None, ray: str | None
) -> None:
    _need_extra()
    store, plan = Store(output), plan_survey(folder, job, settings)
    files, parts = plan.manifest.files, unheard(plan, store)
    all_s, left_s = sum(file.seconds for file in files), sum(parts.values())
    resumed = f", of which {duration(left_s)} is still to hear" if len(parts) < len(plan.batches) else ""
    _say(f"{counted(len(files), 'recording')}, {duration(all_s)}{resumed}")
    with progress("Listening", left_s) as advance:
        began = logged = time.monotonic()
        heard_s = 0.0
        for part in scan(plan, list(parts), store, workers or cores(), ray):
            advance(parts[part])
            import_module("spyhop_survey.publishing")  # takes a second, best spent while the workers are busy
            heard_s += parts[part]
            if not sys.stderr.isatty() and time.monotonic() > logged + LOG_EVERY_S:  # a log gets no bar
                logged = time.monotonic()
                to_go_s = (logged - began) * (left_s / heard_s - 1)
                _say(f"{heard_s / left_s:.0%} heard, {duration(to_go_s)} left")
    manifest = plan.manifest
    del plan
    _publish(store, manifest, workers)


def report(output: Path, options: Options, workers: int | None) -> None:
    _need_extra()
    store = Store(output)
    manifest = store.manifest()
    settings = settings_of(manifest.settings.model_dump(), options, manifest.models)
    if (settings.timezone, settings.time_format) != (
        manifest.settings.timezone,
        manifest.settings.time_format,
    ):
        raise SpyhopError("give timezone and time_format to the survey itself, since they move the files")
    manifest.settings = settings
    store.save(manifest)
    _publish(store, manifest, workers)


def _publish(store: Store, manifest: Manifest, workers: int | None) -> None:
    from spyhop_survey.publishing import publish

    analysis = publish(store, manifest, workers or cores())
    results = analysis.results
    for message in messages(analysis):
        _say(message)
    for species, presence in analysis.presences.items():
        passages, detections = len(presence.passages), len(presence.heard.detections)
        found = f"{counted(passages, 'passage')}, {counted(detections, 'detection')}"
        checked = "none checked"
        if p := analysis.precisions.get(species):
            checked = f"precision {p.value:.0%} ({p.low:.0%} to {p.high:.0%}) from {p.checked} checked"
        print(f"{species_name(species)}: {found} in {duration(total_s(presence.effort))}; {checked}")
    print(store.output / "report.html")
    for file, cause in results.problems[:SHOWN_PROBLEMS]:
        _say(f"{file}: {cause}")
    if results.problems:
        listed = store.output / "problems.csv"
        raise SpyhopError(f"{counted(len(results.problems), 'file')} could not be read in full; see {listed}")


def _need_extra() -> None:
    if missing := [name for name in NEEDED if not find_spec(name)]:
        raise SpyhopError(f"surveys need {', '.join(missing)}: install Spyhop with its [survey] extra")


def _say(message: str) -> None:
    print(message, file=sys.stderr)
