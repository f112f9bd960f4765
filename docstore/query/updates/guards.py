"""The top-level fields that update operators may not write."""

import bson

from docstore.errors import Code, failure
from docstore.query.updates.fields import FieldChange
from docstore.query.updates.place import FieldPlace
from docstore.values.codec import Document
from docstore.values.types import DBREF_FIELDS, MISSING


def keeping_id(change: FieldChange) -> FieldChange:
    """Wrap a change so that it fails if it alters `_id`, even in type alone, as from 1 to 1.0."""

    def guarded(place: FieldPlace) -> None:
        document = place.root().value
        before = _id_bytes(document)
        change(place)
        if before and _id_bytes(document) != before:
            raise failure(Code.ImmutableField, "an update cannot change or remove _id")

    return guarded


def _id_bytes(document: Document) -> bytes | None:
    return bson.encode({"_id": document["_id"]}) if "_id" in document else None


def refusing_field(field: str, change: FieldChange) -> FieldChange:
    """Wrap a change so that it fails if it sets `field`, a top-level name that starts with $.

    Such a field can still be removed, or changed inside.
    """

    def guarded(place: FieldPlace) -> None:
        document = place.root().value
        before = document.get(field, MISSING)
        change(place)
        if document.get(field, before) is not before:
            code = 55 if field in DBREF_FIELDS else Code.DollarPrefixedFieldName
            raise failure(code, f"an update cannot write the top-level field {field!r}, which starts with $")

    return guarded
