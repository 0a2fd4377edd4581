"""What became of each alert, from the buoy's log and shore's archive."""

from dataclasses import dataclass

from spyhop_simulator.rig import Rig


@dataclass(frozen=True)
class Delivered:
    """Times are seconds from the start of the run."""

    species: str
    verdict: str
    bearing_deg: float | None
    latency_s: float  # to shore's archive, from the first call; for a renewal, from the latest
    within_deg: float | None
    tracks: int | None
    renewal: int
    score: float
    first_call_s: float
    raised_s: float
    received_s: float
    reasons: tuple[str, ...]
    id: str


def delivered(rig: Rig) -> list[Delivered]:
    reports = {report.alert: report for report in rig.shore.reports()}
    found = []
    for raised_s, alert in rig.alerts():
        if report := reports.get(alert.id):
            received_s = (report.received - rig.clock.start).total_seconds()
            last_call_s = raised_s - alert.age_s
            first_call_s = max(0.0, last_call_s - alert.duration_s)
            found.append(
                Delivered(
                    alert.species,
                    report.verdict,
                    bearing_deg=alert.direction.bearing_deg if alert.direction else None,
                    latency_s=round(received_s - (last_call_s if alert.renewal else first_call_s), 1),
                    within_deg=alert.direction.uncertainty_deg if alert.direction else None,
                    tracks=alert.tracks,
                    renewal=alert.renewal,
                    score=round(alert.score, 4),
                    first_call_s=round(first_call_s, 1),
                    raised_s=round(raised_s, 1),
                    received_s=round(received_s, 1),
                    reasons=tuple(reason.text for reason in report.finding.reasons),
                    id=alert.id,
                )
            )
    return found


def surfacings_s(rig: Rig) -> list[float]:
    """When each rise began."""
    return [time_s for time_s, phase in rig.phases() if phase == "rising"]


def alarms(rig: Rig) -> list[tuple[float, str]]:
    """When the buoy first told of each."""
    check_ins = [each for each in reversed(rig.log) if each.event.kind == "check_in"]
    first_s = {alarm: each.time_s for each in check_ins for alarm in each.event.detail.health.alarms}
    return sorted((round(time_s, 1), alarm) for alarm, time_s in first_s.items())
