"""The commands that manage users. As in MongoDB, each user is a document of `admin.system.users`."""

import uuid
from typing import Any

from bson import Binary

from docstore.commands import roles, scram
from docstore.commands.arguments import (
    Check,
    array,
    document,
    flag,
    full_name,
    lacking,
    parse,
    require_admin,
    text,
)
from docstore.crud import change, read
from docstore.crud.query import Query
from docstore.crud.write import Writer
from docstore.errors import Code, failure, unsupported
from docstore.storage import Namespace, Store, Transaction
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.numbers import is_number
from docstore.values.order import sort_key

USERS = Namespace("admin", "system.users")
SCHEMA_VERSION = 5

_STAGED = ("tempUsersCollection", "tempRolesCollection")


def _password(name: str, value: Any) -> Document:
    if not text(name, value):
        raise failure(50687, "a password cannot be empty")
    return {scram.MECHANISM: scram.salted_keys(value)}


def _mechanisms(name: str, value: Any) -> None:
    if any(each not in (scram.MECHANISM, "SCRAM-SHA-1") for each in array(name, value)) or not value:
        raise failure(Code.BadValue, f"{name} must list SCRAM mechanisms, not {value!r}")
    if scram.MECHANISM not in value:
        raise unsupported(f"SCRAM-SHA-1: use {scram.MECHANISM}")


def _digest(name: str, value: Any) -> None:
    if not flag(name, value):
        raise failure(
            Code.BadValue, f"{scram.MECHANISM} needs the password itself, so {name} cannot be false"
        )


_FIELDS: dict[str, Check] = {
    "pwd": _password,
    "customData": document,
    "roles": array,
    "mechanisms": _mechanisms,
    "digestPassword": _digest,
    "authenticationRestrictions": lacking("authentication restrictions"),
}
_SHOW: dict[str, Check] = {
    **dict.fromkeys(["showCredentials", "showCustomData", "showAuthenticationRestrictions"], flag),
    "showPrivileges": lacking("showPrivileges"),
    "filter": document,
}


def find_user(store: Store, db: str, name: str) -> Document | None:
    return next(iter(_find(store, {"_id": f"{db}.{name}", "db": db})), None)


def has_users(store: Store) -> bool:
    return bool(_find(store, {f"credentials.{scram.MECHANISM}": {"$exists": True}}))


def _find(store: Store, filter: Document, namespace: Namespace = USERS) -> list[Document]:
    return [codec.decode(body) for body in read.find(store, namespace, Query(filter, sort={"_id": 1}))]


def _named(kind: str, db: str, entry: Any) -> Document:
    """A user or a role as `{kind: name, "db": db}`. It may be given so, or by its name alone."""
    fields = entry if isinstance(entry, dict) else {kind: entry, "db": db}
    if not all(type(fields.get(name)) is str for name in (kind, "db")):
        raise failure(Code.BadValue, f"a {kind} is a name, or a document with {kind} and db, not {entry!r}")
    return {kind: fields[kind], "db": fields["db"]}


def named_users(db: str, entries: Any) -> list[Document]:
    return [_named("user", db, entry) for entry in (entries if isinstance(entries, list) else [entries])]


def named_roles(db: str, entries: list[Any]) -> list[Document]:
    named = [_named("role", db, entry) for entry in entries]
    for role in named:
        if role["role"] not in roles.built_in(role["db"]):
            known = ", ".join(roles.built_in(role["db"]))
            message = f"Could not find role: {role['role']}@{role['db']}. That database has {known}"
            raise failure(Code.RoleNotFound, message)
    return named


