"""`"tls" in this.request` as a test of the one field, so that columns need not read all of `request`."""

from collections.abc import Callable

from docstore.plans.plan import (
    Branch,
    Call,
    Compute,
    Constant,
    Each,
    Emit,
    Expression,
    Field,
    Increment,
    Plan,
    Step,
    call,
)


def with_field_tests(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Only where the steps also read a field within, which shows that `request` is no text or array.

    If it is one after all, the test declines those documents, as any path through such a value does."""
    paths = [field.path for field in Plan(steps).fields()]
    subdocuments = {path[:depth] for path in paths for depth in range(1, len(path))}

    def rewritten(expression: Expression) -> Expression:
        match expression:
            case Call("in", (Constant(name), Field(path, "nothing"))) if path in subdocuments:
                is_name = type(name) is str and "\0" not in name
                return call("exists", Field((*path, name), "last")) if is_name else expression
            case Call(function, arguments, keywords):
                return Call(function, tuple(map(rewritten, arguments)), keywords)
        return expression

    return _changed(steps, rewritten) if subdocuments else steps


def _changed(steps: tuple[Step, ...], change: Callable[[Expression], Expression]) -> tuple[Step, ...]:
    def one(step: Step) -> Step:
        match step:
            case Compute(value):
                return Compute(change(value))
            case Increment(name, amount):
                return Increment(change(name), change(amount))
            case Branch(condition, then, otherwise):
                return Branch(change(condition), _changed(then, change), _changed(otherwise, change))
            case Each(item, source, body):
                return Each(item, change(source), _changed(body, change))
        return Emit(change(step.key), change(step.value))

    return tuple(map(one, steps))
