import io
import sys
import threading
from types import ModuleType, SimpleNamespace

from docstore.runtime import progress


def test_a_bar_appears_during_a_slow_first_step_and_is_erased(monkeypatch):
    drawn = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def flush(self):
            drawn.set()

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0.01)
    with progress.progress_bar(None, "working", 3, " steps"):
        assert drawn.wait(60)
    *_, last, erased, rest = terminal.getvalue().split("\r")
    assert "working" in last and "0/3" in last
    assert (erased, rest) == (" " * len(last), "")


def test_in_a_notebook_a_summary_takes_the_place_of_the_bar(monkeypatch):
    shown = []

    class Handle:
        def __init__(self, forms, **options):
            shown.append(forms)

        update = __init__

    monkeypatch.setitem(sys.modules, "ipykernel", ModuleType("ipykernel"))
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=None))
    monkeypatch.setattr("IPython.display.display", Handle)
    with progress.progress_bar(True, "working", 3, " steps") as advance:
        advance(3)
    assert "<progress" in shown[0]["text/html"]
    assert list(shown[-1]) == ["text/plain"] and shown[-1]["text/plain"].startswith("working: 3 steps in ")
