"""Whether two results of a reduce are the same, but for the rounding of floats."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any


def agree(left: Any, right: Any, inputs: Sequence[Any] = ()) -> bool:
    """`inputs` are the values that were reduced. A sum that cancels out is as rough as its largest term."""
    if isinstance(left, bool) or isinstance(right, bool):
        return type(left) is type(right) and left == right
    if isinstance(left, Real) and isinstance(right, Real):
        return _numbers_agree(left, right, inputs)
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        fields = [value for value in inputs if isinstance(value, Mapping)]
        return left.keys() == right.keys() and all(
            agree(left[name], right[name], [value[name] for value in fields if name in value])
            for name in left
        )
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        columns = [value for value in inputs if isinstance(value, list | tuple) and len(value) == len(left)]
        return len(left) == len(right) and all(
            agree(*pair, [value[place] for value in columns])
            for place, pair in enumerate(zip(left, right, strict=True))
        )
    if type(left) is not type(right):
        return False
    if hasattr(left, "tolist"):  # NumPy
        return agree(left.tolist(), right.tolist())
    if (left == right) is True:
        return True
    # An object may define no equality, or hold floats: compare what it would pickle.
    if isinstance(left, str | bytes | set | frozenset) or callable(left):
        return False
    return agree(_state(left), _state(right))


def _numbers_agree(left: Any, right: Any, inputs: Sequence[Any]) -> bool:
    if isinstance(left, Integral) and isinstance(right, Integral):
        return bool(left == right)
    noise = 1e-13 * sum(abs(value) for value in inputs if isinstance(value, float) and math.isfinite(value))
    return math.isclose(left, right, rel_tol=1e-9, abs_tol=noise) or (math.isnan(left) and math.isnan(right))


def _state(value: Any) -> list[Any]:
    _, *parts = value.__reduce_ex__(4)
    return [list(part) if hasattr(part, "__next__") else part for part in parts]
