"""The node of a PIC32 buoy: it does what the board woke it for, and then is switched off."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from spyhop.errors import SpyhopError
from spyhop.packets import Alert
from spyhop_edge import mission
from spyhop_edge.board import BoardClock, BoardEars
from spyhop_edge.buoy import Buoy
from spyhop_edge.health import is_news
from spyhop_edge.reports import CLICKING
from spyhop_edge.settings import BuoySettings
from spyhop_edge.uplink import FRESH_S
from spyhop_firmware.board import Board
from spyhop_firmware.line import Line

AWAKE_S = 60.0  # time for the calls that woke it to add up to an encounter
SHORTEST_S = 300.0  # a shorter sleep does not repay its boot
LONGEST_S = 12 * 3600.0
CARD_FAULT_QUIET_S = 600.0
COMPASS_WAIT_S = 10.0
STEP_S = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rest:
    seconds: float
    quiet_s: dict[str, float]  # by species: shore knows of this whale, so its calls need not wake the node


def rest_for(buoy: Buoy, awake_s: float) -> Rest | None:
    now_s, state, rules, memory = buoy.time.now_s, buoy.state, buoy.orders.rules, buoy.memory
    if awake_s < AWAKE_S or memory.orders.trial or memory.effort.deaf or state.recovering:
        return None
    retry_s = mission.retry_s(state)
    if buoy.dives:
        wants_up = is_news(buoy.health(), memory.told.health) or buoy.outbox.reports
        if state.phase != "listening" or (wants_up and buoy.ship_closing):
            return None
        due_s = max(retry_s if state.failures else memory.told.next_s, mission.routine_from_s(state, rules))
        if state.failures and due_s <= now_s:  # the reserve holds back the retry, until the next check-in
            due_s = memory.told.next_s
    elif buoy.settled:
        due_s = memory.told.next_s
    elif awake_s > 60 * rules.surface_min:  # the link is down
        waiting = buoy.outbox.reports.values()
        urgent = any(isinstance(w.report, Alert) and buoy.time.age_s(w.time_s) < FRESH_S for w in waiting)
        due_s = now_s + (mission.FIRST_RETRY_S if urgent else mission.LONGEST_RETRY_S)
    else:
        return None
    if due_s - now_s < SHORTEST_S:
        return None
    renewals_s = {species: stay.alerted_s + 60 * rules.renew_min for species, stay in memory.stays.items()}
    quiet_s = {species: at_s - now_s for species, at_s in renewals_s.items() if at_s > now_s}
    if now_s - memory.card.seen_s < CARD_FAULT_QUIET_S:  # or the fault would wake it at once
        quiet_s[CLICKING] = CARD_FAULT_QUIET_S
    return Rest(min(due_s - now_s, LONGEST_S), quiet_s)


def begin(buoy: Buoy) -> None:
    """A whale that is ignored meanwhile, and still calls at the end of it, is the same whale."""
    stays, now_s = buoy.memory.stays, buoy.time.now_s
    for species, stay in stays.items():
        if (renewal_s := stay.alerted_s + 60 * buoy.orders.rules.renew_min) > now_s:
            stays[species] = replace(stay, ignored_s=renewal_s)


def attend(settings: BuoySettings, parts: dict[str, Any], alive: Callable[[], bool]) -> bool:
    """`parts` are Buoy's arguments. True once the board has agreed to cut the node's power."""
    with Board(Line(settings.audio.board)) as board:  # without its port, it must still mind the hull
        with suppress(SpyhopError):
            parts = parts | {"clock": BoardClock(parts["clock"], board)}
        ears = BoardEars(board, settings.mission.ship_loud_db, COMPASS_WAIT_S * bool(settings.compass.port))
        with Buoy(settings, ears=ears, **parts) as buoy:
            woke_s = buoy.time.now_s
            while alive():
                buoy.step()
                if rest := rest_for(buoy, buoy.time.now_s - woke_s):
                    if ears.sleep(rest.seconds, rest.quiet_s):
                        begin(buoy)
                        log.info("switching off for up to %.1f h", rest.seconds / 3600)
                        return True
                    woke_s = buoy.time.now_s
                time.sleep(STEP_S)
    return False
