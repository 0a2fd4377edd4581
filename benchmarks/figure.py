"""One row of the table that `make bench` prints. Each benchmark module has `figures() -> list[Figure]`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HEADER = "| Figure | Measured | Baseline | Target | Met |\n|---|---|---|---|---|"
PAGE = Path(__file__).parents[1] / "docs" / "figures.md"


@dataclass(frozen=True)
class Figure:
    name: str
    measured: str
    target: str = ""
    baseline: str = ""
    met: bool | None = None  # None where there is no target

    def __str__(self) -> str:
        met = "" if self.met is None else "yes" if self.met else "**no**"
        return f"| {self.name} | {self.measured} | {self.baseline} | {self.target} | {met} |"


def by_size(measures: Sequence[Mapping[str, object]]) -> list[Figure]:
    """A row for each name, with its measure at each size of input."""
    return [Figure(name, "; ".join(str(each[name]) for each in measures)) for name in measures[0]]


def benchmarks() -> list[str]:
    """Their names, the quick ones first."""
    names = [p.stem for p in Path(__file__).parent.glob("[!_]*.py") if "\ndef figures(" in p.read_text()]
    return sorted(names, key=lambda name: (name.startswith("long_"), name))


def write_table(benchmark: str, figures: list[Figure], page: Path = PAGE) -> None:
    """Replaces the table under the page's `<!-- benchmark -->`."""
    mark = f"<!-- {benchmark} -->\n"
    before, after = page.read_text(encoding="utf-8").split(mark)
    table = "\n".join([HEADER, *map(str, figures), ""])
    page.write_text(before + mark + table + re.sub(r"\A(\|.*\n)*", "", after), encoding="utf-8")
