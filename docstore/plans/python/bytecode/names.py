"""The names that a function's code uses."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from docstore.plans.python.bytecode.versions import operations


class Names(NamedTuple):
    """The names in a function's code, by what it does with them."""

    globals: frozenset[str]
    assigned: frozenset[str]  # The globals and closure variables that it rebinds.
    attributes: frozenset[str]
    fields: frozenset[str]  # The attributes that it reads as values, of anything but a global.
    imports: frozenset[str]
    sets_attributes: bool
    sets_items: bool


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """The code object, and those of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


@lru_cache(maxsize=1024)
def names_in(function_code: CodeType) -> Names:
    found: defaultdict[str, set[str]] = defaultdict(set)  # The names that each kind of instruction uses.
    for code in code_objects(function_code):
        is_global = False  # Whether the value just loaded is a global, or an attribute of one.
        for name, argument in operations(code):
            if name != "get_attribute":
                is_global = name == "load_global"
            elif not is_global:
                found["fields"].add(argument)
            found[name].add(argument if isinstance(argument, str) else "")
    assigned = found["store_global"] | found["delete_global"]
    cells = (found["store_cell"] | found["delete_cell"]).intersection(function_code.co_freevars)
    return Names(
        globals=frozenset(found["load_global"] | found["load_in_class"] | assigned),
        assigned=frozenset(assigned | cells),
        attributes=frozenset(found["get_attribute"] | found["get_method"]),
        fields=frozenset(found["fields"]),
        imports=frozenset(found["load_module"]),
        sets_attributes=bool(found["set_attribute"] or found["delete_attribute"]),
        sets_items=bool(found["set_item"] or found["set_slice"] or found["delete_item"]),
    )
