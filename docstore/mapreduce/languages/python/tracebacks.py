"""The error for an exception in a job's Python function. It shows only a few of the user's own frames."""

import traceback

from docstore.mapreduce.failures import TOO_MANY_VALUES, cut_short, phase_failure
from docstore.plans.library import library_folders
from docstore.runtime import deadline

_MOST_FRAMES = 3
_PACKAGE_FOLDER = __file__.rpartition("mapreduce")[0]


def function_failure(phase: str, place: str, error: BaseException) -> Exception:
    deadline.check()  # Running out of time is not the function's fault.
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(_PACKAGE_FOLDER)
    ]
    users = [frame for frame in frames if not frame.filename.startswith(library_folders())] or frames
    shown = users if len(users) <= _MOST_FRAMES else [users[0], *users[1 - _MOST_FRAMES :]]
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, MemoryError) and phase == "reduce":
        cause = f"MemoryError: {TOO_MANY_VALUES}"
    lines = [
        f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}\n'
        + (f"    {cut_short(frame.line)}\n" if frame.line else "")
        for frame in shown
    ]
    return phase_failure(phase, place, cause, "".join([*lines, f"{cut_short(cause)}\n"]) if lines else "")


def as_cause(error: BaseException) -> BaseException | None:
    """The user's exception, for a handler to inspect, if it prints as one line without its frames."""
    error.__traceback__ = error.__cause__ = None
    printed = "".join(traceback.format_exception(error)).rstrip()
    return error if printed == cut_short(printed, 500) else None
