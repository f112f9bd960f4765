"""`this`: a document whose fields also read as attributes."""

import sys
from operator import itemgetter
from types import FrameType
from typing import Any

from docstore.plans.library import is_users_module
from docstore.plans.python.bytecode.versions import is_calling, value_reads

_MOST_SHORTCUTS = 10_000


class MissingField(KeyError, AttributeError):
    """It is a KeyError and an AttributeError, since one lookup serves `this["name"]` and `this.name`."""

    def __str__(self) -> str:
        name = self.args[0]
        return f"the document has no field {name!r}. Use this.get({name!r}) where it may be absent"


class This(dict[str, Any]):
    __slots__ = ()

    def __missing__(self, name: str) -> Any:
        raise MissingField(name)

    def __getattr__(self, name: str) -> Any:
        value = self[name]
        # Reaching this method is slow. From now on a property, written in C, answers for the name.
        if not name.startswith("__") and len(vars(This)) < _MOST_SHORTCUTS:
            setattr(This, name, property(itemgetter(name)))
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __delattr__(self, name: str) -> None:
        if name not in self:
            raise MissingField(name)
        del self[name]

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain dict."""
        return dict, (), None, None, iter(dict.items(self))


class _MethodOnly:
    """A dict's method, read where a field of its name may have been meant. Any use but a call raises."""

    def __init__(self, method: Any) -> None:
        self._method = method

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._method(*arguments, **keywords)

    def _raise(self, *arguments: Any) -> Any:
        raise MissingField(self._method.__name__)

    __bool__ = __len__ = __iter__ = __contains__ = __getitem__ = __getattr__ = __reduce_ex__ = _raise
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __str__ = __int__ = __float__ = _raise
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _raise


def _field_or_method(name: str, takes_arguments: bool) -> property:
    """A property for a name such as `items`, which is both a dict's method and a possible field.

    The field wins. If it is absent, the caller's bytecode tells `this.items()`, which gets the method, from
    `this.items`, which raises `MissingField`."""
    method = getattr(dict, name).__get__

    def read(this: This) -> Any:
        if name in this:
            return this[name]
        reader = sys._getframe(1)
        is_assigned = value_reads(reader.f_code).get((reader.f_lasti, name))
        if is_assigned is None and not _calls_getattr(reader, name):
            return method(this)
        # A variable may be called later, and a call with `*arguments` loads its method as a value.
        if is_assigned or (is_assigned is not None and takes_arguments):
            return _MethodOnly(method(this))
        raise MissingField(name)

    return property(read)


def _calls_getattr(reader: FrameType, name: str) -> bool:
    """Whether the user's code is calling `getattr(this, name)`, and so wants the field.

    A library that does so is testing for a mapping, and wants the method."""
    code = reader.f_code
    if "getattr" not in code.co_names or name not in code.co_consts:
        return False
    return is_calling(reader) and is_users_module(reader.f_globals.get("__name__"), frozenset())


for _name in ("clear", "copy", "items", "keys", "popitem", "values"):
    setattr(This, _name, _field_or_method(_name, takes_arguments=False))
for _name in ("pop", "setdefault", "update"):
    setattr(This, _name, _field_or_method(_name, takes_arguments=True))
# `get` has to be quick, and is often passed around, as in `map(this.get, names)`.
_get = dict.get.__get__
This.get = property(lambda this: this["get"] if "get" in this else _get(this))  # type: ignore[method-assign, assignment]
This.fromkeys = property(itemgetter("fromkeys"))  # type: ignore[method-assign, assignment]
