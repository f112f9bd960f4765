"""Keeps the real `date` and `datetime` classes in docstore's modules while a test has frozen the clock.

Stored dates decode to the real classes, which docstore looks up by exact type. freezegun replaces them with
subclasses in two ways, and the loader below answers both:

- It rebinds the names in every loaded module, which it lists with `dir`. Each module hides them from `dir`.
- It rebinds them in `datetime` itself, for later imports. A module that loads then gets the real ones.

freezegun's own `ignore` list covers only the first, and any test can replace it. Only docstore's folders get
this loader. The current time, which should freeze, comes from `values/clock.py`.
"""

import datetime
import os
import sys
from collections import UserDict
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_NAMES = ("date", "datetime")


def _fakes() -> dict[int, type]:
    """The real class for the id of each class that stands in for one now."""
    return {
        id(kind): next(base for base in kind.__mro__ if base.__module__ == "datetime")
        for kind in (datetime.date, datetime.datetime)
        if kind.__module__ != "datetime"
    }


class _Unfaking(UserDict[str, Any]):
    """A module's names while its body runs. Importing a fake class binds the real one."""

    def __setitem__(self, name: str, value: Any) -> None:
        self.data[name] = _fakes().get(id(value), value)


class _UnfakingLoader:
    """It is no `SourceFileLoader` itself, since pytest would then load the module in its place."""

    def __init__(self, name: str, path: str) -> None:
        self._source = SourceFileLoader(name, path)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)

    def exec_module(self, module: ModuleType) -> None:
        names = vars(module)
        for folder in names.get("__path__", ()):
            _load_from(folder)
        # freezegun finds what to swap with `dir`.
        names["__dir__"] = lambda: [name for name in list(names) if name not in _NAMES]
        if _fakes():
            unfaking = _Unfaking()
            unfaking.data = names
            exec(self._source.get_code(module.__name__) or "", names, unfaking)
        else:
            self._source.exec_module(module)


def _load_from(folder: str) -> None:
    sys.path_importer_cache[folder] = FileFinder(folder, (_UnfakingLoader, SOURCE_SUFFIXES))  # type: ignore[arg-type]


if os.path.isfile(__file__) and __file__.endswith(".py"):  # A zipped or compiled package keeps its loader.
    for package in ("docstore", "docstore.runtime"):
        _load_from(*sys.modules[package].__path__)