def _settings(db: str, options: Document) -> Document:
    fields = {
        "credentials": options.get("pwd"),
        "customData": options.get("customData"),
        "roles": named_roles(db, options["roles"]) if "roles" in options else None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def create_user(store: Store, db: str, command: Document) -> Document:
    name, options = text("createUser", command["createUser"]), parse(command, _FIELDS, ["roles"])
    if not name or "\0" in name or "pwd" not in options:
        raise failure(Code.BadValue, "a user needs a name, and a password in pwd")
    user = {"_id": f"{db}.{name}", "userId": Binary.from_uuid(uuid.uuid4()), "user": name, "db": db}
    user |= _settings(db, options)
    with store.write() as transaction:
        if Writer(transaction, USERS).get(sort_key(user["_id"])):
            raise failure(51003, f'User "{name}@{db}" already exists')
        _add(transaction, user)
    return {}


def _add(transaction: Transaction, user: Document) -> None:
    Writer(transaction, USERS).insert(user)
    # mongorestore refuses the users of a dump that lacks this.
    version = {"_id": "authSchema", "currentVersion": SCHEMA_VERSION}
    Writer(transaction, Namespace(USERS.db, "system.version")).save(version)


def _existing(writer: Writer, db: str, command: Document) -> Document:
    name = text(*next(iter(command.items())))
    user = writer.get(sort_key(f"{db}.{name}"))
    if user is None:
        raise failure(Code.UserNotFound, f"User '{name}@{db}' not found")
    return user


def update_user(store: Store, db: str, command: Document) -> Document:
    if not (settings := _settings(db, parse(command, _FIELDS))):
        raise failure(Code.BadValue, "updateUser needs pwd, roles or customData")
    with store.write() as transaction:
        writer = Writer(transaction, USERS)
        writer.save(_existing(writer, db, command) | settings)
    return {}


def change_roles(store: Store, db: str, command: Document) -> Document:
    """`grantRolesToUser` and `revokeRolesFromUser`."""
    named = named_roles(db, parse(command, {"roles": array}, ["roles"])["roles"])
    if not named:
        raise failure(Code.BadValue, "roles cannot be empty")
    with store.write() as transaction:
        writer = Writer(transaction, USERS)
        user = _existing(writer, db, command)
        others = [role for role in user["roles"] if role not in named]
        writer.save({**user, "roles": [*named, *others] if "grantRolesToUser" in command else others})
    return {}


def drop_user(store: Store, db: str, command: Document) -> Document:
    parse(command, {})
    with store.write() as transaction:
        writer = Writer(transaction, USERS)
        change.delete(writer, Query({"_id": _existing(writer, db, command)["_id"]}))
    return {}


def drop_all_users(store: Store, db: str, command: Document) -> Document:
    parse(command, {})
    with store.write() as transaction:
        return {"n": change.delete(Writer(transaction, USERS), Query({"db": db}))}


def restore_users(store: Store, db: str, command: Document) -> Document:
    """`_mergeAuthzCollections`, with which mongorestore adopts the users that it has put in a collection."""
    require_admin(db, command)
    options = parse(command, {**dict.fromkeys([*_STAGED, "db"], text), "drop": flag})
    chosen = {"db": options["db"]} if options.get("db") else {}
    users, custom_roles = (
        _find(store, chosen, full_name(name, options[name])) if options.get(name) else [] for name in _STAGED
    )
    if custom_roles:
        raise unsupported("roles other than the built-in ones")
    if any(user.get("authenticationRestrictions") for user in users):
        raise unsupported("authentication restrictions")
    with store.write() as transaction:
        writer = Writer(transaction, USERS)
        if options.get("drop") and options.get(_STAGED[0]):
            change.delete(writer, Query(chosen))
        for user in users:
            if not writer.get(sort_key(user["_id"])):
                _add(transaction, user)
    return {}


def users_info(store: Store, db: str, command: Document) -> Document:
    options, wanted = parse(command, _SHOW), command["usersInfo"]
    chosen: Document
    if wanted == {"forAllDBs": True}:
        require_admin(db, command)
        chosen = {}
    elif is_number(wanted):
        chosen = {"db": db}
    else:
        chosen = {"_id": {"$in": [f"{user['db']}.{user['user']}" for user in named_users(db, wanted)]}}
    shown = {"credentials": options.get("showCredentials"), "customData": options.get("showCustomData", True)}
    return {
        "users": [
            {name: value for name, value in user.items() if shown.get(name, True)}
            | {"mechanisms": list(user.get("credentials", ()))}
            for user in _find(store, {"$and": [chosen, options.get("filter", {})]})
        ]
    }


def roles_info(store: Store, db: str, command: Document) -> Document:
    """Describe built-in roles, which are the only ones."""
    options = parse(command, {"showBuiltinRoles": flag, "showPrivileges": lacking("showPrivileges")})
    wanted = command["rolesInfo"]
    if is_number(wanted):
        wanted = roles.built_in(db) if options.get("showBuiltinRoles") else []
    named = [_named("role", db, entry) for entry in (wanted if isinstance(wanted, list) else [wanted])]
    known = [role for role in named if role["role"] in roles.built_in(role["db"])]
    return {"roles": [{**role, "isBuiltin": True, "roles": [], "inheritedRoles": []} for role in known]}
