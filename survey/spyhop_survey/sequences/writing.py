"""The tables, the report and the terminal's summary."""

from collections.abc import Iterator
from dataclasses import astuple
from functools import partial
from pathlib import Path

import jinja2

from spyhop.tables import write_csv
from spyhop_survey.report.canvas import drawn
from spyhop_survey.sequences import charts
from spyhop_survey.sequences.findings import Findings, zipf
from spyhop_survey.wording import counted

REPORT = "call_sequences.html"
TABLES = {
    "call_types.csv": ("type", "calls", "in_sequences"),
    "call_transitions.csv": ("call", "next", "count", "share"),
    "call_information.csv": ("distance", "pairs", "bits", "null", "null_bits", "null_sd_bits", "p"),
    "call_orders.csv": ("length", "runs", "bits", "null_bits", "p"),
    "call_patterns.csv": ("length", "pattern", "observed", "expected", "p", "q"),
}
LISTED = 12  # patterns of each length in the report


def summary(findings: Findings) -> Iterator[str]:
    sequences = findings.repertoire.sequences
    yield (
        f"{len(sequences.calls):,} of {counted(sum(findings.repertoire.counts.values()), 'call')} lie in "
        f"{counted(len(sequences.lengths), 'sequence')}, with {counted(len(sequences.types), 'type')}"
    )
    for name, counts in findings.counts.items():
        fit = zipf(counts)
        said = f"{fit.slope:.2f} (R² {fit.r2:.2f})" if fit else "none: it needs four types, not all as common"
        yield f"Zipf coefficient of {name.lower()}: {said}"
    beyond = [
        str(row.distance)
        for row in findings.information
        if "bigram" in row.chances and row.chances["bigram"].p <= findings.level
    ]
    if len(findings.information) < 2:
        yield "Too few pairs of calls to set against a bigram chain"
    else:
        yield f"Distances with more information than a bigram chain gives: {', '.join(beyond) or 'none'}"
    for order in findings.orders:
        shorter = f"runs of {order.length - 1} explain" if order.length > 2 else "the types' shares explain"
        yield (
            f"Runs of {order.length}: {'more' if order.p <= findings.level else 'no sign of more'} than {shorter} "
            f"(p = {order.p:.2g}); patterns that stand out: {len(findings.notable(order)):,} of {len(order.patterns):,}"
        )


def write_findings(findings: Findings, output: Path, title: str) -> None:
    sequences = findings.repertoire.sequences
    kept = dict(zip(sequences.types, findings.counts["Calls in sequences"], strict=True))
    tables: list[Iterator[tuple[object, ...]]] = [
        ((name, count, kept.get(name, 0)) for name, count in findings.repertoire.counts.items()),
        (
            (call, following, count, count / sum(row) if any(row) else None)
            for call, row in zip(sequences.types, sequences.pairs(1).tolist(), strict=True)
            for following, count in zip(sequences.types, row, strict=True)
        ),
        (
            (row.distance, row.pairs, row.bits, null, *astuple(chance))
            for row in findings.information
            for null, chance in row.chances.items()
        ),
        ((order.length, order.runs, order.bits, order.chance_bits, order.p) for order in findings.orders),
        (
            (order.length, " > ".join(each.calls), each.observed, each.expected, each.p, each.q)
            for order in findings.orders
            for each in order.patterns
        ),
    ]
    for (name, header), rows in zip(TABLES.items(), tables, strict=True):
        write_csv(output / name, header, rows)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("spyhop_survey.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = pages.get_template("sequences.html").render(
        title=title,
        findings=findings,
        summary=summary(findings),
        repertoire=drawn(partial(charts.repertoire, findings)),
        information=findings.information and drawn(partial(charts.information, findings)),
        LISTED=LISTED,
    )
    (output / REPORT).write_text(page, encoding="utf-8", errors="backslashreplace")
