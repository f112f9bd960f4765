"""What an expression, or a pipeline, reads. Where in doubt, it is taken to read more."""

from typing import Any

from docstore.expressions.compiler import EXPRESSIONS, PURE_EXPRESSIONS, Slot, Variables

# These may give another answer each time, as may any expression that is not declared pure.
_VOLATILE = frozenset({"$sample", "$sampleRate", "$accumulator"})


class References:
    def __init__(self, spec: Any) -> None:
        self.fields: set[str] = set()  # Dotted paths; "" is the whole document.
        self.variables: set[str] = set()
        self.operators: set[str] = set()
        self._visit(spec)
        # It may give another answer each time.
        self.is_volatile = any(
            name in _VOLATILE or (name in EXPRESSIONS and name not in PURE_EXPRESSIONS)
            for name in self.operators
        )

    def reads_slots(self, variables: Variables) -> bool:
        """Whether it reads a variable that changes as the pipeline runs."""
        return any(isinstance(variables.get(name), Slot) for name in self.variables)

    def _visit(self, spec: Any) -> None:
        if type(spec) is str and spec.startswith("$"):
            name, _, path = (spec[2:] if spec.startswith("$$") else f"CURRENT.{spec[1:]}").partition(".")
            if name in ("ROOT", "CURRENT"):
                self.fields.add(path)
            else:
                self.variables.add(name)
        elif isinstance(spec, list):
            for item in spec:
                self._visit(item)
        elif isinstance(spec, dict):
            for name, argument in spec.items():
                if name.startswith("$"):
                    self.operators.add(name)
                if name == "CURRENT" or (name == "$getField" and not _names_input(argument)):
                    self.fields.add("")
                if name != "$literal":
                    self._visit(argument)


def _names_input(argument: Any) -> bool:
    return isinstance(argument, dict) and "input" in argument
