"""Recordings, as one stream, through buoy, broker and shore."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from spyhop.arrays import Array
from spyhop.clock import SystemClock
from spyhop.errors import SpyhopError
from spyhop.model import DEFAULT_SPECIES, load_model
from spyhop.recordings import Recording, in_order, joined, open_all
from spyhop_simulator.delivery import Delivered, alarms, delivered, surfacings_s
from spyhop_simulator.rig import launch
from spyhop_simulator.scenario import Body, Scenario

BLOCK_S = 1.0


@dataclass(frozen=True)
class Replayed:
    audio_s: float
    surfacings: int
    lost: int  # alerts that the buoy raised and shore does not hold
    alerts: list[Delivered]
    alarms: list[tuple[float, str]]
    errors: list[str]  # one for each file that could not be played to its end


def playable(
    paths: Iterable[Path], *, timezone: str | None = None, time_format: str | None = None
) -> tuple[list[Recording], list[str]]:
    """Those that can be replayed, and a message for each path that cannot."""
    recordings, errors = open_all(paths, timezone=timezone, time_format=time_format)
    lowest_hz = min(load_model(species).lowest_rate_hz for species in DEFAULT_SPECIES)
    slow = [
        f"{r.path}: {r.rate_hz:g} Hz carries no whale; {lowest_hz} Hz would"
        for r in recordings
        if r.rate_hz < lowest_hz
    ]
    return [r for r in recordings if r.rate_hz >= lowest_hz], [*map(str, errors), *slow]


def unheard(recordings: Sequence[Recording]) -> list[str]:
    """Silence about a species that a rate cannot carry would look like its absence."""
    notes = []
    for model in map(load_model, DEFAULT_SPECIES):
        if slow := [recording for recording in recordings if recording.rate_hz < model.lowest_rate_hz]:
            others = f" and {len(slow) - 1} more" if len(slow) > 1 else ""
            notes.append(
                f"{slow[0].path}{others}: {model.species} whales need {model.lowest_rate_hz:,} Hz or more"
            )
    return notes


def replay(
    recordings: Sequence[Recording],
    *,
    array: Array | None = None,
    engine: str = "onnx",
    keep: Path | None = None,
    on_progress: Callable[[float], None] = lambda seconds: None,
) -> Replayed:
    ordered = in_order(recordings)
    for recording in ordered:
        if array and recording.channels != array.channels:
            raise SpyhopError(
                f"{recording.path}: the array has {array.channels} rows, "
                f"and needs one for each of this file's {recording.channels} channels"
            )
    # The recording holds no sound of this buoy's pump, so there is nothing to be deaf to. Nor may a budget
    # meant for the sea cost the user a finding.
    scenario = Scenario(
        minutes=1,
        buoy=Body(pump_s=0, array_m=array.positions_m) if array else Body(pump_s=0),
        node={
            "mission": {"listen_while_up": True, "surfacings_per_day": 1000},
            "link": {"evidence_mb_per_day": 1e6},
            "forecast": {"battery_wh": 1e12},
            "detector": {"engine": engine},
        },
    ).model_copy(update={"start": next((r.start for r in ordered if r.start), None) or SystemClock().now()})

    errors = []
    with launch(scenario, None, bearings=array is not None, keep=keep) as rig:
        for recording in ordered:
            blocks = joined([recording], seconds=BLOCK_S, close_gaps=True)
            while True:
                try:
                    block = next(blocks, None)
                except SpyhopError as error:
                    errors.append(str(error))
                    break
                if block is None:
                    break
                rig.step(block)
                on_progress(block.seconds)
        audio_s = rig.clock.time_s
        rig.finish()
        alerts = delivered(rig)
        lost = len(rig.alerts()) - len(alerts)
        return Replayed(round(audio_s, 3), len(surfacings_s(rig)), lost, alerts, alarms(rig), errors)
