"""Runs the manual's examples, and rewrites the output that the pages show.

The blocks of a page run in order, in a new folder that holds a copy of examples/:

- A `python` block runs, and what it prints goes into a `text` block right after it.
- A `python` block that starts with a comment such as `# report.py` is saved under that name instead.
- In a `console` block, each line that starts with `$ ` runs, and its output goes below it.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

DOCS = Path(__file__).resolve().parent
RUNNABLE_REFERENCE = ["aggregation", "columns", "command-line", "javascript", "search", "testing"]
PAGES = [
    DOCS.parent / "README.md",
    *sorted(DOCS.glob("guide/*.md")),
    *(DOCS / f"reference/{name}.md" for name in RUNNABLE_REFERENCE),
]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```\n(?:\n```text\n.*?^```\n)?", re.DOTALL | re.MULTILINE)


def current_page(page: Path) -> str:
    names: dict[str, Any] = {}

    def with_output(example: re.Match[str]) -> str:
        language, code = example.groups()
        if language == "console":
            commands = re.findall(r"^\$ (.*)", code, re.MULTILINE)
            return _block(language, "".join(f"$ {it}\n{_run_command(it)}" for it in commands))
        printed = _run_python(code, names)
        return _block(language, code) + (f"\n{_block('text', printed)}" if printed else "")

    start = Path.cwd()
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.copytree(DOCS.parent / "examples", Path(folder, "examples"))
        os.chdir(folder)
        try:
            return EXAMPLE.sub(with_output, page.read_text("utf-8"))
        finally:
            os.chdir(start)
            if "db" in names:
                names["db"].client.close()


def _block(language: str, text: str) -> str:
    return f"```{language}\n{text}```\n"


def _run_python(code: str, names: dict[str, Any]) -> str:
    if file := re.match(r"# (\w+\.py)\n", code):
        Path(file[1]).write_text(code, "utf-8")
        return ""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return re.sub(r" +$", "", printed.getvalue(), flags=re.MULTILINE)


def _run_command(command: str) -> str:
    program, *arguments = shlex.split(command)
    module = [] if program == "python" else ["-m", program]
    return subprocess.check_output(
        [sys.executable, *module, *arguments], encoding="utf-8", env={**os.environ, "COLUMNS": "80"}
    )


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        page.write_text(current_page(page), "utf-8")
