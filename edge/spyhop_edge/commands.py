"""`spyhop buoy`."""

import logging
import shlex
import signal
import sys
import threading
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

app = App(help="Set up, test and run a buoy.")

SWITCH_OFF = 75  # the systemd unit powers the node down on this status


@app.command
def init(
    name: str,
    *,
    latitude: float,
    longitude: float,
    folder: Path = Path(),
    host: str = "127.0.0.1",
    shore_key: str = "",
    device: str = "",
) -> None:
    """Write a commented buoy.toml and the buoy's key.

    Parameters
    ----------
    name
        Lower-case letters, digits, '-' and '_', such as toulon-1.
    latitude
        Of the mooring, in degrees; south is negative.
    longitude
        Of the mooring, in degrees; west is negative.
    folder
        Where the buoy keeps its settings, key and data.
    host
        The MQTT broker. TLS is used for any but this machine.
    shore_key
        Shore's public key, if you have it already.
    device
        Any part of the sound card's name.
    """
    from spyhop.packets import public_text
    from spyhop_edge.home import Home

    home = Home.create(folder, name, (latitude, longitude), host, shore_key, device)
    print(f"Wrote {home.path}. Enrol the buoy on shore:\n")
    print(
        f"  spyhop shore enrol {name} {public_text(home.key)} --latitude {latitude} --longitude {longitude}\n"
    )
    print(f"Then fill in {home.path}, and run `spyhop buoy check --folder {shlex.quote(str(folder))}`.")


@app.command
def check(
    *,
    folder: Path = Path(),
    wait: Annotated[float, Parameter(validator=validators.Number(gt=0, lte=3600))] = 15,
) -> None:
    """Test microphones, devices, disk, clock and broker, and forecast battery, storage and data.

    Parameters
    ----------
    folder
        The one that holds buoy.toml.
    wait
        Seconds to wait for each device and for shore.
    """
    from spyhop_edge.checks import Checks
    from spyhop_edge.home import Home

    logging.disable(logging.WARNING)  # each finding gives its own cause
    failed = []
    for finding in Checks(Home.open(folder), wait).run():
        print(f"{finding.grade:<5} {finding.part:<12} {finding.detail}", flush=True)
        failed += [finding.part] * (finding.grade == "FAIL")
    if failed:
        sys.exit(f"spyhop: not ready for the water: {', '.join(failed)}")
    print("Ready for the water.")


@app.command
def run(*, folder: Path = Path()) -> None:
    """Listen, and report whales to shore, until stopped.

    Parameters
    ----------
    folder
        The one that holds buoy.toml.
    """
    from spyhop_edge import node
    from spyhop_edge.home import Home

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    if node.run(Home.open(folder), stop):
        sys.exit(SWITCH_OFF)
