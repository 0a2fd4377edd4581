"""The seam between a stream and whatever scores it: ONNX Runtime, or the firmware."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import entry_points
from typing import Protocol

from spyhop.blocks import Floats
from spyhop.errors import SpyhopError
from spyhop.evidence import Evidence, Scores
from spyhop.model import Model


class Engine(Protocol):
    """Scores one stream that has no gaps."""

    def __init__(
        self, models: Sequence[Model], rate_hz: int, channels: int, *, keep_evidence: bool, delay_s: float = 0
    ) -> None:
        """It may hold scores back for `delay_s` of audio, where working out more at once is quicker."""

    def push(self, samples: Floats) -> list[Scores]:
        """Takes (samples, channels), and returns the scores that they complete."""

    def finish(self) -> list[Scores]:
        """Ends the stream, and scores what is left of it."""

    def evidence(self) -> Evidence:
        """What is held now."""


@cache
def engine_named(name: str) -> type[Engine]:
    engines = entry_points(group="spyhop.engines")
    if name not in engines.names:
        raise SpyhopError(f"there is no engine {name!r}: choose from {', '.join(sorted(engines.names))}")
    return engines[name].load()
