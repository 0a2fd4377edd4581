"""What a whole process costs, from its start to its exit."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

# A child's peak memory starts at its parent's, so a small process in between does the measuring.
METER = (
    "import resource as r, subprocess as s, sys;"
    "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
    "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss)"
)


@dataclass(frozen=True, order=True)
class Cost:
    cpu_s: float
    wall_s: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall_s:.1f} s, {self.megabytes:.0f} MB"


def cost(*command: str | os.PathLike[str], runs: int = 1) -> Cost:
    """The cheapest of so many runs."""
    costs = []
    for _ in range(runs):
        began = time.perf_counter()
        done = subprocess.run([sys.executable, "-S", "-c", METER, *command], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        cpu_s, kilobytes = map(float, done.stdout.split())
        costs.append(Cost(cpu_s, time.perf_counter() - began, kilobytes * 1024 / 1e6))
    return min(costs)
