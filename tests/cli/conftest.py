import io
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from docstore.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return {row["_id"]: row["value"] for row in map(json.loads, self.out.splitlines())}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capfd, monkeypatch):
    """The command, in this process. An exception that would be a traceback fails the test."""

    def run(*arguments, input=""):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as exit:
            patch.setitem(sys.modules, "__main__", sys.modules["__main__"])
            patch.setattr(sys, "path", sys.path.copy())
            patch.setattr(sys, "argv", [])
            patch.setattr(sys, "stdin", io.StringIO(input))
            main(list(map(str, arguments)), "docstore")
        return Run(exit.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def start():
    """The command, in a process of its own."""
    started = []

    def start(*arguments, **options):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-m", "docstore", *map(str, arguments)]
        started.append(subprocess.Popen(command, text=True, **streams | options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def write():
    def write(name, text):
        Path(name).write_text(text, encoding="utf-8")
        return name

    return write


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def actions(examples):
    return examples / "inputs/actions.jsonl"
