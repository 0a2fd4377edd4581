"""When the buoy was really listening, hour by hour."""

from collections import Counter
from dataclasses import dataclass, field, replace

from spyhop.channels import Health
from spyhop.packets import Effort
from spyhop.packets.messages import MAX_EFFORTS
from spyhop_edge.ears import Heard
from spyhop_edge.timekeeper import Timekeeper

SPAN_S = 3600.0
FAULTY_SHARE = 0.1  # of a span's probes: one clipped second does not condemn a channel
DEAF_S = 300.0


@dataclass
class Span:
    start_s: float
    end_s: float
    listened_s: float = 0.0
    gaps: int = 0
    overruns: int = 0
    lag_s: float = 0.0
    probes: int = 0
    dead: Counter[int] = field(default_factory=Counter)
    clipped: Counter[int] = field(default_factory=Counter)

    def faulty(self, counts: Counter[int]) -> tuple[int, ...]:
        return tuple(sorted(channel for channel, n in counts.items() if n > FAULTY_SHARE * self.probes))[:64]

    def __add__(self, later: Span) -> Span:
        sums = {name: value + getattr(later, name) for name, value in vars(self).items()}
        return replace(
            Span(**sums), start_s=self.start_s, end_s=later.end_s, lag_s=max(self.lag_s, later.lag_s)
        )


@dataclass
class EffortLog:
    spans: list[Span] = field(default_factory=lambda: [Span(0.0, 0.0)])  # not yet in a check-in
    silent_s: float = 0.0  # for which it should have been listening, and was not
    counted_s: float = 0.0  # up to here, listening is counted
    dead: tuple[int, ...] = ()
    clipped: tuple[int, ...] = ()

    @property
    def deaf(self) -> bool:
        return self.silent_s >= DEAF_S

    def resume(self, now_s: float) -> None:
        """Time switched off is no effort, but neither is it a sign of deafness."""
        self.spans[-1].end_s = now_s

    def note(
        self, now_s: float, heard: Heard, *, excused: bool, lag_s: float = 0.0, overruns: int = 0
    ) -> None:
        span = self.spans[-1]
        if heard.listened_s:
            self.silent_s = 0.0
        elif not excused:
            self.silent_s += now_s - span.end_s
        span.end_s, span.lag_s = now_s, max(span.lag_s, lag_s)
        span.listened_s += (
            min(heard.listened_s, now_s - self.counted_s) if heard.backlog else heard.listened_s
        )
        if heard.listened_s:
            self.counted_s = now_s
        span.gaps += heard.gaps
        span.overruns += overruns
        if heard.channels:
            span.probes += 1
            for channel, health in enumerate(heard.channels[:255], 1):
                if health != Health.GOOD:
                    (span.dead if health == Health.DEAD else span.clipped)[channel] += 1
            self.dead, self.clipped = span.faulty(span.dead), span.faulty(span.clipped)
        if now_s - span.start_s >= SPAN_S:
            if len(self.spans) == MAX_EFFORTS:  # a long outage loses detail, never time
                self.spans = [a + b for a, b in zip(self.spans[::2], self.spans[1::2], strict=True)]
            self.spans.append(Span(now_s, now_s))

    def take(self, time: Timekeeper) -> tuple[Effort, ...]:
        spans, self.spans = self.spans, [Span(self.spans[-1].end_s, self.spans[-1].end_s)]
        return tuple(
            Effort(
                start=time.utc(span.start_s),
                seconds=round(span.end_s - span.start_s, 1),
                listened_s=round(min(span.listened_s, span.end_s - span.start_s), 1),
                gaps=span.gaps,
                overruns=span.overruns,
                lag_s=round(span.lag_s, 1),
                dead_channels=span.faulty(span.dead),
                clipped_channels=span.faulty(span.clipped),
            )
            for span in spans
            if span.end_s > span.start_s
        )
