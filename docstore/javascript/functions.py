"""JavaScript in queries and pipelines: `$where`, `$function` and `$accumulator`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from docstore.errors import Code, failure
from docstore.javascript.context import ScriptContext, ScriptError
from docstore.javascript.fields import fields_read
from docstore.javascript.syntax import code_in, known_expressions
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.types import MISSING


class Where:
    """A `$where`, as a test of a document. `saved` has the globals from `system.js`."""

    def __init__(self, code: str, saved: Document | None = None) -> None:
        if not code:
            raise failure(Code.BadValue, "$where needs some JavaScript, and this text is empty")
        if getattr(code, "scope", None) is not None:
            raise failure(4649201, "$where takes no scope: write the values into the code, or use $expr")
        self.text, self.saved = str(code), saved or {}
        self.context = _compile("$where", code, self.saved)
        self.fields = fields_read(self.text, tuple(map(str, code_in(saved))), alias="obj")

    def __call__(self, document: Document) -> bool:
        names = self.fields
        seen = document if names is None else {name: document[name] for name in names if name in document}
        with _reporting(document):
            return bool(self.context.call("where", document=seen)[0]["matches"])


def compile_function(code: str) -> Callable[..., Any]:
    context = _compile("$function", code, {})

    def call(*values: Any) -> Any:
        with _reporting():
            _, result = context.call("call", values=[None if value is MISSING else value for value in values])
        return codec.decode(result)["value"]

    return call


def _compile(name: str, code: str, scope: Document) -> ScriptContext:
    known = known_expressions([code, *code_in(scope)])
    context = ScriptContext("compile", codec.encode(scope), name=name, text=str(code), known=known)
    with _reporting():
        context.open()
    return context


@contextmanager
def _reporting(document: Document | None = None) -> Iterator[None]:
    try:
        yield
    except ScriptError as error:
        place = f" on the document with _id {document['_id']!r}" if document and "_id" in document else ""
        raise failure(error.code, f"{error.function} failed{place}: {error}") from None
