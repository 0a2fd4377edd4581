"""A two-node Ray cluster that keeps to this machine."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager

from spyhop.clusters import keeping_to_this_machine

NODES = """
import sys
from ray.cluster_utils import Cluster

cluster = Cluster()
try:
    for _ in range(2):
        cluster.add_node(num_cpus=1, include_dashboard=False, object_store_memory=80_000_000)
    print("ready", cluster.address, flush=True)
    sys.stdin.read()
finally:
    cluster.shutdown()
"""


@contextmanager
def cluster():
    """Yields its address, the environment to reach it with, and the id of the process above its nodes."""
    # The folder's name is short, for the sockets' paths.
    with keeping_to_this_machine(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        environment = os.environ | {"RAY_TMPDIR": folder}
        environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # loopback only, on Linux too
        environment["RAY_raylet_start_wait_time_s"] = "120"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", NODES], env=environment, **pipes) as nodes:
            address = next(line.split()[1] for line in nodes.stdout if line.startswith("ready"))
            yield address, environment, nodes.pid
