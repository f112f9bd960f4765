"""What is known of Python's own library, and how the user's code is told from a library's."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable
from datetime import tzinfo
from functools import cache, lru_cache
from importlib.util import module_from_spec
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# All of each module is pure, but for the names in `IMPURE_NAMES`.
_PURE_MODULES = _names(
    """abc base64 binascii bisect blake2 cmath collections copy dataclasses datetime difflib enum fnmatch
    fractions functools hashlib heapq html ipaddress itertools json math md5 numbers operator re sha1 sha2
    statistics string struct textwrap typing unicodedata urllib.parse zlib zoneinfo"""
)
_PATH_TEXT = _names("basename commonpath dirname isabs join normpath split splitext")
_PURE_MEMBERS = {
    "builtins": _names(
        """abs all any ascii bin bool bytearray bytes callable chr complex dict divmod enumerate filter float
        format frozenset getattr hasattr hex int isinstance issubclass iter len list map max min next object
        oct ord pow range repr reversed round set setattr slice sorted str sum tuple type zip NoneType"""
    ),
    "bson": _names("Binary Code DBRef Decimal128 Int64 MaxKey MinKey ObjectId Regex SON Timestamp"),
    "calendar": _names("day_abbr day_name isleap month_abbr month_name monthrange timegm weekday"),
    "contextlib": _names("suppress"),
    "csv": _names("reader"),
    "email.utils": _names("parseaddr parsedate parsedate_to_datetime parsedate_tz"),
    "http": _names("HTTPStatus"),
    "ntpath": _PATH_TEXT,
    "numpy": _names(
        """absolute average ceil clip digitize floor log log10 log1p log2 max mean median min percentile
        quantile round searchsorted sqrt std sum var"""
    ),
    "pathlib": _names("PurePath PurePosixPath PureWindowsPath"),
    "posixpath": _PATH_TEXT,
    "pytz": _names("FixedOffset UTC timezone utc"),
    "shlex": _names("split"),
    "sys": _names("float_info maxsize"),
    "time": _names("gmtime localtime mktime strftime strptime"),
    "types": _names("SimpleNamespace"),
    "uuid": _names("NAMESPACE_DNS NAMESPACE_URL UUID uuid3 uuid5"),
}

IMPURE_NAMES = _names(
    """now today utcnow samples kde_random to_decimal tofile dump reset_tzpath from_file methodcaller
    singledispatch cache_info cache_clear gi_frame tb_frame available_timezones"""
)
"""Attributes of pure modules and of plain values that read the clock, a setting, a file or a stack frame."""

FEWEST_ARGUMENTS = {"bson.ObjectId": 1, "time.gmtime": 1, "time.localtime": 1, "time.strftime": 2}
"""These calls read the clock if they are given fewer arguments. Those that need one also do if it is None."""

MUTATORS = _names(
    """add append appendleft clear difference_update discard extend extendleft insert intersection_update
    move_to_end pop popitem popleft remove reverse rotate setdefault sort subtract update
    symmetric_difference_update heapify heappop heappush heappushpop heapreplace insort insort_left
    insort_right delitem setitem iadd iand iconcat imul ior isub ixor pack_into getattr setattr
    heapify_max heappop_max heappush_max heappushpop_max heapreplace_max"""
)
"""Methods and functions that change an argument. `getattr` can give any of them."""

NON_RETAINING = _names(
    """all any bisect bisect_left bisect_right bool dict emit enumerate frozenset isinstance iter len list max
    min repr reversed set sorted str tuple zip"""
)
"""Calls that may keep a container's items, but never the container itself."""

CONSTRUCTORS = _names("Counter OrderedDict bytearray defaultdict deque dict list set sorted")
"""Calls that give a new container."""

REFLECTION = _names("__import__ delattr eval exec globals locals super vars")
"""Calls that reach objects which the code does not name."""


CHANGED_BY_READING = _names("count cycle defaultdict iter")
"""Calls whose result changes when it is only read."""

_IMMUTABLE_TYPES = _names(
    """builtins.NoneType builtins.bool builtins.bytes builtins.complex builtins.ellipsis builtins.float
    builtins.int builtins.object builtins.range builtins.slice builtins.str bson.Binary bson.Decimal128
    bson.FixedOffset bson.Int64 bson.MaxKey bson.MinKey bson.ObjectId bson.Regex bson.Timestamp
    calendar._localized_day calendar._localized_month datetime.date datetime.datetime datetime.time
    datetime.timedelta datetime.timezone fractions.Fraction http.HTTPStatus ipaddress.IPv4Address
    ipaddress.IPv4Interface ipaddress.IPv4Network ipaddress.IPv6Address ipaddress.IPv6Interface
    ipaddress.IPv6Network numpy.bool numpy.bool_ numpy.float64 numpy.int64
    operator.attrgetter operator.itemgetter pathlib.PurePosixPath pathlib.PureWindowsPath re.Pattern
    re.RegexFlag struct.Struct uuid.UUID zoneinfo.ZoneInfo"""
)

# Calls into these have an effect, or read something that varies, however they look.
_WITH_EFFECTS = _names(
    """builtins bson datetime docstore io logging os pathlib posix nt random secrets subprocess sys time
    uuid warnings"""
)

CACHED_FUNCTION = type(cache(len))


def _package(module: str) -> str:
    """The name that users import: `operator` for `_operator`, and `bson` for `bson.objectid`."""
    is_listed = module in _PURE_MODULES or module in _PURE_MEMBERS
    return module if is_listed else module.partition(".")[0].lstrip("_")


def public_name(item: Any) -> str:
    """The name that users know a function or class by, such as `bson.ObjectId`."""
    return f"{_package(item.__module__ or '')}.{item.__qualname__}"


