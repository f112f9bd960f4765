"""The mongo shell's spellings of a collection's methods. Options come as a document, as keywords, or both."""

from collections.abc import Mapping, Sequence
from typing import Any

import pymongo
from pymongo import ReturnDocument

from docstore.api.indexes import IndexMethods
from docstore.api.shell_results import with_shell_names
from docstore.api.translate import Fields, Keys, presented
from docstore.api.writes import WriteMethods

_PYTHON_NAMES = {
    "arrayFilters": "array_filters",
    "bypassDocumentValidation": "bypass_document_validation",
    "returnDocument": "return_document",
    "returnNewDocument": "return_document",
}
_RETURNED = {"before": ReturnDocument.BEFORE, "after": ReturnDocument.AFTER}
_REQUESTS = {
    "insertOne": pymongo.InsertOne,
    "replaceOne": pymongo.ReplaceOne,
    "updateOne": pymongo.UpdateOne,
    "updateMany": pymongo.UpdateMany,
    "deleteOne": pymongo.DeleteOne,
    "deleteMany": pymongo.DeleteMany,
}

Options = Fields | None


def _keywords(options: Options, more: Fields) -> dict[str, Any]:
    """The shell's options under PyMongo's names."""
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must be a mapping, not {options!r}")
    keywords = {_PYTHON_NAMES.get(name, name): value for name, value in {**(options or {}), **more}.items()}
    if keywords.get("return_document") in _RETURNED:
        keywords["return_document"] = _RETURNED[keywords["return_document"]]
    return keywords


