"""What a function's bytecode does with the objects that it gets from outside.

It tracks which of those objects each stack slot and variable may hold. An object that goes anywhere else,
such as into a list or a call, *escapes*. That can make a pure function look impure, but never the reverse.
"""

import importlib
import sys
from collections.abc import Iterable, Mapping
from types import CodeType, FunctionType
from typing import Any, TypeVar

from docstore.plans import library
from docstore.plans.library import homes_of
from docstore.plans.python.bytecode.dataflow import UNFORESEEN, Dataflow, Possible, Step, parameters_of
from docstore.plans.python.bytecode.names import code_objects
from docstore.plans.python.bytecode.versions import read, why_unreadable
from docstore.plans.python.holdings import closure_of, defaults_of
from docstore.plans.python.purity.reach import UNKNOWN, ChangeFinder, Impure, Mutation, Reach

_Reach = TypeVar("_Reach", bound=Reach)

_OWN, _NUMBER = object(), object()  # A constant or a container that the function made; a constant number.
_COMPUTED = object()  # The result of an operator or a conversion. Its origin is unknown, but it is not None.
_CONVERSIONS = frozenset({"bytes", "float", "int", "str"})
_GENERATOR = object()  # A generator expression's function. It only loops over its argument.
_CONSTRUCTORS = ("__init__", "__post_init__")
_READING = ("unary", "get_iterator", "unpack", "unpack_starred", "jump_if_true", "jump_if_false")
# What each of these changes, and which of its operands that is.
_STORES: dict[str, tuple[Mutation, int]] = {
    **dict.fromkeys(("set_attribute", "delete_attribute"), ("attributes", -1)),
    **dict.fromkeys(("set_item", "set_slice", "delete_item"), ("items", -2)),
}


def changed_objects(functions: Mapping[str, Any], scope: Mapping[str, Any]) -> set[int] | None:
    """The ids of the outside objects that the functions' own code may change, or None if that is unknown."""
    try:
        return {
            it
            for found in _follow_all(functions, scope, True, ChangeFinder)
            for it in found.possibly_changed()
        }
    except Impure:
        return None


def named_changes(function: Any, scope: Mapping[str, Any]) -> set[tuple[int, str | None]]:
    """What the function changes by name: each object's id, and the attribute if it sets one."""
    try:
        return _follow_all({"map": function}, scope, True, ChangeFinder)[0].changed
    except Impure:
        return set()


def may_change_arguments(function: Any) -> bool:
    """Whether a pure function has code that could change what it is given, such as `it.hits += 1`."""
    return any(reach.may_change_arguments for reach in reaches({"map": function}, {}, may_emit=False))


def reaches(functions: Mapping[str, Any], scope: Mapping[str, Any], may_emit: bool) -> list[Reach]:
    """What map reaches, and what reduce and finalize reach. Raises `Impure` if they are not pure."""
    return _follow_all(functions, scope, may_emit, Reach)


def _follow_all(
    functions: Mapping[str, Any], scope: Mapping[str, Any], may_emit: bool, kind: type[_Reach]
) -> list[_Reach]:
    """Map is followed alone, because `emit` copies. What reduce returns reaches finalize as it is."""
    if reason := why_unreadable():
        raise Impure(reason)
    homes = homes_of(functions.values())
    mapping, reducing = kind(scope, homes, may_emit), kind(scope, homes, may_emit)
    for phase, function in functions.items():
        reach = mapping if phase == "map" else reducing
        reach.subject = phase
        try:
            reach.enter(function)
            while reach.pending:
                _follow(reach, *reach.pending.pop())
        except RecursionError:
            raise Impure(f"{phase} uses data that is nested too deeply to inspect") from None
        except UNFORESEEN as error:
            raise Impure(f"{phase} is too unusual to analyse") from error
        reach.check_aliases()
    return [mapping, reducing]


def _follow(reach: Reach, function: FunctionType, bound_to: Any) -> None:
    """Tell `reach` all that the function does. `bound_to` is its first argument, if that is known."""
    phase = reach.subject
    if function.__name__ not in (phase, "<lambda>"):
        reach.subject = f"{phase} (in {function.__name__})"
    _Follower(reach, function).run(bound_to)
    reach.subject = phase


