"""A scenario's TOML file. docs/simulator.md explains each key."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from spyhop import settings
from spyhop.arrays import PYRAMID, Array
from spyhop.errors import SpyhopError
from spyhop.settings import Settings
from spyhop_simulator.sounds import SOUNDS

BUILT_IN = Path(__file__).with_name("scenarios")
MOST_MINUTES = 31 * 24 * 60
MOST_SOURCES = 1000

Minutes = Annotated[float, Field(ge=0, le=MOST_MINUTES)]
Degrees = Annotated[float, Field(ge=-360, le=360)]
Decibels = Annotated[float, Field(ge=0, le=240)]  # re 1 µPa, in the band of clicks or of fin pulses
Metres = Annotated[float, Field(ge=10, le=200_000)]


class Span(Settings):
    start_min: Minutes = 0
    minutes: Minutes = MOST_MINUTES

    @property
    def start_s(self) -> float:
        return 60 * self.start_min

    @property
    def end_s(self) -> float:
        return 60 * (self.start_min + self.minutes)

    def holds(self, time_s: float) -> bool:
        return self.start_s <= time_s < self.end_s


class Site(Settings):
    latitude_deg: float = Field(default=42.93, ge=-85, le=85)
    longitude_deg: float = Field(default=5.97, ge=-180, le=180)
    depth_m: float = Field(default=2000, ge=30, le=11_000)
    sound_speed_m_s: float = Field(default=1510, ge=1400, le=1600)
    declination_deg: float = Field(default=2.8, ge=-180, le=180)


class Body(Settings):
    """The buoy as it really is. What it is told is in `Scenario.node`."""

    array_m: tuple[tuple[float, float, float], ...] = PYRAMID.positions_m
    misplaced_m: float = Field(default=0.01, ge=0, le=1)
    turn_deg_per_min: float = Field(default=20, ge=-3600, le=3600)
    sway_deg: float = Field(default=3, ge=0, le=45)
    compass_error_deg: float = Field(default=1, ge=0, le=90)
    ascent_m_s: float = Field(default=0.3, ge=0.01, le=5)
    charge: float = Field(default=1, ge=0, le=1)
    pump_s: float = Field(default=15, ge=0, le=600)  # at the start of each rise and dive
    afloat: bool = False  # at the start, so that it checks in first

    @property
    def array(self) -> Array:
        return Array(self.array_m)


class Network(Settings):
    attach_s: float = Field(default=30, ge=0, le=86_400)
    bytes_per_s: float = Field(default=20_000, ge=1)
    loss: float = Field(default=0, ge=0, le=1)


class Weather(Settings):
    """Holds at `at_min`, and changes evenly until the next."""

    at_min: Minutes = 0
    wind_m_s: float = Field(default=6, ge=0, le=60)
    rain_mm_h: float = Field(default=0, ge=0, le=300)
    shrimp_db: Decibels = 0


class Whale(Span):
    species: Literal["sperm", "fin"]
    bearing_deg: Degrees = 0  # from the buoy, at `start_min`
    range_m: Metres = 2000
    course_deg: Degrees = 90
    speed_m_s: float = Field(default=1.2, ge=0, le=15)
    depth_m: float | None = Field(default=None, ge=1, le=3000)  # at the bottom of a dive
    dived_min: float = Field(default=2, ge=0, le=120)  # how long it has been down at `start_min`
    snr_db: float | None = Field(default=None, ge=-30, le=80)  # of its first call
    recording: Path | None = None


class Ferry(Settings):
    closest_min: Minutes
    closest_m: Metres = 1500
    side: Literal["port", "starboard"] = "port"  # on which it leaves the buoy
    course_deg: Degrees = 120
    speed_kn: float = Field(default=20, ge=2, le=60)
    name: str = Field(default="Ferry", min_length=1, max_length=20)
    recording: Path | None = None


class Noise(Span):
    sound: str | None = None
    recording: Path | None = None
    level_db: Decibels = 95
    bearing_deg: Degrees | None = None  # None: from all round

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.sound is None) == (self.recording is None):
            raise ValueError("give either sound or recording")
        if self.sound is not None and self.sound not in SOUNDS:
            raise ValueError(f"there is no sound {self.sound!r}: choose from {', '.join(sorted(SOUNDS))}")
        return self


FaultKind = Literal[
    "dead_channel", "clipped_channel", "card", "no_audio", "no_network", "no_compass", "no_gps", "no_hull",
    "stuck_engine", "leak", "adrift", "clock_jump", "power_off",
]  # fmt: skip


NodeTable = Literal["mission", "detector", "mooring", "compass", "link", "storage", "forecast"]


class Fault(Span):
    kind: FaultKind
    channel: int = Field(default=1, ge=1)
    jump_s: float = Field(default=3600, ge=-1e9, le=1e9)


class Scenario(Settings):
    description: str = ""
    minutes: float = Field(ge=0.1, le=MOST_MINUTES)
    seed: int = Field(default=0, ge=0)
    start: AwareDatetime = Field(
        default=datetime(2026, 6, 1, tzinfo=UTC),
        ge=datetime(2000, 1, 1, tzinfo=UTC),
        lt=datetime(2100, 1, 1, tzinfo=UTC),
    )
    rate_hz: int = Field(default=64_000, ge=16_000, le=256_000, multiple_of=500)
    plays: int = Field(default=4, ge=1, le=1000)  # of each minute of broadband noise
    site: Site = Site()
    buoy: Body = Body()
    link: Network = Network()
    node: dict[NodeTable, dict[str, Any]] = Field(default={})  # as in buoy.toml
    weather: tuple[Weather, ...] = Field(default=(Weather(),), min_length=1, max_length=MOST_SOURCES)
    whales: tuple[Whale, ...] = Field(default=(), max_length=MOST_SOURCES)
    ferries: tuple[Ferry, ...] = Field(default=(), max_length=MOST_SOURCES)
    noises: tuple[Noise, ...] = Field(default=(), max_length=MOST_SOURCES)
    faults: tuple[Fault, ...] = Field(default=(), max_length=MOST_SOURCES)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        try:
            channels = self.buoy.array.channels
        except SpyhopError as error:
            raise ValueError(f"buoy.array_m: {error}") from error
        if any(fault.channel > channels for fault in self.faults):
            raise ValueError(f"a fault names a channel beyond the array's {channels}")
        if any(span.start_min >= self.minutes for span in (*self.whales, *self.noises, *self.faults)):
            raise ValueError(f"a start_min lies after the scenario's {self.minutes:g} minutes")
        if any(a.at_min >= b.at_min for a, b in zip(self.weather, self.weather[1:], strict=False)):
            raise ValueError("list the weather in order of at_min, each time once")
        if any((whale.depth_m or 0) >= self.site.depth_m for whale in self.whales):
            raise ValueError(f"a whale dives below the site's {self.site.depth_m:g} m")
        return self

    @property
    def seconds(self) -> int:
        return round(60 * self.minutes)

    def faulty(self, kind: FaultKind, time_s: float) -> list[Fault]:
        return [fault for fault in self.faults if fault.kind == kind and fault.holds(time_s)]


def built_in() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_scenario(name_or_path: str | Path) -> Scenario:
    path = Path(name_or_path)
    if not path.is_file() and str(name_or_path) in built_in():
        path = BUILT_IN / f"{name_or_path}.toml"
    if not path.exists():
        raise SpyhopError(f"{path}: no such file; the built-in scenarios are {', '.join(built_in())}")
    scenario = settings.load(path, Scenario)

    def located(source: Whale | Ferry | Noise) -> Settings:
        recording = source.recording and settings.beside(path, source.recording)
        return source.model_copy(update={"recording": recording})

    kinds = ("whales", "ferries", "noises")
    return scenario.model_copy(update={kind: tuple(map(located, getattr(scenario, kind))) for kind in kinds})
