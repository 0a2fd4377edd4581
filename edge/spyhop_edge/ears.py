"""What the buoy hears with: a detector on the node's own audio here, or a PIC32 board in board.py."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Protocol

import numpy as np

from spyhop.blocks import Block
from spyhop.channels import PROBE, Health, judge
from spyhop.detector import Detector
from spyhop.encounters import Encounter
from spyhop.evidence import Evidence
from spyhop.model import Model
from spyhop.packets.fields import EPOCH
from spyhop_edge.ships import ShipWatch

SHORT_S, BATCH_S = 1.0, 2.0  # each call finds the processor's caches cold, so short blocks are joined


@dataclass
class Heard:
    encounters: list[Encounter] = field(default_factory=list)
    listened_s: float = 0.0
    backlog: bool = False  # `listened_s` reaches back to before this start, and may be counted already
    gaps: int = 0
    ship_closing: bool | None = None  # None where nothing new is known
    channels: Sequence[Health] = ()


class Ears(Protocol):
    models: Sequence[Model]
    origin_s: float  # the mission time at which the times of encounters and evidence are 0

    def use(self, models: Sequence[Model]) -> None:
        """Raises SpyhopError where it cannot, and carries on as before."""

    def hear(self, block: Block | None, end_s: float, deaf_until_s: float) -> Heard:
        """`end_s` is the mission time of the block's end. Sound before `deaf_until_s` is the buoy's own."""

    def finish(self) -> Heard: ...

    def evidence(self) -> Evidence: ...


class AudioEars:
    def __init__(self, engine: str, ship_loud_db: float) -> None:
        self.models: Sequence[Model] = ()
        self.origin_s = 0.0
        self._engine, self._ships = engine, ShipWatch(ship_loud_db)
        self._batch: list[Block] = []
        self._batch_s = self._end_s = 0.0
        self._broken = True

    def use(self, models: Sequence[Model]) -> None:
        self._detector = Detector(models, engine=self._engine, keep_evidence=True)
        self.models, self._broken = models, True

    def hear(self, block: Block | None, end_s: float, deaf_until_s: float) -> Heard:
        heard = Heard()
        if block is None or not len(block.samples):
            return heard
        if end_s - block.seconds < deaf_until_s:
            return heard if self._broken and not self._batch else self.finish()
        first = self._batch[0] if self._batch else block
        if block.after_gap or (block.rate_hz, block.samples.shape[1]) != (
            first.rate_hz,
            first.samples.shape[1],
        ):
            self._analyse(heard)
            heard.gaps, self._broken = int(block.after_gap), True
        self._batch.append(block)
        self._batch_s, self._end_s = self._batch_s + block.seconds, end_s
        if block.seconds >= SHORT_S or self._batch_s >= BATCH_S - 1e-6:
            self._analyse(heard)
        return heard

    def finish(self) -> Heard:
        heard = Heard()
        self._analyse(heard)
        heard.encounters += self._detector.finish().encounters
        self._broken = True
        return heard

    def evidence(self) -> Evidence:
        return self._detector.evidence()

    def _analyse(self, heard: Heard) -> None:
        if not self._batch:
            return
        block, *rest = self._batch
        if rest:
            block = replace(block, samples=np.concatenate([each.samples for each in self._batch]))
        start = EPOCH + timedelta(seconds=self._end_s - block.seconds)  # tells the detector how long gaps are
        heard.encounters += self._detector.push(
            replace(block, start=start, after_gap=self._broken)
        ).encounters
        self.origin_s = self._end_s - self._detector.seconds
        self._batch, self._batch_s, self._broken = [], 0.0, False
        heard.channels = channels = judge(block.samples[:PROBE])
        usable = [kind for kind in (Health.GOOD, Health.CLIPPED) if kind in channels]
        if usable:
            self._ships.hear(block.samples[:, channels.index(usable[0])], block.rate_hz)
            heard.ship_closing = self._ships.closing
        if Health.GOOD in channels and self._detector.heard_at(block.rate_hz):
            heard.listened_s += block.seconds
