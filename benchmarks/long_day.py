"""A simulated day through buoy, broker and shore: synthetic, then with the corpus's test sites."""

import time
from itertools import cycle
from pathlib import Path

from benchmarks.corpus import NOT_RUN, corpus
from benchmarks.figure import Figure
from spyhop.tables import read_table
from spyhop_simulator.scenario import Noise, Scenario, load_scenario
from spyhop_simulator.simulate import simulate

SHORTEST_S = 4.0
NOISE_MIN = 30  # each recorded noise plays for this long, and then the next
NOISES = ("rain", "shrimp", "reef", "wind", "ambient", "flow_noise")
RECORDED_NOISE_DB = 96  # 8 dB over a light wind, and 3 dB over distant shipping


def with_recordings(day: Scenario, root: Path) -> Scenario:
    """Every test file of the right content takes its turn, in the manifest's order."""
    columns = ["file", "site", "split", "content", "seconds"]
    rows = [
        row
        for row in read_table(root / "manifest.csv", columns)
        if row.text("split") == "test" and row.number("seconds") >= SHORTEST_S
    ]

    def files(*contents: str) -> list[Path]:
        return [root / row.text("file") for row in rows if row.text("content") in contents]

    calls = {"sperm": cycle(files("sperm_click", "sperm_mixed")), "fin": cycle(files("fin_pulse"))}
    ships, noises = cycle(files("ship")), cycle(files(*NOISES))
    return day.model_copy(
        update={
            "description": "The same day, with real calls, ships and noise.",
            "whales": [w.model_copy(update={"recording": next(calls[w.species])}) for w in day.whales],
            "ferries": [f.model_copy(update={"recording": next(ships)}) for f in day.ferries],
            "noises": [
                Noise(recording=next(noises), start_min=at_min, minutes=NOISE_MIN, level_db=RECORDED_NOISE_DB)
                for at_min in range(0, round(day.minutes), NOISE_MIN)
            ],
        }
    )


def measure(name: str, scenario: Scenario) -> list[Figure]:
    Path("runs").mkdir(exist_ok=True)
    began = time.process_time()
    outcome = simulate(scenario, timeline=Path("runs", f"day-{name}.png"))
    cpu_s = time.process_time() - began
    loud = sum(whale.loud_s is not None for whale in outcome.whales)
    latency_s, title = outcome.median_latency_s, f"24 h, {name}"
    latencies_s = [whale.latency_s or 0 for whale in outcome.whales]
    late_s, worst_s = [each for each in latencies_s if each > 900], max(latencies_s)
    energy_wh = sum(outcome.energy_wh.values())
    return [
        Figure(
            f"{title}: false surfacings",
            f"{outcome.false_surfacings} ({len(outcome.false_alerts)} false alerts)",
            "0",
            met=not outcome.false_surfacings,
        ),
        Figure(
            f"{title}: passes at 10 dB alerted",
            f"{loud - outcome.missed} of {loud}",
            "all of 20 or more",
            met=loud >= 20 and not outcome.missed,
        ),
        Figure(
            f"{title}: median from first 10 dB call to shore",
            f"{latency_s} s",
            "under 240 s",
            met=latency_s is not None and latency_s < 240,
        ),
        Figure(
            f"{title}: passes that took over 15 minutes",
            f"{len(late_s)}; the worst {worst_s / 60:.0f} minutes",
        ),
        Figure(f"{title}: alerts lost", str(outcome.lost), "0", met=not outcome.lost),
        Figure(
            f"{title}: surfacings, energy, data",
            f"{outcome.surfacings}, {energy_wh:.0f} Wh, {outcome.bytes_up / 1e6:.1f} MB",
        ),
        Figure(f"{title}: CPU for sea, buoy and shore", f"{cpu_s:.0f} s"),
    ]


def figures() -> list[Figure]:
    day = load_scenario("day")
    found = measure("synthetic", day)
    if root := corpus():
        return found + measure("recorded", with_recordings(day, root))
    return [*found, Figure("24 h, recorded", NOT_RUN)]
