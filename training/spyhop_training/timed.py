"""From timed labels to calls, unsure time and background."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from spyhop.errors import SpyhopError
from spyhop.labels import Label
from spyhop.model import SHIPPED
from spyhop.recordings import Recording
from spyhop_training.label_tables import Paired
from spyhop_training.labelled import Labelled, in_doubt, name_key
from spyhop_training.sections import Source

NOISES = {"noise", "background", "ambient", "absent", "negative", "other", "ship", "boat", "vessel", "rain"}
SAME_CALL = 0.6  # of the longer of two labels, shared with the other
WHOLE_FILE = 0.9  # of a recording, covered by one weak label


def meanings(tables: dict[Source, Paired], species: str, every_name: bool) -> dict[Source, set[str]]:
    """For each source, the keys of the labels that mean the species.

    A source that gives no `names` may have one label. That is taken for the species unless it is plainly
    something else, or another source has the species under another name.
    """
    seen = {
        source: {name_key(label.name): label.name for *_, labels in found for label in labels}
        for source, found in tables.items()
    }
    names = {
        source: set(map(name_key, source.names)) or {key for key in keys if not in_doubt(key)}
        for source, keys in seen.items()
    }
    used = {key for source in tables for key in names[source] if key in seen[source]}
    sure = {"", name_key(species), *(name_key(name) for source in tables for name in source.names)}
    strangers = NOISES | {path.stem for path in SHIPPED.glob("*.onnx")}
    for source, own in names.items():
        place, labels = (
            source.labels or source.library,
            ", ".join(map(repr, sorted(seen[source].values())[:20])),
        )
        guessed = set() if source.names or every_name else own
        odd = guessed - sure and (guessed & strangers or used - guessed - {""})
        if odd or len(guessed) > 1 or (source.names and not own & used):
            raise SpyhopError(f"{place}: say in `names` which labels mean the species; it has {labels}")
        if guessed - sure:
            print(f"{place}: taking {seen[source][min(guessed)]!r} to mean {species}", file=sys.stderr)
        elif labels and source.names and not own & set(seen[source]):
            print(f"{place}: has only {labels}, so its audio counts as free of {species}", file=sys.stderr)
    return names


def timed(found: Paired, source: Source, names: set[str]) -> Iterator[Labelled]:
    """Unlabelled time counts as free of calls, where the labels are complete."""
    boxed = any(not label.weak and name_key(label.name) in names for *_, labels in found for label in labels)
    for recording, site, labels in found:
        if source.skips(recording.path):
            continue
        inside = _inside(recording, labels, source)
        ours = [label for label in inside if name_key(label.name) in names]
        doubted = [label for label in inside if in_doubt(label.name, names)]
        item = Labelled(
            recording, False, (), source.site or site, source.split, source.credit, source.licence
        )
        whole = [
            label.name for label in ours if label.end_s - label.start_s >= WHOLE_FILE * recording.seconds
        ]
        if whole and not boxed:  # a campaign that marks only which files have the sound
            yield replace(item, present=True, calls=None, names=tuple(dict.fromkeys(whole)))
            continue
        for heard, own, elsewhere in by_channel(recording, ours):
            calls = _merged([label for label in own if not label.weak])
            vague = [*doubted, *elsewhere, *(label for label in own if label.weak)]
            yield replace(
                item,
                recording=heard,
                present=bool(calls),
                calls=tuple((call.start_s, call.end_s) for call in calls),
                names=tuple(call.name for call in calls),
                unsure=tuple((v.start_s, v.end_s) for v in vague)
                if source.complete
                else ((0, heard.seconds),),
            )


def by_channel(
    recording: Recording, labels: list[Label]
) -> Iterator[tuple[Recording, list[Label], list[Label]]]:
    """Each labelled channel, with its own labels and the others'. A mono file may be a copy of any."""
    channels = sorted({label.channel for label in labels})
    if recording.channels == 1 or channels in ([], [1]):
        yield recording, labels, []
        return
    for channel in channels:
        own = [label for label in labels if label.channel == channel]
        yield recording.only_channel(channel), own, [label for label in labels if label.channel != channel]


def _inside(recording: Recording, labels: list[Label], source: Source) -> list[Label]:
    inside = [label for label in labels if label.start_s < recording.seconds]
    if late := len(labels) - len(inside):
        said = f"{late:,} of its {len(labels):,} labels start after its end at {recording.seconds:g} s"
        if not inside:
            tables = source.labels or source.library
            raise SpyhopError(f"{recording.path}: {said}; {tables} must give seconds into each file")
        print(f"{recording.path}: {said}, and are left out", file=sys.stderr)
    return inside


def _merged(labels: list[Label]) -> list[Label]:
    """In order of time. Several annotators' boxes round one call become one."""
    calls: list[Label] = []
    latest: dict[str, int] = {}
    for label in sorted(labels, key=lambda label: (label.start_s, label.end_s, label.name)):
        if (index := latest.get(name_key(label.name))) is not None:
            last = calls[index]
            longer_s = max(last.end_s - last.start_s, label.end_s - label.start_s)
            if min(last.end_s, label.end_s) - label.start_s >= SAME_CALL * longer_s:
                calls[index] = replace(last, end_s=max(last.end_s, label.end_s))
                continue
        latest[name_key(label.name)] = len(calls)
        calls.append(label)
    return calls
