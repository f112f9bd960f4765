"""MongoDB's Stable API: a client that sets `apiStrict` may use only what version 1 promises to keep."""

from collections.abc import Iterator

from docstore.commands.arguments import Check, boolean, documents, parse_fields, text
from docstore.errors import Code, failure
from docstore.pipeline.targets import nested_stages
from docstore.values.codec import Document
from docstore.values.types import as_document

FIELDS: dict[str, Check] = {"apiVersion": text, "apiStrict": boolean, "apiDeprecationErrors": boolean}

_COMMANDS = frozenset(
    """abortTransaction aggregate authenticate bulkWrite collMod commitTransaction count create createIndexes
    delete drop dropDatabase dropIndexes endSessions explain find findAndModify findandmodify getMore hello
    insert killCursors listCollections listDatabases listIndexes ping refreshSessions saslContinue saslStart
    update""".split()  # noqa: SIM905
)
_UNSTABLE_OPTIONS = {
    "find": {"awaitData", "max", "min", "noCursorTimeout", "returnKey", "showRecordId", "tailable"},
    "create": {"autoIndexId", "indexOptionDefaults", "max", "size", "storageEngine"},
}


def check(command: Document) -> None:
    """Refuse another version of the API, and under `apiStrict` a command that is outside it."""
    if FIELDS.keys().isdisjoint(command):
        return
    name = next(iter(command))
    options = parse_fields(name, {field: command.get(field) for field in FIELDS}, FIELDS)
    if "apiVersion" not in options:
        raise failure(4886600, "apiStrict and apiDeprecationErrors need an apiVersion")
    if options["apiVersion"] != "1":
        raise failure(Code.APIVersionError, f"the only apiVersion is '1', not {options['apiVersion']!r}")
    if options.get("apiStrict") and (part := next(_unstable_parts(name, command), None)):
        raise failure(Code.APIStrictError, f"apiStrict is set, but {part} is not in API Version 1")


def _unstable_parts(name: str, command: Document) -> Iterator[str]:
    if name not in _COMMANDS:
        yield f"the command {name}"
    yield from (f"{name}.{option}" for option in command if option in _UNSTABLE_OPTIONS.get(name, ()))
    for stage, argument in nested_stages(command.get("pipeline")):
        if stage == "$indexStats" or (stage == "$collStats" and set(as_document(argument) or ()) - {"count"}):
            yield f"{stage} {argument}"
    for index in documents("indexes", command.get("indexes", [])):
        if "text" in (as_document(index.get("key")) or {}).values():
            yield "a text index"
