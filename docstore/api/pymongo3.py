"""`map_reduce` and `inline_map_reduce`, which PyMongo 4 removed."""

from collections.abc import Mapping
from typing import Any

from docstore.api.map_reduce import MapReduceResult
from docstore.mapreduce.spec import Function
from docstore.values.codec import Document


class PyMongo3Methods:
    """A base of docstore's collections and of wrapped ones."""

    def _run_in_session(
        self, session: Any, map: Function, reduce: Function, out: Document, options: Document
    ) -> MapReduceResult:
        raise NotImplementedError

    def map_reduce(
        self,
        map: Function,
        reduce: Function,
        out: str | Mapping[str, Any],
        full_response: bool = False,
        session: Any = None,
        **kwargs: Any,
    ) -> Any:
        """PyMongo 3's method: the output collection, or the whole reply if asked for or if inline."""
        if not isinstance(out, str | Mapping):
            raise TypeError(f"out must be a collection's name or a mapping, not {type(out).__name__}")
        result = self._run_in_session(session, map, reduce, {"out": out}, kwargs)
        return result.reply() if full_response or result.collection is None else result.collection

    def inline_map_reduce(
        self, map: Function, reduce: Function, full_response: bool = False, session: Any = None, **kwargs: Any
    ) -> Any:
        """PyMongo 3's method: the list of rows, or the whole reply."""
        result = self._run_in_session(session, map, reduce, {"out": {"inline": 1}}, kwargs)
        return result.reply() if full_response else result.results
