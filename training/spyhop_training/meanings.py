"""Which timed labels mean the species."""

import sys

from spyhop.errors import SpyhopError
from spyhop.model import SHIPPED
from spyhop_training.label_tables import Paired
from spyhop_training.labelled import in_doubt, name_key
from spyhop_training.sections import Source

NOISES = {
    *("absent", "negative", "other", "noise", "background", "ambient"),
    *("ship", "boat", "vessel", "airgun", "sonar", "rain", "shrimp", "quake", "earthquake"),
}


def _plainly_else(key: str, *names: str) -> bool:
    """It says no; or it has a word for a noise or another species, and none from the species' own `names`."""
    words = {word.removesuffix("s") for word in key.split("_")}
    own = {word.removesuffix("s") for name in names for word in name_key(name).split("_")} - {"whale"}
    others = {"blue", *(path.stem for path in SHIPPED.glob("*.onnx")), *NOISES}
    return key.startswith(("no_", "not_")) or bool(words & others and not words & own)


def meanings(tables: dict[Source, Paired], species: str, every_name: bool) -> dict[Source, set[str]]:
    """For each source, the keys of the labels that mean the species. Refuses to guess where that could go wrong."""
    seen = {
        source: {name_key(label.name): label.name for *_, labels in found for label in labels}
        for source, found in tables.items()
    }
    clear = {source: {key for key in keys if not in_doubt(key)} for source, keys in seen.items()}
    names = {source: set(map(name_key, source.names)) or clear[source] for source in tables}
    having = [source for source in tables if names[source] & set(seen[source])]
    used = {key for source in having for key in names[source] & set(seen[source])}
    beside = {key for source in having for key in clear[source] - names[source]} - {""}
    sure = {"", name_key(species), *(name_key(name) for source in tables for name in source.names)}
    for source in tables:
        has = f"{source.labels or source.library}: has {', '.join(map(repr, sorted(seen[source].values())[:20]))}"
        ask = f"{has}; say in `names` which labels mean the species"
        if source.names and source not in having:
            if not all(key in beside or _plainly_else(key, species, *source.names) for key in clear[source]):
                raise SpyhopError(
                    f"{ask}, as none is {' or '.join(source.names)}. Audio that is free of it can be listed as "
                    "absent in a manifest"
                )
        elif not source.names and not every_name:
            guessed = clear[source] - sure
            if any(_plainly_else(key, species) for key in guessed):
                raise SpyhopError(
                    f'{ask}. If none does, and its audio is free of it, give names = ["{species}"]'
                )
            rivals = {key for key in used - clear[source] - {""} if not _plainly_else(key, species)}
            if len(clear[source]) > 1 or (guessed and rivals):
                raise SpyhopError(ask + f", since another source has {min(rivals)!r}" if rivals else ask)
            if guessed:
                print(
                    f"{source.labels}: taking {seen[source][min(guessed)]!r} to mean {species}",
                    file=sys.stderr,
                )
    return names
