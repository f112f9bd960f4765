"""Which fields of a document a function can read, so that the others need not be decoded."""

import re
from collections.abc import Iterable, Sequence

_GAP = r"(?:[\s)]|//[^\n\r]*[\n\r]|/\*(?:[^*]|\*(?!/))*\*/)*"
# A whole `.name` in ASCII that is not called: a method would get the whole document.
_FIELD = re.compile(rf"\s*\??\.\s*([A-Za-z_$][A-Za-z0-9_$]*)(?![\w$\\]|[^\0-\x7f]|{_GAP}(?:\?\.{_GAP})?[(`])")
_HIDES_READS = re.compile(r"\b(?:eval|Function|globalThis)\b|\\u")
_MAY_ADD_GETTERS = re.compile(r"\b(?:prototype|getPrototypeOf|__proto__)\b")


def fields_read(
    text: str, aliases: Sequence[str] = ("this",), helpers: Iterable[str] = ()
) -> list[str] | None:
    """None means any. Mentions in comments and strings count too, which can only add to the answer.

    `helpers` are the other functions of the same world, which could give every document a getter.
    """
    if _HIDES_READS.search(text) or any(map(_MAY_ADD_GETTERS.search, [text, *helpers])):
        return None
    names = set()
    for mention in re.finditer(rf"\b(?:{'|'.join(aliases)})\b", text):
        if not (field := _FIELD.match(text, mention.end())):
            return None
        names.add(field[1])
    return sorted(names)
