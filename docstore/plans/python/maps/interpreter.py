"""The interpreter of map functions: their `semantics`, with the `models` of calls and the `loops`."""

from typing import Any

from docstore.plans.plan import Compute, Constant
from docstore.plans.python.bytecode import control_flow
from docstore.plans.python.maps import loops, models
from docstore.plans.python.maps.containers import THIS
from docstore.plans.python.maps.semantics import Fails, MapSemantics
from docstore.plans.python.symbolic import prelude
from docstore.plans.python.symbolic.paths import Tree
from docstore.plans.python.symbolic.semantics import Arguments, Keywords
from docstore.plans.python.symbolic.symbols import Activation, Symbol, Thrown, Unsupported


class MapInterpreter(MapSemantics):
    _merges_branches = False

    def run(self, most_paths: int, merges_branches: bool) -> Tree:
        self.most_paths, self._merges_branches = most_paths, merges_branches
        return self.trace(self._map_document)

    def _map_document(self) -> None:
        try:
            returned = self.call(self.admit(self.function), THIS)
            if isinstance(returned, Activation) and not prelude.owns(returned.function.home):
                if returned.yielded is not None:
                    raise Unsupported("uses a generator twice")
                self.execute(returned)
        except Thrown as uncaught:
            self.record(Compute(uncaught.cause))
        except Fails:
            pass

    def loop(self, item: Symbol) -> Symbol | None:
        return loops.run_loop(self, item)

    def branch(self, activation: Activation) -> None:
        is_open = not isinstance(activation.stack[-1], Constant)
        if is_open and control_flow.is_in_while_loop(activation.function.code, activation.position):
            raise Unsupported("has a while loop")
        if not (self._merges_branches and is_open and loops.merge_branches(self, activation)):
            self.jump(activation)

    def call_method(self, owner: Symbol, name: str, arguments: Arguments, keywords: Keywords) -> Symbol:
        return models.call_method(self, owner, name, arguments, keywords)

    def call_library(self, function: Any, arguments: Arguments, keywords: Keywords) -> Symbol:
        return models.call_library(self, function, arguments, keywords)
