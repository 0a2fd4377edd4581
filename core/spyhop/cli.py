"""The `spyhop` command. Each part registers its subcommands by entry point, and only the one called loads."""

import atexit
import gc
import os
import sys
from importlib.metadata import entry_points, version

from cyclopts import App

from spyhop.errors import SpyhopError


def main() -> None:
    # Our matrices are small: BLAS threads would only spin. Parallel work is done by processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or torch's idle threads take the mixer's core
    # A last collection would be a tenth of a short run. Without one, though, torch's Triton prints a page of leaks.
    atexit.register(lambda: None if "torch" in sys.modules else gc.freeze())
    commands = entry_points(group="spyhop.commands")
    called = commands.select(name=sys.argv[1]) if len(sys.argv) > 1 else ()
    app = App(
        name="spyhop",
        help="Keeps ferries from hitting whales.",
        version=lambda: version("spyhop-buoy"),
        help_format="markdown" if called else "plaintext",  # a list of commands is not worth a slow import
    )
    for command in called or commands:
        app.command(command.load(), name=command.name)
    try:
        app()
    except SpyhopError as error:
        sys.exit(f"spyhop: {error}")
    except OSError as error:
        sys.exit(f"spyhop: {error.filename}: {error.strerror}" if error.filename else f"spyhop: {error}")
