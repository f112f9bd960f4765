"""Matches the term for reduce's result against the known folds.

Reduce will be given its own results among the values. So each part of the result must be made from the same
part of the values: `{"n": sum of value["n"]}` is a fold, and `{"total": sum of value["n"]}` is not. The
`path` that these functions pass down says which part they are at, such as `("n",)`.
"""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from docstore.plans.folds import (
    DICTS,
    SEQUENCES,
    SETS,
    ByField,
    ByKey,
    Concatenation,
    DefaultDictOf,
    EachField,
    Either,
    Extreme,
    Fold,
    Pick,
    SortedUnion,
    Sum,
    Union,
)
from docstore.plans.plan import Call, Constant, Expression, Variable, call, walk
from docstore.plans.python.reduces import merges
from docstore.plans.python.reduces.selections import BestSoFar, none_guard, selection_in
from docstore.plans.python.reduces.terms import (
    FIRST,
    LAST,
    NEXT,
    NotAFold,
    PartPath,
    is_call,
    on_first,
    place,
    replace,
    root_and_path,
    sorts_values,
    without_copies,
)
from docstore.plans.python.symbolic.symbols import Unsupported, is_fixed_key

_ORDERINGS = ("<", "<=", ">", ">=")


def recognise(
    result: Expression,
    operations: Iterable[Expression],
    loops: Mapping[Expression, Call],
    uses_attributes: bool,
) -> Fold:
    """The fold that the term `result` is. Raises `Unsupported` if it is none.

    `operations` are all that reduce works out, whether or not they reach the result. `loops` has the `loop`
    term of each variable that a loop changes. `uses_attributes` says whether reduce reads a field as
    `value.n`.
    """
    recogniser = _Recogniser(loops, uses_attributes)
    fold = recogniser.fold(result, ())
    recogniser.check_state_is_returned()
    recogniser.check_operations(result, operations)
    return fold