class _Follower:
    def __init__(self, reach: Reach, function: FunctionType) -> None:
        self._reach, self._function = reach, function
        # A slot holds numbers, given in the order that objects are met. Ids would differ between processes.
        self._objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._globals: dict[str, Any] = {}
        self._own, self._unknown = self._slot(_OWN), self._slot(UNKNOWN)

    def run(self, bound_to: Any) -> None:
        function, reach, flow = self._function, self._reach, Dataflow(self._analyse, self._unknown)
        reach.reads.append(("code", function.__code__))
        starts = [
            (code, dict.fromkeys(parameters_of(code), self._unknown))
            for code in code_objects(function.__code__)
        ]
        code, parameters = starts[0]
        if code.co_argcount:
            is_new = bound_to is UNKNOWN and code.co_name in _CONSTRUCTORS
            parameters[code.co_varnames[0]] = self._own if is_new else self._slot(bound_to)
        for name, value in defaults_of(function).items():
            parameters[name] |= self._slot(reach.read(name, value))
        for name, value in closure_of(function).items():
            flow.share(name, self._slot(reach.read(name, value)))
        for code, _ in starts:
            self._check_assignments(code)
        flow.has_grown = True
        while flow.has_grown:
            flow.has_grown = False
            for code, parameters in starts:
                flow.run(code, parameters)

    def _slot(self, *objects: Any) -> Possible:
        for it in objects:
            if self._numbers.setdefault(id(it), len(self._objects)) == len(self._objects):
                self._objects.append(it)
        return frozenset(self._numbers[id(it)] for it in objects)

    def _held(self, *slots: Possible) -> list[Any]:
        held = (self._objects[number] for slot in slots for number in sorted(slot))
        return [UNKNOWN if it is _COMPUTED else it for it in held]

    def _check_assignments(self, code: CodeType) -> None:
        for name, variable, *_ in read(code):
            is_captured = name in ("store_cell", "delete_cell") and variable in code.co_freevars
            if name in ("store_global", "delete_global") or (
                is_captured and variable in self._function.__code__.co_freevars
            ):
                self._reach.note_effect(f"changes {variable}, which lives outside it")
                self._reach.change(UNKNOWN, "items")  # What it stores may be changed under that name.
            elif is_captured and self._function in self._reach.cached:
                self._reach.refuse(f"changes {variable}, which its cache keeps")

    def _analyse(self, step: Step) -> list[Possible]:
        (name, argument, *_), operands, reach = step.instruction, step.operands, self._reach
        match name:
            case "refuse":
                reach.refuse(argument)
            case "constant" if isinstance(argument, CodeType) and argument.co_name == "<genexpr>":
                return [self._slot(_GENERATOR)]
            case "make_function" | "set_function_attribute" if operands[-1] == self._slot(_GENERATOR):
                return operands[-1:]
            case "call" if operands[0] == self._slot(_GENERATOR):
                self._operate_on(operands[1:])
                return [self._unknown]
            case "constant" if argument is None:
                return [self._slot(_OWN, None)]
            case "constant":
                return [self._slot(_NUMBER) if type(argument) in (int, float) else self._own]
            case "load_global":
                return [self._slot(self._global(argument, step.code))]
            case "load_module":
                return [self._import(argument, step.constant_before(2), step.constant_before(1))]
            case "get_attribute" | "get_method":
                return [self._attribute(self._held(*operands), argument, is_method=name == "get_method")]
            case "call":
                return [self._call(self._held(operands[0]), operands[1:])]
            case "in_place":
                # No container takes `+= 1`, and an instance's own `__iadd__` is followed as a method.
                for target in (
                    () if (argument, operands[1]) == ("+", self._slot(_NUMBER)) else self._held(operands[0])
                ):
                    reach.change(target, "items")
                self._operate_on(operands)
                return [operands[0] - self._slot(_NUMBER) | self._own]
            case "binary":
                self._operate_on(operands)
                return [self._slot(_COMPUTED)]
            case "get_item":
                for container in self._held(operands[0]):
                    reach.subscript(container)
            case _ if name in _STORES:
                change, place = _STORES[name]
                for target in self._held(operands[place]):
                    reach.change(target, change, argument if change == "attributes" else None)
        (self._operate_on if name in (*_READING, "get_item") else self._escape)(operands)
        return [self._own if name.startswith("build_") else self._unknown] * step.given

    def _global(self, name: str, code: CodeType) -> Any:
        if name not in self._globals:
            self._globals[name] = self._reach.read_global(self._function, name)
        if self._globals[name] is getattr:
            for attribute in sorted(library.IMPURE_NAMES.intersection(map(str, code.co_consts))):
                self._reach.refuse(f"may call {attribute} through getattr")
        return self._globals[name]

    def _attribute(self, owners: list[Any], name: str, is_method: bool) -> Possible:
        outside = [it for it in owners if it is not _OWN and it is not _NUMBER]
        is_own = len(outside) < len(owners)
        if is_method and name in library.IMPURE_NAMES and (is_own or any(it is UNKNOWN for it in owners)):
            self._reach.note_effect(f"calls {name}")
        if is_own and name.startswith("__"):
            self._reach.attribute(UNKNOWN, name)
        return self._slot(*[self._reach.attribute(owner, name) for owner in outside], *[UNKNOWN] * is_own)

    def _call(self, callees: list[Any], arguments: list[Possible]) -> Possible:
        may_get_none = any(not slot.isdisjoint(self._slot(UNKNOWN, None)) for slot in arguments)
        for callee in callees:
            self._reach.call(callee, len(arguments), may_get_none)
        names = {library.builtin_name(callee) for callee in callees}
        if self._function in self._reach.cached:
            for name in sorted(library.CHANGED_BY_READING & names):
                self._reach.refuse(f"calls {name}, whose result its cache may keep")
        if names and names <= library.NON_RETAINING:
            for value in self._held(*arguments):
                if not ("isinstance" in names and isinstance(value, type)):
                    self._reach.operate_on(value)
        else:
            self._escape(arguments)
        if names and names <= _CONVERSIONS:
            return self._slot(_COMPUTED)
        return self._own if names and names <= library.CONSTRUCTORS else self._unknown

    def _import(self, name: str, level: int, names: tuple[str, ...] | None) -> Possible:
        # The first import of a module runs its code.
        if level or not (name in sys.modules or library.is_known_module(name)):
            self._reach.refuse(f"imports {name}")
        importlib.import_module(name)
        bound = name if names else name.partition(".")[0]
        return self._slot(self._reach.read(bound, sys.modules[bound]))

    def _operate_on(self, slots: Iterable[Possible]) -> None:
        for value in self._held(*slots):
            self._reach.operate_on(value)

    def _escape(self, slots: Iterable[Possible]) -> None:
        for value in self._held(*slots):
            self._reach.escape(value)
