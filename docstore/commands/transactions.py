"""Transactions. Each runs in a workspace of its own, and a commit replays its writes on the store.

No lock is held between commands. A transaction fails with WriteConflict if a document that it writes has
been written since it began, or is being written by another transaction of this process.
"""

import threading
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from pymongo.errors import DuplicateKeyError, OperationFailure

from docstore.commands.arguments import array, integer, namespace_of, require_admin
from docstore.commands.cursors import MOST_LEFT_BEHIND, ResultStream
from docstore.commands.info import SESSION_MINUTES
from docstore.commands.parameters import parameters_of
from docstore.commands.roles import Permit
from docstore.commands.writes import write_error
from docstore.crud.rewrites import note_emptied
from docstore.crud.settings import Settings, settings_of
from docstore.crud.write import Writer
from docstore.errors import Code, failure
from docstore.pipeline.targets import nested_stages, targets
from docstore.storage import LoggedWrite, Namespace, Store, Table, Transaction, Workspace
from docstore.values import clock
from docstore.values.codec import Document
from docstore.values.order import sort_key

FIELDS = {"txnNumber", "autocommit", "startTransaction"}
TRANSIENT = "TransientTransactionError"

_READS = {"find", "aggregate", "distinct"}
_BATCHES = {"insert", "update", "delete", "bulkWrite"}
_WRITES = {*_BATCHES, "findAndModify", "findandmodify", "create", "createIndexes"}
_OF_CURSORS = {"getMore", "killCursors"}
_BARRED_STAGES = {"$out", "$merge", "$unionWith", "$collStats", "$indexStats"}
_ENDINGS = {"commitTransaction", "abortTransaction"}

Reply = Document | ResultStream
ReplyHandler = Callable[[Store, str, Document], Reply]


class _SessionTransaction:
    """A session's latest transaction. It has a workspace for as long as it is open."""

    def __init__(self, store: Store, number: int) -> None:
        self.number = number
        self.is_committed = False
        self.permit = Permit()
        self.claims: set[tuple[Namespace, bytes]] = set()  # The documents that it has written.
        self.began = clock.real_monotonic()
        # The last thread to use it. A connection's thread ends when its client leaves.
        self.thread = threading.current_thread()
        self.lock = threading.RLock()
        self.workspace: Workspace | None = Workspace(store)
        self._timer = threading.Timer(parameters_of(store)["transactionLifetimeLimitSeconds"], self.end)
        self._timer.daemon = True
        self._timer.start()

    def open_workspace(self) -> Workspace:
        if self.is_committed:
            raise failure(Code.TransactionCommitted, f"Transaction {self.number} has been committed")
        if self.workspace is None:
            raise _transient(Code.NoSuchTransaction, f"Transaction {self.number} has been aborted")
        return self.workspace

    def end(self) -> None:
        with self.lock:
            workspace, self.workspace, self.claims = self.workspace, None, set()
            self._timer.cancel()
            if workspace:
                workspace.release()


_Sessions = dict[bytes, _SessionTransaction]


def run(handler: ReplyHandler, options: Document, store: Store, db: str, command: Document) -> Reply:
    """Run a command in the transaction that its `options`, the fields that every command takes, name."""
    name = next(iter(command))
    _check_allowed(name, options)
    current = _current(store, options)
    with current.lock:
        if name in _ENDINGS:
            require_admin(db, command)
            return _commit(store, current) if name == "commitTransaction" else _abort(current)
        workspace = current.open_workspace()
        if name in _OF_CURSORS:
            return handler(store, db, command)
        current.thread = threading.current_thread()
        try:
            return _run_inside(handler, store, current, workspace, db, command)
        except BaseException:
            current.end()
            raise


def _check_allowed(name: str, options: Document) -> None:
    if options.get("autocommit") is not False:
        message = "a txnNumber needs autocommit: false, since docstore has no retryable writes"
        raise failure(Code.IllegalOperation, message)
    if "lsid" not in options or "txnNumber" not in options:
        raise failure(Code.InvalidOptions, "a transaction needs a session's lsid and a txnNumber")
    if name not in _READS | _WRITES | _OF_CURSORS | _ENDINGS:
        raise _unsupported(f"Cannot run '{name}' in a multi-document transaction")
    if "writeConcern" in options and name not in _ENDINGS:
        raise failure(Code.InvalidOptions, "writeConcern is not allowed within a multi-statement transaction")
    if "readConcern" in options and not options.get("startTransaction"):
        raise failure(
            Code.InvalidOptions, "Only the first command in a transaction may specify a readConcern"
        )
    if (level := options.get("readConcern", {}).get("level")) in ("available", "linearizable"):
        message = f"the readConcern level of a transaction is local, majority or snapshot, not {level}"
        raise failure(Code.InvalidOptions, message)


