"""What shore.toml may say. Every setting has a default, so an empty file is a working shore."""

import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, AnyUrl, Field, HttpUrl, UrlConstraints, model_validator
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from spyhop.model import SHIPPED
from spyhop.settings import Host, Settings

LOOPBACK = ("127.0.0.1", "localhost")
NMEA_PORT = 10110


def _one_line(name: str) -> str:
    if not name.strip() or any(unicodedata.category(letter) == "Cc" for letter in name):
        raise ValueError("a name is one line of text")
    return name.strip()


def _postgresql(url: str) -> str:
    with suppress(ArgumentError, ValueError):  # for a bad port, by the version of SQLAlchemy
        if url.startswith(("postgresql://", "postgres://")) and make_url(url):
            return url
    raise ValueError("write it like postgresql:///spyhop or postgresql://user:password@host:5432/spyhop")


Name = Annotated[str, Field(max_length=80), AfterValidator(_one_line)]
Port = Annotated[int, Field(ge=0, le=65535)]  # 0 takes any free port
RangeKm = Annotated[float, Field(gt=0, le=200)]  # of detection
Feed = Annotated[
    AnyUrl, UrlConstraints(allowed_schemes=["tcp", "udp"], host_required=True, default_port=NMEA_PORT)
]


class BrokerSettings(Settings):
    embedded: bool = True
    host: Host = "127.0.0.1"
    port: Port = 1883
    tls: bool = False  # with the certificates in the folder's tls/

    @model_validator(mode="after")
    def _private(self) -> Self:
        if self.embedded and (self.host not in LOOPBACK or self.tls):
            raise ValueError("the embedded broker serves only 127.0.0.1, without TLS: use Mosquitto")
        if self.host not in LOOPBACK and not self.tls:
            raise ValueError("a broker on another machine needs tls = true")
        return self


class WebSettings(Settings):
    host: Host = "127.0.0.1"
    port: Port = 8080
    url: str | None = Field(default=None, pattern=r"^https?://[^/\s]+/?$")  # as users reach it
    public: bool = False  # anyone may see advisories without signing in
    coast: Path | None = None  # GeoJSON of the land, in place of Natural Earth's


class Advice(Settings):
    speed_kn: float = Field(default=10, gt=0, le=40)
    minutes: float = Field(default=120, ge=1, le=2880)  # from the last call to expiry
    growth_kn: float = Field(default=2, ge=0, le=20)  # how fast the area spreads, as the whale may swim
    range_km: RangeKm = 8  # where a buoy's site states none


ADVICE = {"sperm": Advice(), "fin": Advice(growth_kn=3, range_km=15)}


class AisSettings(Settings):
    feed: Feed | None = None
    mmsi: int = Field(default=0, ge=0, le=999_999_999)  # of the station that transmits Area Notices


class Webhook(Settings):
    url: HttpUrl
    secret: str = ""


class ShoreSettings(Settings):
    name: Name = "Spyhop"
    exercise: bool = False
    archive: Annotated[str, AfterValidator(_postgresql)] | None = None  # otherwise SQLite, in the folder
    alarm_minutes: float = Field(default=20, ge=5, le=240)  # before the zone
    broker: BrokerSettings = BrokerSettings()
    web: WebSettings = WebSettings()
    ais: AisSettings = AisSettings()
    advice: dict[str, Advice] = Field(default={})
    validators: dict[str, str] = Field(default={})  # a model file for a species, in place of the shipped one
    webhooks: tuple[Webhook, ...] = ()

    @property
    def species(self) -> list[str]:
        return list(dict.fromkeys([*ADVICE, *self.validators, *self.advice]))

    def advice_for(self, species: str) -> Advice:
        usual = ADVICE.get(species, Advice())
        said = self.advice.get(species)
        return usual.model_copy(update=said.model_dump(exclude_unset=True)) if said else usual

    @model_validator(mode="after")
    def _species_are_known(self) -> Self:
        known = {*self.validators, *(path.stem.removesuffix("-shore") for path in SHIPPED.glob("*.onnx"))}
        if unknown := self.advice.keys() - known:
            raise ValueError(
                f"advice for {min(unknown)!r}, which is not one of {', '.join(sorted(known))}: "
                "name a species' own model in [validators]"
            )
        return self
