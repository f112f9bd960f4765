"""Whether two results of a reduce are the same, but for the rounding of floats."""

import inspect
import math
import sys
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from docstore.plans.python.bytecode.names import code_objects
from docstore.plans.python.bytecode.versions import operations

_TOLERANCE = 1e-9
_ROUNDING = 1e-13
_SET_WORDS = frozenset({"set", "frozenset", "build_set"})
_ORDER_WORDS = frozenset({"sort", "sorted", "most_common", "nlargest", "nsmallest"})


def agree(left: Any, right: Any, inputs: Sequence[Any] = (), any_order: bool = False) -> bool:
    """`inputs` are the values that were reduced. Their size sets the rounding error allowed in a sum."""
    if isinstance(left, bool) or isinstance(right, bool):
        return type(left) is type(right) and left == right
    if isinstance(left, Real) and isinstance(right, Real):
        return _numbers_agree(left, right, inputs)
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        fields = [value for value in inputs if isinstance(value, Mapping)]
        return left.keys() == right.keys() and all(
            agree(left[name], right[name], [value[name] for value in fields if name in value], any_order)
            for name in left
        )
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        if any_order and sorted(map(repr, left)) == sorted(map(repr, right)):
            return True
        columns = [value for value in inputs if isinstance(value, list | tuple) and len(value) == len(left)]
        return len(left) == len(right) and all(
            agree(*pair, [value[place] for value in columns], any_order)
            for place, pair in enumerate(zip(left, right, strict=True))
        )
    if type(left) is not type(right):
        return False
    if hasattr(left, "tolist"):
        return _arrays_agree(left, right, inputs)
    if (left == right) is True:
        return True
    # An object may define no equality, or hold floats: compare what it would pickle.
    if isinstance(left, str | bytes | set | frozenset) or callable(left):
        return False
    return agree(_state(left), _state(right))


def lists_sets(function: Any) -> bool:
    """Whether the function builds sets and sorts nothing, so that its lists have no meaningful order."""
    code = getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None)
    words = set()
    for part in code_objects(code) if code else ():
        words |= {*part.co_names, *(name for name, _ in operations(part))}
    return bool(words & _SET_WORDS) and not words & _ORDER_WORDS


def _numbers_agree(left: Any, right: Any, inputs: Sequence[Any]) -> bool:
    if isinstance(left, Integral) and isinstance(right, Integral):
        return bool(left == right)
    noise = _ROUNDING * sum(
        abs(value) for value in inputs if isinstance(value, float) and math.isfinite(value)
    )
    if inputs and all(isinstance(value, Real) and value == 0 for value in inputs):
        noise = 1e-18  # A variance of equal floats comes out as a squared rounding error, not 0.
    return math.isclose(left, right, rel_tol=_TOLERANCE, abs_tol=noise) or (
        math.isnan(left) and math.isnan(right)
    )


def _arrays_agree(left: Any, right: Any, inputs: Sequence[Any]) -> bool:
    """Compare NumPy arrays with NumPy's own operations, since they may be long."""
    if type(left).__name__ != "ndarray" or left.shape != right.shape or left.dtype.kind not in "iuf":
        return agree(left.tolist(), right.tolist())
    if left.dtype.kind != "f":
        return bool((left == right).all())
    terms = [abs(value) for value in inputs if type(value) is type(left) and value.shape == left.shape]
    numpy = sys.modules["numpy"]
    noise = _ROUNDING * numpy.nan_to_num(sum(terms), posinf=0)
    return bool(numpy.isclose(left, right, rtol=_TOLERANCE, atol=noise, equal_nan=True).all())


def _state(value: Any) -> list[Any]:
    _, *parts = value.__reduce_ex__(4)
    return [list(part) if hasattr(part, "__next__") else part for part in parts]
