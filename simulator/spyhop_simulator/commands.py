"""`spyhop replay`, `spyhop simulate` and `spyhop demo`."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from spyhop.errors import SpyhopError
from spyhop.progress import progress

Flag = Annotated[bool, Parameter(negative=())]


def replay(
    paths: Annotated[list[Path], Parameter(name="PATH", negative=())],
    /,
    *,
    array: Path | None = None,
    engine: str = "onnx",
    json: Flag = False,
    keep: Path | None = None,
    timezone: str | None = None,
    time_format: str | None = None,
) -> None:
    """Play recordings, as one stream, through buoy, broker and shore at full speed.

    Parameters
    ----------
    paths
        Audio files, or folders of them.
    array
        A CSV of x_m, y_m, z_m, a row for each channel: x to true north, y east, z down. Gives bearings.
    engine
        onnx, or firmware for the PIC32's C code.
    json
        Print one JSON object and nothing else.
    keep
        A new folder in which to keep shore's archive, for `spyhop shore serve --folder`.
    timezone
        Of the times in file names that state none. UTC unless given.
    time_format
        Of the times in file names, as in strptime, where they are not recognised.
    """
    from dataclasses import replace

    from spyhop.arrays import read_array
    from spyhop.engine import engine_named
    from spyhop.recordings import check_time_options
    from spyhop_simulator import printing
    from spyhop_simulator import replay as replaying

    _stop_cleanly()
    check_time_options(timezone, time_format)
    engine_named(engine)
    geometry = read_array(array) if array else None
    recordings, errors = replaying.playable(paths, timezone=timezone, time_format=time_format)
    _warn(errors)
    if not recordings:
        raise SpyhopError("there is nothing to replay")
    notes = {note: recording.path for recording in reversed(recordings) for note in recording.notes}
    _warn([*(f"{path}: {note}" for note, path in notes.items()), *replaying.unheard(recordings)])
    with progress("Replaying", sum(recording.seconds for recording in recordings)) as advance:
        result = replaying.replay(recordings, array=geometry, engine=engine, keep=keep, on_progress=advance)
    _warn(result.errors)
    result = replace(result, errors=errors + result.errors)
    (_print_json if json else printing.print_replay)(result)
    if keep and not json:
        printing.print_kept(keep)
    if result.errors or result.lost:
        sys.exit(1)


def simulate(
    scenario: str,
    /,
    *,
    json: Flag = False,
    timeline: Path | None = None,
    keep: Path | None = None,
    seed: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
) -> None:
    """Run buoy, broker and shore in a synthetic sea, and set the truth beside what was found.

    Parameters
    ----------
    scenario
        A TOML file, or a built-in scenario: quick, demo, faults or day.
    json
        Print one JSON object and nothing else.
    timeline
        Where to draw the run, as PNG, SVG or PDF. By default runs/SCENARIO.png.
    keep
        A new folder in which to keep shore's archive, for `spyhop shore serve --folder`.
    seed
        In place of the scenario's own.
    """
    from spyhop_simulator.scenario import load_scenario

    _stop_cleanly()
    loaded = load_scenario(scenario)
    loaded = loaded if seed is None else loaded.model_copy(update={"seed": seed})
    timeline = timeline or Path("runs", f"{Path(scenario).stem}.png")
    if timeline.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise SpyhopError(f"{timeline}: name the timeline .png, .svg or .pdf")
    timeline.parent.mkdir(parents=True, exist_ok=True)
    if timeline.is_dir() or not os.access(timeline if timeline.exists() else timeline.parent, os.W_OK):
        raise SpyhopError(f"{timeline}: cannot be written; give another --timeline")

    from spyhop_simulator import printing
    from spyhop_simulator import simulate as simulating

    with progress("Simulating", loaded.seconds) as advance:
        outcome = simulating.simulate(loaded, timeline=timeline, keep=keep, on_progress=advance)
    (_print_json if json else printing.print_outcome)(outcome)
    if not json:
        print(f"{'Timeline':<16}{timeline}")
        if keep:
            printing.print_kept(keep)


def demo(
    scenario: str = "demo",
    /,
    *,
    speed: Annotated[float, Parameter(validator=validators.Number(gte=0.1, lte=10_000))] = 10,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65_535))] = 0,
) -> None:
    """Watch a buoy hear whales and warn a ferry, on the live dashboard. Ctrl-C stops it.

    Parameters
    ----------
    scenario
        A TOML file, or a built-in scenario.
    speed
        Simulated seconds in each real one. It runs faster until the first alert.
    port
        Of the dashboard, on this computer only. 0 takes any that is free.
    """
    _stop_cleanly()
    with suppress(KeyboardInterrupt):
        from spyhop_simulator.demo import run
        from spyhop_simulator.scenario import load_scenario

        run(load_scenario(scenario), speed=speed, port=port, say=lambda line: print(line, flush=True))


def _stop_cleanly() -> None:
    """Being told to end, in any way, closes the servers and removes the scratch folder as Ctrl-C does."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and not (
            name == "SIGHUP" and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        ):
            signal.signal(getattr(signal, name), signal.default_int_handler)


def _warn(messages: list[str]) -> None:
    for message in messages:
        print(f"spyhop: {message}", file=sys.stderr)


def _print_json(result: Any) -> None:
    import json
    from dataclasses import asdict

    print(json.dumps(asdict(result), indent=2, allow_nan=False))
