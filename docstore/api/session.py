"""Sessions. Every read already sees every earlier write, so a session tracks only its transaction."""

import random
import time
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from bson import Binary, Int64, Timestamp
from pymongo import WriteConcern
from pymongo.client_session import TransactionOptions  # type: ignore[attr-defined,unused-ignore]
from pymongo.errors import ConfigurationError, InvalidOperation, OperationFailure, PyMongoError
from pymongo.read_concern import ReadConcern

from docstore import commands
from docstore.commands.transactions import TRANSIENT, end_sessions
from docstore.errors import unsupported
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.api.client import MongoClient

Result = TypeVar("Result")

_RETRY_SECONDS = 120
_LONGEST_PAUSE_SECONDS = 0.1


class SessionOptions(NamedTuple):
    causal_consistency: bool
    default_transaction_options: TransactionOptions | None
    snapshot: bool


class ClientSession:
    """What `start_session` gives. Pass it as `session=` to each operation of a transaction."""

    cluster_time = None
    operation_time = None

    def __init__(self, client: "MongoClient", options: SessionOptions) -> None:
        if options.snapshot:
            raise unsupported("snapshot sessions")
        self.client = client
        self.options = options
        self.session_id = {"id": Binary.from_uuid(uuid.uuid4())}
        self._state = "none"  # Then "open", and "committed" or "aborted".
        self._number = 0
        self._has_sent = False  # The store hears of a transaction with its first command.
        self._write_concern = client.write_concern
        ending = {"endSessions": [self.session_id]}
        self._end = weakref.finalize(self, end_sessions, client._open_store, "admin", ending)
        self._end.atexit = False

    @property
    def has_ended(self) -> bool:
        """Whether `end_session` has been called."""
        return not self._end.alive

    @property
    def in_transaction(self) -> bool:
        """Whether a transaction is open."""
        return self._state == "open"

    def end_session(self) -> None:
        """End it, and abort any open transaction. Dropping the session does the same."""
        self._state = "none"
        self._end()

    def advance_cluster_time(self, cluster_time: Any) -> None:
        """Does nothing: there is one copy of the data, so no session lags behind another."""

    def advance_operation_time(self, operation_time: Timestamp) -> None:
        """Does nothing: there is one copy of the data, so no session lags behind another."""

    def start_transaction(
        self,
        read_concern: ReadConcern | None = None,
        write_concern: WriteConcern | None = None,
        read_preference: Any = None,
        max_commit_time_ms: int | None = None,
    ) -> "_TransactionBlock":
        """As a context manager, it commits at the end of the block, or aborts after an exception."""
        check_session(self, self.client)
        if self.in_transaction:
            raise InvalidOperation("Transaction already in progress")
        defaults = self.options.default_transaction_options or TransactionOptions()
        given = TransactionOptions(read_concern, write_concern, read_preference, max_commit_time_ms)
        self._write_concern = given.write_concern or defaults.write_concern or self.client.write_concern
        if not self._write_concern.acknowledged:
            raise ConfigurationError("transactions do not support unacknowledged write concern")
        self._read_concern = given.read_concern or defaults.read_concern or self.client.read_concern
        self._commit_time = given.max_commit_time_ms or defaults.max_commit_time_ms or 0
        self._state, self._number, self._has_sent = "open", self._number + 1, False
        return _TransactionBlock(self)

    def commit_transaction(self) -> None:
        """Make all the transaction's writes visible at once."""
        self._check_started()
        if self._state == "aborted":
            raise InvalidOperation("Cannot call commitTransaction after calling abortTransaction")
        self._state = "committed"
        self._finish(
            "commitTransaction", writeConcern=self._write_concern.document, maxTimeMS=self._commit_time
        )

    def abort_transaction(self) -> None:
        """Discard the transaction's writes."""
        self._check_started()
        if self._state == "aborted":
            raise InvalidOperation("Cannot call abortTransaction twice")
        if self._state == "committed":
            raise InvalidOperation("Cannot call abortTransaction after calling commitTransaction")
        self._state = "aborted"
        with suppress(OperationFailure):  # An error may have aborted it already.
            self._finish("abortTransaction")

    def with_transaction(
        self,
        callback: Callable[["ClientSession"], Result],
        read_concern: ReadConcern | None = None,
        write_concern: WriteConcern | None = None,
        read_preference: Any = None,
        max_commit_time_ms: int | None = None,
    ) -> Result:
        """Call `callback(session)` in a transaction, and again after a conflict, for up to two minutes."""
        start, pause = time.monotonic(), 0.001
        while True:
            try:
                with self.start_transaction(read_concern, write_concern, read_preference, max_commit_time_ms):
                    return callback(self)
            except PyMongoError as error:
                if not error.has_error_label(TRANSIENT) or time.monotonic() - start > _RETRY_SECONDS:
                    raise
            time.sleep(random.SystemRandom().uniform(0, pause))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _check_started(self) -> None:
        check_session(self, self.client)
        if self._state == "none":
            raise InvalidOperation("No transaction started")

    def _finish(self, verb: str, **fields: Any) -> None:
        if self._has_sent:
            commands.run(self.client._store, "admin", {verb: 1, **fields, **self._transaction_fields()})

    def _transaction_fields(self) -> Document:
        start = (
            {} if self._has_sent else {"startTransaction": True, "readConcern": self._read_concern.document}
        )
        self._has_sent = True
        return {"lsid": self.session_id, "txnNumber": Int64(self._number), "autocommit": False, **start}

    def __enter__(self) -> "ClientSession":
        return self

    def __exit__(self, *error: object) -> None:
        self.end_session()


class _TransactionBlock:
    def __init__(self, session: ClientSession) -> None:
        self._session = session

    def __enter__(self) -> "_TransactionBlock":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not self._session.in_transaction:
            return
        if error is None:
            self._session.commit_transaction()
        else:
            self._session.abort_transaction()


Session = ClientSession | None


def check_session(session: Session, client: "MongoClient") -> None:
    if session is None:
        return
    if not isinstance(session, ClientSession):
        raise ValueError(f"session must come from start_session(), and it is {session!r}")
    if session.client is not client:
        raise InvalidOperation("the session belongs to another client")
    if session.has_ended:
        raise InvalidOperation("the session has ended")


def in_transaction(session: Session) -> bool:
    return isinstance(session, ClientSession) and session.in_transaction


def in_session(command: Document, session: Session, client: "MongoClient") -> Document:
    """The command, with the fields that put it in the session's transaction if there is one."""
    check_session(session, client)
    return command | session._transaction_fields() if session and session.in_transaction else command
