"""`spyhop detect` beside plain PyTorch, as whole processes, on a sea with both whales in it."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.figure import Figure
from benchmarks.processes import Cost, cost
from spyhop_simulator.sounds import SOUNDS
from tests.processes import SPYHOP


def record(path: Path, seconds: float, rate_hz: int, channels: int = 1, subtype: str = "PCM_16") -> Path:
    """One minute, or less, repeated."""
    rng, piece_s = np.random.default_rng(0), min(60, seconds)
    parts = [SOUNDS[name](rng, piece_s, rate_hz).samples for name in ("sea", "fin", "sperm")]
    audio = sum(part / (part.std() or 1) for part in parts)
    piece = np.stack([np.roll(audio / np.abs(audio).max() / 2, 3 * c) for c in range(channels)], axis=1)
    with soundfile.SoundFile(path, "w", rate_hz, channels, subtype) as file:
        for _ in range(round(seconds / piece_s)):
            file.write(piece)
    return path


def ours(path: Path, runs: int = 3) -> Cost:
    return cost(SPYHOP, "detect", path, "--workers", "1", "--output", path.parent / "calls.csv", runs=runs)


def beside_torch(name: str, path: Path, times: int) -> tuple[Figure, Cost]:
    spyhop, plain = ours(path), cost(sys.executable, "-m", "benchmarks.plain_torch", path, runs=2)
    ratio = plain.cpu_s / spyhop.cpu_s
    measured, baseline = f"{spyhop.cpu_s:.2f} CPU s, {ratio:.1f}x", f"{plain.cpu_s:.1f} CPU s"
    return Figure(name, measured, f"{times}x", baseline, ratio >= times), spyhop


def figures() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sea.wav")
        speed, hour = beside_torch("Detect, 1 h of mono 50 kHz", record(path, 3600, 50_000), 7)
        hours = ours(record(path, 3 * 3600, 50_000), runs=1)
        clip_s = ours(record(path, 10, 50_000)).wall_s
    help_s = cost(SPYHOP, "--help", runs=3).wall_s
    memory = f"{hour.megabytes:.0f} MB; {hours.megabytes:.0f} MB for 3 h"
    return [
        speed,
        Figure(
            "Detect, memory for 1 h",
            memory,
            "under 200 MB, flat",
            met=hours.megabytes < min(200, 1.1 * hour.megabytes),
        ),
        Figure("Detect, a 10 s clip", f"{clip_s:.2f} s", "under 1 s", met=clip_s < 1),
        Figure("`spyhop --help`", f"{help_s:.2f} s", "under 0.3 s", met=help_s < 0.3),
    ]
