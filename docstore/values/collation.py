"""Collations: a language's rules for comparing text, which ICU supplies.

A collation changes only how strings compare, wherever they stand in a value. The simple one compares bytes.
"""

import inspect
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from importlib.util import find_spec
from typing import Any, TypeVar

from docstore.errors import Code, failure
from docstore.values.codec import Document
from docstore.values.numbers import is_number, to_float
from docstore.values.order import sort_key
from docstore.values.types import as_document

Result = TypeVar("Result")

_SWITCH = {False: "OFF", True: "ON"}
# Each option's attribute in ICU, and ICU's name for each of its values.
_ATTRIBUTES: dict[str, tuple[str, dict[Any, str]]] = {
    "caseLevel": ("CASE_LEVEL", _SWITCH),
    "caseFirst": ("CASE_FIRST", {"off": "OFF", "upper": "UPPER_FIRST", "lower": "LOWER_FIRST"}),
    "strength": ("STRENGTH", {1: "PRIMARY", 2: "SECONDARY", 3: "TERTIARY", 4: "QUATERNARY", 5: "IDENTICAL"}),
    "numericOrdering": ("NUMERIC_COLLATION", _SWITCH),
    "alternate": ("ALTERNATE_HANDLING", {"non-ignorable": "NON_IGNORABLE", "shifted": "SHIFTED"}),
    "normalization": ("NORMALIZATION_MODE", _SWITCH),
    "backwards": ("FRENCH_COLLATION", _SWITCH),
}
_DEFAULTS: Document = {  # In the order that MongoDB lists them. A locale may have others.
    "locale": "",
    "caseLevel": False,
    "caseFirst": "off",
    "strength": 3,
    "numericOrdering": False,
    "alternate": "non-ignorable",
    "maxVariable": "punct",
    "normalization": False,
    "backwards": False,
    "version": "57.1",  # MongoDB's ICU. Tools copy this field from one server to another.
}
_CHOICES = {name: list(values) for name, (_, values) in _ATTRIBUTES.items()} | {
    "maxVariable": ["punct", "space"]
}


class Collation:
    """Rules for comparing text. `key(value)` gives bytes that sort as values do under those rules.

    Code that compares stored bytes directly, such as an index scan, must first check `is_simple`.
    """

    def __init__(self, spec: Document | None = None) -> None:
        """`spec` has every option, as `parse_collation` fills them in. With none, it is the simple one."""
        self.spec = spec or {}
        self.is_simple = not spec
        self.key: Callable[[Any], bytes] = self._key if spec else sort_key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Collation) and self.spec == other.spec

    def __hash__(self) -> int:
        return hash(self.spec.get("locale"))

    def __reduce__(self) -> tuple[Any, ...]:
        return Collation, (self.spec,)

    def bind(self, function: Callable[..., Result]) -> Callable[..., Result]:
        """The function with this collation as its `collation` argument, if it has such a parameter."""
        if self.is_simple or "collation" not in inspect.signature(function).parameters:
            return function
        return partial(function, collation=self)

    def _key(self, value: Any) -> bytes:
        return sort_key(self._comparable(value))

    def _comparable(self, value: Any) -> Any:
        """The value with each string replaced by one whose bytes compare as the collation asks."""
        if type(value) is str:
            return self._collator.getSortKey(value).decode("latin-1")
        if type(value) is list:
            return [self._comparable(item) for item in value]
        if (fields := as_document(value)) is not None:
            return {name: self._comparable(field) for name, field in fields.items()}
        return value

    @cached_property
    def _collator(self) -> Any:
        return _collator(**self.spec)


SIMPLE = Collation()


def parse_collation(given: Document) -> Collation:
    """Check a `collation` option, and fill in the defaults of its locale.

    Without ICU the locale goes unchecked, so that an index which is only declared can still be created.
    """
    options = {name: _checked(name, value) for name, value in given.items() if value is not None}
    if "locale" not in options:
        raise failure(Code.IDLFailedToParse, "a collation needs a locale")
    if options["locale"] == "simple":
        return SIMPLE
    spec = _DEFAULTS | locale_defaults(options["locale"]) | options
    if spec["version"] != _DEFAULTS["version"]:
        raise failure(161, f"the only version of a collation is {_DEFAULTS['version']!r}")
    if spec["backwards"] and spec["strength"] == 1:
        raise failure(Code.BadValue, "a collation's backwards is about accents, which strength 1 ignores")
    if spec["caseFirst"] != "off" and spec["strength"] < 3 and not spec["caseLevel"]:
        raise failure(Code.BadValue, "a collation's caseFirst needs caseLevel, or a strength of 3 or more")
    return Collation(spec)


def _checked(name: str, value: Any) -> Any:
    if name not in _DEFAULTS:
        raise failure(Code.IDLUnknownField, f"a collation has the unknown field {name!r}")
    if name == "strength" and is_number(value):
        value = int(to_float(value)) if 1 <= to_float(value) < 6 else 0
    if type(value) is not type(_DEFAULTS[name]):
        raise failure(Code.TypeMismatch, f"a collation's {name} cannot be {value!r}")
    if value not in _CHOICES.get(name, [value]):
        raise failure(Code.BadValue, f"a collation's {name} must be one of {_CHOICES[name]}")
    return value


@lru_cache(maxsize=256)
def locale_defaults(locale: str) -> Document:
    """The options that a locale sets otherwise than most: Canadian French has `backwards`, for example."""
    if not has_icu():
        return {}
    icu = _icu()
    try:
        collator = icu.Collator.createInstance(icu.Locale(locale))
        nearest = collator.getLocale(icu.ULocDataLocaleType.VALID_LOCALE).getName()
    except (icu.ICUError, ValueError):
        nearest = ""
    if not nearest or nearest != locale.removesuffix("@collation=standard"):
        advice = f": the nearest is {nearest!r}" if nearest else ""
        raise failure(Code.BadValue, f"there is no collation for the locale {locale!r}{advice}")
    return {
        name: value
        for name, (attribute, values) in _ATTRIBUTES.items()
        for value, icu_name in values.items()
        if value != _DEFAULTS[name]
        and collator.getAttribute(getattr(icu.UCollAttribute, attribute))
        == getattr(icu.UCollAttributeValue, icu_name)
    }


def has_icu() -> bool:
    return find_spec("icu") is not None


def icu_version() -> str:
    """Keys are comparable only if one version of ICU made them."""
    return str(_icu().ICU_VERSION)


@lru_cache(maxsize=64)
def _collator(**spec: Any) -> Any:
    icu = _icu()
    locale = icu.Locale(spec["locale"])
    locale.setKeywordValue("kv", spec["maxVariable"])  # PyICU has no setter for it.
    collator = icu.Collator.createInstance(locale)
    for name, (attribute, values) in _ATTRIBUTES.items():
        value = getattr(icu.UCollAttributeValue, values[spec[name]])
        collator.setAttribute(getattr(icu.UCollAttribute, attribute), value)
    return collator


def _icu() -> Any:
    try:
        import icu
    except ImportError:
        message = 'comparing text by a collation needs ICU: pip install "docstore[collation]"'
        raise failure(Code.CommandNotSupported, message) from None
    return icu