class _Recogniser:
    """Takes a term apart from the outside in, and keeps notes for the two checks that follow."""

    def __init__(self, loops: Mapping[Expression, Call], uses_attributes: bool) -> None:
        self._loops = loops
        # Only the plain dicts among the values answer to `value.count`. One that reduce makes does not.
        self._uses_attributes = uses_attributes
        self._selections: dict[PartPath, BestSoFar] = {}
        self._lengths: dict[PartPath, int | None] = {}  # The length of each part that is a list or tuple.
        self._tested_for_none: set[Expression] = set()
        self._never_none: set[Expression] = set()

    def fold(self, term: Expression, path: PartPath) -> Fold:
        """The fold that `term` is, of the part of the values at `path`."""
        if term in (place(FIRST, path), place(LAST, path)):
            return Pick("first" if term == place(FIRST, path) else "last")
        match term:
            case Call("loop", (carried, initial, step)):
                return self._loop(carried, initial, step, path)
            case Call("item", (whole, name)) if path[-1:] == (name,):
                return self._selected_field(whole, path)
            case Call("sorted", (Call("as", (Constant(kind), inner)),)) if kind in SEQUENCES:
                return self.fold(call("sorted", inner), path)
            case Call("sorted", (inner,)):
                if type(union := self.fold(inner, path)) is not Union or list not in union.takes:
                    raise sorts_values()
                return SortedUnion(takes=union.takes)
            case Call("as", (Constant(kind), inner)):
                return _with_kind(self.fold(inner, path), kind)
            case Call("patch", (base, *entries)):
                fields = tuple((name, self.fold(it, (*path, name))) for name, it in _pairs(entries))
                return self._by_field(fields, base, path)
            case Call("each key", _) | Call("[]" | "()", (Call("each", (Call("positions of"), *_)),)):
                kind, takes, entry = self._initial_entries(term, path)
                return EachField(self.fold(entry, (*path, _key_at(path))), kind, takes)
            case Call("join", (Constant(separator), Call("[]", (first, Call("later", (later,)))))):
                if (first, later) == (place(FIRST, path), place(NEXT, path)):
                    return Concatenation(str, frozenset({str}), separator)
            case Call("[]" | "()" as brackets, (first, Call("later", (later,)))):
                if _spreads(first, place(FIRST, path)) and _spreads(later, place(NEXT, path)):
                    return Concatenation(list if brackets == "[]" else tuple)
                raise Unsupported("returns a list of its values", "emit a list of one item, and concatenate")
            case Call("[]" | "()" as brackets, items) if items:
                fields = tuple(
                    (Constant(n), self.fold(it, (*path, Constant(n)))) for n, it in enumerate(items)
                )
                return self._by_field(
                    fields, call("new", Constant(list if brackets == "[]" else tuple)), path
                )
        raise NotAFold

    def _by_field(self, fields: tuple[tuple[Any, Fold], ...], base: Expression, path: PartPath) -> Fold:
        """A fold for a dict, list or tuple whose `fields` each have a fold of their own.

        `base` is what they were set on: a new container, or the first value, whose other fields are then
        kept.
        """
        if not all(is_fixed_key(name) for name, _ in fields):
            raise NotAFold
        named = tuple((name.value, fold) for name, fold in fields)
        are_positions = all(type(name) is int and name >= 0 for name, _ in named)
        kind = _kind_made_by(base)
        if kind in SEQUENCES and not are_positions:
            raise NotAFold
        takes = SEQUENCES if kind in SEQUENCES else frozenset({dict}) if self._uses_attributes else DICTS
        if kind is not None and _type_of(kind) not in takes:
            raise NotAFold
        if is_call(base, "new"):
            self._lengths |= {path: len(named)} if kind in SEQUENCES else {}
            return ByField(named, kind, takes)
        if without_copies(base) != place(FIRST, path):
            raise NotAFold
        if kind is not None:
            return ByField(named, kind, takes, "kept")
        options = [ByField(named, it, frozenset({it}), "kept") for it in (dict, list)[: 1 + are_positions]]
        return Either(tuple(options)) if are_positions else options[0]

    def _selected_field(self, whole: Expression, path: PartPath) -> Fold:
        """The fold for one field of a chosen value, as in `max(values, key=...)["page"]`.

        That is the same as choosing among the values' "page" fields by the same key.
        """
        selections = dict(self._selections)
        fold = self.fold(whole, path[:-1])
        if not isinstance(fold, Extreme | Pick):
            raise NotAFold
        if isinstance(fold, Pick):
            return fold
        selection = self._selections[path[:-1]]
        self._selections = selections | {path: selection}
        return selection.fold(path)

    def _loop(self, carried: Expression, initial: Expression, step: Expression, path: PartPath) -> Fold:
        """The fold that the term `loop(carried, initial, step)` is."""
        step = _with_choices_inside(step)
        if guard := none_guard(step):
            if on_first(guard.when_none) != initial or FIRST in walk(guard.when_none):
                raise NotAFold
            self._tested_for_none.add(guard.subject)
            step = guard.otherwise
        if step == place(NEXT, path) and initial == place(FIRST, path):
            return Pick("last")
        if selection := selection_in(carried, initial, step, path, self._loops):
            self._selections[path] = selection
            self._tested_for_none |= selection.tested_for_none
            self._never_none |= selection.never_none
            return selection.fold(path)
        self._never_none.add(carried)
        match step:
            case Call("patch", (Call("new", (Constant(kind),)), *entries)):
                return self._rebuilt(carried, initial, _pairs(entries), kind, path)
            case Call("each key", _) | Call("[]" | "()", (Call("each", (Call("positions of"), *_)),)):
                return self._by_key(carried, initial, step, path)
            case Call("[]" | "()" as brackets, items) if items:
                steps = [(Constant(n), item) for n, item in enumerate(items)]
                return self._rebuilt(carried, initial, steps, list if brackets == "[]" else tuple, path)
        return merges.recognise(carried, initial, step, path)

    def _rebuilt(
        self,
        carried: Expression,
        initial: Expression,
        steps: list[tuple[Any, Any]],
        kind: Any,
        path: PartPath,
    ) -> Fold:
        """The fold for a loop that makes a new container in each pass: `a = {"n": a["n"] + b["n"]}`.

        With one value there is no pass, and reduce returns that value as it is. So the fold takes only values
        of that type, with just those fields.
        """
        if (
            self._uses_attributes
            or initial != place(FIRST, path)
            or not all(is_fixed_key(name) for name, _ in steps)
        ):
            raise NotAFold
        fields = tuple(
            (name.value, self._loop(place(carried, (name,)), place(initial, (name,)), step, (*path, name)))
            for name, step in steps
        )
        self._lengths |= {path: len(fields)} if kind in SEQUENCES else {}
        return ByField(fields, kind, frozenset({_type_of(kind)}), "refused")

    def _by_key(self, carried: Expression, initial: Expression, step: Expression, path: PartPath) -> Fold:
        """The fold for a loop whose step is an inner loop over keys or positions.

        `total[name] = total.get(name, 0) + n` lets each value bring new keys, and is a `ByKey`. `total[name]
        += n`, on a copy of the first value, needs the same keys in all the values, and is an `EachField`.
        """
        source, base, entry = _entries_set_by(step, key := _key_at(path))
        held, later, inner_path = call("item", carried, key), place(NEXT, path), (*path, key)
        if is_call(initial, "each key") and is_call(_entries_set_by(initial, key)[1], "patch"):
            return self._named_fields(carried, initial, step, path)
        kind, takes, first_entry = self._initial_entries(initial, path)
        if _kind_made_by(base):
            kind, takes = _same_kind(kind, takes, _kind_made_by(base))
        if (base := without_copies(base)) != carried and not is_call(base, "new"):
            raise NotAFold
        walked = _containers_in(source)
        when_held = _assuming(entry, carried, key, is_held=True)
        when_new = _assuming(entry, carried, key, is_held=False)
        if is_call(source, "positions of") or walked == {carried} or held in walk(when_new):
            if not walked <= {carried, later} or (is_call(base, "new") and not walked):
                raise NotAFold
            inner = self._loop(held, first_entry, _assuming(when_held, later, key, is_held=True), inner_path)
            if is_call(source, "positions of"):
                self._lengths[path] = None
                kind, takes = kind or list, frozenset({list}) if kind is None else takes
            if is_call(source, "positions of") != (kind in SEQUENCES):
                raise NotAFold
            return EachField(inner, kind or dict, takes if kind else frozenset({dict}))
        if walked != {later} or base != carried or kind in SEQUENCES or FIRST in walk(when_new):
            raise NotAFold
        inner = self._loop(held, on_first(when_new), when_held, inner_path)
        if first_entry != on_first(when_new):
            if first_entry != place(FIRST, inner_path):
                raise NotAFold
            inner = _from_a_copy(inner)
        if kind is None:
            return Either(tuple(ByKey(inner, it, frozenset({it})) for it in (dict, Counter)))
        return ByKey(inner, kind, takes)

    def _named_fields(
        self, carried: Expression, initial: Expression, step: Expression, path: PartPath
    ) -> Fold:
        """The fold for an inner loop over each value's keys that adds to a dict of named fields.

        For example, `for name in value: total[name] += value[name]`, after `total = {"hits": 0, "bytes": 0}`.
        """
        source, base, entry = _entries_set_by(step, key := _key_at(path))
        first_source, written, first_entry = _entries_set_by(initial, key)
        assert isinstance(written, Call)
        empty, *starts = written.arguments
        is_over_keys = _containers_in(source) == {place(NEXT, path)} and not is_call(source, "positions of")
        if (
            not is_over_keys
            or first_source != on_first(source)
            or base != carried
            or not is_call(empty, "new")
        ):
            raise NotAFold
        entry, first_entry = _assuming(entry, carried, key, True), _assuming(first_entry, written, key, True)
        fields = []
        for name, start in _pairs(starts):
            after_first = replace(first_entry, {call("item", written, key): start, key: name})
            fold = self._loop(
                place(carried, (name,)), after_first, replace(entry, {key: name}), (*path, name)
            )
            fields.append((name.value, fold))
        return ByField(tuple(fields), _kind_made_by(empty), DICTS, "refused")

    def _initial_entries(self, term: Expression, path: PartPath) -> tuple[Any, frozenset[type], Expression]:
        """Take apart a container that has the first value's keys, such as `dict.fromkeys(values[0], 0)`.

        The result is the container's kind, the types that the values may have, and the term for each entry.
        """
        first, key = place(FIRST, path), _key_at(path)
        if without_copies(term) == first:
            kind = _kind_made_by(term)
            return kind, SEQUENCES if kind in SEQUENCES else DICTS, call("item", first, key)
        source, base, entry = _entries_set_by(term, key)
        are_positions = is_call(source, "positions of")
        for later in (place(NEXT, path), first):
            entry = _assuming(entry, later, key, is_held=True)
        allowed = {first, base} | ({call("later", place(NEXT, path))} if are_positions else set())
        if not _containers_in(source) <= allowed:
            raise NotAFold
        if is_call(base, "new"):
            kind = _kind_made_by(base)
            takes: frozenset[type] = SEQUENCES if kind in SEQUENCES else DICTS
        else:
            kind, takes, earlier = self._initial_entries(base, path)
            held = call("item", base, key)
            if (
                held not in walk(entry)
                and not isinstance(earlier, Constant)
                and earlier != place(first, (key,))
            ):
                raise NotAFold
            entry = replace(_assuming(entry, base, key, is_held=True), {held: earlier})
        if are_positions != (kind in SEQUENCES):
            raise NotAFold
        self._lengths |= {path: None} if are_positions else {}
        return kind, takes, entry

    def check_state_is_returned(self) -> None:
        """Check that reduce could go on from its own result as its loops would have gone on.

        One that picks the value with the greatest "at", and returns only its "page", could not. Nor could one
        that takes None to mean "no value yet", if None could also be a value.
        """
        if not self._tested_for_none <= self._never_none:
            raise NotAFold
        for selection in self._selections.values():
            for read in selection.paths_read():
                holders = (self._selections.get(read[:length]) for length in range(len(read) + 1))
                if not any(holder and holder.is_like(selection) for holder in holders):
                    raise Unsupported(
                        "chooses by a field that it does not return",
                        "keep that field, and drop it in finalize",
                    )

    def check_operations(self, result: Expression, operations: Iterable[Expression]) -> None:
        """Check that reduce works out nothing but its result.

        An unused `1 / value["n"]` could raise an error, which the fold would hide. The exceptions below
        cannot fail on values that the fold accepts.
        """
        used = set(walk(result))
        used |= {on_first(replace(term, {LAST: FIRST})) for term in used if not is_call(term, "loop")}
        compared = {_any_key(it) for term in used if is_call(term, *_ORDERINGS) for it in term.arguments}  # type: ignore[union-attr]
        for operation in set(operations) - used:
            match operation:
                case Call("item", _) if on_first(operation) in used:
                    continue
                case Call("is", _):
                    continue
                case Call(sign, (left, right)) if sign in _ORDERINGS and left == right:
                    if _any_key(left) in compared:
                        continue
                case Call("unpack", (whole, Constant(count))):
                    if self._lengths.get(self._path_of(whole), -1) == count:
                        continue
                case Call("positions of", (first, Call("later", (later,)))):
                    if on_first(later) == first and self._path_of(first) in self._lengths:
                        continue
            raise Unsupported("does other work beside its fold")

    def _path_of(self, term: Expression) -> PartPath:
        """Which part of a value the term is, or is the running total of."""
        root, path = root_and_path(term)
        if root in self._loops and root in self._never_none:  # A carried container, rebuilt in each pass.
            return root_and_path(self._loops[root].arguments[1])[1] + path
        if root not in (FIRST, NEXT):
            raise NotAFold
        return path


