"""`getParameter` and `setParameter`. As on a server, a value lasts until the store is closed."""

from typing import Any

from docstore.commands.arguments import Check, flag, integer, require_admin
from docstore.commands.info import MONGODB_VERSION
from docstore.commands.users import SCHEMA_VERSION
from docstore.errors import Code, failure
from docstore.storage import Store
from docstore.values.codec import Document


def _positive(name: str, value: Any) -> int:
    if (number := integer(name, value)) < 1:
        raise failure(Code.BadValue, f"{name} must be at least 1, not {value!r}")
    return number


_DEFAULTS: Document = {
    "authSchemaVersion": SCHEMA_VERSION,
    "enableTestCommands": False,
    "featureCompatibilityVersion": {"version": "{}.{}".format(*MONGODB_VERSION)},
    "transactionLifetimeLimitSeconds": 60,
    "ttlMonitorEnabled": True,
    "ttlMonitorSleepSecs": 60,
}
_SETTABLE: dict[str, Check] = {
    "transactionLifetimeLimitSeconds": _positive,
    "ttlMonitorEnabled": flag,
    "ttlMonitorSleepSecs": _positive,
}


def parameters_of(store: Store) -> Document:
    parameters: Document = store.state.get("parameters", _DEFAULTS)
    return parameters


def get_parameter(store: Store, db: str, command: Document) -> Document:
    wants_all = command["getParameter"] in ("*", {"allParameters": True})
    found = {name: value for name, value in parameters_of(store).items() if wants_all or name in command}
    if not found:
        raise failure(Code.InvalidOptions, f"the only parameters are {', '.join(_DEFAULTS)}")
    return found


def set_parameter(store: Store, db: str, command: Document) -> Document:
    require_admin(db, command)
    names, before = list(command)[1:], parameters_of(store)
    if not names or not _SETTABLE.keys() >= set(names):
        raise failure(Code.InvalidOptions, f"the only parameters to set are {', '.join(_SETTABLE)}")
    store.state["parameters"] = before | {name: _SETTABLE[name](name, command[name]) for name in names}
    return {"was": before[names[0]]}
