"""Runs the real command."""

import subprocess

from tests.processes import SPYHOP


def spyhop(*arguments, **options):
    return subprocess.run(
        [SPYHOP, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
