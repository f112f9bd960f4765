"""How much work columns may do for some documents before the row engine would be faster.

What columns spend before they decline is lost. So they may spend half of what the row engine is expected to,
and a little more. A job should then take at most 1.5 times as long as on rows, plus half a second.
"""

import math
import os

from docstore.columns.forms.column import Dictionary
from docstore.columns.threshold import Slower
from docstore.plans.javascript.operations import Operation
from docstore.plans.plan import Call, Expression

FREE_CALLS = 10_000  # So few take no time worth counting.

# Costs, in calls of a function such as `datetime.fromisoformat`.
_ROW_ENGINE_COST = 3  # For each document, shared among its workers.
_OPERATOR_COST = 0.3  # A method call costs the same.
_COMBINING_COST = 0.5  # For each argument that varies apart from the first.
_ITERATOR_COST = 5  # It makes a new object for each item, and those are slow to work on.
_ITEM_COST = 0.1  # One pass of a loop on columns, or one item of a call's argument.
_ROWS_SHARE_OF_A_CALL = 0.3  # The rest of its cost is the columns' own.
_SHARE_AT_RISK, _MOST_GRACE = 0.5, 300_000
_DOCUMENTS_PER_ITEM = 0.3  # One pass of a loop costs the row engine as much as this many documents.
_MOST_USEFUL_WORKERS = 6
_FEWEST_FOR_WORKERS = 100_000
_SLOW_CALL_SECONDS = 20e-6
_WORKERS_START_SECONDS = 0.5


class Budget:
    """`workers` is what the row engine would be asked to use. With no `documents`, there is no limit."""

    def __init__(self, documents: float = math.inf, workers: int | None = None) -> None:
        cores = min(os.cpu_count() or 1, _MOST_USEFUL_WORKERS) if documents >= _FEWEST_FOR_WORKERS else 1
        self._workers = 1 if documents == math.inf else workers or cores
        self._share = _SHARE_AT_RISK / self._workers
        self._left = documents * _ROW_ENGINE_COST * self._share + min(
            documents * _ROW_ENGINE_COST, _MOST_GRACE
        )

    def earn(self, items: int) -> None:
        """The row engine too would make a pass of a loop for each of these items."""
        self._left += items * _DOCUMENTS_PER_ITEM * _ROW_ENGINE_COST * self._share

    def spend_on_items(self, source: Expression, items: int) -> None:
        """Columns make a pass for each item, where the row engine might leave the loop early."""
        self._left -= max(items * _ITEM_COST - FREE_CALLS, 0)
        if self._left < 0:
            raise Slower(f"{source} gives too many items for columns to be faster")

    def spend(self, expression: Call, calls: int, rows: int, given: list[Dictionary]) -> None:
        """The row engine would make a call for each of the `rows`. `given` are the arguments that vary."""
        function = expression.function
        cost = _ITERATOR_COST if function == "listed" else _OPERATOR_COST if isinstance(function, str) else 1
        cost = function.cost if isinstance(function, Operation) else cost
        if calls > FREE_CALLS:
            items = sum(it.contents.size / len((it.whole or it).values) - 1 for it in given)
            cost += items * _ITEM_COST + max(len({id(it.codes) for it in given}) - 1, 0) * _COMBINING_COST
            self._left -= cost * (calls - rows * _ROWS_SHARE_OF_A_CALL * self._share)
        if self._left < 0:
            raise _too_many_values(expression)

    def check_pace(self, expression: Call, seconds: float, calls: int, rows: int) -> None:
        """Decline if calls that each take `seconds` would end sooner on workers, made for every row."""
        saved = seconds * (calls - rows / self._workers)
        if seconds > _SLOW_CALL_SECONDS and saved > _WORKERS_START_SECONDS:
            raise _too_many_values(expression)


def _too_many_values(expression: Call) -> Slower:
    return Slower(
        f"{expression} meets too many distinct values for columns to be faster: store its result in a field"
    )
