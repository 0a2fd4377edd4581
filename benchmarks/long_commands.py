"""The commands that no other benchmark times, as whole processes, on a small input and a large one."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.detect import record
from benchmarks.figure import Figure, by_size
from benchmarks.processes import Cost, cost
from spyhop import packets
from spyhop.tables import write_csv
from spyhop_edge.home import Home
from spyhop_firmware.emulator import Emulator
from spyhop_shore.home import Home as ShoreHome
from tests.edge import sea
from tests.edge.servers import SoundCard
from tests.processes import SPYHOP, free_port
from tests.shore import servers
from tests.training.annotating import write_calls

Costs = Iterator[tuple[str, Cost]]

DETECTOR = """
species = "up"
band_hz = [50, 300]
data = [{ labels = "labels.csv", audio = "audio", names = ["up"] }]
holdout = { by = "date", validation = ["2026-03-02"], test = ["2026-03-03"] }
material = { real_calls = 200, real_others = 200 }
fit.steps = 200
search = { "fit.learning_rate" = [0.002, 0.008] }
"""
CLASSIFIER = """
species = "tones"
band_hz = [50, 300]
clip_s = 3
data = [{ labels = "labels.csv", audio = "audio" }]
holdout = { by = "date", test = ["2026-03-03"] }
fit.steps = 50
types = {}
"""
SCENARIO = """
minutes = {}
whales = [{{ species = "sperm", start_min = 0, bearing_deg = 90, range_m = 1000 }}]
"""

spyhop = partial(cost, SPYHOP)


def listening(folder: Path, minutes: int) -> Costs:
    audio, study = record(folder / "sea_20260301T120000Z.wav", 60 * minutes, 48_000), folder / "study"
    (scenario := folder / "sea.toml").write_text(SCENARIO.format(minutes))
    yield "`detect --engine firmware`", spyhop("detect", audio, "--engine", "firmware", "--workers", "1")
    yield "`replay`", spyhop("replay", audio, "--json")
    yield "`simulate`", spyhop("simulate", scenario, "--json")
    spyhop("survey", audio, "--output", study)
    yield "`survey report`", spyhop("survey", "report", study)
    yield "`survey review`", spyhop("survey", "review", study)
    found = spyhop("annotate", "find", "detections", audio, "--model", "sperm", "--project", folder / "calls")
    yield "`annotate find detections`", found


def learning(folder: Path, minutes: int) -> Costs:
    """Three days of so many minutes each, with a call every 10 s."""
    rows = []
    for day in (1, 2, 3):
        path = folder / "audio" / f"bay_2026030{day}T120000Z.wav"
        calls = write_calls(path, ["up", "down"] * 3 * minutes, every_s=10, seed=day)
        rows += [(path.name, start_s, start_s + 1, kind) for start_s, kind in calls]
    write_csv(labels := folder / "labels.csv", ["file", "start_s", "end_s", "label"], rows)
    (detector := folder / "up.toml").write_text(DETECTOR)
    (classifier := folder / "tones.toml").write_text(CLASSIFIER)
    yield "`train`, 200 steps", spyhop("train", detector, "--output", folder)
    yield "`evaluate`", spyhop("evaluate", detector, "--output", folder)
    yield "`search`, 2 recipes of 200 steps", spyhop("search", detector, "--output", folder / "search")
    yield "`train` a classifier, 50 steps", spyhop("train", classifier, "--output", folder)
    yield "`classify`", spyhop("classify", folder / "tones.onnx", folder / "audio", "--labels", labels)


def deploying(folder: Path) -> Costs:
    with patch.dict(os.environ, XDG_CACHE_HOME=str(folder)):
        yield (
            "`firmware export`, the first time",
            spyhop("firmware", "export", "--output", folder / "a.image"),
        )
        yield "`firmware export`", spyhop("firmware", "export", "--output", folder / "a.image")
        yield "`firmware build`", spyhop("firmware", "build", "--output", folder / "a.hex")
        yield "`firmware bench`", spyhop("firmware", "bench")
    with Emulator() as board:
        yield "`firmware load`, into QEMU", spyhop("firmware", "load", board.device)
        yield "`firmware status`", spyhop("firmware", "status", board.device)
    shore, buoy, port = ShoreHome.create(folder / "shore"), folder / "buoy", free_port()
    servers.set_ports(shore.folder, port, free_port())
    place = ("--latitude", "43", "--longitude", "6")
    link = ("--shore-key", packets.public_text(shore.key), "--device", "hydro")
    yield "`buoy init`", spyhop("buoy", "init", "b", *place, *link, "--folder", buoy)
    home = Home.open(buoy)
    home.path.write_text(home.path.read_text().replace("port = 1883", f"port = {port}"))
    spyhop("shore", "enrol", "b", packets.public_text(home.key), *place, "--folder", shore.folder)
    sea.quiet(30).tofile(folder / "sea.raw")
    with (
        servers.serving(shore.folder),
        SoundCard(folder) as card,
        patch.dict(os.environ, card.environment),
        card.play(folder / "sea.raw") as player,
    ):
        yield "`buoy check`", spyhop("buoy", "check", "--folder", buoy)
        player.kill()


def figures() -> list[Figure]:
    rows = []
    for measure, sizes in ((listening, (1, 60)), (learning, (2, 600))):
        costs = []
        for minutes in sizes:
            with TemporaryDirectory() as folder:
                costs.append(dict(measure(Path(folder), minutes)))
        rows += by_size(costs)
    with TemporaryDirectory() as folder:
        return rows + by_size([dict(deploying(Path(folder)))])
