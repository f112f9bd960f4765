"""Sessions. Every read already sees every earlier write, so a session has nothing to track."""

import uuid
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from bson import Binary, Timestamp
from pymongo.errors import InvalidOperation

from docstore.errors import unsupported

if TYPE_CHECKING:
    from docstore.api.client import MongoClient


class SessionOptions(NamedTuple):
    causal_consistency: bool
    default_transaction_options: Any
    snapshot: bool


class ClientSession:
    in_transaction = False
    cluster_time = None
    operation_time = None

    def __init__(self, client: "MongoClient", options: SessionOptions) -> None:
        if options.snapshot:
            raise unsupported("snapshot sessions")
        self.client = client
        self.options = options
        self.session_id = {"id": Binary.from_uuid(uuid.uuid4())}
        self.has_ended = False

    def end_session(self) -> None:
        self.has_ended = True

    def advance_cluster_time(self, cluster_time: Any) -> None:
        """There is one copy of the data, so no session lags behind another."""

    def advance_operation_time(self, operation_time: Timestamp) -> None:
        """There is one copy of the data, so no session lags behind another."""

    def start_transaction(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise unsupported("transactions")

    with_transaction = start_transaction

    def commit_transaction(self) -> NoReturn:
        raise InvalidOperation("no transaction was started: docstore does not support transactions")

    abort_transaction = commit_transaction

    def __enter__(self) -> "ClientSession":
        return self

    def __exit__(self, *error: object) -> None:
        self.end_session()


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
