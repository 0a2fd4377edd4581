"""A recording with what its labels say of one species."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from spyhop.recordings import Recording
from spyhop_training.recipe import Recipe

Spans = tuple[tuple[float, float], ...]
UNSURE = {"unknown", "unsure", "u"}


@dataclass(frozen=True)
class Labelled:
    recording: Recording
    present: bool
    calls: Spans | None  # None where only the whole file is labelled
    site: str
    split: str
    credit: str = ""
    licence: str = ""
    content: str = ""  # the main sound, where it is known
    unsure: Spans = ()  # neither calls nor free of them
    names: tuple[str, ...] = ()  # the label of each call, or of the whole file

    def only(self, names: Iterable[str]) -> Labelled:
        """With the calls of other names counted as other sounds."""
        wanted = set(map(name_key, names))
        kept = [index for index, name in enumerate(self.names) if name_key(name) in wanted]
        calls = self.calls and tuple(self.calls[index] for index in kept)
        return replace(
            self, present=bool(kept), calls=calls, names=tuple(self.names[index] for index in kept)
        )

    def split_into(self, recipe: Recipe) -> list[Labelled]:
        """As each of the recipe's detectors sees it."""
        return [self.only(names) for names in recipe.class_names] or [self]


def name_key(name: str) -> str:
    """`Bm Ant-A` is `bm_ant_a` and a spreadsheet's `12.0` is `12`, but `20Hz+` is not `20Hz`."""
    name = re.sub(r"^(\d+)[.,]0$", r"\1", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"[\s_.-]+", "_", name).strip("_")


def in_doubt(name: str, meant: Collection[str] = ()) -> bool:
    """`unsure` or `fin?`, unless it is among the keys of the names that a source gives."""
    key = name_key(name)
    return (key in UNSURE or key.endswith("?")) and key not in meant
