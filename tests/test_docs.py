import re
from pathlib import Path

import pytest

from docs import operator_tables, reference
from docstore.mapreduce.spec import OPTIONS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def test_the_compatibility_page_is_current():
    assert operator_tables.PAGE.read_text("utf-8") == operator_tables.current_page(), (
        "run docs/operator_tables.py"
    )


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.current_page(), "run docs/reference.py"


def test_every_mapreduce_option_is_in_the_guide():
    guide = (ROOT / "docs/reference/mapreduce.md").read_text("utf-8")
    assert [name for name in OPTIONS if f"`{name}`" not in guide] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings], name


def test_the_readme_example_runs_in_an_empty_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL)[1], {})
    assert re.findall(r"'count': (\d+)", capsys.readouterr().out) == ["4", "4", "8", "8"]
