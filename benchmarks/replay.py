"""`spyhop replay` on real recordings whose answer is known, and how soon the demo shows its first alert."""

import json
import signal
import subprocess
import time
from pathlib import Path

from benchmarks.corpus import NOT_RUN, corpus
from benchmarks.figure import Figure
from tests.processes import SPYHOP

EXPECTED = {
    "stellwagen_nopp6_2009/NOPP6_EST_20090329_121500*": "fin",
    "noaa_vanparijs_fin": "fin",
    "projet_mars_sperm": "sperm",
    "watkins_93570": "sperm",
    "deepship_passengership": None,
}


def replayed(audio: Path, pattern: str, species: str | None) -> Figure:
    command: list[Path | str] = [SPYHOP, "replay", *sorted(audio.glob(pattern)), "--json"]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    alerts = result["alerts"]
    warned = {alert["species"] for alert in alerts if alert["verdict"] != "rejected"}
    return Figure(
        f"Replay of {pattern.split('/')[0]}",
        ", ".join(f"{alert['species']} ({alert['verdict']})" for alert in alerts) or "no alert",
        species or "no alert",
        met=species in warned if species else not alerts,
    )


def demo() -> Figure:
    began = time.monotonic()
    with subprocess.Popen([SPYHOP, "demo"], stdout=subprocess.PIPE, text=True) as process:
        shown = any("On the dashboard" in line for line in process.stdout or ())
        seconds = time.monotonic() - began
        process.send_signal(signal.SIGINT)
    return Figure("Demo, launch to first alert", f"{seconds:.1f} s", "under 30 s", met=shown and seconds < 30)


def figures() -> list[Figure]:
    if root := corpus():
        return [demo(), *(replayed(root / "audio", *case) for case in EXPECTED.items())]
    return [demo(), Figure("Replay of real recordings", NOT_RUN)]
