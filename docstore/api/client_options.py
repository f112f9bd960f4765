"""A client's arguments. Hosts and connection options are checked and remembered, and never contacted."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from pymongo import common, uri_parser
from pymongo.client_options import ClientOptions
from pymongo.errors import ConfigurationError, InvalidURI

from docstore.errors import unsupported

Host = str | Sequence[str] | None

_FILE_ENDINGS = (
    *(".db", ".db3", ".sqlite", ".sqlite3", ".docstore", ".store", ".dat"),
    *(".bson", ".json", ".jsonl", ".csv", ".tsv", ".log", ".txt", ".gz"),
)
DEFAULT_PORT = 27017
_SCHEMES = ("mongodb://", "mongodb+srv://")
# Only these options change answers or show on a collection. Building the others could read certificate files.
_KEPT = {
    *("document_class", "tz_aware", "tzinfo", "type_registry", "uuidrepresentation", "datetime_conversion"),
    *("unicode_decode_error_handler", "w", "wtimeoutms", "journal", "fsync", "readconcernlevel"),
    *("read_preference", "readpreference", "readpreferencetags", "maxstalenessseconds"),
    *("serverselectiontimeoutms", "connecttimeoutms", "sockettimeoutms", "maxpoolsize", "minpoolsize"),
    *("replicaset", "retrywrites", "retryreads", "directconnection"),
}


class HostSetting(NamedTuple):
    """What the `host` and `port` arguments name."""

    address: tuple[str, int]
    database: str | None
    options: dict[str, Any]


def parse_host(host: Host, port: int | None) -> HostSetting:
    if not isinstance(port, int | None):
        raise TypeError(f"port must be an integer, not {port!r}")
    first = host[0] if host and isinstance(host, list | tuple) else host
    if not first:
        return HostSetting(("localhost", port or DEFAULT_PORT), None, {})
    if isinstance(first, os.PathLike) or (isinstance(first, str) and _looks_like_file(first)):
        message = f"the host {str(first)!r} looks like a file: use MongoClient(path={str(first)!r})"
        raise ConfigurationError(message)
    if not isinstance(first, str):
        raise TypeError(f"host must be a string or a list of them, not {host!r}")
    first, database, query = _split_uri(first) if "://" in first else (first, "", "")
    name, number = uri_parser.parse_host(first.partition(",")[0], port or DEFAULT_PORT)
    options = {name: value for name, value in parse_qsl(query.replace(";", "&")) if name.lower() in _KEPT}
    return HostSetting((name, number or DEFAULT_PORT), unquote(database).partition(".")[0] or None, options)


def _split_uri(uri: str) -> tuple[str, str, str]:
    """Its hosts, database and options. PyMongo's parser would look a mongodb+srv name up in DNS."""
    location, _, query = uri.partition("://")[2].partition("?")
    hosts, _, database = location.rpartition("@")[2].partition("/")
    if not hosts or not uri.startswith(_SCHEMES):
        raise InvalidURI("a URI starts with mongodb:// and a host. For a file, use MongoClient(path=...)")
    return hosts, database, query


def _looks_like_file(host: str) -> bool:
    if "://" in host or host.endswith(".sock"):
        return False
    return "/" in host or "\\" in host or host == ":memory:" or host.lower().endswith(_FILE_ENDINGS)


def parse_options(options: dict[str, Any]) -> ClientOptions:
    if options.get("auto_encryption_opts"):
        raise unsupported("encrypted fields")
    if getattr(options.get("server_api"), "strict", False):
        raise unsupported("a strict server_api on its own client: use docstore.patch() or docstore serve")
    kept = {}
    for name, value in options.items():
        if name.lower() not in common.VALIDATORS:
            raise ConfigurationError(f"MongoClient has no option {name!r}")
        if name.lower() in _KEPT and value is not None:
            kept[name.lower()] = common.validate(name, value)[1]
    return _build(kept) if kept else _defaults()


@cache
def _defaults() -> ClientOptions:
    return _build({})


def _build(options: dict[str, Any]) -> ClientOptions:
    return ClientOptions("", "", None, options)
