"""How a language turns text into terms: it splits words, drops stop words, and takes their stems."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module, resources
from typing import Any, NamedTuple

from docstore.errors import Code, failure

_CODES = {
    "da": "danish",
    "nl": "dutch",
    "en": "english",
    "fi": "finnish",
    "fr": "french",
    "de": "german",
    "hu": "hungarian",
    "it": "italian",
    "nb": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "es": "spanish",
    "sv": "swedish",
    "tr": "turkish",
    "none": "none",
}
_IN_A_WORD = (
    r"[^\p{Dash}\p{Hyphen}\p{Pattern_Syntax}\p{Quotation_Mark}\p{Terminal_Punctuation}\p{White_Space}]"
)


class Language(NamedTuple):
    """A language, and which differences between letters count."""

    name: str
    keeps_case: bool = False
    keeps_diacritics: bool = False

    def terms(self, text: str) -> Iterator[str]:
        """In English, "The cafés are closing" gives "cafe" and "close"."""
        for word in _word_pattern(self.name == "english").findall(text):
            if (term := _term(self, word)) is not None:
                yield term

    def normalized(self, text: str) -> str:
        """The text in lower case and without diacritics, unless this language keeps those."""
        return self.without_diacritics(text if self.keeps_case else self.lower(text))

    def lower(self, text: str) -> str:
        """The text in lower case. Unlike `str.casefold`, it never turns one letter into two ("ß" to "ss")."""
        if self.name == "turkish":
            text = text.replace("I", "\N{LATIN SMALL LETTER DOTLESS I}").replace("İ", "i")
        return text.lower() if text.isascii() else "".join(map(_lower_letter, text))

    def without_diacritics(self, text: str) -> str:
        return text if self.keeps_diacritics else "".join(map(_bare_letter, text))


def language_named(name: str, code: int = Code.BadValue) -> Language:
    """The language with this English name or two-letter code."""
    full = _CODES.get(name.lower(), name.lower())
    if full not in _CODES.values():
        raise failure(code, f"text search has no language {name!r}: use one of {', '.join(_CODES.values())}")
    return Language(full)


@cache
def _word_pattern(has_apostrophes: bool) -> Any:
    import regex  # It is slow to import, and `re` knows no Unicode properties.

    return regex.compile(f"(?:{_IN_A_WORD}|')+" if has_apostrophes else f"{_IN_A_WORD}+")


@lru_cache(maxsize=50_000)
def _term(language: Language, word: str) -> str | None:
    lowered = language.lower(word)
    if lowered in _stop_words(language.name):
        return None
    return language.without_diacritics(_stem(language.name, word if language.keeps_case else lowered))


def _stem(language: str, word: str) -> str:
    if language == "none":
        return word
    # The package's own `stemmer()` would prefer an installed PyStemmer, whose version may stem otherwise.
    module = import_module(f"snowballstemmer.{language}_stemmer")
    return str(getattr(module, f"{language.title()}Stemmer")().stemWord(word))


@cache
def _stop_words(language: str) -> frozenset[str]:
    listed = resources.files(__package__).joinpath("stop_words.txt").read_text("utf-8")
    return frozenset(listed.partition(f"\n{language}:\n")[2].partition("\n\n")[0].split())


@cache
def _lower_letter(letter: str) -> str:
    return next(it for it in (letter.casefold(), letter.lower(), letter) if len(it) == 1)


@cache
def _bare_letter(letter: str) -> str:
    import regex

    return unicodedata.normalize("NFC", regex.sub(r"\p{Diacritic}", "", unicodedata.normalize("NFD", letter)))
