"""Runs the benchmarks and prints one table, a row at a time: `python -m benchmarks [--write] [quick | NAME ...]`."""

import os
import sys

from cyclopts import run

from benchmarks.figure import HEADER, Figure, benchmarks, write_table
from benchmarks.running import each_measured


def main(*names: str, write: bool = False) -> None:
    """Measure Spyhop.

    Parameters
    ----------
    names
        Benchmarks, or `quick` for all but the `long_` ones. By default all, the quick ones first.
    write
        Also put the rows in docs/figures.md.
    """
    for threads in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(threads, "1")
    known = benchmarks()
    chosen = [n for n in known if not n.startswith("long_")] if names == ("quick",) else names or known
    if unknown := set(chosen) - set(known):
        sys.exit(f"no benchmark {', '.join(sorted(unknown))}: there are {', '.join(known)}")
    print(HEADER, flush=True)
    failed = []
    for name, figures in each_measured(chosen):
        if figures is None:
            failed.append(name)
            figures = [Figure(name, "not run: it failed")]
        print(*figures, sep="\n", flush=True)
        if write and any(figure.measured.startswith("not run") for figure in figures):
            print(f"{name}: not written, since some of it did not run", file=sys.stderr)
        elif write:
            write_table(name, figures)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    run(main)
