"""A PIC32 board as the buoy's ears. It listens while the node is off, and wakes it for calls."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from spyhop.blocks import Block
from spyhop.channels import Health
from spyhop.encounters import Tracker
from spyhop.errors import SpyhopError
from spyhop.evidence import Evidence
from spyhop.model import Model
from spyhop_edge.ears import Heard
from spyhop_edge.seams import NodeClock
from spyhop_edge.ships import STEP_S, is_closing
from spyhop_firmware.board import Board, Status
from spyhop_firmware.link import BoardRestarted, BoardSilent

POLL_S = 1.0
RETRY_S = 30.0  # asking a silent board holds up the mission for several seconds

log = logging.getLogger(__name__)


class BoardClock:
    """The board's sample clock runs on while the node is off, so schedules and ages need no battery clock."""

    boot = "board"

    def __init__(self, node: NodeClock, board: Board) -> None:
        self.now, self._node = node.now, node
        self._ahead_s = board.status().now_s - node.steady_s()

    def steady_s(self) -> float:
        return self._node.steady_s() + self._ahead_s


class BoardEars:
    def __init__(self, board: Board, ship_loud_db: float = 15.0, first_wait_s: float = 0.0) -> None:
        """The wait lets a compass give headings for the clicks that will be the evidence."""
        self.models: Sequence[Model] = ()
        self.origin_s = 0.0
        self._board, self._loud_db = board, ship_loud_db
        self._wait_s = first_wait_s
        self._installed = self._missing = False
        self._last: Status | None = None
        self._due_s = self._ships_s = -math.inf

    def use(self, models: Sequence[Model]) -> None:
        try:
            self._board.install(models)
            self._installed = True
        except BoardSilent, BoardRestarted, OSError:  # the buoy must still run, to say that it is deaf
            self._installed = False
        self.models = models
        self._begin()

    def hear(self, block: Block | None, end_s: float, deaf_until_s: float) -> Heard:
        if self._wait_s:
            self._due_s, self._wait_s = end_s + self._wait_s, 0.0
        if end_s < self._due_s:
            return Heard()
        try:
            heard, self._due_s = self._poll(end_s, deaf_until_s), end_s + POLL_S
        except BoardRestarted:
            self._begin()
            return Heard(gaps=1)
        except (SpyhopError, OSError) as error:
            log.warning("board: %s", error)
            self._due_s = end_s + RETRY_S
            return Heard()
        return heard

    def finish(self) -> Heard:
        self._due_s = -math.inf
        return Heard()

    def evidence(self) -> Evidence:
        return self._board.evidence()

    def sleep(self, seconds: float, quiet_s: Mapping[str, float]) -> bool:
        """False where the board did not agree to cut the node's power and restore it."""
        try:
            self._board.sleep(seconds, quiet_s=quiet_s)
        except (SpyhopError, OSError) as error:
            log.warning("board: %s", error)
            return False
        return True

    def _begin(self) -> None:
        self._trackers = {model.species: Tracker(model.rule) for model in self.models}
        self._last = None

    def _poll(self, now_s: float, deaf_until_s: float) -> Heard:
        if not self._installed:
            self._board.install(self.models)
            self._installed = True
        status, last = self._board.status(), self._last
        self.origin_s = now_s - status.now_s
        heard = Heard(channels=status.health, backlog=last is None)
        for scores in self._board.poll():
            own = math.ceil((deaf_until_s - self.origin_s - scores.start_s) / scores.step_s)
            logits = np.where(np.arange(len(scores.logits)) < own, -np.inf, scores.logits).astype(np.float32)
            heard.encounters += self._trackers[scores.species].push(replace(scores, logits=logits))[1]
        missed_s = status.missed_s - (last.missed_s if last else 0)
        if Health.GOOD in status.health:
            passed_s = min(status.now_s - (last.now_s if last else 0), now_s - deaf_until_s)
            heard.listened_s = max(0.0, passed_s - missed_s)
        heard.gaps = int(bool(last and missed_s and not self._missing))
        if now_s - self._ships_s >= STEP_S and now_s > deaf_until_s:
            levels_db = [db for _, db in self._board.loudness()]
            heard.ship_closing, self._ships_s = is_closing(levels_db, self._loud_db), now_s
        self._last, self._missing = status, bool(missed_s)
        return heard
