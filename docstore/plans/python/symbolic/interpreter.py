"""Running bytecode on symbols: stepping through instructions, jumps, loops and exception handlers."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from docstore.plans.plan import Declined
from docstore.plans.python.bytecode import control_flow, versions
from docstore.plans.python.bytecode.dataflow import UNFORESEEN
from docstore.plans.python.symbolic import prelude
from docstore.plans.python.symbolic.instructions import Instructions
from docstore.plans.python.symbolic.paths import Tree
from docstore.plans.python.symbolic.semantics import Restart, Semantics
from docstore.plans.python.symbolic.state import State
from docstore.plans.python.symbolic.symbols import (
    UNBOUND,
    Activation,
    Cell,
    Iteration,
    Marker,
    Rest,
    Symbol,
    Thrown,
    Unsupported,
)

_MOST_DEPTH = 20
_LOOPING, _ARRIVED = Marker("a loop"), Marker("no result")


class LeavesLoop(Unsupported):
    """`result` is what the function then returned."""

    def __init__(self, result: Symbol) -> None:
        super().__init__("leaves a loop early, with break or return")
        self.result = result


class Interpreter(Semantics):
    phase: ClassVar[str]
    advice: ClassVar[str]
    """What a user can do about a refusal that has no advice of its own."""

    _place = ""  # The line that is running, for a reason to name.

    @abstractmethod
    def loop(self, item: Symbol) -> Symbol | None:
        """Apply the effect of all the passes that the current loop makes over a `Rest` of items.

        It may give back an item for one more, ordinary pass."""

    def branch(self, activation: Activation) -> None:
        self.jump(activation)

    def summarises(self, iteration: Iteration, item: Symbol) -> bool:
        return isinstance(item, Rest)

    def trace(self, code: Callable[[], Any]) -> Tree:
        """Explore every path through `code`. Raises `Declined`, with the cause and the line, if it cannot."""
        while True:
            try:
                return self.explore(code)
            except Restart:
                continue
            except Unsupported as why:
                raise Declined(f"{self.phase} {why}{self._place}: {why.advice or self.advice}") from why
            except RecursionError:
                raise Declined(f"{self.phase} uses a value that is nested too deeply: flatten it") from None
            except UNFORESEEN as error:
                raise Declined(f"{self.phase} is too unusual to analyse{self._place}: simplify it") from error

    def execute(self, activation: Activation) -> Symbol:
        if len(self.activations) > _MOST_DEPTH:
            raise Unsupported("calls functions too deeply")
        self.activations.append(activation)
        try:
            return self._advance(activation, None, False)
        finally:
            self.activations.pop()

    def run_pass(self, item: Symbol) -> None:
        """One pass of the current loop."""
        activation = self.activations[-1]
        head = activation.position
        activation.stack.append(item)
        activation.position += 1
        try:
            if (result := self._advance(activation, head, True)) is not _ARRIVED:
                raise LeavesLoop(result)
        except Thrown as thrown:
            self.fail(thrown.cause)
        _forget_dead_variables(activation)

    def state(self, earlier: State | None = None) -> State:
        return self.state_of(list(self.activations), earlier)

    def run_to(self, activation: Activation, position: int) -> bool:
        """Run up to an instruction. The result is False if the function returns first."""
        has_arrived = self._advance(activation, position, False) is _ARRIVED
        if has_arrived:
            _forget_dead_variables(activation)
        return has_arrived

    def is_in_try(self) -> bool:
        """Whether an exception here would reach a `try` without leaving a generator or a summarised loop."""
        for activation in reversed(self.activations):
            handler = versions.read(activation.function.code)[activation.position].handler
            loops = [depth for depth, symbol in enumerate(activation.stack) if symbol is _LOOPING]
            if handler and handler.is_try and handler.depth > max(loops, default=-1):
                return True
            if loops or activation.yielded is not None:
                break
        return False

    def jump(self, activation: Activation) -> None:
        """Take the conditional jump at hand, or pass it."""
        name, target, *_ = versions.read(activation.function.code)[activation.position]
        is_taken = self.is_true(activation.stack.pop()) == (name == "jump_if_true")
        activation.position = target if is_taken else activation.position + 1

    def _advance(self, activation: Activation, until: int | None, is_loop_head: bool) -> Symbol:
        code, stack = activation.function.code, activation.stack
        instructions, effects = versions.read(code), Instructions(self, activation)
        is_users = not prelude.owns(activation.function.home)
        while activation.position != until or (is_loop_head and stack[-1] is not _LOOPING):
            name, argument, line, handler = instructions[activation.position]
            if is_users:
                self._place = f", on line {line} of {code.co_name}"
            self.spend(1)
            try:
                if name == "return":
                    return stack.pop()
                if name == "for_next":
                    self._next(activation, argument)
                elif name == "jump":
                    activation.position = argument
                elif name.startswith("jump"):
                    self.branch(activation)
                else:
                    getattr(effects, name)(argument)
                    activation.position += 1
            except Thrown as thrown:
                if handler is None:
                    raise
                stack[handler.depth :] = [thrown] * handler.slots
                activation.position = handler.target
        return _ARRIVED

    def _next(self, activation: Activation, end: int) -> None:
        """Start the loop's next pass, or else finish the loop."""
        iteration = activation.stack[-1]
        if iteration is _LOOPING:
            raise LeavesLoop(None)
        item = self.next_item(iteration)
        if item is None:
            activation.stack.pop()
            activation.position = end
            return
        if self.summarises(iteration, item):
            activation.stack[-1], position = _LOOPING, iteration.position
            _forget_dead_variables(activation)
            item = self.loop(item)
            if iteration.position != position:
                raise Unsupported("advances an iterator inside the loop over it")
            activation.stack[-1] = iteration
        if item is not None:
            activation.stack.append(item)
            activation.position += 1


def _forget_dead_variables(activation: Activation) -> None:
    """Dead variables would otherwise look like state that one pass hands to the next."""
    for name in control_flow.dead_variables(activation.function.code, activation.position):
        if isinstance(activation.locals[name], Cell):
            activation.locals[name].clear()
        else:
            activation.locals[name] = UNBOUND
