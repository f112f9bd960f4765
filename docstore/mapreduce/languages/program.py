"""A job's three functions, each in its own language."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from docstore.mapreduce.groups import Batch, Group, Groups, Tally
from docstore.mapreduce.languages import LANGUAGES
from docstore.mapreduce.languages.protocol import Combiner, Language
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Declined

if TYPE_CHECKING:
    from docstore.plans.folds import Fold


class Program:
    """Calls a job's functions, and converts values where one language hands them to another.

    Between map and finalize, values are in the form of reduce's language."""

    def __init__(self, spec: Spec) -> None:
        self.languages: list[Language] = []
        self._by_phase: dict[str, Language] = {}
        for kind, name in LANGUAGES.items():
            if phases := [phase for phase, it in spec.functions.items() if isinstance(it, kind)]:
                self.languages.append(resolve_name(name)(spec))
                self._by_phase |= dict.fromkeys(phases, self.languages[-1])
        self.mapper, self.reducer = self._by_phase["map"], self._by_phase["reduce"]
        self.finalizer = self._by_phase.get("finalize")

    @cached_property
    def _proof(self) -> "tuple[Fold | None, str | None]":
        try:
            return self.reducer.prove_fold(), None
        except Declined as why:
            return None, str(why)

    @property
    def fold(self) -> "Fold | None":
        """What reduce is proven to compute, if anything."""
        return self._proof[0]

    @property
    def why_not_fold(self) -> str | None:
        """A phrase such as "reduce uses len(values)", unless reduce is proven a fold."""
        return self._proof[1]

    def finalizes_to_length(self) -> bool:
        return self.finalizer is self.reducer and self.reducer.finalizes_to_length()

    def why_impure(self, phases: Collection[str] = ("map", "reduce", "finalize")) -> str | None:
        for language in self.languages:
            own = [phase for phase in phases if self._by_phase.get(phase) is language]
            if own and (reason := language.why_impure(own)):
                return reason
        return None

    def fingerprint(self) -> bytes:
        return b"".join(language.fingerprint() for language in self.languages)

    def map(self, batch: Batch, tally: Tally, combiner: Combiner) -> Iterator[Groups]:
        mapper, reducer = self.mapper, self.reducer
        if mapper is reducer:
            yield from mapper.map(batch, tally, combiner)
            return
        for emitted in mapper.map(batch, tally, Combiner(is_on=False)):
            groups = {
                order: (key, reducer.from_python(mapper.to_python(values)))
                for order, (key, values) in emitted.items()
            }
            self.combine(groups, tally, combiner)
            yield groups

    def combine(self, groups: Groups, tally: Tally, combiner: Combiner) -> None:
        if combiner.is_on and groups:
            self.reducer.combine(groups, tally, combiner)

    def reduce(self, groups: Sequence[Group], tally: Tally) -> list[Any]:
        tally.reduce += len(groups)
        return self.reducer.reduce(groups, tally) if groups else []

    def finalize(self, keys: Sequence[bytes], values: list[Any], tally: Tally) -> list[Any]:
        """Gives Python values, whether or not the job has a finalize function."""
        finalizer = self.finalizer
        if finalizer is None or not values:
            return self.reducer.to_python(values)
        if finalizer is not self.reducer:
            values = finalizer.from_python(self.reducer.to_python(values))
        return finalizer.to_python(finalizer.finalize(keys, values, tally))

    def close(self) -> None:
        for language in self.languages:
            language.close()
