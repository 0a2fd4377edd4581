"""What listening costs a Linux node, and whether its NMEA readings agree with gpsd's."""

import json
import math
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.figure import Figure
from spyhop.clock import SystemClock
from spyhop.packets import public_text
from spyhop_edge.home import Home
from spyhop_edge.nmea import readings
from spyhop_edge.sentences import fields_of
from spyhop_shore.service import exercise_shore
from tests.edge import sea
from tests.edge.servers import SoundCard
from tests.processes import SPYHOP, until

LIVE_S = 30
TARGET = "under 1% and 150 MB"


def listening(hours: int) -> list[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        sea.quiet(30).tofile(f"{folder}/quiet.raw")
        sea.clicks(20).tofile(f"{folder}/clicks.raw")
        command = [sys.executable, "-m", "tests.edge.listening", folder, str(hours)]
        return [json.loads(line) for line in subprocess.check_output(command, text=True).splitlines()]


def _live(*, record: bool) -> tuple[float, float]:
    """The share of a core and the peak MB of all of `spyhop buoy run`, in real time, in touch with shore."""
    with ExitStack() as opened:
        folder = Path(opened.enter_context(TemporaryDirectory()))
        card = opened.enter_context(SoundCard(folder))
        shore = opened.enter_context(exercise_shore(folder / "shore", SystemClock()))
        home = Home.create(folder / "buoy", "b", (42.9, 5.9), "127.0.0.1", shore.public_key, "Hydrophones")
        shore.enrol("b", public_text(home.key), 42.9, 5.9)
        text = home.path.read_text().replace("1883", str(shore.broker_port))
        home.path.write_text(text.replace("# record = true", f"record = {json.dumps(record)}"))
        np.tile(sea.quiet(10), (12, 1)).tofile(folder / "sea.raw")
        opened.callback(opened.enter_context(card.play(folder / "sea.raw")).kill)
        with (folder / "log").open("w") as log:
            command = [SPYHOP, "buoy", "run", "--folder", str(home.path)]
            buoy = opened.enter_context(subprocess.Popen(command, env=card.environment, stderr=log))
        opened.callback(buoy.kill)
        until(lambda: "listening to" in (folder / "log").read_text())
        time.sleep(5)

        def cpu_s() -> float:
            threads = Path(f"/proc/{buoy.pid}/task").glob("*/schedstat")
            return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

        before_s = cpu_s()
        time.sleep(LIVE_S)
        status = dict(
            line.split(":", 1) for line in Path(f"/proc/{buoy.pid}/status").read_text().splitlines()
        )
        return (cpu_s() - before_s) / LIVE_S, int(status["VmHWM"].split()[0]) * 1024 / 1e6


def _against_gpsd(folder: Path) -> Figure:
    """gpsd's file repeats each sentence, and follows the last of a cycle with its own reading."""
    positions, times = [], []
    for path in sorted(folder.glob("*.log.chk")):
        position, our_times, their_times = None, [], set()
        for line in path.read_bytes().splitlines():
            if fields := fields_of(line):
                position = (said := readings(fields)).get("position", position)
                our_times += [said["time"]] if "time" in said else []
            elif line.startswith(b'{"class":"TPV"') and "time" in (theirs := json.loads(line)):
                their_times.add(datetime.fromisoformat(theirs["time"]))
                if "lat" in theirs:
                    ours = position and (position.latitude_deg, position.longitude_deg)
                    positions.append(bool(ours and math.dist(ours, (theirs["lat"], theirs["lon"])) < 1e-6))
        times += [our_time in their_times for our_time in our_times]
    measured = f"{sum(positions)} of {len(positions)} positions, {sum(times)} of {len(times)} times"
    return Figure("NMEA readings that gpsd also gives", measured)


def figures() -> list[Figure]:
    [hour] = listening(1)
    measured = {
        "Listening, 5 channels at 64 kHz in 100 ms blocks": (hour["cpu_s"] / 3600, hour["peak_mb"]),
        "The same live, whole process with PortAudio and MQTT": _live(record=False),
    }
    found = [
        Figure(name, f"{share:.2%} of a core, {mb:.0f} MB", TARGET, met=share < 0.01 and mb < 150)
        for name, (share, mb) in measured.items()
    ]
    found.append(
        Figure("The same while it records FLAC", "{:.2%} of a core, {:.0f} MB".format(*_live(record=True)))
    )
    if formats := os.environ.get("SPYHOP_FORMATS"):
        found.append(_against_gpsd(Path(formats) / "nmea"))
    return found
