"""Whether a job is the one that ran last time, and would give the same rows for the same documents."""

import hashlib
import time
from collections.abc import Mapping
from typing import Any

from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.python.language import is_batch_map
from docstore.mapreduce.spec import Spec
from docstore.plans.python.purity import Impure
from docstore.runtime.region import Region
from docstore.values import codec
from docstore.values.collation import icu_version

# Increase this when the ledger's layout, or what a job's functions see, changes. Reports then rebuild.
_LAYOUT = 2
_VARYING_OPERATORS = ("$where", "$function", "$accumulator", "$rand", "$sampleRate")
_VARYING_VARIABLES = ("$$NOW", "$$CLUSTER_TIME")
_FORTNIGHTS = range(86_400, 2**31, 14 * 86_400)

Identity = dict[str, bytes]
"""A digest of each part of a job, under the words that a reason uses for it."""


def identify(spec: Spec, program: Program) -> Identity:
    """Digest each part of the job. Raises `Impure`, with the cause, if its rows may vary from run to run."""
    selection = {"query": spec.query.filter, "projection": spec.query.projection}
    if varying := _varying_part(selection):
        raise Impure(f"the query uses {varying}, which may choose other documents each time")
    if impurity := program.why_impure():
        raise Impure(impurity)
    if spec.batch_size and is_batch_map(spec.map):
        raise Impure("a batch map's rows may depend on where batchSize cuts the input")
    if spec.timezone and type(spec.timezone).__repr__ is object.__repr__:
        raise Impure("the client's tzinfo has no repr to know it by")
    # Two zones can have one name, so their offsets are compared too.
    offsets = [time.localtime(moment).tm_gmtoff for moment in _FORTNIGHTS]
    parts = {
        "docstore's way of keeping reports": bytes([_LAYOUT]),
        "a function, or a value that it uses,": program.fingerprint(),
        "the query or projection": codec.encode(selection),
        "the combine option": repr(spec.combine).encode(),
        "the time zone or locale": repr((spec.timezone, Region.current(), offsets)).encode(),
    }
    if not spec.collation.is_simple:
        parts["the collation, or the version of ICU,"] = repr((spec.collation.spec, icu_version())).encode()
    if text := spec.query.parsed.text:
        parts["the text index"] = codec.encode(text.index or {})
    return {name: hashlib.sha256(part).digest() for name, part in parts.items()}


def _varying_part(node: Any) -> str | None:
    if isinstance(node, str):
        return node if node.startswith(_VARYING_VARIABLES) else None
    if isinstance(node, Mapping):
        return next((name for name in node if name in _VARYING_OPERATORS), None) or _varying_part(
            [*node.values()]
        )
    return next(filter(None, map(_varying_part, node)), None) if isinstance(node, list) else None
