"""The operand of `$text`: its words and phrases, and the documents that they match."""

import re
from functools import reduce
from operator import add
from typing import Any

from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.query.text.fields import Passage, TextFields, term_scores
from docstore.query.text.languages import Language, language_named
from docstore.values.codec import Document
from docstore.values.types import MISSING, type_name

_OPTIONS = {"$search": str, "$language": str, "$caseSensitive": bool, "$diacriticSensitive": bool}
_TOKEN = re.compile('( *)([-"]|[^-" ]+)')


class TextSearch:
    """A parsed `$text`. It matches a document that has any of its words and all of its quoted phrases, and no
    word or phrase that it negates with a minus sign."""

    def __init__(self, operand: Any, index: Document | None) -> None:
        """`index` is the collection's text index. Without one, the operand is checked but cannot match."""
        options = _checked(operand)
        self.index = index
        self._fields = TextFields(index) if index else None
        default = self._fields.language.name if self._fields else "none"
        plain = language_named(options.get("$language") or default)
        self._language = Language(
            plain.name, options.get("$caseSensitive", False), options.get("$diacriticSensitive", False)
        )
        words, phrases = _split(options["$search"])
        self._scored = sorted(set(plain.terms(words[False])))
        self._wanted, self._unwanted = (set(self._language.terms(words[it])) for it in (False, True))
        self._phrases = phrases

    def matches(self, document: Document) -> bool:
        passages = self._passages(document)
        # MongoDB first finds candidates in its index, which ignores case and diacritics.
        if not any(not set(it.language.terms(it.text)).isdisjoint(self._scored) for it in passages):
            return False
        languages = [self._language._replace(name=it.language.name) for it in passages]
        texts = list(zip(languages, (it.text for it in passages), strict=True))
        terms = {term for language, text in texts for term in language.terms(text)}
        return (
            not terms.isdisjoint(self._wanted)
            and terms.isdisjoint(self._unwanted)
            and all(
                any(it.normalized(phrase) in it.normalized(text) for it, text in texts) != is_negated
                for phrase, is_negated in self._phrases
            )
        )

    def score(self, document: Document) -> Any:
        """The document's `textScore`. It is MISSING if only another branch of an `$or` matched."""
        scores = term_scores(self._passages(document))
        # From Python 3.12, `sum` corrects its rounding, and would differ from MongoDB in the last digit.
        return reduce(add, (scores.get(term, 0) for term in self._scored), 0.0) or MISSING

    def _passages(self, document: Document) -> list[Passage]:
        if self._fields is None:
            raise no_text_index()
        try:
            return self._fields.passages(document)
        except OperationFailure:  # It was stored before writes were checked.
            return []


def no_text_index() -> OperationFailure:
    # Libraries recognise the error by these words.
    return failure(Code.IndexNotFound, "text index required for $text query")


def _checked(operand: Any) -> Document:
    if type(operand) is not dict:
        raise failure(Code.BadValue, "$text takes a document, such as {'$search': 'words'}")
    if "$search" not in operand:
        raise failure(Code.NoSuchKey, "$text needs $search")
    for name, value in operand.items():
        if name not in _OPTIONS:
            raise failure(Code.BadValue, f"$text has no option {name!r}")
        if type(value) is not _OPTIONS[name]:
            raise failure(Code.TypeMismatch, f"{name} of $text cannot be of type {type_name(value)}")
    return operand


def _split(search: str) -> tuple[dict[bool, str], list[tuple[str, bool]]]:
    """Split a search into its words and its phrases. `True` marks those that are negated.

    `tea -milk "green leaf"` gives `{False: "tea green leaf", True: "milk"}` and `[("green leaf", False)]`.
    """
    words: dict[bool, list[str]] = {False: [], True: []}
    phrases = []
    is_negated, phrase_start = False, None
    for token in _TOKEN.finditer(search):
        if phrase_start is None and (token[1] or not token.start()):  # A negation lasts until a space.
            is_negated = token[2] == "-"
        if token[2] != '"':
            if phrase_start is None or not is_negated:
                words[is_negated].append(token[2])
        elif phrase_start is None:
            phrase_start = token.end()
        else:
            phrases.append((search[phrase_start : token.end() - 1], is_negated))
            phrase_start = None
    return {is_negated: " ".join(some) for is_negated, some in words.items()}, phrases
