"""A position as an officer or an engineer types it."""

import re

from spyhop.errors import SpyhopError

NUMBER = r"(\d+(?:[.,]\d+)?)"
ANGLE = rf"{NUMBER}(?:[\s°º-]+{NUMBER}(?:[\s'’\u2032]+{NUMBER})?)?[\s°º'’\"\u2032\u2033]*"
LETTERED = re.compile(rf"{ANGLE}([NS])[\s,;/]*{ANGLE}([EWO])")  # O is west in French and Italian
LETTERS_FIRST = re.compile(r"([NS])\s*([^EWO]+?)[\s,;/]*([EWO])\s*(.+)")  # as a GPS shows it
SIGNED = (
    re.compile(r"([+-]?\d+\.\d+)°?[\s,;/]+([+-]?\d+(?:\.\d+)?)°?"),
    re.compile(r"([+-]?\d+(?:[.,]\d+)?)°?(?:\s*[;/]\s*|,?\s+)([+-]?\d+(?:[.,]\d+)?)°?"),
)


def read_position(text: str) -> tuple[float, float]:
    """Latitude and longitude, from decimal degrees, or degrees and minutes with their letters."""
    typed, found = text.strip().upper().replace("−", "-")[:80], None
    if match := LETTERS_FIRST.fullmatch(typed):
        typed = match.expand(r"\2\1 \4\3")
    if match := LETTERED.fullmatch(typed):
        parts = match.groups("0")
        found = (
            _angle(*parts[:3]) * (-1 if parts[3] == "S" else 1),
            _angle(*parts[4:7]) * (1 if parts[7] == "E" else -1),
        )
    elif match := SIGNED[0].fullmatch(typed) or SIGNED[1].fullmatch(typed):
        found = _angle(match[1]), _angle(match[2])
    if not (found and abs(found[0]) <= 85 and abs(found[1]) <= 180):
        raise SpyhopError(f"{text[:80]!r} is not a position like 42°56.0'N 005°52.5'E, or 42.933, 5.875")
    return found


def _angle(*parts: str) -> float:
    degrees, *sixtieths = (float(part.replace(",", ".")) for part in parts)
    if any(part >= 60 for part in sixtieths) or (any(sixtieths) and degrees % 1):
        return float("nan")
    return degrees + sum(part / 60 ** (place + 1) for place, part in enumerate(sixtieths))
