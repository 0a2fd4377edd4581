"""Start times in file names, and the options that say how to read them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from pathlib import Path

from spyhop.errors import SpyhopError

YEARS = range(1950, 2100)
OFFSET = re.compile(r"(?:UTC|GMT|Z)?\s*(?:([+-])(\d\d?)(?::?([0-5]\d))?)?", re.IGNORECASE)
ZONE = r"(?P<zone>[_ ]?(?:Z|(?:UTC|GMT)(?:[+-]\d\d?(?::?[034][05])?(?!\d))?)(?![a-z])|\+[01]\d:?[034][05](?!\d))?"
WEST = r"(?P<west>-[01]\d:?[03]0(?!\d))?"  # only after a T: elsewhere it is as likely to be a counter
CLOCK = r"(\d\d)[-_:.h]?(\d\d)[-_:.m]?(\d\d)s?(?:(?:\.|_(?=\d{3}(?:\d{3})?(?!\d)))(\d{1,6}))?(?!\d)"
LONG = re.compile(rf"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_.T $]{{0,3}}{CLOCK}{ZONE}{WEST}")
RUN_ON = re.compile(rf"(?<!\d)(20\d\d)(\d\d)(\d\d)[-_T](\d\d)(\d\d)(\d\d)(\d{{3}}|\d{{6}})(?!\d){ZONE}")
SHORT = re.compile(rf"(?<!\d)(\d\d)(\d\d)(\d\d)[-_T.]?(\d\d)(\d\d)(\d\d)()(?!\d){ZONE}")
MINUTES = re.compile(
    rf"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]?(\d\d)[-_:h]?(\d\d)()()(?!\d){ZONE}"
)
YEAR_LAST = re.compile(rf"(?<!\d)(\d\d)[-_.]?(\d\d)[-_.]?((?:19|20)\d\d)[-_T ]{CLOCK}{ZONE}")
LOOKS_DATED = re.compile(r"(?<!\d)(?:(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?!\d)|\d{6,8}[-_T]\d{6}(?!\d))")
SOUNDTRAP = re.compile(r"\.\d{12}(?!\d)")
AUDIOMOTH = re.compile(r"(?:5[89A-F]|6[0-9A-F])[0-9A-F]{6}\.WAV")
ZONE_WORD = re.compile(r"(?<![A-Za-z])(UTC|GMT|[EP][SD]T|HST|AK[SD]T|CEST|NZ[SD]T|AE[SD]T)(?![A-Za-z])")
ZONE_HOURS = {"UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "HST": -10, "AKST": -9}
ZONE_HOURS |= {"AKDT": -8, "CEST": 2, "NZST": 12, "NZDT": 13, "AEST": 10, "AEDT": 11}
DIRECTIVES = dict.fromkeys("ymdHIMS", r"\d\d") | {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "%": "%"}
DIRECTIVES |= {"b": "[A-Za-z]{3}", "B": "[A-Za-z]{3,9}", "p": "[AaPp][Mm]", "z": r"(?:Z|[+-]\d\d:?\d\d)"}


@lru_cache(maxsize=64)
def zone_named(name: str) -> tzinfo:
    """`Europe/Paris`, `UTC`, `+02:00` or `UTC-5`."""
    if name.strip() and (offset := OFFSET.fullmatch(name.strip())) and int(offset[2] or 0) <= 14:
        shift = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return timezone(-shift if offset[1] == "-" else shift)
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name.strip())
    except (KeyError, ValueError, OSError) as error:
        raise SpyhopError(
            f"{name!r} is not a time zone: write it like Europe/Paris, UTC or +02:00"
        ) from error


def check_time_options(timezone: str | None, time_format: str | None) -> None:
    """Refuses a bad option once, before any file is opened."""
    if timezone is not None:
        zone_named(timezone)
    if time_format is not None:
        _pattern(time_format)


def time_in_name(path: Path, time_format: str | None, notes: list[str]) -> datetime | None:
    """Naive where the name states no zone."""
    if time_format is not None:
        if time := _formatted(path, time_format):
            return time
        notes.append(f"the name does not match --time-format {time_format}")
        return None
    name = path.stem
    if times := _times(LONG, name) or _times(RUN_ON, name):
        if times != sorted(times, key=lambda time: time.replace(tzinfo=None)) or len(times) > 2:
            notes.append("the name holds several times, and the first was taken; --time-format picks another")
        return times[0]
    readings = _times(SHORT, name)[:1]
    if not (readings and SOUNDTRAP.search(name)):
        readings += _times(YEAR_LAST, name, (2, 1, 0)) + _times(YEAR_LAST, name, (2, 0, 1))
        readings += [] if readings and not re.search(r"\d{12}", name) else _times(MINUTES, name)[:1]
    if len(set(readings)) == 1:
        return readings[0]
    if readings:
        notes.append("the name's date can be read in two ways, so it was not used; give --time-format")
    elif AUDIOMOTH.fullmatch(path.name):
        notes.append("the name was read as an AudioMoth's hexadecimal time")
        return datetime.fromtimestamp(int(name, 16), UTC)
    elif LOOKS_DATED.search(name):
        notes.append("the name holds no valid date and time of day; give --time-format")
    return None


def zone_in_name(path: Path) -> tuple[str, tzinfo] | None:
    word = ZONE_WORD.search(path.stem)
    return (word[1], timezone(timedelta(hours=ZONE_HOURS[word[1]]))) if word else None


def _times(pattern: re.Pattern[str], name: str, order: tuple[int, int, int] = (0, 1, 2)) -> list[datetime]:
    times, position = [], 0
    while match := pattern.search(name, position):
        position = match.start() + 1
        fields = match.groups()
        year, month, day = (int(fields[i]) for i in order)
        year += 0 if year > 99 else 1900 if year > 68 else 2000
        hour, minute, second = (int(field or 0) for field in fields[3:6])
        microsecond = int((fields[6] or "").ljust(6, "0"))
        zone = match["zone"] or ("T" in match[0] and match.groupdict().get("west"))
        try:
            stated = zone_named(zone.strip("_")) if zone else None
            times.append(datetime(year, month, day, hour, minute, second, microsecond, stated))
            position = match.end()
        except ValueError, SpyhopError:
            continue
    return [time for time in times if time.year in YEARS]


def _formatted(path: Path, time_format: str) -> datetime | None:
    text = "/".join(path.absolute().parts[-1 - time_format.count("/") :])
    for match in _pattern(time_format).finditer(text):
        try:
            return datetime.strptime(match[1], time_format)  # noqa: DTZ007
        except ValueError:
            continue
    return None


@lru_cache(maxsize=8)
def _pattern(time_format: str) -> re.Pattern[str]:
    parts = re.split("%(.?)", time_format)
    used = [part for part in parts[1::2] if part != "%"]
    dated = {"Y", "y"} & set(used) and ("j" in used or ("d" in used and {"m", "b", "B"} & set(used)))
    if not dated or not set(used) <= set(DIRECTIVES) or len(set(used)) < len(used):
        raise SpyhopError(
            f"--time-format {time_format!r} must give year, month and day once each, like %Y%m%d_%H%M%S; "
            f"it may use {' '.join('%' + letter for letter in DIRECTIVES)}"
        )
    body = "".join(DIRECTIVES[part] if i % 2 else re.escape(part) for i, part in enumerate(parts))
    return re.compile(rf"(?<!\d)(?=({body})(?!\d))" if not parts[0] else f"(?=({body}))")
