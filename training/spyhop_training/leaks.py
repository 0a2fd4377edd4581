"""What a model has learnt from, kept in its card so that it is never judged on the same audio."""

import hashlib
from collections.abc import Sequence

from spyhop.errors import SpyhopError
from spyhop.model import Model
from spyhop_training.labelled import Labelled, name_key
from spyhop_training.sections import Holdout

MOST_KEPT = 1000  # digests of each kind, since a model file travels to a buoy. The lowest are a random sample


def _digests(item: Labelled) -> dict[str, str]:
    texts = {"audio": item.recording.fingerprint}
    if start := item.recording.start:
        texts["day"] = f"{name_key(item.site)} {start.date()}"
    return {kind: hashlib.sha256(ascii(text).encode()).hexdigest()[:12] for kind, text in texts.items()}


def heard(items: Sequence[Labelled], parent: Model | None = None) -> dict[str, list[str]]:
    """For a card: digests of the recordings, and of each site's days."""
    inherited = parent.card.get("heard", {}) if parent else {}
    kept = {kind: set(inherited.get(kind, ())) for kind in ("audio", "day")}
    for item in items:
        for kind, digest in _digests(item).items():
            kept[kind].add(digest)
    return {kind: sorted(digests)[:MOST_KEPT] for kind, digests in kept.items()}


def check_unheard(model: Model, name: str, held_out: Sequence[Labelled], holdout: Holdout) -> None:
    sites = {name_key(source[0]) for source in model.card["sources"]}
    known = {digest for digests in model.card.get("heard", {}).values() for digest in digests}
    for item in held_out:
        found = {kind for kind, digest in _digests(item).items() if digest in known}
        said = f"a leak: {item.recording.path} is held out, but {name} was trained on"
        elsewhere = f"the site {item.site}. If it is another place, give its source a `site`"
        if "audio" in found:
            raise SpyhopError(f"{said} the same audio. Hold out other audio")
        if "day" in found:
            raise SpyhopError(f"{said} the same day at {elsewhere}")
        if holdout.by == "site" and name_key(item.site) in sites:
            raise SpyhopError(f'{said} {elsewhere}; to judge on other days there, set holdout.by = "date"')
