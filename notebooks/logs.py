"""The log that the notebooks explore."""

import os
import runpy
from pathlib import Path
from tempfile import TemporaryDirectory

PROJECT = Path(__file__).resolve().parent.parent

_scratch = TemporaryDirectory()


def sample_log() -> Path:
    """The one named in `make notebook LOG=access.log`, or else a month of made-up traffic."""
    if own := os.environ.get("LOG"):
        return PROJECT / Path(own).expanduser()
    write_log = runpy.run_path(str(PROJECT / "examples/hit_log.py"))["write_log"]
    return write_log(Path(_scratch.name) / "access.log", int(os.environ.get("HITS", 100_000)))
