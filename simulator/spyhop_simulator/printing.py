"""Results for a terminal."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from spyhop_simulator.delivery import Delivered
from spyhop_simulator.outcome import LOUD_DB, Outcome
from spyhop_simulator.replay import Replayed


def clock_time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _number(value: float | None, unit: str, places: int = 0) -> str:
    return "" if value is None else f"{value:.{places}f}{unit}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _bearing(alert: Delivered) -> str:
    return "" if alert.bearing_deg is None else f"{alert.bearing_deg:.1f}° ± {alert.within_deg:.1f}°"


def describe(alert: Delivered) -> str:
    where = f" bearing {_bearing(alert)}" if _bearing(alert) else ""
    return f"{alert.species} whale{where}" + (", still there" if alert.renewal else "")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*row)
    if table.rows:
        Console(markup=False).print(table)


def _alerts(alerts: Sequence[Delivered]) -> None:
    rows = (
        (
            a.species + " (renewal)" * bool(a.renewal),
            *map(clock_time, (a.first_call_s, a.received_s)),
            _number(a.latency_s, " s"),
            a.verdict,
            _bearing(a),
        )
        for a in alerts
    )
    _table(("Alert", "First call", "On shore", "Latency", "Verdict", "Bearing"), rows)


def print_replay(result: Replayed) -> None:
    _alerts(result.alerts)
    for alert in result.alerts:
        if alert.verdict != "probable":
            print(
                f"The {alert.species} alert at {clock_time(alert.received_s)} is {alert.verdict}:",
                *alert.reasons,
            )
    for at_s, alarm in result.alarms:
        print(f"At {clock_time(at_s)} the buoy raised the alarm {alarm!r}.")
    counts = (
        f"{_count(len(result.alerts), 'alert')}, {_count(result.surfacings, 'surfacing')}, {result.lost} lost"
    )
    print(f"{clock_time(result.audio_s)} of audio: {counts}.")


def print_kept(folder: Path) -> None:
    where = f"--folder {shlex.quote(str(folder))}"
    print("\nTo see and hear the evidence, open the link that these print:\n")
    print(f"  spyhop shore enrol-user me --role reviewer {where}\n  spyhop shore serve {where}")


def print_outcome(outcome: Outcome) -> None:
    rows = (
        (
            w.species,
            clock_time(w.start_s),
            _number(w.loudest_db, " dB"),
            w.verdict or ("too faint" if w.loud_s is None else "MISSED"),
            _number(w.latency_s, " s"),
            _number(w.true_bearing_deg, "°", 1),
            _number(w.bearing_deg, "°", 1),
        )
        for w in outcome.whales
    )
    _table(("Whale", "From", "Loudest", "Found", "Latency", "True bearing", "Found at"), rows)
    _alerts(outcome.alerts)
    loud = sum(whale.loud_s is not None for whale in outcome.whales)
    uses = ", ".join(f"{use} {spent_wh:.1f}" for use, spent_wh in outcome.energy_wh.items())
    lines = {
        "Simulated": clock_time(outcome.audio_s),
        "Whales": f"{loud - outcome.missed} warned of, among {loud} that reached {LOUD_DB:g} dB",
        "Median latency": _number(outcome.median_latency_s, " s"),
        "Alerts": f"{len(outcome.alerts)} on shore, {outcome.lost} lost",
        "False alerts": ", ".join(f"{what} at {clock_time(at_s)}" for at_s, what in outcome.false_alerts)
        or "none",
        "Surfacings": f"{outcome.surfacings}, of which {outcome.false_surfacings} false",
        "Alarms": ", ".join(f"{what} at {clock_time(at_s)}" for at_s, what in outcome.alarms),
        "Energy": f"{sum(outcome.energy_wh.values()):.1f} Wh ({uses}); battery at {outcome.battery:.1%}",
        "Data": f"{outcome.bytes_up:,} bytes up, {outcome.bytes_down:,} down",
    }
    print("\n".join(f"{name:<16}{line}" for name, line in lines.items() if line))
