"""A survey's settings: from a TOML file, with the command's options over them."""

import re
from collections.abc import Mapping
from datetime import UTC, tzinfo
from math import log10
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from spyhop.errors import SpyhopError
from spyhop.recordings import check_time_options, zone_named
from spyhop.settings import Settings

HOURS = re.compile(r"\s*(\d\d?)(?:[:h]([0-5]\d)?)?\s*[-–]\s*(\d\d?)(?:[:h]([0-5]\d)?)?\s*")
Positive = Annotated[float, Field(gt=0)]


class Song(Settings):
    """Wide enough for any ocean. The Mediterranean study used 18.5 to 22.5 Hz, 10 Hz and 10 s."""

    lowest_hz: Positive = 14.0
    highest_hz: Positive = 30.0
    widest_hz: Positive = 18.0
    shortest_interval_s: Positive = 5.0  # of two pulses closer than this, the weaker is an echo
    longest_interval_s: Positive = 45.0
    bout_gap_s: Positive = 7200.0
    fewest_pulses: int = Field(default=3, ge=2)
    least_snr_db: float = 8.0  # a sequence's mean
    season_starts: int = Field(default=8, ge=1, le=12)  # the month

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.lowest_hz >= self.highest_hz or self.shortest_interval_s >= self.longest_interval_s:
            raise ValueError(
                "lowest_hz must be under highest_hz, and the shortest interval under the longest"
            )
        return self


class Pacm(Settings):
    """What NOAA's tables ask for and recordings do not hold, by the names of its columns."""

    deployment_organization_code: str | None = None
    deployment_code: str | None = None
    project_name: str | None = None
    site_code: str | None = None
    deployment_latitude: float | None = Field(default=None, ge=-90, le=90)
    deployment_longitude: float | None = Field(default=None, ge=-180, le=180)
    deployment_platform_type_code: str | None = None
    deployment_water_depth_m: float | None = Field(default=None, ge=0)
    recording_device_depth_m: float | None = Field(default=None, ge=0)
    recording_device_code: str | None = None
    recording_device_type_code: str | None = None
    recording_bit_depth: int | None = Field(default=None, ge=1)
    points_of_contact: str | None = None
    project_funding: str | None = None


class Survey(Settings):
    title: str | None = None
    timezone: str | None = None
    time_format: str | None = None
    local_zone: str | None = None
    thresholds: dict[str, Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=dict)
    passage_gap_s: Positive = 3600.0
    sensitivity_db: float | None = None
    gain_db: float = Field(default=0.0, ge=-100, le=100)
    full_scale_v: float = Field(default=1.0, ge=1e-6, le=1000)
    spreading_db: float = Field(default=20.0, ge=10, le=40)  # lost for each tenfold range
    ferry_hours: tuple[str, ...] = ()
    song: Song = Song()
    pacm: Pacm = Pacm()

    @field_validator("sensitivity_db")
    @classmethod
    def _credible(cls, value: float | None) -> float | None:
        if value is not None and not 80 <= abs(value) <= 260:
            raise ValueError("give dB re 1 V/µPa, such as -170, or an end-to-end calibration, such as 176")
        return value

    @model_validator(mode="after")
    def _readable(self) -> Self:
        try:
            check_time_options(self.timezone, self.time_format)
            check_time_options(self.local_zone, None)
        except SpyhopError as error:
            raise ValueError(str(error)) from error
        for hours in self.ferry_hours:
            _span_h(hours)
        return self

    @property
    def zone(self) -> tzinfo:
        """Of calendars and daily patterns."""
        return zone_named(name) if (name := self.local_zone or self.timezone) else UTC

    @property
    def ferry_spans_h(self) -> list[tuple[float, float]]:
        return [_span_h(hours) for hours in self.ferry_hours]

    @property
    def calibration_db(self) -> float:
        """What turns dB re full scale into `unit`."""
        if self.sensitivity_db is None:
            return 0.0
        return abs(self.sensitivity_db) - self.gain_db + 20 * log10(self.full_scale_v)

    @property
    def unit(self) -> str:
        return "dB re full scale" if self.sensitivity_db is None else "dB re 1 µPa"


def overlaid(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        merged[key] = overlaid(under[key], value) if both_tables else value
    return merged


def _span_h(text: str) -> tuple[float, float]:
    if match := HOURS.fullmatch(text):
        start, end = (int(match[i]) + int(match[i + 1] or 0) / 60 for i in (1, 3))
        if max(start, end) <= 24 and start % 24 != end % 24:
            return start, end
    raise ValueError(f"ferry hours {text!r} must be like 3-6 or 20:30-21:15")
