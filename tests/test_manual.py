import re
from pathlib import Path

import pytest

from benchmarks.figure import PAGE, Figure, benchmarks, write_table

ROOT = Path(__file__).parents[1]


def test_every_benchmark_has_one_table_among_the_figures():
    assert sorted(re.findall(r"<!-- (\w+) -->\n\|.*\n\|.*\n\|", PAGE.read_text())) == sorted(benchmarks())


def test_writing_a_table_replaces_its_own_rows_alone(tmp_path):
    page = tmp_path / "figures.md"
    page.write_text("Method.\n<!-- a -->\n| old |\n| rows |\n\n<!-- b -->\n| kept |\n")
    write_table("a", [Figure("Speed", "8x", "7x", "1x", met=True)], page)
    before, after = page.read_text().split("|---|\n")
    assert before.startswith("Method.\n<!-- a -->\n| Figure |")
    assert after == "| Speed | 8x | 1x | 7x | yes |\n\n<!-- b -->\n| kept |\n"


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], path
