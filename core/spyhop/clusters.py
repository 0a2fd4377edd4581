"""What surveys and searches share of Ray."""

import socket
from urllib.parse import urlsplit

from spyhop.errors import SpyhopError

CONNECT_S = 10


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
