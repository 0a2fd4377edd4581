"""From timed labels to calls, unsure time and background."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from spyhop.errors import SpyhopError
from spyhop.labels import Label
from spyhop.recordings import Recording
from spyhop_training.label_tables import Paired, channels_matter
from spyhop_training.labelled import Labelled, in_doubt, name_key
from spyhop_training.sections import Source

SAME_CALL = 0.6  # of the longer of two labels, shared with the other
MOST_AT_ONCE = 64  # calls that a box is compared with
WHOLE_FILE = 0.9  # of a recording, covered by one weak label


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
        whole = {
            name_key(v.name): v.name for v in ours if v.end_s - v.start_s >= WHOLE_FILE * recording.seconds
        }
        # A campaign may mark only which files have each sound.
        if whole and not boxed and not doubted and all(name_key(label.name) in whole for label in ours):
            yield replace(item, present=True, calls=None, names=tuple(whole.values()))
            continue
        for heard, own, elsewhere in _by_channel(recording, ours):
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


def _by_channel(
    recording: Recording, labels: list[Label]
) -> Iterator[tuple[Recording, list[Label], list[Label]]]:
    """Each labelled channel, with its own labels and the others'."""
    if not channels_matter(recording, labels):
        yield recording, labels, []
        return
    for channel in sorted({label.channel for label in labels}):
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
    firsts: list[tuple[Label, int]] = []  # the first box of each call that is still sounding, and its place
    for label in sorted(labels, key=lambda label: (label.start_s, label.end_s, label.name)):
        firsts = [(first, index) for first, index in firsts if first.end_s >= label.start_s][-MOST_AT_ONCE:]
        if (index := next((index for first, index in firsts if _same_call(first, label)), None)) is None:
            firsts.append((label, len(calls)))
            calls.append(label)
        else:
            calls[index] = replace(calls[index], end_s=max(calls[index].end_s, label.end_s))
    return calls


def _same_call(first: Label, later: Label) -> bool:
    longer_s = max(first.end_s - first.start_s, later.end_s - later.start_s)
    shared_s = min(first.end_s, later.end_s) - later.start_s
    return shared_s >= SAME_CALL * longer_s and name_key(first.name) == name_key(later.name)
