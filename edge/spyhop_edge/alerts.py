"""What an alert rests on: one whale's stay, and the direction of its clicks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from spyhop.arrays import Array, Attitude
from spyhop.bearings import locate
from spyhop.encounters import Encounter
from spyhop.evidence import Clip
from spyhop.packets import Direction, new_id
from spyhop_edge.timekeeper import Timekeeper

SAME_STAY_S = 1200.0  # a sperm whale rests silent for ten minutes, and a surfacing deafens the buoy for five
HEADING_WITHIN_S = 2.0
FEWEST_CLICKS = 3
SURE, CLEARER_ODDS, CLEARER_AFTER_S = 0.99, 10, 300.0


@dataclass(frozen=True)
class Stay:
    """Outlasts the detector's encounter, which a restart or a new model would begin again."""

    id: str
    first_s: float
    last_s: float
    score: float
    calls: int
    counted: tuple[float, int]  # the detector's encounter that was last counted: its start, and its calls
    alerts: int = 0
    alerted_s: float = 0.0
    alerted_score: float = 1.0
    ignored_s: float = -1e9  # until when a board ignored its calls, so that the node could sleep

    @property
    def clearer(self) -> bool:
        """Its last alert was weak, so shore may doubt it, or it was a ship. The calls since are far better."""
        now, then = self.score, self.alerted_score
        better = now * (1 - then) >= CLEARER_ODDS * then * (1 - now)
        return then < SURE and better and self.last_s - self.alerted_s >= CLEARER_AFTER_S


def follow(
    stay: Stay | None, encounter: Encounter, origin_s: float, quiet_s: float, time: Timekeeper
) -> Stay:
    """Only proven silence ends a stay, so a clock that jumps at a restart cannot double an encounter."""
    first_s, last_s = origin_s + encounter.start_s, origin_s + encounter.end_s
    counted = encounter.start_s, encounter.calls
    if stay is None or time.proven_s(max(stay.last_s, stay.ignored_s), first_s) > max(quiet_s, SAME_STAY_S):
        return Stay(new_id(), first_s, last_s, encounter.score, encounter.calls, counted)
    calls = stay.calls + max(0, encounter.calls - (stay.counted[1] if stay.counted[0] == counted[0] else 0))
    score = max(stay.score, encounter.score)
    return replace(stay, last_s=max(stay.last_s, last_s), score=score, calls=calls, counted=counted)


@dataclass
class CardFault:
    """When a sound-card fault last passed for clicks, and when shore was last shown one."""

    seen_s: float = -1e9
    shown_s: float = -1e9


@dataclass(frozen=True)
class Clicks:
    snippets: tuple[Clip, ...]  # those that shore should have
    array: Array | None  # None where bearings from it would mislead
    direction: Direction | None = None
    tracks: int | None = None
    card_fault: bool = False


def examine(snippets: Sequence[Clip], array: Array | None, attitudes: Sequence[Attitude] | None) -> Clicks:
    """`attitudes` is None without a compass. With one, a bearing needs the heading at its click's time."""
    if array is None or any(snippet.samples.shape[1] != array.channels for snippet in snippets):
        return Clicks(tuple(snippets), None)
    oriented = [
        snippet
        for snippet in snippets
        if attitudes is None or any(abs(a.time_s - snippet.start_s) <= HEADING_WITHIN_S for a in attitudes)
    ]
    found = locate(oriented or snippets, array, attitudes or ())
    instant = sum(click.simultaneous and click.possible is False for click in found.clicks)
    card_fault = instant >= FEWEST_CLICKS and not found.tracks
    clicks = Clicks(
        tuple(oriented or snippets), array if oriented or not snippets else None, card_fault=card_fault
    )
    if not oriented or found.bearing_deg is None or found.within_deg is None:
        return clicks
    direction = Direction(
        bearing_deg=round(found.bearing_deg, 1),
        uncertainty_deg=min(180.0, round(found.within_deg, 1)),
        elevation_deg=None if found.elevation_deg is None else round(found.elevation_deg, 1),
    )
    return replace(clicks, direction=direction, tracks=found.track_count)