def _key_at(path: PartPath) -> Variable:
    """The placeholder for any key or position of the container at `path`."""
    return Variable(f"item at depth {len(path)}")


def _any_key(term: Expression) -> Expression:
    """The term with one placeholder for the items of all inner loops, so that two loops' terms compare."""
    keys = (it for it in walk(term) if isinstance(it, Variable) and it.name.startswith("item"))
    return replace(term, dict.fromkeys(keys, _key_at(())))


def _pairs(entries: list[Any]) -> list[tuple[Any, Any]]:
    return list(zip(entries[::2], entries[1::2], strict=True))


def _type_of(kind: Any) -> Any:
    return defaultdict if isinstance(kind, DefaultDictOf) else kind


def _kind_made_by(term: Expression) -> Any:
    """The kind of container that the term makes. None stands for the values' own type."""
    match term:
        case Call("new" | "as", (Constant(kind), *inner)):
            # Each copy in a chain could lose something, as `list(set(x))` does.
            if (inner and _kind_made_by(inner[0]) is not None) or kind in SETS:
                raise NotAFold
            return kind
    return None


def _with_kind(fold: Fold, kind: Any) -> Fold:
    """The fold, with its result converted to `kind`, as in `return dict(counter)`.

    The conversion must lose nothing, and must give a type that the fold takes as a value.
    """
    if isinstance(fold, Either):
        return Either(tuple(_with_kind(option, kind) for option in fold.folds))
    if type(fold) is Union and kind in SEQUENCES:
        raise Unsupported("returns a set as a list, in no fixed order", "use sorted in place of list")
    if isinstance(fold, Union | Concatenation | ByKey | EachField | ByField) and _type_of(kind) in fold.takes:
        for family in (DICTS, SETS, SEQUENCES):
            if {_type_of(kind), _type_of(fold.kind)} <= family:
                return dataclasses.replace(fold, kind=kind)
    raise NotAFold


