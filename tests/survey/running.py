"""Ways to run a survey and read what it wrote."""

import csv
from pathlib import Path

from spyhop import load_model
from spyhop_survey import commands
from spyhop_survey.analysis import Analysis, analyse
from spyhop_survey.results import read_results
from spyhop_survey.scan.archive import plan_survey, scan, unheard
from spyhop_survey.scan.listening import Job
from spyhop_survey.settings import Survey
from spyhop_survey.store import Store


def command(*words: object) -> None:
    commands.survey([*map(str, words)], result_action="return_value")


def survey(folder: Path, output: Path, *options: object) -> Path:
    command(folder, "--output", output, "--workers", 1, *options)
    return output


def analysed(folder: Path, output: Path, job: Job | None = None, settings: Survey | None = None) -> Analysis:
    """Without the tables and the report."""
    store = Store(output)
    plan = plan_survey(
        folder, job or Job((load_model("sperm"), load_model("fin")), None), settings or Survey()
    )
    list(scan(plan, list(unheard(plan, store)), store, 1, None))
    return analyse(read_results(store, plan.manifest), [])


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def tables(output: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in output.rglob("*.csv")}
