"""What each `spyhop annotate` command costs, as a whole process, on a small input and a large one."""

import tempfile
import time
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.processes import cost
from spyhop_training.annotation.project import Project
from spyhop_training.annotation.server import serving
from tests.processes import SPYHOP
from tests.shore.servers import chromium
from tests.training.annotating import write_calls, write_clicks


def spent(*words: object) -> str:
    used = cost(SPYHOP, "annotate", *map(str, words))
    return f"{used.cpu_s:.1f} CPU s, {used.megabytes:.0f} MB"


def copies(first: Path, count: int) -> Path:
    for number in range(1, count):
        first.with_stem(f"copy{number}").hardlink_to(first)
    return first.parent


def finding(folder: Path, minutes: int) -> list[Figure]:
    (folder / "audio").mkdir(parents=True)
    audio = copies(write_clicks(folder / "audio" / "a.wav", 60, [(0.8, 9000, (-40, 40))]), minutes)
    methods = {"calls": ("--band", "500-10000"), "trains": (), "tracks": ("--spacing", 2)}
    return [
        Figure(
            f"`find {name}`, {minutes} min at 48 kHz",
            spent("find", name, audio, "--project", folder / name, *more),
        )
        for name, more in methods.items()
    ]


def opening(project: Project) -> str:
    """Until Chromium has drawn the map and the first candidate, with no graphics card."""
    with serving(project) as url, chromium() as browser:
        page, began = browser.new_page(), time.perf_counter()
        page.goto(url)
        page.wait_for_function("plot.on && [...document.images].every(image => image.complete)")
        return f"{time.perf_counter() - began:.1f} s to open"


def labelling(folder: Path, files: int) -> list[Figure]:
    for number in range(files):
        write_calls(folder / "audio" / f"{number}.wav", ["up", "flat"] * 50, every_s=10, seed=number)
    costs = {
        "find windows": spent("find", "windows", folder / "audio", "--project", folder, "--band", "50-300")
    }
    project = Project(folder)
    project.label({number: "up" if number % 10 == 1 else "noise" for number in range(200)}, "page")
    costs["group"] = spent("group", folder)
    costs["learn"] = spent("learn", folder, "--label", "up")
    costs["thumbnails"] = spent("thumbnails", folder, folder / "sheet")
    costs["collect"] = spent("collect", folder, folder / "sheet", "--rest", "noise")
    costs["export"] = spent("export", folder, folder / "labels")
    costs["page"] = opening(project)
    return [Figure(f"`{name}`, {len(project):,} candidates", said) for name, said in costs.items()]


def figures() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        rows = [row for minutes in (1, 30) for row in finding(Path(name) / f"{minutes} min", minutes)]
        return rows + [row for files in (1, 200) for row in labelling(Path(name) / f"{files} files", files)]
