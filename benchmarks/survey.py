"""`spyhop survey`: speed beside plain PyTorch, planning, and real recordings."""

import os
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from benchmarks.corpus import NOT_RUN, corpus, rows_of
from benchmarks.detect import record
from benchmarks.figure import Figure
from benchmarks.processes import Cost, cost
from spyhop import load_model
from spyhop.recordings import find_recordings, open_recording
from spyhop_survey.scan.archive import plan_survey, unheard
from spyhop_survey.scan.listening import Job
from spyhop_survey.settings import Survey
from spyhop_survey.store import Store
from tests.processes import SPYHOP
from tests.survey.planted import START

# Samples, and UTC where the file gives a time.
READINGS = {
    "242A2604603691DD_20250503_031300.WAV": (1_440_000, "2025-05-03T03:13:00"),
    "67416073.210610033655.flac": (2_400_137, "2021-06-10T03:36:54"),
    "A101_3.WAV": (48_044, "2018-12-31T12:40:06"),
    "aiff_pcm_24.aiff": (16_000, None),
    "channelA_2021-10-11_13-11-09.wav": (1_443_840, "2021-10-11T13:11:09"),
    "flac_pcm_24.flac": (16_000, None),
    "LJ21P1_130617_094835_10s_2xSealBomb.x.wav": (2_000_000, "2013-06-17T09:48:35.500000"),
    "metadata.wav": (479_022, "2020-04-04T10:25:00"),
    "rf64_pcm_16.rf64": (16_000, None),
    "STClip.180320152506.wav": (25_001, "2018-03-20T15:25:06"),
    "w64_pcm_16.w64": (16_000, None),
    "wavinfo Test Project - Audio - 1OA.wav": (48_000, "2022-12-02T10:21:06"),
}


def surveyed(folder: Path, workers: int = 1, runs: int = 1) -> Cost:
    """Each run starts afresh."""
    with tempfile.TemporaryDirectory() as output:
        words = (SPYHOP, "survey", folder, "--workers", str(workers), "--output")
        return min(cost(*words, Path(output, str(run))) for run in range(runs))


def speed(folder: Path) -> Figure:
    path = record(folder / "sea_20200101T000000Z.wav", 3600, 50_000)
    ours, plain = surveyed(folder, runs=3), cost(sys.executable, "-m", "benchmarks.plain_torch", path)
    measured, baseline = (
        f"{each.cpu_s:.1f} CPU s, {3600 / each.cpu_s:.0f}x real time" for each in (ours, plain)
    )
    return Figure("Survey, 1 h of mono 50 kHz, with the report", measured, "600x", baseline, ours.cpu_s <= 6)


def planning(folder: Path) -> Figure:
    job = Job((load_model("sperm"), load_model("fin")), None)
    content = record(folder / "first.wav", 10, 200).read_bytes()
    for number in range(1, 100_000):
        start = START + timedelta(seconds=10 * number + 600 * (number // 6))
        (day := folder / f"{start:%Y%m%d}").mkdir(exist_ok=True)
        (day / f"{start:%Y%m%d_%H%M%S}.wav").write_bytes(content)
    began = time.process_time()
    unheard(plan_survey(folder, job, Survey()), Store(folder / "out"))
    cpu_s = time.process_time() - began
    return Figure("Survey, planning 100,000 files", f"{cpu_s:.1f} CPU s", "seconds", met=cpu_s < 20)


def intervals(site: str) -> Figure:
    """Against the strong peaks of a plain spectrogram, found with no model and none of the survey's code."""
    name, root = f"Survey, song intervals on `{site}`", corpus()
    if not root:
        return Figure(name, NOT_RUN)
    (path,) = find_recordings(root / "audio" / site)
    with tempfile.TemporaryDirectory() as output:
        cost(SPYHOP, "survey", path, "--output", output)
        ours_s = np.array([float(row["time_s"]) for row in rows_of(Path(output, "pulses.csv"))])
    audio, rate_hz = soundfile.read(path)
    hz, times_s, power = signal.spectrogram(audio, rate_hz, "hann", rate_hz, rate_hz - rate_hz // 100)
    band = power[(hz >= 15) & (hz <= 30)].sum(axis=0)
    theirs_s = times_s[signal.find_peaks(band, height=band.max() / 20, distance=500)[0]]
    nearest_s = (
        ours_s[np.abs(ours_s[:, None] - theirs_s).argmin(axis=0)] if len(ours_s) else theirs_s * np.nan
    )
    found, worst_s = np.sum(np.abs(nearest_s - theirs_s) < 0.5), np.abs(np.diff(nearest_s - theirs_s)).max()
    measured = f"{found} of {len(theirs_s)} pulses, and {len(ours_s) - found} more; "
    measured += f"median {np.median(np.diff(ours_s)):.2f} s, worst {worst_s * 1000:.0f} ms off"
    baseline = f"median {np.median(np.diff(theirs_s)):.2f} s"
    return Figure(name, measured, "agree with the spectrogram", baseline, bool(worst_s < 0.1))


def formats() -> Figure:
    name = "Recorders' sample files read right"
    if not (folder := os.environ.get("SPYHOP_FORMATS")):
        return Figure(name, "not run: set SPYHOP_FORMATS")
    right, paths = 0, find_recordings(Path(folder, "audio"))
    for recording in map(open_recording, paths):
        start = recording.start and recording.start.replace(tzinfo=None).isoformat()
        same = np.array_equal(
            recording.read(), soundfile.read(recording.path, dtype="float32", always_2d=True)[0]
        )
        right += same and (recording.samples, start) == READINGS.get(recording.path.name)
    return Figure(name, f"{right} of {len(paths)}", "all", met=right == len(paths))


def figures() -> list[Figure]:
    found = []
    for measure in (speed, planning):
        with tempfile.TemporaryDirectory() as folder:
            found.append(measure(Path(folder)))
    return [*found, intervals("pmel_atlantic_fin"), intervals("projet_mars_fin"), formats()]
