"""What the syntax of a job's JavaScript proves: whether it is pure, and whether reduce is a fold."""

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from bson import Code

from docstore.plans.javascript.code import JobCode, Outline, Unproven, outline
from docstore.plans.javascript.purity.proof import first_gap_and_effect
from docstore.plans.plan import Declined

if TYPE_CHECKING:
    from docstore.plans.javascript.folds import ScriptFold


class Analysis:
    """What the syntax of some functions proves. Each reason is a phrase such as "map calls print"."""

    def __init__(self, functions: Outline, scope: Outline) -> None:
        self._functions, self._scope = functions, scope
        self.keeps_state = False  # Whether the code is seen to change something that may outlast a call.
        try:
            gap, effect = first_gap_and_effect(JobCode(functions, scope))
        except (Unproven, RecursionError) as error:
            gap = str(error) if isinstance(error, Unproven) else "the JavaScript is nested too deeply to read"
            effect, self.keeps_state = None, True
        # Code that the proof cannot follow, such as `eval`, could change anything, even a built-in.
        self.why_unknown = gap
        self.why_impure = gap or effect

    def code_of(self, phase: str) -> JobCode:
        """The syntax trees of map, reduce or finalize, with the helpers that it names."""
        own = tuple(member for member in self._functions.members if member[0] == phase)
        return JobCode(Outline(members=own), self._scope)

    def why_impure_in(self, phase: str) -> str | None:
        return self.why_unknown or (self.why_impure and first_gap_and_effect(self.code_of(phase))[1])

    @cached_property
    def fold(self) -> "ScriptFold | str":
        """What reduce is proven to compute, or else the reason why nothing is."""
        from docstore.plans.javascript.reduces import prove  # Only a job that may combine pays for this.

        try:
            return self.why_unknown or prove(self.code_of("reduce"))
        except Declined as why:
            return without_place(why)
        except RecursionError:
            return "reduce is too intricate"

    @property
    def why_not_fold(self) -> str | None:
        return self.fold if isinstance(self.fold, str) else None


def without_place(why: Declined) -> str:
    """The reason without its line number, which is of the Python translation and not of the user's text."""
    return re.sub(r", on line \d+ of \w+", "", str(why))


def analyse(functions: Mapping[str, str], scope: Mapping[str, Any]) -> Analysis:
    """Analyse a job, or give the cached analysis of one with the same code.

    `functions` maps "map", "reduce" and "finalize" to their texts. The scope of a `Code` among them is seen
    by that function alone."""
    codes = {phase: text if isinstance(text, Code) else Code(text) for phase, text in functions.items()}
    return _analyse(outline(codes), outline(scope))


_analyse = lru_cache(maxsize=256)(Analysis)
