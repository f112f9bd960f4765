"""Running the user's Python as the interpreter would run a script."""

import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any


def script_module(name: str, file: Path | None, names: Mapping[str, Any]) -> ModuleType:
    """An empty module that can import its neighbours. It is registered, as dataclasses and pickle expect."""
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(names)
    if file:
        module.__file__ = str(file.absolute())
    sys.path.insert(0, str(file.resolve().parent) if file else "")
    return module