class ShellSpellings(WriteMethods, IndexMethods):
    """A part of `Collection`. Each method translates its options, and calls PyMongo's spelling."""

    def _call(self, method: str, arguments: list[Any], options: Options, more: Fields) -> Any:
        """Call the PyMongo method of this name, under the write concern of the options if they have one."""
        keywords = _keywords(options, more)
        collection: Any = self
        if concern := keywords.pop("writeConcern", None):
            collection = collection.with_options(write_concern=pymongo.WriteConcern(**concern))
        return getattr(collection, method)(*arguments, **keywords)

    def insert(self, documents: Any, options: Options = None, **more: Any) -> Any:
        """Insert one document, or many."""
        if isinstance(documents, Mapping):
            keywords = _keywords(options, more)
            keywords.pop("ordered", None)
            return self.insertOne(documents, keywords)
        return self.insertMany(documents, options, **more)

    def insertOne(self, document: Any, options: Options = None, **more: Any) -> Any:
        """The shell's `insert_one`."""
        return with_shell_names(self._call("insert_one", [document], options, more))

    def insertMany(self, documents: Any, options: Options = None, **more: Any) -> Any:
        """The shell's `insert_many`."""
        return with_shell_names(self._call("insert_many", [documents], options, more))

    def save(self, document: Any, options: Options = None, **more: Any) -> Any:
        """Insert the document, or replace the one with its `_id`."""
        if "_id" not in document:
            return self.insertOne(document, options, **more)
        return self.replaceOne({"_id": {"$eq": document["_id"]}}, document, options, upsert=True, **more)

    def update(
        self, query: Fields, update: Any, options: Options | bool = None, multi: bool = False, **more: Any
    ) -> Any:
        """Apply operators, a pipeline or a replacement. The third argument may also be the flag `upsert`."""
        keywords = _keywords({"upsert": options} if isinstance(options, bool) else options, more)
        if keywords.pop("multi", multi):
            return self.updateMany(query, update, keywords)
        if isinstance(update, Mapping) and not next(iter(update), "").startswith("$"):
            return self.replaceOne(query, update, keywords)
        return self.updateOne(query, update, keywords)

    def updateOne(self, filter: Fields, update: Any, options: Options = None, **more: Any) -> Any:
        """The shell's `update_one`."""
        return with_shell_names(self._call("update_one", [filter, update], options, more))

    def updateMany(self, filter: Fields, update: Any, options: Options = None, **more: Any) -> Any:
        """The shell's `update_many`."""
        return with_shell_names(self._call("update_many", [filter, update], options, more))

    def replaceOne(self, filter: Fields, replacement: Fields, options: Options = None, **more: Any) -> Any:
        """The shell's `replace_one`."""
        return with_shell_names(self._call("replace_one", [filter, replacement], options, more))

    def remove(self, query: Fields, options: Options | bool = None, **more: Any) -> Any:
        """Delete every match, unless the second argument is, or holds, `justOne`."""
        keywords = _keywords({"justOne": options} if isinstance(options, int) else options, more)
        return (self.deleteOne if keywords.pop("justOne", False) else self.deleteMany)(query, keywords)

    def deleteOne(self, filter: Fields, options: Options = None, **more: Any) -> Any:
        """The shell's `delete_one`."""
        return with_shell_names(self._call("delete_one", [filter], options, more))

    def deleteMany(self, filter: Fields, options: Options = None, **more: Any) -> Any:
        """The shell's `delete_many`."""
        return with_shell_names(self._call("delete_many", [filter], options, more))

    def bulkWrite(self, operations: Sequence[Any], options: Options = None, **more: Any) -> Any:
        """Operations are documents such as `{"insertOne": {"document": ...}}`, or PyMongo's requests."""
        requests = [_request(each) if isinstance(each, Mapping) else each for each in operations]
        return with_shell_names(self._call("bulk_write", [requests], options, more))

    def findOne(self, query: Any = None, projection: Any = None, options: Options = None, **more: Any) -> Any:
        """The shell's `find_one`."""
        return self._call("find_one", [query, projection], options, more)

    def findAndModify(self, options: Options = None, **more: Any) -> Any:
        """The options are those of the command: `query`, `update` or `remove`, `new`, `sort`, `fields`..."""
        fields = {**(options or {}), **more}
        return self._find_and_modify(fields.pop("query", {}), fields.pop("session", None), **fields)

    def findOneAndUpdate(self, filter: Fields, update: Any, options: Options = None, **more: Any) -> Any:
        """The shell's `find_one_and_update`."""
        return self._call("find_one_and_update", [filter, update], options, more)

    def findOneAndReplace(
        self, filter: Fields, replacement: Fields, options: Options = None, **more: Any
    ) -> Any:
        """The shell's `find_one_and_replace`."""
        return self._call("find_one_and_replace", [filter, replacement], options, more)

    def findOneAndDelete(self, filter: Fields, options: Options = None, **more: Any) -> Any:
        """The shell's `find_one_and_delete`."""
        return self._call("find_one_and_delete", [filter], options, more)

    def countDocuments(self, query: Fields | None = None, options: Options = None, **more: Any) -> int:
        """The shell's `count_documents`. With no query, it counts them all."""
        return int(self._call("count_documents", [{} if query is None else query], options, more))

    count = countDocuments

    def estimatedDocumentCount(self, options: Options = None, **more: Any) -> int:
        """The shell's `estimated_document_count`."""
        return int(self._call("estimated_document_count", [], options, more))

    def createIndex(self, keys: Keys, options: Options = None, **more: Any) -> str:
        """The shell's `create_index`."""
        return str(self._call("create_index", [keys], options, more))

    ensureIndex = createIndex

    def createIndexes(self, patterns: Sequence[Keys], options: Options = None, **more: Any) -> list[str]:
        """`createIndex` for each of several key patterns, with the same options."""
        return self.create_indexes(
            [pymongo.IndexModel(keys, **_keywords(options, more)) for keys in patterns]
        )

    def getIndexes(self) -> list[dict[str, Any]]:
        """The shell's `list_indexes`, as a list."""
        options = self.codec_options
        return [presented(spec, options) for spec in self.list_indexes()]

    def dropIndex(self, index: Keys) -> None:
        """The shell's `drop_index`."""
        self.drop_index(index)

    def dropIndexes(self, indexes: str | Fields | list[str] = "*") -> None:
        """Remove one index, a list of them, or all but that of `_id`."""
        for index in indexes if isinstance(indexes, list) else [indexes]:
            self.drop_index(index)

    def renameCollection(self, target: str, dropTarget: bool = False) -> Any:
        """The shell's `rename`."""
        return self._call("rename", [target], None, {"dropTarget": dropTarget})

    def getName(self) -> str:
        """The shell's `name`."""
        return self.name

    def getFullName(self) -> str:
        """The shell's `full_name`."""
        return self.full_name


def _request(operation: Fields) -> Any:
    if len(operation) != 1 or (name := next(iter(operation))) not in _REQUESTS:
        raise ValueError(
            f"an operation has one field, out of {', '.join(_REQUESTS)}, and this is {operation!r}"
        )
    return _REQUESTS[name](**_keywords(operation[name], {}))