def builtin_name(callee: Any) -> str | None:
    """The callee's name, if it is a built-in, `emit`, or one of `bisect`, `collections` or `itertools`."""
    if not isinstance(callee, type | BuiltinFunctionType | FunctionType):
        return None
    package, _, name = public_name(callee).partition(".")
    return name if package in ("bisect", "builtins", "collections", "docstore", "itertools") else None


def is_immutable(kind: type) -> bool:
    return public_name(kind) in _IMMUTABLE_TYPES or is_third_party_zone(kind)


def is_third_party_zone(kind: type) -> bool:
    """Whether it is a time zone of pytz, which makes a class for each, or of dateutil."""
    is_pytz = issubclass(kind, tzinfo) and kind.__module__ in ("pytz", "pytz.tzfile")
    return is_pytz or public_name(kind) in ("dateutil.tzfile", "dateutil.tzoffset", "dateutil.tzutc")


def is_decorated(value: Any) -> bool:
    is_numpys = type(value).__name__ in ("_ArrayFunctionDispatcher", "ufunc")
    return type(value) is CACHED_FUNCTION or (is_numpys and hasattr(value, "__qualname__"))


def fewest_arguments(callee: Any) -> int:
    is_named = isinstance(callee, type) or (type(callee) is BuiltinFunctionType and callee.__module__)
    return FEWEST_ARGUMENTS.get(public_name(callee), 0) if is_named else 0


def reads_clock_for_none(callee: Any) -> bool:
    return fewest_arguments(callee) == 1


def is_known_module(module: str) -> bool:
    return _package(module) in _PURE_MODULES or _package(module) in _PURE_MEMBERS


def is_pure_member(module: str, qualified_name: str) -> bool:
    package, names = _package(module), qualified_name.split(".")
    if not IMPURE_NAMES.isdisjoint(names):
        return False
    return package in _PURE_MODULES or names[0] in _PURE_MEMBERS.get(package, ())


def promise_advice(name: str) -> str:
    return f"if the result of {name} depends only on its arguments, wrap it in docstore.pure"


def could_be_pure(callee: Any) -> bool:
    """Whether `docstore.pure` is worth suggesting for a call that is not known to be pure."""
    owner = getattr(callee, "__self__", None)
    owner = callee if owner is None or type(owner) is ModuleType else owner
    module = getattr(owner, "__module__", None) or type(owner).__module__
    if isinstance(callee, type) or getattr(callee, "__name__", None) in MUTATORS:
        return False  # A new object is usually made to be changed.
    return _package(module) not in _WITH_EFFECTS and not module.startswith("numpy.random")


def changed_setting(module: str) -> str | None:
    """A setting of the module that this process has changed, so that a worker would not have it."""
    package = _package(module)
    loaded: Any = sys.modules.get(package)
    match package:
        case "numpy" if not {*loaded.geterr().values()} <= {"ignore", "warn"}:
            return "numpy.seterr"
        case "csv" if loaded and (len(loaded.list_dialects()), loaded.field_size_limit()) != (3, 2**17):
            return "csv.register_dialect or field_size_limit"
        case "json" if getattr(loaded.JSONEncoder.default, "__module__", None) != "json.encoder":
            return "json.JSONEncoder.default"
        case "string" | "urllib.parse" if loaded:
            changed = (name for name, it in _defaults(package).items() if getattr(loaded, name) != it)
            return next((f"{package}.{name}" for name in changed), None)
    return None


@cache
def _defaults(module: str) -> dict[str, Any]:
    """A module's public text and lists as they are when it is first imported."""
    spec: Any = sys.modules[module].__spec__
    spec.loader.exec_module(fresh := module_from_spec(spec))
    return {name: it for name, it in vars(fresh).items() if name[0] != "_" and isinstance(it, str | list)}


def homes_of(functions: Iterable[Any]) -> frozenset[str]:
    """The modules of a job's own functions, which are the user's even if installed among the libraries."""
    own = (it for it in functions if public_name(type(it)) != "docstore.pure")  # That may wrap a library's.
    modules = {getattr(getattr(it, "func", it), "__module__", None) or "" for it in own}
    installed = (it for it in modules if it.partition(".")[0] not in sys.stdlib_module_names)
    return frozenset(it for it in installed if not is_known_module(it))


def is_users_module(name: str | None, homes: frozenset[str]) -> bool:
    module = sys.modules.get(name or "__main__")
    if module is None or name in ("__main__", None):
        return True  # A script, a notebook cell, or text that was given to `exec`.
    file = getattr(module, "__file__", None) or ""
    if not file.endswith(".py") or module.__name__.partition(".")[0] == "docstore":
        return False
    return name in homes or not (file.startswith(library_folders()) or _is_installed(module.__name__, file))


@lru_cache(maxsize=1024)
def _is_installed(module: str, file: str) -> bool:
    """Whether an installer put the file there, as `pip install --target` does in any folder on the path."""
    levels = module.count(".") + 1 + file.endswith("__init__.py")
    parts = Path(file).parts
    return len(parts) > levels and parts[-levels] in _installed_in(Path(*parts[:-levels]))


@cache
def _installed_in(folder: Path) -> frozenset[str]:
    """The names of the files and folders in it that the records of its distributions list."""
    lines = (
        line for record in folder.glob("*.dist-info/RECORD") for line in record.read_bytes().splitlines()
    )
    return frozenset(os.fsdecode(line.partition(b",")[0].partition(b"/")[0]) for line in lines)


@cache
def library_folders() -> tuple[str, ...]:
    own = map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib"))
    return (*own, *site.getsitepackages(), site.getusersitepackages())
