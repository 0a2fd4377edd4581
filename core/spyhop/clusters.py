"""What surveys and searches share of Ray."""

import os
import secrets
import site
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from spyhop.errors import SpyhopError

CONNECT_S = 10


@contextmanager
def keeping_to_this_machine() -> Iterator[None]:
    """For starting Ray here. Even with its statistics off, it asks cloud metadata services where it is,
    unless its home folder holds a cluster's configuration."""
    from unittest.mock import patch  # with asyncio, which every survey would otherwise import

    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "PYTHONUSERBASE": site.getuserbase()}  # which would follow HOME
    quiet["RAY_AUTH_TOKEN"] = secrets.token_hex()  # or it announces the one that it makes
    with TemporaryDirectory() as home, patch.dict(os.environ, quiet, HOME=home):
        Path(home, "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
        yield


def check_cluster(address: str) -> None:
    """Ray itself would go on trying for minutes."""
    if address == "auto":
        return
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        if not url.port:
            raise ValueError("give HOST:PORT or auto")
        socket.create_connection((url.hostname, url.port), CONNECT_S).close()
    except (OSError, ValueError) as error:
        raise no_cluster(address, error) from error


def no_cluster(address: str, cause: Exception) -> SpyhopError:
    return SpyhopError(f"--ray {address}: no Ray cluster answers there ({cause})")
