"""The values in a database's `system.js`, which are globals in mapReduce and `$where`."""

from bson import Code as Script

from docstore.errors import failure
from docstore.storage import Namespace, Transaction
from docstore.values import codec
from docstore.values.codec import Document


def saved_functions(transaction: Transaction, db: str) -> Document:
    """The values in `system.js`, by name. As in MongoDB, code that does not compile is left out."""
    from docstore.javascript.syntax import parse

    table, saved = transaction.table(Namespace(db, "system.js")), {}
    for _, body in table.rows() if table else ():
        document = codec.decode(body)
        name, value = document["_id"], document.get("value")
        if not isinstance(name, str):
            raise failure(10209, f"the _id of a document in system.js must be a name, not {name!r}")
        if "value" not in document:
            raise failure(10210, f"the document {name!r} in system.js needs a field named value")
        if isinstance(value, Script) and value.scope is not None:
            raise failure(4546000, f"the code of {name!r} in system.js cannot have a scope")
        if not isinstance(value, Script) or parse(value):
            saved[name] = value
    return saved
