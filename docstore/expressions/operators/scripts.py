"""`$function`, which calls JavaScript."""

from typing import Any

from docstore.errors import Code
from docstore.expressions.arguments import as_array, read_fields, wrong
from docstore.expressions.compiler import Evaluate, Variables, compile_expression, is_constant
from docstore.expressions.define import special_form
from docstore.javascript import compile_function


def read_script(spec: Any, variables: Variables, subject: str, codes: tuple[int, int]) -> str:
    """The source of a function, which must be a constant."""
    source = compile_expression(spec, variables)
    if not is_constant(source):
        raise wrong(codes[0], subject, "a constant", spec)
    if not isinstance(text := source({}), str):
        raise wrong(codes[1], subject, "JavaScript, as a string or Code", text)
    return text


@special_form("$function")
def _function(spec: Any, variables: Variables) -> Evaluate:
    required = {"body": 31261, "args": 31263, "lang": 31418}
    fields = read_fields("$function", spec, required, not_document=31260, unknown=Code.FailedToParse)
    source = read_script(fields["body"], variables, "the body of $function", (31432, 31262))
    if fields["lang"] != "js":
        raise wrong(31419, "lang of $function", "'js'", fields["lang"])
    arguments, call = compile_expression(fields["args"], variables), compile_function(source)
    return lambda document: call(*as_array(arguments(document), 31266, "args of $function"))
