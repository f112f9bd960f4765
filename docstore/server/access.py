"""The rights that each command needs. A command that is not listed here needs the role `root`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pymongo.errors import OperationFailure

from docstore import commands
from docstore.commands import cursors, profiler, transactions, users
from docstore.commands.expiry import sweep_if_due
from docstore.commands.roles import Permit, Right, Rights
from docstore.errors import Code, failure
from docstore.pipeline.targets import targets
from docstore.storage import Store
from docstore.values.codec import Document
from docstore.values.numbers import is_number
from docstore.values.types import as_document

OPEN_TO_ALL = frozenset(["hello", "isMaster", "ismaster", "ping", "buildInfo", "buildinfo"])

_NAMES = {
    # What these need depends on the cursor, the transaction or the collections that they name.
    Right.NONE: "getMore killCursors startSession endSessions refreshSessions killSessions "
    "commitTransaction abortTransaction listDatabases explain bulkWrite renameCollection",
    Right.LIST: "listCollections listIndexes collStats collstats dbStats dbstats",
    Right.READ: "find aggregate count distinct mapReduce mapreduce",
    Right.INSERT: "insert",
    Right.WRITE: "update delete",
    Right.READ | Right.WRITE: "findAndModify findandmodify",
    Right.DEFINE: "create drop createIndexes convertToCapped",
    Right.REARRANGE: "dropIndexes deleteIndexes",
    Right.SET_RULES: "collMod",
    Right.ADMINISTER: "dropDatabase validate profile compact",
    Right.MANAGE_USERS: "createUser updateUser dropUser dropAllUsersFromDatabase usersInfo rolesInfo "
    "grantRolesToUser revokeRolesFromUser",
    Right.MONITOR: "serverStatus hostInfo getParameter getLog getCmdLineOpts",
    Right.MANAGE_SERVER: "setParameter killAllSessions",
}
_NEEDED = {name: right for right, names in _NAMES.items() for name in names.split()}


class _Need(NamedTuple):
    right: Right
    db: Any
    collection: Any = None


def run_as(user: Document, store: Store, db: str, command: Document) -> Document:
    """Run the command if the user's roles allow it.

    A cursor or a transaction belongs to the user who opened it, and lasts only while that user keeps the
    rights that it has used.
    """
    name, rights = next(iter(command), ""), Rights(user["roles"])
    permit = Permit(f"{user['_id']} {user.get('userId')!r}")
    permit.rights = {(_right_for(need), str(need.db)) for need in _needs(db, command)}
    command = _in_own_sessions(permit.user, command)
    for earlier in _permits_of_cursors(store, name, command):
        if earlier.user != permit.user and rights.everywhere != ~Right.NONE:
            raise failure(Code.Unauthorized, f"not authorized to execute {name} on another user's cursor")
        if name == "getMore":
            _require(rights, earlier, name)
    _require(rights, permit, name)
    if name == "commitTransaction":
        try:
            _require(rights, transactions.permit_of(store, command), name)
        except OperationFailure:
            transactions.end_sessions(store, db, {"endSessions": [command["lsid"]]})
            raise
    if name == "listDatabases" and not rights.everywhere:
        own = {"name": {"$in": list(rights.by_database)}}
        command = {**command, "filter": {"$and": [own, command.get("filter") or {}]}}
    sweep_if_due(store)
    reply = commands.run(store, db, command)
    transactions.permit_of(store, command).rights |= permit.rights
    if name != "getMore" and (stream := cursors.find(store, reply.get("cursor", {}).get("id"))):
        stream.permit = permit
    return reply


def _require(rights: Rights, permit: Permit, name: str) -> None:
    for right, db in permit.rights:
        if right not in rights.on(db):
            raise failure(Code.Unauthorized, f"not authorized on {db} to execute command {name}")


def _permits_of_cursors(store: Store, name: str, command: Document) -> list[Permit]:
    ids = [command[name]] if name == "getMore" else _entries(command.get("cursors"))
    return [stream.permit for id in ids if (stream := cursors.find(store, id))]


def _in_own_sessions(user: str | None, command: Document) -> Document:
    """The command with the user's name in each session's id, so that it cannot name another's session."""
    changed = {
        name: [{"id": id, "user": user} for id in command[name]]
        for name in ("endSessions", "killSessions")
        if isinstance(command.get(name), list)
    }
    return command | changed | ({"lsid": {"id": command["lsid"], "user": user}} if "lsid" in command else {})


def _right_for(need: _Need) -> Right:
    if (need.db, need.collection) == users.USERS:
        return need.right | Right.MANAGE_USERS
    if need.collection == profiler.COLLECTION:  # Whoever administers a database reads its profile.
        return need.right & ~Right.READ | Right.ADMINISTER
    return need.right


def _needs(db: str, command: Document) -> Iterator[_Need]:
    name, target = next(iter(command.items()), ("", None))
    right = _NEEDED.get(name, ~Right.NONE)
    yield _Need(right, db, users.USERS.name if name == "dropDatabase" else target)
    bypass = Right.SET_RULES if command.get("bypassDocumentValidation") else Right.NONE
    writing = Right.WRITE | bypass
    if Right.INSERT in right:
        yield _Need(bypass, db, target)
    for other in targets(db, command.get("pipeline")):
        yield _Need(Right.READ | writing if other.is_written else Right.READ, other.db, other.name)
    if "viewOn" in command:
        yield _Need(Right.READ, db, command["viewOn"])
    if right is Right.MANAGE_USERS:
        yield from _of_user_command(db, command)
    elif name == "explain":
        yield from _needs(db, _fields(target))
    elif name == "bulkWrite":
        only_inserts = all(next(iter(_fields(op)), "") == "insert" for op in _entries(command.get("ops")))
        right = Right.INSERT | bypass if only_inserts else writing
        yield from (_full(right, _fields(entry).get("ns")) for entry in _entries(command.get("nsInfo")))
    elif name == "renameCollection":
        source, renamed = _full(Right.REARRANGE, target), _full(Right.REARRANGE, command.get("to"))
        yield from (source, renamed)
        # Elsewhere, other roles could read the documents.
        if source.db != renamed.db or renamed.collection == profiler.COLLECTION:
            yield from (source._replace(right=Right.READ), renamed._replace(right=Right.WRITE))
    elif name.lower() == "mapreduce":
        out = as_document(command.get("out")) or {"replace": command.get("out")}
        for mode in out.keys() & {"replace", "merge", "reduce"}:
            yield _Need(Right.READ | writing, out.get("db") or db, out[mode])


def _of_user_command(db: str, command: Document) -> Iterator[_Need]:
    named = users.named_roles(db, _entries(command.get("roles")))
    if "usersInfo" in command and not is_number(wanted := command["usersInfo"]):
        named += [{"db": "admin"}] if wanted == {"forAllDBs": True} else users.named_users(db, wanted)
    return (_Need(Right.MANAGE_USERS, entry["db"]) for entry in named)


def _full(right: Right, namespace: Any) -> _Need:
    return _Need(right, *str(namespace).split(".", 1))


def _fields(value: Any) -> Document:
    """The fields of a document, or none for any other value, which the command's handler will refuse."""
    return as_document(value) or {}


def _entries(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
