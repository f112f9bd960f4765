"""PyMongo's result classes, with the names that the shell's results have."""

from typing import Any

from pymongo.results import BulkWriteResult, DeleteResult, InsertManyResult, InsertOneResult, UpdateResult

_PYTHON_NAMES = {
    "insertedId": "inserted_id",
    "insertedIds": "inserted_ids",
    "upsertedId": "upserted_id",
    "upsertedIds": "upserted_ids",
    **dict.fromkeys(["insertedCount", "nInserted"], "inserted_count"),
    **dict.fromkeys(["matchedCount", "nMatched"], "matched_count"),
    **dict.fromkeys(["modifiedCount", "nModified"], "modified_count"),
    **dict.fromkeys(["upsertedCount", "nUpserted"], "upserted_count"),
    **dict.fromkeys(["deletedCount", "nRemoved"], "deleted_count"),
}


class _ShellNames:
    __slots__ = ()
    __iter__ = None

    def __getattr__(self, name: str) -> Any:
        if name not in _PYTHON_NAMES:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return getattr(self, _PYTHON_NAMES[name])

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self, name)
        except AttributeError:
            raise KeyError(name) from None


class InsertedOne(InsertOneResult, _ShellNames):
    __slots__ = ()
    inserted_count = 1


class InsertedMany(InsertManyResult, _ShellNames):
    __slots__ = ()

    @property
    def inserted_count(self) -> int:
        return len(self.inserted_ids)

    def __repr__(self) -> str:
        """Short, since a notebook or a shell shows it after every insert."""
        return f"InsertedMany(nInserted={self.inserted_count})"


class Updated(UpdateResult, _ShellNames):
    __slots__ = ()

    @property
    def upserted_count(self) -> int:
        return int(self.did_upsert)


class Deleted(DeleteResult, _ShellNames):
    __slots__ = ()


class BulkWritten(BulkWriteResult, _ShellNames):
    __slots__ = ()


_SHELL_CLASSES = {kind.__bases__[0]: kind for kind in _ShellNames.__subclasses__()}


def with_shell_names(result: Any) -> Any:
    result.__class__ = _SHELL_CLASSES[type(result)]
    return result