def permit_of(store: Store, command: Document) -> Permit:
    """The permit of the transaction that a command is part of, or an empty one."""
    is_part = "lsid" in command and "txnNumber" in command
    latest = _sessions(store).get(sort_key(command["lsid"])) if is_part else None
    return latest.permit if latest else Permit()


def _sessions(store: Store) -> _Sessions:
    sessions: _Sessions = store.local.setdefault("sessions", fresh := _Sessions())
    if sessions is fresh:
        store.before_close.append(lambda: _end_each(sessions, list(sessions)))
    return sessions


def _current(store: Store, options: Document) -> _SessionTransaction:
    sessions, session = _sessions(store), sort_key(options["lsid"])
    number, latest = integer("txnNumber", options["txnNumber"]), sessions.get(session)
    if latest and latest.number > number:
        raise failure(Code.TransactionTooOld, f"transaction {latest.number} has begun since {number}")
    if options.get("startTransaction"):
        _end_each(sessions, [session])
        _clear_away(sessions)
        latest = sessions[session] = _SessionTransaction(store, number)
    if latest is None or latest.number != number:
        raise _transient(Code.NoSuchTransaction, f"Transaction {number} has not been started")
    return latest


def _clear_away(sessions: _Sessions) -> None:
    """End old sessions and abandoned transactions, whose snapshots hold file descriptors."""
    known, expiry = list(sessions.items()), clock.real_monotonic() - SESSION_MINUTES * 60
    left = [each for _, each in known if each.workspace and not each.thread.is_alive()]
    for transaction in left[:-MOST_LEFT_BEHIND]:
        transaction.end()
    _end_each(sessions, [id for id, each in known if not each.workspace and each.began < expiry])


def _run_inside(
    handler: ReplyHandler,
    store: Store,
    current: _SessionTransaction,
    workspace: Workspace,
    db: str,
    command: Document,
) -> Reply:
    name, logged = next(iter(command)), len(workspace.log)
    _check_command(workspace, db, command)
    reply = handler(workspace, db, {**command, "ordered": True} if name in _BATCHES else command)
    if isinstance(reply, ResultStream):
        return reply
    if reply.get("writeErrors") or reply.get("nErrors"):
        current.end()
    elif name == "createIndexes" and reply["numIndexesAfter"] > reply["numIndexesBefore"]:
        namespace = namespace_of(db, command)
        if workspace.originals()[namespace] or any(write.namespace == namespace for write in workspace.log):
            raise _unsupported(
                f"Cannot create new indexes on existing collection {namespace} in a transaction"
            )
    elif writes := workspace.log[logged:]:
        if refusal := _refusal(workspace, writes):
            if name not in _BATCHES - {"bulkWrite"}:
                raise refusal
            current.end()
            return {"n": 0, "writeErrors": [write_error(0, refusal)]}
        _claim(store, current, writes)
    return reply


def _check_command(workspace: Workspace, db: str, command: Document) -> None:
    name, target = next(iter(command.items()))
    if name in _WRITES and str(target).startswith("system."):
        raise failure(50791, f"Cannot write to system collection {db}.{target} within a transaction")
    if db in ("config", "local") or target in ("system.profile", "system.views"):
        raise _unsupported(f"Cannot run command against {db}.{target} in a transaction")
    if name == "create":
        if command.get("viewOn") or command.get("timeseries"):
            raise _unsupported("Cannot create a view or a time series in a transaction")
        with workspace.read() as transaction:
            if transaction.table(namespace_of(db, command)):
                raise failure(Code.NamespaceExists, f"Collection {db}.{target} already exists")
    if command.get("explain"):
        raise _unsupported("Cannot explain a pipeline in a transaction")
    if name in _READS:
        _check_stages(workspace, db, target, command.get("pipeline"))


def _check_stages(workspace: Workspace, db: str, source: Any, pipeline: Any) -> None:
    """Refuse a barred stage, in the pipeline or in any view that it reads."""
    for stage, _ in nested_stages(pipeline):
        if stage in _BARRED_STAGES:
            raise _unsupported(f"{stage} cannot be used in a transaction")
    for name in {str(source), *(str(target.name) for target in targets(db, pipeline))}:
        with workspace.read() as transaction:
            settings = settings_of(transaction.table(Namespace(db, name)))
        if settings.kind == "view":
            _check_stages(workspace, db, settings.options["viewOn"], settings.options["pipeline"])


