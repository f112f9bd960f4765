"""Joins `semantics`, `models` and `loops` into the interpreter that runs reduce on placeholders."""

from typing import Any

from docstore.plans.python.reduces import loops, models
from docstore.plans.python.reduces.semantics import ReduceSemantics
from docstore.plans.python.reduces.terms import NotAFold
from docstore.plans.python.symbolic.semantics import Arguments, Keywords
from docstore.plans.python.symbolic.symbols import Rest, Symbol


class ReduceInterpreter(ReduceSemantics):
    methods = models.METHODS

    def call_method(self, owner: Symbol, name: str, arguments: Arguments, keywords: Keywords) -> Symbol:
        return self.call_model(self.methods[name], (owner, *arguments), keywords)

    def call_library(self, function: Any, arguments: Arguments, keywords: Keywords) -> Symbol:
        return models.call_library(self, function, arguments, keywords)

    def call_unpacking(self, callee: Symbol, arguments: list[Symbol], keywords: Keywords) -> Symbol:
        """Make a call with `*`. Only a few, such as `zip(*values)`, may get an unknown number of items."""
        if models.takes_any_number(callee):
            return self.call(callee, *arguments, **keywords)
        return super().call_unpacking(callee, arguments, keywords)

    def loop(self, item: Symbol) -> None:
        """Run the current loop's body for one known item, or for all the items that a `Rest` stands for."""
        if not isinstance(item, Rest):
            loops.run_known_pass(self, item)
            return
        if item.item in self._open_loops:
            raise NotAFold("loops over its values inside a loop over them")
        self._open_loops.append(item.item)
        (loops.over_part_of_a_value if item.source else loops.over_later_values)(self, item)
        self._open_loops.pop()
