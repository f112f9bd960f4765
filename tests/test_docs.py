import re
from pathlib import Path

import pytest

from docs import example_output, operator_tables, reference
from docstore.mapreduce.spec import OPTIONS

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


def test_the_compatibility_page_is_current():
    assert operator_tables.PAGE.read_text("utf-8") == operator_tables.current_page(), (
        "run docs/operator_tables.py"
    )


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.current_page(), "run docs/reference.py"


def test_every_mapreduce_option_is_documented():
    page = (ROOT / "docs/reference/mapreduce.md").read_text("utf-8")
    assert [name for name in OPTIONS if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings], name


@pytest.mark.parametrize("page", example_output.PAGES, ids=lambda page: page.name)
def test_the_examples_print_what_the_page_shows(page):
    assert page.read_text("utf-8") == example_output.current_page(page), "run docs/example_output.py"
