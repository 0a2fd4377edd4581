"""Which benchmarks run alone, and which two at a time."""

import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from importlib import import_module

from benchmarks.figure import Figure

# No row of these is a time by the wall, so they may share the machine. The longest come first.
SHARING = (
    "long_comparison",
    "long_day",
    "long_edge_faults",
    "long_antarctic",
    "long_edge_season",
    "long_sequences",
    "long_call_types",
    "long_edge_day",
    "long_firmware",
    "long_right_whale",
)
AT_ONCE = 2  # training takes up to 8 GB


def measured(name: str) -> list[Figure] | None:
    try:
        return import_module(f"benchmarks.{name}").figures()
    except Exception:  # many others may follow
        traceback.print_exc()
        return None


def each_measured(names: Sequence[str]) -> Iterator[tuple[str, list[Figure] | None]]:
    yield from ((name, measured(name)) for name in names if name not in SHARING)
    with ProcessPoolExecutor(AT_ONCE, max_tasks_per_child=1) as pool:
        running = {pool.submit(measured, name): name for name in SHARING if name in names}
        yield from ((running[done], done.result()) for done in as_completed(running))
