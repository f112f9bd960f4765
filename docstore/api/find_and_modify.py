"""A collection's methods that change one document and give it back, in one atomic step."""

from collections.abc import Sequence
from typing import Any

from pymongo import ReturnDocument, common
from pymongo.write_concern import validate_boolean

from docstore.api.handle import CollectionHandle
from docstore.api.session import Session
from docstore.api.translate import Keys, Spec, presented


class FindAndModifyMethods(CollectionHandle):
    def find_one_and_delete(
        self,
        filter: Spec,
        projection: Any = None,
        sort: Keys | None = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Spec | None = None,
        comment: Any = None,
        **kwargs: Any,
    ) -> Any:
        return self._find_and_modify(
            filter, session, remove=True, fields=projection, sort=sort, hint=hint, let=let, **kwargs
        )

    def find_one_and_replace(
        self,
        filter: Spec,
        replacement: Spec,
        projection: Any = None,
        sort: Keys | None = None,
        upsert: bool = False,
        return_document: bool = ReturnDocument.BEFORE,
        hint: Keys | None = None,
        session: Session = None,
        let: Spec | None = None,
        comment: Any = None,
        **kwargs: Any,
    ) -> Any:
        common.validate_ok_for_replace(replacement)
        kwargs = {"update": replacement, "upsert": upsert, "new": return_document, **kwargs}
        return self._find_and_modify(
            filter, session, fields=projection, sort=sort, hint=hint, let=let, **kwargs
        )

    def find_one_and_update(
        self,
        filter: Spec,
        update: Any,
        projection: Any = None,
        sort: Keys | None = None,
        upsert: bool = False,
        return_document: bool = ReturnDocument.BEFORE,
        array_filters: Sequence[Spec] | None = None,
        hint: Keys | None = None,
        session: Session = None,
        let: Spec | None = None,
        comment: Any = None,
        **kwargs: Any,
    ) -> Any:
        common.validate_ok_for_update(update)
        if common.validate_list_or_none("array_filters", array_filters) is not None:
            kwargs["arrayFilters"] = array_filters
        kwargs = {"update": update, "upsert": upsert, "new": return_document, **kwargs}
        return self._find_and_modify(
            filter, session, fields=projection, sort=sort, hint=hint, let=let, **kwargs
        )

    def _find_and_modify(self, filter: Spec, session: Session, /, **options: Any) -> Any:
        common.validate_is_mapping("filter", filter)
        validate_boolean("return_document", options.get("new", False))
        reply = self._write("findAndModify", session, query=filter, **options)
        return None if reply["value"] is None else presented(reply["value"], self.codec_options)
