"""MongoDB's JavaScript, on V8 in a child process. The files in `world/` are the side that runs there."""

from docstore.javascript.context import ScriptContext, ScriptError
from docstore.javascript.fields import fields_read
from docstore.javascript.functions import Where, compile_function
from docstore.javascript.process import ProcessLost

__all__ = ["ProcessLost", "ScriptContext", "ScriptError", "Where", "compile_function", "fields_read"]
