"""The way into the proofs. Verdicts are cached, because a proof takes longer than a small job does."""

from collections.abc import Callable
from typing import Any

from docstore.plans.folds import Fold
from docstore.plans.plan import Compute, Declined
from docstore.plans.python.purity import Impure
from docstore.plans.python.purity.dataflow import reaches
from docstore.plans.python.purity.fingerprint import digest
from docstore.plans.python.reduces.interpreter import ReduceInterpreter
from docstore.plans.python.reduces.recognition import recognise
from docstore.plans.python.symbolic.symbols import Unsupported

_MOST_VERDICTS = 256
_verdicts: dict[tuple[bytes, object], Fold | str] = {}


def prove(reduce: Callable[..., Any]) -> Fold:
    """The fold that reduce computes. Raises `Declined`, with a reason for the user, if none is proven."""
    try:
        # The digest covers all the code and data that reduce can reach. A reason also names its line.
        key = digest(reaches({"reduce": reduce}, {}, may_emit=True)), getattr(reduce, "__code__", None)
    except Impure:
        return _prove(reduce)
    if (verdict := _verdicts.get(key)) is None:
        try:
            verdict = _prove(reduce)
        except Declined as reason:
            verdict = str(reason)
        if len(_verdicts) >= _MOST_VERDICTS:
            _verdicts.clear()
        _verdicts[key] = verdict
    if isinstance(verdict, str):
        raise Declined(verdict)
    return verdict


def _prove(reduce: Callable[..., Any]) -> Fold:
    interpreter = ReduceInterpreter(reduce)
    tree = interpreter.run()
    try:
        if tree.fork:
            raise Unsupported("gives a result that depends on a test", "move the test to finalize")
        operations = (step.value for step in tree.steps if isinstance(step, Compute))
        return recognise(tree.result, operations, interpreter.loops, interpreter.uses_attributes)
    except Unsupported as reason:
        raise Declined(f"reduce {reason}: {reason.advice or interpreter.advice}") from None
