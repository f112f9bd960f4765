"""Whether a job's rows can depend on the order of a set, which for text differs from one process to the next.

The functions run on `nodes`, which stand for the objects that they could make or read. `uses` lists what may
be done with a set without seeing its order, such as `len`, `in` and `sorted`, and `loops` says the same of a
loop over one. Any other use is taken to see it.
"""

from collections.abc import Mapping
from typing import Any

from docstore.plans.library import homes_of
from docstore.plans.python.bytecode.dataflow import UNFORESEEN


def why_order_shows(
    functions: Mapping[str, Any], scope: Mapping[str, Any], in_any_phase: bool = False
) -> str | None:
    """A phrase that names the use, or None. `functions` are by phase.

    Reduce and finalize count if map gives them sets, or if asked for with `in_any_phase`."""
    from docstore.plans.python.set_order.nodes import OrderShows
    from docstore.plans.python.set_order.tracing import Tracer

    tracer = Tracer(scope, homes_of(functions.values()))
    try:
        tracer.trace_job(functions, in_any_phase)
    except OrderShows:
        return f"{tracer.place()} uses the order of a set, which differs between processes: sort it"
    except RecursionError:
        return f"{tracer.place()} uses data that is nested too deeply to inspect"
    except UNFORESEEN:
        return f"{tracer.place()} is too unusual to analyse"
    return None
