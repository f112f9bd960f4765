"""Running a job's functions on nodes, again and again until nothing new is learnt."""

import builtins
import sys
from collections.abc import Mapping
from types import CodeType, FunctionType
from typing import Any

from docstore.plans.python import holdings
from docstore.plans.python.bytecode.control_flow import is_generator
from docstore.plans.python.bytecode.dataflow import Dataflow, Step, parameters_of
from docstore.plans.python.bytecode.versions import read
from docstore.plans.python.set_order.calls import Calls
from docstore.plans.python.set_order.library_calls import call_method
from docstore.plans.python.set_order.loops import Loop, item_of
from docstore.plans.python.set_order.nodes import (
    ANY,
    EMIT,
    EMPTY,
    OPAQUE,
    RESULT,
    Code,
    Node,
    Site,
    Value,
    is_unordered,
    of_kind,
    union,
    within,
)
from docstore.plans.python.set_order.uses import Arguments, Effect

_DEFAULTS, _KEYWORD_DEFAULTS = 1, 2
_BLIND = ("jump", "jump_if_true", "jump_if_false", "rethrow", "push_unknown", "delete_attribute")


class Tracer(Calls):
    def __init__(self, scope: Mapping[str, Any], homes: frozenset[str]) -> None:
        super().__init__(homes)
        self._scope = scope
        self._flows: dict[FunctionType, Dataflow] = {}
        self._function = Node("function")  # The one that is running.
        self._unfit_to_emit: set[Node] = set()  # Generators whose pairs would show the order of a set.

    def place(self) -> str:
        if self.site is None:
            return self.phase
        code = self.site.function.value.code
        return f"{self.phase}, on line {read(code)[self.site.position].line} of {code.co_name},"

    def trace_job(self, functions: Mapping[str, Any], in_any_phase: bool) -> None:
        self.has_grown = True
        while self.has_grown:
            self.has_grown, self.site = False, None
            self.effects.pop(None, None)
            self.lost.clear()
            if "map" in functions:
                self._start_map(functions["map"])
            if in_any_phase or any(node.is_unordered for node in within(self.emitted)):
                value = self.made("list", self.emitted if "map" in functions else OPAQUE)
                for self.phase in filter(functions.__contains__, ("reduce", "finalize")):
                    value = value if self.phase == "reduce" or "reduce" in functions else OPAQUE
                    value = self.call(self.outside(functions[self.phase]), Arguments([OPAQUE, value]))
                    self.compare(value)
            self.call_special_methods()
            self._run_called()

    def _start_map(self, function: Any) -> None:
        self.phase = "map"
        returned = self.call(self.outside(function), Arguments([OPAQUE], spread=EMIT))
        self.refuse_if(not self._unfit_to_emit.isdisjoint(returned))
        pairs = of_kind(self.items(of_kind(returned, "generator")), "tuple", "list", "opaque")
        self.emit(self.item(pairs, self.literal(0)), self.item(pairs, self.literal(1)))
        self.emit(EMPTY, union(node.part() for node in of_kind(returned, "dict")))  # From a batch map.

    def _run_called(self) -> None:
        done: set[Node] = set()
        while function := next((it for it in self.called if it not in done), None):
            done.add(function)
            self._function, self.phase = function, self.called[function]
            self._run(function)

    def _run(self, function: Node) -> None:
        code, home, _ = function.value
        if (flow := self._flows.get(home)) is None:
            flow = self._flows[home] = Dataflow(self._analyse, OPAQUE)
            for name, value in holdings.closure_of(home).items():
                flow.share(name, self.outside(value))
        for name, value in holdings.defaults_of(home).items() if code is home.__code__ else ():
            self.store(function, name, self.outside(value))
        if is_generator(code):
            self.store(function, RESULT, frozenset({self._generator()}))
        flow.has_grown = False
        frames = flow.run(code, {name: function.parts.get(name, EMPTY) for name in parameters_of(code)})
        self.has_grown |= flow.has_grown
        for position, frame in frames.items():
            self.site, name = Site(function, position), read(code)[position].name
            if name == "store_cell" and read(code)[position].argument in code.co_freevars:
                self.note(Effect("changes", OPAQUE))
            is_over_set = (
                name == "for_next" and is_unordered(frame.stack[-1]) and not function.value.is_promised
            )
            if is_over_set and not Loop(self, function, frames, position).check():
                self.has_grown |= self._generator() not in self._unfit_to_emit
                self._unfit_to_emit.add(self._generator())

    def _generator(self) -> Node:
        self.site = Site(self._function, 0)
        return self.new("generator")

    def _analyse(self, step: Step) -> list[Value]:
        self.site = Site(self._function, step.position)
        self.lost.clear()
        name, argument, operands = step.instruction.name, step.instruction.argument, step.operands
        if name == "unpack":
            return [
                self.item(operands[0], self.literal(it)) | self._keys(operands[0])
                for it in reversed(range(argument))
            ]
        if name == "unpack_starred":
            items = self.in_order(operands[0])
            return [*[items] * argument[1], self.made("list", items), *[items] * argument[0]]
        result = self._reading(step) if step.given else self._writing(step)
        if result is None:
            result = OPAQUE if name in _BLIND else self.lose(union(operands))
        return [result] * step.given

    def _keys(self, value: Value) -> Value:
        return self.in_order(of_kind(value, "dict"))

    def _reading(self, step: Step) -> Value | None:
        """The result of an instruction that has one. None is for those that are not listed."""
        argument, operands = step.instruction.argument, step.operands
        match step.instruction.name:
            case "constant" if isinstance(argument, CodeType):
                return frozenset({self.function(Code(argument, *self._function.value[1:]))})
            case "constant":
                return (
                    self.outside(argument)
                    if isinstance(argument, frozenset | tuple)
                    else self.literal(argument)
                )
            case "load_global":
                return self._global(argument)
            case "load_module":
                return self.outside(
                    sys.modules.get(argument if step.constant_before(1) else argument.partition(".")[0])
                )
            case "get_attribute" | "get_method" as name:
                return self.attribute(operands[0], argument, is_called=name == "get_method")
            case "unary" if argument in ("not", bool):
                return OPAQUE
            case "binary":
                return self.binary(argument, *operands)
            case "in_place":
                return self.in_place(argument, *operands)
            case "get_item":
                return self.item(*operands)
            case "get_iterator" | "list_to_tuple" | "make_function":
                return operands[0]
            case "for_next":
                return item_of(self, operands[0])
            case "set_function_attribute":
                return self._with_defaults(argument, *operands)
            case "call" | "call_unpacking":
                return self._call_step(step)
            case "yield_value":
                self._yield(operands[0])
                return OPAQUE
        return self._building(step)

    def _building(self, step: Step) -> Value | None:
        operands = step.operands
        match step.instruction.name:
            case "build_slice":
                return self.literal(slice(None))
            case "build_tuple":
                return self.tuple_of(operands)
            case "build_list":
                return self.made("list", union(operands))
            case "build_set":
                return self.new_set(union(operands))
            case "build_map":
                entries = zip(operands[::2], operands[1::2], strict=True)
            case "build_const_key_map":
                entries = zip(map(self.literal, step.constant_before(1)), operands, strict=False)
            case _:
                return None
        made = self.made("dict", EMPTY)
        for key, value in entries:
            self.set_item(made, key, value)
        return made

    def _writing(self, step: Step) -> Value | None:
        """Apply an instruction that has no result. None is for those that are not listed."""
        argument, operands = step.instruction.argument, step.operands
        match step.instruction.name:
            case "return":
                if not is_generator(step.code):
                    self._return(operands[0])
            case "refuse":  # The rest of its code is not followed.
                self._return(self.lose(union(step.variables.values())))
            case "set_item":
                self.set_item(operands[1], operands[2], operands[0])
            case "map_add":
                self.set_item(*operands)
            case "set_attribute":
                self.put(operands[1], [argument], operands[0])
                self.note(Effect("changes", operands[1]))
            case "add_to" | "merge_keywords" as name:
                call_method(
                    self, operands[0], argument[0] if name == "add_to" else "update", Arguments(operands[1:])
                )
            case "delete_item" | "set_slice":
                self.note(Effect("changes", operands[-2]))
                return None if step.instruction.name == "set_slice" else self.item(*operands)
            case _:
                return None
        return EMPTY

    def _global(self, name: str) -> Value:
        for names in (self._scope, self._function.value.home.__globals__, vars(builtins)):
            if name in names:
                return self.outside(names[name])
        return EMIT if name == "emit" else OPAQUE

    def _return(self, value: Value) -> None:
        if self._function.value.is_promised:  # Its lists are promised to have one order.
            value = union(OPAQUE if it.is_unordered and it.kind != "set" else frozenset({it}) for it in value)
        self.store(self._function, RESULT, value)

    def _yield(self, value: Value) -> None:
        site, generator = self.site, self._generator()
        self.site = site
        self.store(generator, ANY, value)
        others = value - of_kind(value, "tuple") - self.literal(None)
        key = union(pair.part(0) for pair in of_kind(value, "tuple")) | (OPAQUE if others else EMPTY)
        self.note(Effect("yields", frozenset({generator}), key))

    def _with_defaults(self, part: int, value: Value, functions: Value) -> Value:
        for function in functions if part in (_DEFAULTS, _KEYWORD_DEFAULTS) else ():
            defaults = union(node.part() if node.parts else OPAQUE for node in value)
            for name in parameters_of(function.value.code):
                self.store(function, name, defaults)
        return functions

    def _call_step(self, step: Step) -> Value:
        callee, *given = step.operands
        if step.instruction.name == "call_unpacking":
            named = union(node.part() if node.kind == "dict" else OPAQUE for it in given[1:] for node in it)
            spread = self.in_order(given[0]) | named
            return self.call(callee, Arguments([], {"key": spread} if named else {}, spread))
        split = len(given) - len(step.keywords)
        result = self.call(
            callee, Arguments(given[:split], dict(zip(step.keywords, given[split:], strict=True)))
        )
        self._note_sorting(step)
        return result

    def _note_sorting(self, step: Step) -> None:
        """After `words.sort()`, the variable holds a list that is in order."""
        before = [
            it[:2]
            for it in read(step.code)[max(step.position - 3, 0) : step.position]
            if it.name != "push_null"
        ]
        match before[-2:]:
            case [("load", name), ("get_method", "sort")] if is_unordered(
                lists := step.variables.get(name, EMPTY)
            ):
                step.variables[name] = self.made("list", self.items(lists))
