"""A progress bar that appears only where someone is waiting and watching."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from html import escape
from shutil import get_terminal_size
from typing import Any

PATIENCE_SECONDS = 1.0
_REDRAW_SECONDS = 0.2


@contextmanager
def progress_bar(
    show: bool | None, label: str, total: int | None, unit: str
) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar. With `show` unset, only long, attended work gets one."""
    in_notebook = _in_notebook()
    attended = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    if not (attended if show is None else show):
        yield lambda amount: None
        return
    bar = _Bar(label, total, unit, _NotebookLine() if in_notebook else _TerminalLine(), stays=bool(show))
    # A thread draws it, so that it shows during a slow first batch. The context names the notebook's cell.
    painter = threading.Thread(target=copy_context().run, args=[bar.paint], daemon=True)
    painter.start()
    try:
        yield bar.advance
    finally:
        bar.ended.set()
        painter.join()


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "ipykernel" in sys.modules else None
    return hasattr(shell, "kernel")


class _TerminalLine:
    def __init__(self) -> None:
        self._stream, self._width = sys.stderr, 0

    def draw(self, meter: Callable[..., str], fraction: float | None) -> None:
        text = meter(ncols=get_terminal_size().columns - 1, ascii=" =")
        print("\r" + text.ljust(self._width), end="", file=self._stream, flush=True)
        self._width = len(text)

    def end(self, stays: bool) -> None:
        print("\n" if stays else f"\r{' ' * self._width}\r", end="", file=self._stream, flush=True)


class _NotebookLine:
    """The bar in a notebook. It is HTML, because Jupyter shows standard error as a red strip that stays."""

    def __init__(self) -> None:
        self._handle: Any = None

    def draw(self, meter: Callable[..., str], fraction: float | None) -> None:
        from IPython.display import display

        self._meter = meter
        text, value = meter(ncols=0), "" if fraction is None else f' value="{fraction:.3f}"'
        forms = {"text/plain": text, "text/html": f"<progress{value}></progress> {escape(text)}"}
        if self._handle is None:
            self._handle = display(forms, raw=True, display_id=True)
        else:
            self._handle.update(forms, raw=True)

    def end(self, stays: bool) -> None:
        """Jupyter keeps a blank strip for an emptied output, so a summary takes the bar's place."""
        summary = self._meter(bar_format="{desc}: {n_fmt}{unit} in {elapsed}")
        self._handle.update({"text/plain": summary}, raw=True)


class _Bar:
    def __init__(
        self, label: str, total: int | None, unit: str, line: _TerminalLine | _NotebookLine, stays: bool
    ) -> None:
        self.ended = threading.Event()
        self._label, self._total, self._unit, self._line, self._stays = label, total, unit, line, stays
        self._done = 0
        self._started = time.monotonic()

    def advance(self, amount: int) -> None:
        self._done += amount

    def paint(self) -> None:
        if not self._stays and self.ended.wait(PATIENCE_SECONDS):
            return
        self._draw()
        while not self.ended.wait(_REDRAW_SECONDS):
            self._draw()
        self._draw()
        self._line.end(self._stays)

    def _draw(self) -> None:
        from tqdm import tqdm

        done, total = self._done, self._total and max(self._total, self._done)
        is_many = total is None or total >= 1_000
        seconds = time.monotonic() - self._started
        options = {"prefix": self._label, "unit": self._unit, "unit_scale": is_many}
        self._line.draw(
            partial(tqdm.format_meter, done, total, seconds, **options), done / total if total else None
        )
