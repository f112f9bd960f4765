import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"
each_notebook = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)


def assert_ran_cleanly(notebook):
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        charts = [output for output in cell.outputs if "image/png" in output.get("data", {})]
        assert len(charts) == cell.source.count(".plot(")
        assert not any("Warning" in output.get("text", "") for output in cell.outputs)


@each_notebook
def test_it_is_saved_with_its_output_and_no_local_path(path):
    assert_ran_cleanly(nbformat.read(path, 4))
    assert not re.search(r"(?<![\w+/])/(tmp|home|Users|var/folders)/", path.read_text("utf-8"))


@each_notebook
def test_it_runs_and_draws_every_chart(path, monkeypatch):
    monkeypatch.setenv("HITS", "2000")
    for name in ("LOG", "MPLBACKEND"):
        monkeypatch.delenv(name, raising=False)
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": FOLDER}}).execute()
    assert_ran_cleanly(notebook)


def test_the_investigation_runs_on_a_log_with_no_response_times(write, log, monkeypatch):
    monkeypatch.setenv("LOG", str(write("own.log", log(0, 30))))
    notebook = nbformat.read(FOLDER / "2-hit-log.ipynb", 4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": FOLDER}}).execute()
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))
    assert "No response times were loaded" in printed
