"""Job files: Python or JavaScript that defines `map`, `reduce` and, optionally, `finalize`."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import click
from bson import Code

from docstore.cli.reporting import users_traceback
from docstore.cli.scripts import script_module
from docstore.javascript import Context, ScriptError
from docstore.values import codec
from docstore.values.codec import Document

PHASES = ("map", "reduce", "finalize")

# The file is run once, as a scope value, and each phase calls into it. A phase's text also holds the file,
# never called, since that text is where the engine finds the lines to quote and the fields that map reads.
_WRAPPER = re.compile(r"function \([\w, ]*\) \{ (?:return )?__job[\w.(){}, ]*; function __file\(\) \{ ")


@dataclass
class JobFile:
    functions: dict[str, Any]
    scope: Document


def read_job(path: Path, scope: Document) -> JobFile:
    readers = {".py": _python_job, ".js": _javascript_job}
    if path.suffix.lower() not in readers:
        raise click.UsageError(f"the job file comes first, and ends in .py or .js: {path} does not")
    return readers[path.suffix.lower()](path, scope)


def without_wrapper(message: str) -> str:
    """For an error that quotes the first line of a JavaScript job."""
    return _WRAPPER.sub("", message)


def _python_job(path: Path, scope: Document) -> JobFile:
    import cloudpickle

    source = path.read_bytes()
    # Not "__main__", so that a file can be both a job and a script that runs that job.
    module = script_module("__job__", path, scope)
    cloudpickle.register_pickle_by_value(module)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise click.ClickException(f"{path} cannot be run\n{users_traceback(error)}") from error
    functions = {phase: it for phase in PHASES if (it := vars(module).get(phase)) is not None}
    _check(path, {phase: callable(it) or isinstance(it, str) for phase, it in functions.items()})
    return JobFile(functions, scope)


def _javascript_job(path: Path, scope: Document) -> JobFile:
    try:
        text = re.sub(r"\A#!", "//", path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise click.ClickException(f"{path} is not UTF-8 text") from None
    words = sorted(set(re.findall(r"(?<![\w$])(?!\d)[\w$]+", text)))
    loader = files(__package__).joinpath("job_file.js").read_text("utf-8")
    job = Code(loader, {"file": {"text": text, "words": words, "scope": scope}})
    arities = _arities(path, text, job)
    _check(path, {phase: arity is not None for phase, arity in arities.items()})
    functions = {
        phase: _wrapped(text, "key, value", f"return __job.{phase}.call({{}}, key, value)")
        for phase in arities
    }
    if arities["map"]:  # An arrow has no `this`, so a map may take the document as a parameter.
        functions["map"] = _wrapped(text, "", "__job.map.call(this, this)")
    else:
        functions["map"] = _wrapped(text, "", "return __job.map") + "()"
    return JobFile(functions, {**scope, "__job": job})


def _wrapped(text: str, parameters: str, statement: str) -> str:
    return f"function ({parameters}) {{ {statement}; function __file() {{ {text}\n}} }}"


def _arities(path: Path, text: str, job: Code) -> Document:
    """How many parameters each phase that the file defines takes, or None if it is no function."""
    context = Context("compile", name="map", text=_wrapped(text, "__job", "return __job()"))
    try:
        return dict(codec.decode(context.call("call", values=[job])[1])["value"])
    except ScriptError as error:
        raise click.ClickException(f"{path} cannot be run\n{without_wrapper(str(error))}") from None
    finally:
        context.close()


def _check(path: Path, is_function: dict[str, bool]) -> None:
    for phase in PHASES:
        if not is_function.get(phase, phase == "finalize"):
            problem = f"{phase} is not a function" if phase in is_function else f"{phase} is not defined"
            raise click.ClickException(
                f"in {path}, {problem}. A job file defines map, reduce and, optionally, finalize"
            )
