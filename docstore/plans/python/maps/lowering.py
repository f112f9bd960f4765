"""A map function as a plan's steps."""

from collections.abc import Callable
from typing import Any

from docstore.plans.plan import Declined, Emit, Step, all_steps
from docstore.plans.python.maps.interpreter import MapInterpreter
from docstore.plans.python.maps.membership import with_field_tests
from docstore.plans.python.maps.steps import steps_of
from docstore.plans.python.set_order import why_order_shows
from docstore.plans.python.symbolic.paths import MOST_PATHS, TooManyPaths, TooMuchEffort

_FEW_PATHS = 16


def lower(function: Callable[[Any], Any], emit: object, increment_counter: object) -> tuple[Step, ...]:
    steps = _lower(MapInterpreter(function, emit, increment_counter))
    if not any(isinstance(step, Emit) for step in all_steps(steps)):
        raise Declined("map never emits: call emit(key, value), or yield the pair")
    # Columns copy a set, and a copy may have another order.
    if reason := why_order_shows({"map": function}, {}):
        raise Declined(reason)
    return with_field_tests(steps)


def _lower(interpreter: MapInterpreter) -> tuple[Step, ...]:
    """Following each path to its end makes the simplest plan, but each condition can double the paths."""
    try:
        return steps_of(interpreter.run(_FEW_PATHS, merges_branches=False))
    except Declined as declined:
        if not isinstance(declined.__cause__, TooManyPaths):
            raise
    interpreter.helpers.make_branching_ones_opaque()
    try:
        return steps_of(interpreter.run(MOST_PATHS, merges_branches=True))
    except Declined as declined:
        if isinstance(declined.__cause__, TooMuchEffort):
            raise
        # A merged variable is no longer a constant, which some code needs.
        return steps_of(interpreter.run(MOST_PATHS, merges_branches=False))
