"""`spyhop sequences`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from spyhop.errors import SpyhopError


def sequences(
    *tables: Path,
    output: Path,
    column: str | None = None,
    gap: Annotated[float, Parameter(validator=Number(gt=0))] = 3.0,
    fewest: Annotated[int, Parameter(validator=Number(gte=2))] = 3,
    unknown: str = "other,unsure,unknown",
    ignore: str = "noise",
    farthest: Annotated[int, Parameter(validator=Number(gte=1, lte=50))] = 10,
    longest: Annotated[int, Parameter(validator=Number(gte=2, lte=6))] = 4,
    trials: Annotated[int, Parameter(validator=Number(gte=19, lte=100_000))] = 999,
    level: Annotated[float, Parameter(validator=Number(gt=0, lt=1))] = 0.01,
    seed: Annotated[int, Parameter(validator=Number(gte=0))] = 0,
) -> None:
    """Test whether call types follow one another by rule or by chance.

    Parameters
    ----------
    tables
        Raven, Audacity, APLOSE or plain tables of calls, each with its type.
    output
        The folder for the report and its tables.
    column
        The one that holds the types. By default a usual one, such as Annotation or Label.
    gap
        Seconds of pause that end a sequence.
    fewest
        Calls in the shortest sequence that is kept.
    unknown
        Labels of calls whose type is not known, with commas between. Such a call ends a sequence.
    ignore
        Labels that are not calls, with commas between.
    farthest
        The greatest distance, in calls, for mutual information.
    longest
        Calls in the longest pattern that is tested.
    trials
        Of each null model.
    level
        The p-value, or for a single pattern the false discovery rate, that counts as a finding.
    seed
        Of the trials.
    """
    from spyhop_survey.sequences.calls import read_repertoire

    if not tables:
        raise SpyhopError("name at least one table of calls")
    if (trials + 1) * level < 1:
        raise SpyhopError(f"{trials} trials cannot give a p-value as low as {level:g}; raise --trials")
    unknowns, ignored = (
        {name.strip().casefold() for name in each.split(",")} - {""} for each in (unknown, ignore)
    )
    repertoire = read_repertoire(
        tables, column=column, gap_s=gap, fewest=fewest, unknown=unknowns, ignore=ignored
    )
    from spyhop_survey.sequences.findings import examine
    from spyhop_survey.sequences.writing import REPORT, TABLES, summary, write_findings

    for name in (REPORT, *TABLES):
        if (output / name).exists() and any(map((output / name).samefile, tables)):
            raise SpyhopError(f"{output / name}: a result would replace this table; choose another --output")
    for note in repertoire.notes:
        print(note, file=sys.stderr)
    output.mkdir(parents=True, exist_ok=True)
    findings = examine(repertoire, farthest=farthest, longest=longest, trials=trials, level=level, seed=seed)
    write_findings(findings, output, tables[0].name if len(tables) == 1 else f"{len(tables)} tables")
    print(*summary(findings), f"Report: {output / REPORT}", sep="\n")