def _same_kind(first: Any, takes: frozenset[type], later: Any) -> tuple[Any, frozenset[type]]:
    """The kind, and the types taken, for a loop that makes a new `later` container in each pass.

    With one value there is no pass, so the `first` container has to be of the same kind.
    """
    if first not in (None, later):
        raise NotAFold
    return later, frozenset({_type_of(later)}) if first is None else takes


def _from_a_copy(fold: Fold) -> Fold:
    """Adjust the fold of an entry for a total that starts as a copy of the first value.

    After `total = dict(values[0])`, the first value's counts are never added to the 0 in `total.get(name,
    0)`.
    """
    if isinstance(fold, Sum) and type(fold.start) is int:
        return Sum(None)
    if isinstance(fold, Extreme) or (isinstance(fold, Union | Concatenation) and fold.takes == {fold.kind}):
        return fold
    raise NotAFold


def _spreads(term: Expression, part: Expression) -> bool:
    """Whether the term is all the items of `part`, as in `[*part]`."""
    match term:
        case Call("each", (Call("items of", (source,)), item, element)):
            return element == item and source in (part, *(call("as", Constant(it), part) for it in SEQUENCES))
    return False


def _entries_set_by(term: Expression, key: Variable) -> tuple[Expression, Expression, Expression]:
    """Take apart `for key in source: base[key] = entry`, or a comprehension by position, in that order."""
    match term:
        case Call("each key", (source, item, base, entry)):
            return source, base, replace(entry, {item: key})
        case Call("[]" | "()" as brackets, (Call("each", (Call("positions of") as source, item, entry)),)):
            return (
                source,
                call("new", Constant(list if brackets == "[]" else tuple)),
                replace(entry, {item: key}),
            )
    raise NotAFold


