"""What Python functions compute, found by symbolic execution of their bytecode. No source is needed."""

from collections.abc import Callable
from typing import Any

from docstore.plans.folds import Fold
from docstore.plans.plan import Step

# The interpreters are imported on first use, so that `purity` and small jobs do not pay for both.


def prove_fold(reduce: Callable[..., Any]) -> Fold:
    """The fold that `reduce` computes. Raises `Declined`, with the reason, if its code proves none."""
    from docstore.plans.python.reduces.proof import prove

    return prove(reduce)


def lower_map(
    function: Callable[[Any], Any], emit: object, increment_counter: object = None
) -> tuple[Step, ...]:
    """The steps of a plan that emits what `function` does. Raises `Declined` if no plan can.

    `emit` and `increment_counter` are the functions whose calls become steps."""
    from docstore.plans.python.maps.lowering import lower

    return lower(function, emit, increment_counter)
