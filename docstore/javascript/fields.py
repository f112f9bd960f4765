"""Which fields of a document a function can read, so that the others need not be decoded."""

import re
from collections.abc import Sequence

# A plain `.name` that is not called: a method would get the whole document.
_FIELD = re.compile(
    r"\s*\??\.\s*([A-Za-z_$][A-Za-z0-9_$]*)(?![\w$\\])(?!\s*(?:[(`]|\?\.\s*\(|/[/*]|\)\s*\())"
)
_HIDES_READS = re.compile(r"\b(?:eval|Function|globalThis|prototype|__proto__)\b|\\u")


def fields_read(text: str, aliases: Sequence[str] = ("this",)) -> list[str] | None:
    """None means any. Mentions in comments and strings count too, which can only add to the answer."""
    if _HIDES_READS.search(text):
        return None
    names = set()
    for mention in re.finditer(rf"\b(?:{'|'.join(aliases)})\b", text):
        if not (field := _FIELD.match(text, mention.end())):
            return None
        names.add(field[1])
    return sorted(names)
