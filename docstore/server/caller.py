"""Who is on the other end of a connection, and the commands that ask or change that."""

from collections.abc import Callable
from itertools import count

from pymongo.errors import OperationFailure

from docstore import commands
from docstore.commands import scram, stable_api, users
from docstore.commands.expiry import sweep_if_due
from docstore.errors import Code, failure
from docstore.server import access
from docstore.storage import Store
from docstore.values.codec import Document

_CONVERSATION = 1  # A connection has one login under way at a time.
_connection_ids = count(1)


class Caller:
    """The client on one connection.

    A trusted caller may do anything. Any other may do what the roles of its login allow.
    """

    def __init__(self, store: Store, address: str, is_trusted: bool) -> None:
        self.address = address
        self._id = next(_connection_ids)
        self._store = store
        self._is_trusted = is_trusted
        self._login: Document | None = None
        self._attempt: tuple[scram.Exchange, Document] | None = None
        self._skips_empty_step = False

    @property
    def is_admitted(self) -> bool:
        """Whether it may send more than a handshake and a login."""
        return self._is_trusted or self._login is not None

    def run(self, db: str, command: Document) -> Document:
        name = next(iter(command), "")
        if name in _OWN_COMMANDS:
            stable_api.check(command)
            return {**_OWN_COMMANDS[name](self, db, command), "ok": 1.0}
        if name in access.OPEN_TO_ALL:
            reply = commands.run(self._store, db, command)
            return reply | {"connectionId": self._id} if "connectionId" in reply else reply
        if self._is_trusted:
            sweep_if_due(self._store)
            return commands.run(self._store, db, command)
        if (user := self._user()) is None:
            raise needs_login(f"Command {name}")
        return access.run_as(user, self._store, db, command)

    def _user(self) -> Document | None:
        """The record of the user who has logged in, or None.

        It is read for each command, so that a change of roles or a dropped user acts at once.
        """
        if self._login is None:
            return None
        user = users.find_user(self._store, self._login["db"], self._login["user"])
        return user if user and user.get("userId") == self._login.get("userId") else None

    def _start_login(self, db: str, command: Document) -> Document:
        self._attempt = None
        if command.get("mechanism") != scram.MECHANISM:
            raise scram.refusal(f" docstore's only mechanism is {scram.MECHANISM}.")
        exchange = scram.Exchange(command.get("payload"))
        user = users.find_user(self._store, db, exchange.user)
        if user is None or scram.MECHANISM not in user.get("credentials", {}):
            raise scram.refusal()
        self._attempt = exchange, user
        self._skips_empty_step = command.get("options") == {"skipEmptyExchange": True}
        return _step(exchange.challenge(user["credentials"][scram.MECHANISM]), False)

    def _continue_login(self, db: str, command: Document) -> Document:
        attempt, self._attempt = self._attempt, None
        if attempt is None:
            if self._login is None or command.get("payload"):
                raise scram.refusal()
            return _step(b"", True)  # Older drivers end with an empty step.
        exchange, user = attempt
        signature = exchange.verify(command.get("payload"))
        self._login = user
        return _step(signature, self._skips_empty_step)

    def _log_out(self, db: str, command: Document) -> Document:
        self._login = None
        return {}

    def _status(self, db: str, command: Document) -> Document:
        user = self._user()
        names = [{"user": user["user"], "db": user["db"]}] if user else []
        roles = user["roles"] if user else []
        return {"authInfo": {"authenticatedUsers": names, "authenticatedUserRoles": roles}}


def needs_login(request: str) -> OperationFailure:
    rule = "without a login, docstore admits only the operating-system user who runs the server"
    return failure(Code.Unauthorized, f"{request} requires authentication: {rule}")


def _step(payload: bytes, is_done: bool) -> Document:
    return {"conversationId": _CONVERSATION, "done": is_done, "payload": payload}


_OWN_COMMANDS: dict[str, Callable[[Caller, str, Document], Document]] = {
    "saslStart": Caller._start_login,
    "saslContinue": Caller._continue_login,
    "logout": Caller._log_out,
    "connectionStatus": Caller._status,
    "whatsmyuri": lambda caller, db, command: {"you": caller.address},
}
