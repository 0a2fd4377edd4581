"""buoy.toml. The commented copy beside this file is what `spyhop buoy init` writes."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from spyhop.arrays import Array
from spyhop.errors import SpyhopError
from spyhop.model import SHIPPED, Model
from spyhop.packets import Position, check_buoy_name
from spyhop.packets.messages import MAX_CHUNK_BYTES
from spyhop.settings import Host, Settings, beside, load

LOOPBACK = ("localhost", "127.0.0.1", "::1")

Degrees = Annotated[float, Field(ge=-180, le=180)]


class MooringSettings(Settings):
    latitude_deg: float = Field(ge=-90, le=90)
    longitude_deg: Degrees
    radius_m: float = Field(default=1000, ge=20)

    @property
    def position(self) -> Position:
        return Position(latitude_deg=self.latitude_deg, longitude_deg=self.longitude_deg)


class MissionSettings(Settings):
    depth_m: float = Field(default=25, ge=5, le=1000)
    check_in_h: float = Field(default=12, ge=0.05, le=168)
    beacon_h: float = Field(default=2, ge=0.05, le=168)
    renew_min: float = Field(default=45, ge=1, le=110)
    surfacings_per_day: int = Field(default=36, ge=2, le=1000)
    reserve: float = Field(default=0.5, ge=0, le=1)
    battery_floor: float = Field(default=0.1, ge=0, le=0.8)
    surface_min: float = Field(default=5, ge=2, le=120)
    slowest_m_s: float = Field(default=0.1, ge=0.01, le=5)
    ship_loud_db: float = Field(default=15, ge=3, le=200)
    listen_while_up: bool = False


class AudioSettings(Settings):
    device: str = Field(default="", max_length=200, pattern=r"^\P{Cc}*$")
    board: str = ""
    rate_hz: int = Field(default=64_000, ge=200, le=512_000)
    channels: int = Field(default=5, ge=1, le=8)  # FLAC holds no more
    array_m: tuple[tuple[float, float, float], ...] = ()

    @property
    def array(self) -> Array | None:
        return Array(self.array_m) if self.array_m else None

    def must_carry(self, model: Model) -> None:
        """Or the buoy would claim to listen for a species, and not do so."""
        if self.rate_hz < model.lowest_rate_hz:
            raise SpyhopError(
                f"the {model.species} model needs audio.rate_hz of {model.lowest_rate_hz:,} or more"
            )


class DetectorSettings(Settings):
    models: tuple[str, ...] = Field(default=("sperm", "fin"), min_length=1, max_length=8)
    engine: str = "onnx"


class LinkSettings(Settings):
    host: Host = "127.0.0.1"
    port: int = Field(default=1883, ge=1, le=65535)
    shore_key: str = ""
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    unencrypted: bool = False
    evidence_mb_per_day: float = Field(default=15, ge=0)
    chunk_bytes: int = Field(default=MAX_CHUNK_BYTES, ge=1024, le=MAX_CHUNK_BYTES)

    @property
    def tls(self) -> bool:
        return not self.unencrypted and (self.host not in LOOPBACK or bool(self.ca or self.cert))

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.key and not self.cert:
            raise ValueError("a key needs its cert")
        return self


class StorageSettings(Settings):
    folder: Path = Path("data")
    outbox_mb: float = Field(default=200, ge=2)
    record: bool = True
    deployment_days: float = Field(default=180, gt=0, le=3650)


class SerialSettings(Settings):
    port: str = ""
    baud: int = Field(default=9600, ge=300, le=4_000_000)


class CompassSettings(SerialSettings):
    declination_deg: Degrees | None = None
    deviation_deg: tuple[Degrees, ...] = Field(default=(0,), min_length=1, max_length=72)
    error_deg: float = Field(default=1, ge=0, le=90)


class ForecastSettings(Settings):
    battery_wh: float = Field(default=20_000, gt=0)
    listening_w: float = Field(default=1.65, ge=0)
    node_w: float = Field(default=2, ge=0)
    boot_s: float = Field(default=60, ge=0)
    pump_wh: float = Field(default=0.5, ge=0)
    modem_w: float = Field(default=3, ge=0)
    speed_m_s: float = Field(default=0.3, gt=0)
    alerts_per_day: float = Field(default=4, ge=0)
    data_plan_mb: float = Field(default=1000, gt=0)


class BuoySettings(Settings):
    name: str
    exercise: bool = False
    mooring: MooringSettings | None = None
    link: LinkSettings = LinkSettings()
    audio: AudioSettings = AudioSettings()
    detector: DetectorSettings = DetectorSettings()
    hull: SerialSettings = SerialSettings()
    gps: SerialSettings = SerialSettings()
    compass: CompassSettings = CompassSettings()
    mission: MissionSettings = MissionSettings()
    storage: StorageSettings = StorageSettings()
    forecast: ForecastSettings = ForecastSettings()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        try:
            check_buoy_name(self.name)
            _ = self.audio.array
        except SpyhopError as error:
            raise ValueError(str(error)) from error
        return self


def read_settings(path: Path) -> BuoySettings:
    """For a deployment, which asks more than a simulation does. Paths count from the file's own folder."""
    settings = load(path, BuoySettings)
    audio, link = settings.audio, settings.link
    if audio.array_m and len(audio.array_m) != audio.channels:
        raise SpyhopError(
            f"{path}: audio.array_m has {len(audio.array_m)} rows for {audio.channels} channels"
        )
    if audio.device and audio.board:
        raise SpyhopError(f"{path}: give audio.device or audio.board, not both")
    if settings.mooring is None:
        raise SpyhopError(f"{path}: give the buoy's latitude_deg and longitude_deg under [mooring]")
    if settings.hull.port and audio.array_m and not settings.compass.port:
        raise SpyhopError(
            f"{path}: a buoy turns, so its bearings need compass.port; or leave out audio.array_m"
        )
    files = {name: beside(path, file) for name in ("ca", "cert", "key") if (file := getattr(link, name))}
    shipped = {model.stem for model in SHIPPED.glob("*.onnx")}
    models = tuple(m if m in shipped else str(beside(path, m)) for m in settings.detector.models)
    return settings.model_copy(
        update={
            "link": link.model_copy(update=files),
            "detector": settings.detector.model_copy(update={"models": models}),
            "storage": settings.storage.model_copy(update={"folder": beside(path, settings.storage.folder)}),
        }
    )
