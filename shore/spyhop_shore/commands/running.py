"""Setting a shore up, running it, and seeing how it is."""

import shlex
from pathlib import Path

from spyhop.clock import SystemClock
from spyhop.errors import SpyhopError
from spyhop_shore.commands.folder import Folder, opened
from spyhop_shore.commands.users import enrol_user


def init(*, folder: Folder = Path(), mosquitto: str | None = None, postgresql: str | None = None) -> None:
    """Write a commented shore.toml and shore's key, and enrol a first reviewer.

    Parameters
    ----------
    mosquitto
        Use Mosquitto with TLS, and make certificates for this host name, by which buoys will reach it.
    postgresql
        Keep the archive in this database, such as postgresql:///spyhop.
    """
    from spyhop.packets import public_text
    from spyhop_shore.home import Home

    home = Home.create(folder, mosquitto=mosquitto, postgresql=postgresql)
    print(f"Wrote {folder / 'shore.toml'}. Each buoy.toml needs, under [link]:\n")
    print(f'  shore_key = "{public_text(home.key)}"\n')
    enrol_user("admin", folder=folder, role="reviewer")
    print(f"\nThen run:\n\n  spyhop shore serve --folder {shlex.quote(str(folder))}")


def serve(*, folder: Folder = Path(), worker: bool = False) -> None:
    """Receive, validate, and serve the pages, until stopped.

    Parameters
    ----------
    worker
        Only receive and validate, sharing Mosquitto's packets with another `serve` that does the rest.
    """
    import gc
    import logging
    import signal
    import threading

    from spyhop_shore.home import Home
    from spyhop_shore.service import Shore

    logging.basicConfig(format="%(levelname)s %(message)s")
    home, stop = Home.open(folder), threading.Event()
    if worker and home.settings.broker.embedded:
        raise SpyhopError("the embedded broker cannot share packets among workers: use Mosquitto")
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: stop.set())
    with Shore(home, worker=worker) as shore:
        gc.freeze()  # a burst otherwise spends much of its time walking the imported modules
        gc.set_threshold(20_000)
        pages = "" if worker else f"; pages at {shore.url}"
        print(f"Broker at {home.settings.broker.host}:{shore.broker_port}{pages}", flush=True)
        stop.wait()


def status(*, folder: Folder = Path()) -> None:
    """List buoys, commands, users and refused packets."""
    from spyhop_shore.status import print_status

    with opened(folder, write=False) as (home, db):
        print_status(db, home, SystemClock().now())


def certify(*hosts: str, folder: Folder = Path()) -> None:
    """Replace the broker's certificate. Give every host name or address by which buoys reach it."""
    from spyhop_shore.home import Home

    if not hosts:
        raise SpyhopError("give every host name or address by which buoys reach the broker")
    home = Home.open(folder)
    home.authority.certify_broker(list(hosts))
    print(f"Give Mosquitto ca.pem, crl.pem, broker.pem and broker.key from {home.tls}.")
