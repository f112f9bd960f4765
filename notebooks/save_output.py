"""Runs each notebook and saves it with its tables and charts, so that it can be read without running it."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parent

for path in sorted(FOLDER.glob("*.ipynb")):
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, record_timing=False, resources={"metadata": {"path": FOLDER}}).execute()
    nbformat.write(notebook, path)
