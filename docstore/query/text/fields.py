"""The strings that a text index covers in a document, and the score that they give each term."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pymongo.errors import OperationFailure

from docstore.errors import failure
from docstore.query.text.languages import Language, language_named
from docstore.values.codec import Document
from docstore.values.types import as_document

WILDCARD = "$**"


class Passage(NamedTuple):
    text: str
    language: Language
    weight: int


class TextFields:
    def __init__(self, spec: Document) -> None:
        """`spec` is the index as `listIndexes` shows it."""
        self.language = Language("none")
        with suppress(OperationFailure):  # An older store may have an index with an unknown language.
            self.language = language_named(spec["default_language"])
        self._weights: dict[str, int] = spec["weights"]
        self._override: str = spec["language_override"]
        self._takes_all = WILDCARD in self._weights

    def passages(self, document: Document) -> list[Passage]:
        """The document's indexed strings. Raises if it or a subdocument names an unknown language."""
        return list(self._in_document(document, "", self.language))

    def _in_document(self, fields: Document, prefix: str, language: Language) -> Iterator[Passage]:
        if self._override in fields:
            if type(name := fields[self._override]) is not str:
                raise failure(17261, f"the field {self._override!r} must name a language, but it is {name!r}")
            language = language_named(name, 17262)
        for name, value in fields.items():
            if not (self._takes_all and name == self._override):
                yield from self._in_value(value, prefix + name, language)

    def _in_value(self, value: Any, path: str, language: Language) -> Iterator[Passage]:
        if type(value) is str:
            if self._takes_all or path in self._weights:
                yield Passage(value, language, self._weights.get(path, 1))
        elif type(value) is list:
            for item in value:
                if self._takes_all or type(item) is not list:
                    yield from self._in_value(item, path, language)
        elif (fields := as_document(value)) and (
            self._takes_all or any(weighted.startswith(f"{path}.") for weighted in self._weights)
        ):
            yield from self._in_document(fields, f"{path}.", language)


def term_scores(passages: list[Passage]) -> dict[str, float]:
    """MongoDB's score for each term in the passages.

    Each repeat of a term adds half as much as the one before, and a term counts for more in a shorter text.
    """
    scores: dict[str, float] = {}
    for text, language, weight in passages:
        counts = Counter(language.terms(text))
        total = counts.total()
        for term, count in counts.items():
            frequency, share = 2 - 0.5 ** (count - 1), 0.5 * count / total + 0.5
            bonus = 1.1 if text.encode().lower() == term.encode() else 1  # The text is just this term.
            scores[term] = scores.get(term, 0) + weight * frequency * share * bonus
    return scores