def _containers_in(source: Expression) -> set[Expression]:
    """The containers whose keys or positions an inner loop goes through."""
    assert isinstance(source, Call)
    return {it.arguments[0] if isinstance(it, Call) and it.function is len else it for it in source.arguments}


def _assuming(entry: Expression, owner: Expression, key: Variable, is_held: bool) -> Expression:
    """Simplify the entry's term, given whether `owner` has the key.

    `owner.get(key, 0)` becomes `owner[key]` if it `is_held`, and 0 if not.
    """
    item = call("item", without_copies(owner), key)
    known: dict[Expression, Expression] = {call("in", key, without_copies(owner)): Constant(is_held)}
    for node in walk(entry):
        if isinstance(node, Call) and node.function == "default" and node.arguments[0] == item:
            known[node] = item if is_held else node.arguments[1]
    return replace(entry, known)


def _with_choices_inside(term: Expression) -> Expression:
    """Move a choice into the fields: `(a, b) if test else (c, d)` gives `(a if test else c, b if ...)`."""
    match term:
        case Call("choice", (condition, then, otherwise)):
            match _with_choices_inside(then), _with_choices_inside(otherwise):
                case Call("patch" | "[]" | "()" as function, one), Call(other_function, other):
                    if function == other_function and len(one) == len(other):
                        parts = zip(one, other, strict=True)
                        return Call(
                            function,
                            tuple(a if a == b else call("choice", condition, a, b) for a, b in parts),
                        )
    return term
