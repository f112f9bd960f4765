"""Whether Python functions are pure: they change nothing outside themselves, and read only data and code.

Nothing is run. `reach` follows the objects that the functions can get at, `dataflow` reads what their
bytecode does with each, and `library` lists the calls that depend on no setting but time zone and locale.
`set_order` finds the one other thing that differs between processes.
"""

from collections.abc import Mapping
from typing import Any

from docstore.plans.python.purity.dataflow import changed_objects, may_change_arguments, reaches
from docstore.plans.python.purity.fingerprint import digest
from docstore.plans.python.purity.reach import Impure
from docstore.plans.python.reachable import Reachable
from docstore.plans.python.set_order import why_order_shows

__all__ = ["Impure", "changed_objects", "fingerprint", "may_change_arguments", "why_impure"]


def why_impure(functions: Mapping[str, Any], scope: Mapping[str, Any], may_emit: bool = True) -> str | None:
    """A phrase such as "map calls print", or None for pure functions. `functions` are by phase.

    Without `may_emit`, the function is a helper that stands in for many calls in this process. Then calling
    `emit` or `increment_counter` is an effect too."""
    try:
        reaches(functions, scope, may_emit)
    except Impure as impure:
        return str(impure)
    return why_order_shows(functions, scope) if may_emit else None


def fingerprint(functions: Mapping[str, Any], scope: Mapping[str, Any]) -> bytes:
    """A digest of all the code and data that the functions can reach. Raises `Impure` if that is unknown."""
    found = reaches(functions, scope, may_emit=True)
    if reason := why_order_shows(functions, scope, in_any_phase=True):
        raise Impure(reason)
    if "map" in functions and Reachable([functions["map"]], scope).nans():
        raise Impure("map uses a NaN constant, which would be another object in the next run: use None")
    return digest(found)
