"""MongoDB's built-in roles, as the few rights that docstore tells apart."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Flag, auto

from docstore.values.codec import Document


class Right(Flag):
    NONE = 0
    LIST = auto()  # See collections, indexes and their sizes.
    READ = auto()
    INSERT = auto()
    CHANGE = auto()  # Update and delete documents.
    WRITE = INSERT | CHANGE
    DEFINE = auto()  # Create collections and indexes, and drop collections.
    REARRANGE = auto()  # Rename collections, and drop indexes.
    SET_RULES = auto()  # Change a collection's options, and bypass its validator.
    ADMINISTER = auto()  # Validate, compact, profile, and drop the database.
    MANAGE_USERS = auto()
    MONITOR = auto()  # See the server's status and parameters.
    MANAGE_SERVER = auto()


_READ = Right.LIST | Right.READ
_READ_WRITE = _READ | Right.WRITE | Right.DEFINE | Right.REARRANGE
_DB_ADMIN = Right.LIST | Right.DEFINE | Right.REARRANGE | Right.SET_RULES | Right.ADMINISTER

_ON_ONE_DATABASE = {
    "read": _READ,
    "readWrite": _READ_WRITE,
    "dbAdmin": _DB_ADMIN,
    "userAdmin": Right.MANAGE_USERS,
    "dbOwner": _READ_WRITE | _DB_ADMIN | Right.MANAGE_USERS,
}
_ON_EVERY_DATABASE = {  # Only the admin database has these roles.
    "readAnyDatabase": _READ,
    "readWriteAnyDatabase": _READ_WRITE,
    "dbAdminAnyDatabase": _DB_ADMIN,
    "userAdminAnyDatabase": Right.MANAGE_USERS,
    "backup": _READ,
    "restore": Right.LIST | Right.INSERT | Right.DEFINE | Right.SET_RULES,
    "clusterMonitor": Right.LIST | Right.MONITOR,
    "clusterManager": Right.MONITOR,
    "hostManager": Right.MONITOR | Right.MANAGE_SERVER,
    "clusterAdmin": Right.LIST | Right.MONITOR | Right.MANAGE_SERVER,
    "root": ~Right.NONE,
}


@dataclass
class Permit:
    """Who opened a cursor or a transaction, and each right, with its database, that it has used."""

    user: str | None = None  # None for a client that needs no login.
    rights: set[tuple[Right, str]] = field(default_factory=set)


def built_in(db: str) -> list[str]:
    return [*_ON_ONE_DATABASE, *(_ON_EVERY_DATABASE if db == "admin" else ())]


class Rights:
    """What a user's roles add up to."""

    def __init__(self, roles: Iterable[Document]) -> None:
        self.everywhere = Right.NONE
        self.by_database: dict[str, Right] = {}
        for role in roles:
            name, db = role["role"], role["db"]
            if name in _ON_ONE_DATABASE:
                self.by_database[db] = self.by_database.get(db, Right.NONE) | _ON_ONE_DATABASE[name]
            elif name in built_in(db):
                self.everywhere |= _ON_EVERY_DATABASE[name]

    def on(self, db: str) -> Right:
        return self.everywhere | self.by_database.get(db, Right.NONE)
