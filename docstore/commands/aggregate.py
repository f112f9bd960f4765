"""The `aggregate` command."""

from docstore.commands.cursors import ResultStream
from docstore.commands.explain import explain
from docstore.commands.pipelines import compiled, read_options, source_of
from docstore.errors import Code, failure
from docstore.storage import Store
from docstore.values.codec import Document


def aggregate(store: Store, db: str, command: Document) -> ResultStream | Document:
    options = read_options(command)
    if options.get("explain"):
        return explain(store, db, {"explain": command, "verbosity": "queryPlanner"})
    if "cursor" not in options:
        raise failure(Code.FailedToParse, "aggregate needs the field 'cursor'; {} will do")
    return ResultStream.of(
        source_of(db, command), compiled(store, db, command, options).run(options.get("hint"))
    )
