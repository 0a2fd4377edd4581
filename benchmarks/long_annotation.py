"""What each `spyhop annotate` command and each of its page's calls costs, on a small input and a large one."""

import tempfile
import time
from collections import defaultdict
from pathlib import Path

import httpx

from benchmarks.figure import Figure
from benchmarks.processes import cost
from spyhop_training.annotation.project import Project
from spyhop_training.annotation.server import serving
from tests.processes import SPYHOP
from tests.shore.servers import chromium
from tests.training.annotating import write_calls, write_clicks

ROUNDS = 4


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


def calls(project: Project) -> dict[str, str]:
    """The slowest of several answers to each of the page's calls, after the first."""
    spent_s: dict[str, list[float]] = defaultdict(list)
    with serving(project) as url, httpx.Client(base_url=url, timeout=60) as client:

        def ask(name: str, path: str, **body: object) -> httpx.Response:
            began = time.perf_counter()
            response = client.request("POST" if body else "GET", path, json=body or None).raise_for_status()
            spent_s[name].append(time.perf_counter() - began)
            return response

        for number in range(len(project) - ROUNDS, len(project)):
            ask("state", "state")
            ask("picture", f"pictures/{number}.png")
            ask("sound", f"sounds/{number}.wav?speed=4")
            ask("new label", "names", label="up")
            for name, numbers in (("one", [number]), ("all", list(range(len(project))))):
                batch = ask(f"label {name}", "labels", numbers=numbers, label="other").json()["batch"]
                ask(f"undo {name}", "undo", batch=batch)
            ask("learn", "learn", label="up")
    return {name: f"{1000 * max(each[1:]):,.0f} ms" for name, each in spent_s.items()}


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
    rows = [Figure(f"`{name}`, {len(project):,} candidates", said) for name, said in costs.items()]
    answers = "; ".join(f"{name} {said}" for name, said in calls(project).items())
    return [*rows, Figure(f"The page's calls, {len(project):,} candidates", answers)]


def figures() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        rows = [row for minutes in (1, 30) for row in finding(Path(name) / f"{minutes} min", minutes)]
        return rows + [row for files in (1, 200) for row in labelling(Path(name) / f"{files} files", files)]
