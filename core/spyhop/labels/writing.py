"""Labels for Raven and Audacity."""

from collections.abc import Iterable, Mapping

from spyhop.labels.label import Label
from spyhop.tables import as_text

RAVEN = ("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)")
RAVEN_FILES = ("Begin Path", "File Offset (s)")


def raven_text(
    labels: Iterable[Label], *, top_hz: float, file_starts_s: Mapping[str, float] | None = None
) -> str:
    """`top_hz` stands in where a label has no upper edge. Raven counts time across the files that it opens
    together: `file_starts_s` says where each starts in that count."""
    labels = list(labels)
    filed = any(label.file for label in labels)
    rows = [[*RAVEN, *(RAVEN_FILES if filed else ()), "Annotation"]]
    for number, label in enumerate(labels, 1):
        shift_s = (file_starts_s or {}).get(label.file or "", 0.0)
        times = f"{label.start_s + shift_s:.6f}", f"{label.end_s + shift_s:.6f}"
        band = f"{label.low_hz or 0:.1f}", f"{top_hz if label.high_hz is None else label.high_hz:.1f}"
        place = (_cell(label.file or ""), f"{label.start_s:.6f}") if filed else ()
        rows.append(
            [str(number), "Spectrogram 1", str(label.channel), *times, *band, *place, _cell(label.name)]
        )
    return "".join("\t".join(row) + "\n" for row in rows)


def audacity_text(labels: Iterable[Label]) -> str:
    lines = []
    for label in labels:
        lines.append(f"{label.start_s:.6f}\t{label.end_s:.6f}\t{_cell(label.name)}\n")
        if label.low_hz is not None and label.high_hz is not None:
            lines.append(f"\\\t{label.low_hz:.6f}\t{label.high_hz:.6f}\n")
    return "".join(lines)


def _cell(text: str) -> str:
    """Neither format has quoting, so nothing may end a cell or a line, or open a quotation."""
    return as_text(" ".join(text.replace("\t", " ").splitlines()).lstrip('" '))
