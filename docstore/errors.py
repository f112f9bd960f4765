"""docstore's exceptions and warnings. All errors descend from PyMongo's, so existing handlers catch them."""

import sys
import warnings
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from pymongo.errors import DuplicateKeyError, ExecutionTimeout, OperationFailure, PyMongoError


class Code(IntEnum):
    """MongoDB's named error codes, spelt as in a reply's `codeName`. Its other codes have only a number."""

    InternalError = 1
    BadValue = 2
    NoSuchKey = 4
    GraphContainsCycle = 5
    UnknownError = 8
    FailedToParse = 9
    UserNotFound = 11
    Unauthorized = 13
    TypeMismatch = 14
    Overflow = 15
    InvalidLength = 16
    AuthenticationFailed = 18
    IllegalOperation = 20
    InvalidBSON = 22
    NamespaceNotFound = 26
    IndexNotFound = 27
    PathNotViable = 28
    RoleNotFound = 31
    ConflictingUpdateOperators = 40
    CursorNotFound = 43
    NamespaceExists = 48
    MaxTimeMSExpired = 50
    DollarPrefixedFieldName = 52
    InvalidIdField = 53
    NotSingleValueField = 54
    EmptyFieldName = 56
    CommandNotFound = 59
    ImmutableField = 66
    CannotCreateIndex = 67
    InvalidOptions = 72
    InvalidNamespace = 73
    IndexOptionsConflict = 85
    IndexKeySpecsConflict = 86
    WriteConflict = 112
    CommandNotSupported = 115
    DocumentValidationFailure = 121
    JSInterpreterFailure = 139
    ExceededMemoryLimit = 146
    ViewDepthLimitExceeded = 165
    CommandNotSupportedOnView = 166
    OptionNotSupportedOnView = 167
    InvalidPipelineOperator = 168
    CannotIndexParallelArrays = 171
    InvalidIndexSpecificationOption = 197
    QueryFeatureNotAllowed = 224
    TransactionTooOld = 225
    ConversionFailure = 241
    NoSuchTransaction = 251
    TransactionCommitted = 256
    OperationNotSupportedInTransaction = 263
    APIVersionError = 322
    APIStrictError = 323
    NoQueryExecutionPlans = 291
    BSONObjectTooLarge = 10334
    DuplicateKey = 11000
    Interrupted = 11601
    OutOfDiskSpace = 14031
    IDLFailedToParse = 40414
    IDLUnknownField = 40415


class StoreError(OperationFailure):
    """The store cannot be opened, read or written."""


class MapReduceError(OperationFailure):
    """A map, reduce or finalize function failed, or the job cannot run as asked."""

    attempts: Sequence[dict[str, Any]] = ()  # What went wrong each time that the failing batch ran.

    def _render_traceback_(self) -> list[str]:
        """What IPython shows. The message has the user's own frames already."""
        return f"MapReduceError: {self}".splitlines()


class FileError(PyMongoError, ValueError):
    """A file's content cannot be loaded or exported."""


class LoadWarning(UserWarning):
    """A load left something out: malformed lines, or content that the collection already holds."""


class TotalsWarning(UserWarning):
    """A run of kept totals left documents uncounted: they were deleted first, or came from half a line."""


_CODE_NAMES = {code.value: code.name for code in Code}
_CLASSES: dict[int, type[OperationFailure]] = {
    Code.DuplicateKey: DuplicateKeyError,
    Code.MaxTimeMSExpired: ExecutionTimeout,
}


def failure(
    code: int, message: str, kind: type[OperationFailure] | None = None, **details: Any
) -> OperationFailure:
    """The exception that PyMongo raises for this code. Its `details` are MongoDB's error reply."""
    code = int(code)
    name = _CODE_NAMES.get(code, f"Location{code}")
    reply = {"ok": 0.0, "errmsg": message, "code": code, "codeName": name, **details}
    error = (kind or _CLASSES.get(code, OperationFailure))(message, code, reply)
    # PyMongo's constructor appends the whole reply to the text, which only repeats the message.
    error.args = (message,)
    return error


def warn(message: str, category: type[Warning]) -> None:
    """Warn, and name the user's line as the source, however deep inside docstore the cause was found."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "docstore":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def unsupported(feature: str) -> OperationFailure:
    """The error for a feature of MongoDB that docstore lacks."""
    return failure(Code.CommandNotSupported, f"docstore does not support {feature}")