def _refusal(workspace: Workspace, writes: list[LoggedWrite]) -> OperationFailure | None:
    with workspace.read() as transaction:
        for namespace in {write.namespace for write in writes}:
            table = transaction.table(namespace)
            if table and ((settings := settings_of(table)).is_capped or settings.time_field):
                return _unsupported(f"Cannot write to {namespace}, capped or a time series, in a transaction")
    return None


def _claim(store: Store, current: _SessionTransaction, writes: list[LoggedWrite]) -> None:
    """Report a write conflict now, as MongoDB does. A client that has left conflicts with nobody."""
    first = _first_writes(writes)
    new = first.keys() - current.claims
    with store.read() as transaction:
        _check_not_overtaken(current.open_workspace(), transaction, [first[claim] for claim in new])
    current.claims |= new  # Claim before checking, so that of two racing writers at least one sees the other.
    for other in list(_sessions(store).values()):
        if other is not current and other.thread.is_alive() and (taken := new & other.claims):
            _conflict(f"another transaction is writing the same document of {min(taken)[0]}")


def _commit(store: Store, current: _SessionTransaction) -> Document:
    if current.is_committed:  # Drivers may ask again.
        return {}
    workspace = current.open_workspace()
    try:
        with workspace.read() as own:
            originals, written = workspace.originals(), {write.namespace for write in workspace.log}
            tables = [
                table
                for name, id in originals.items()
                if not id or name in written or name in workspace.emptied
                if (table := own.table(name))
            ]
        workspace.release()
        if tables:
            with store.write() as transaction:
                for table in tables:
                    _prepare_table(transaction, table, originals[table.namespace])
                _check_not_overtaken(workspace, transaction, _first_writes(workspace.log).values())
                for write in workspace.log:
                    _replay(Writer(transaction, write.namespace, validate=False), write)
                for namespace in workspace.emptied:
                    note_emptied(Writer(transaction, namespace).ensure())
        current.is_committed = True
    except DuplicateKeyError as error:
        _conflict(f"a unique key has been taken since the transaction began ({error})")
    finally:
        current.end()
    return {}


def _prepare_table(transaction: Transaction, own: Table, original: int | None) -> None:
    live = transaction.table(own.namespace)
    if original and (live is None or live.id != original):
        _conflict(f"{own.namespace} has been dropped or renamed")
    if live is None:
        transaction.create(own.namespace, own.settings)
    elif not original and live.settings != own.settings and settings_of(own) != Settings():
        _conflict(f"{own.namespace} has been created with other options or indexes")


def _replay(writer: Writer, write: LoggedWrite) -> None:
    found = writer.ensure().get(write.key)
    if found is None:
        assert write.new
        writer.insert_encoded([write.key], [write.new])
    elif write.new is None:
        writer.delete(*found)
    else:
        writer.replace(*found, write.new)


def _first_writes(writes: list[LoggedWrite]) -> dict[tuple[Namespace, bytes], LoggedWrite]:
    return {(write.namespace, write.key): write for write in reversed(writes)}


def _check_not_overtaken(workspace: Workspace, live: Transaction, writes: Iterable[LoggedWrite]) -> None:
    if write := workspace.overtaken(live, writes):
        _conflict(f"a document of {write.namespace} has changed since the transaction began")


def _abort(current: _SessionTransaction) -> Document:
    current.open_workspace()
    current.end()
    return {}


def without_transaction(store: Store, db: str, command: Document) -> Document:
    """Refuse a `commitTransaction` or `abortTransaction` that names no transaction."""
    raise failure(Code.InvalidOptions, f"{next(iter(command))} must be run within a transaction")


def end_sessions(store: Store, db: str, command: Document) -> Document:
    """Abort the sessions' transactions. For `killAllSessions`, an empty list means all."""
    name, listed = next(iter(command.items()))
    sessions = _sessions(store)
    is_all = name == "killAllSessions" and not listed
    _end_each(sessions, list(sessions) if is_all else list(map(sort_key, array(name, listed))))
    return {}


def _end_each(sessions: _Sessions, ids: list[bytes]) -> None:
    for id in ids:
        if latest := sessions.pop(id, None):
            latest.end()


def _conflict(cause: str) -> NoReturn:
    raise _transient(Code.WriteConflict, f"Write conflict: {cause}. Please retry the transaction")


def _transient(code: int, message: str) -> OperationFailure:
    return failure(code, message, errorLabels=[TRANSIENT])


def _unsupported(message: str) -> OperationFailure:
    return failure(Code.OperationNotSupportedInTransaction, message)
