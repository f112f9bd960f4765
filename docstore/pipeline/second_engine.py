"""MongoDB runs a `$group` near the start of a pipeline, and the stages before it, on a second engine.

That engine has error codes of its own, and a test that stands in for the server has to predict them."""

import re
from collections.abc import Iterator
from typing import Any

from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.expressions.references import References
from docstore.pipeline.source import leading_query
from docstore.pipeline.stage import Documents
from docstore.values.codec import Document

_GROUPING = ("$group", "$bucket", "$sortByCount", "$count")
_LACKING_ACCUMULATORS = frozenset({"$accumulator", "$median", "$percentile"})
_LACKING = re.compile(
    r"\$(allElementsTrue|arrayElemAt|binarySize|bit(And|Not|Or|Xor)|convert|filter|function"
    r"|(get|set|unset)Field|in|indexOfArray|log|map|median|percentile|rand|reduce|replaceAll|size|slice|split"
    r"|accumulator|avg|(first|last|max|min)N?|mergeObjects|stdDev(Pop|Samp)|sum"
    r"|strLenCP|strcasecmp|substr\w*|to(Bool|Date|Decimal|Double|Int|Long|ObjectId|String|UUID)|type|zip)"
)

# Its code for each of the usual ones. Where operators share a code, the operator decides.
_CODES: dict[int, int] = {
    16006: 5157904,
    16007: 7158200,
    16610: 4848403,
    16611: 7157718,
    16612: 7157722,
    16702: 7158201,
    17041: 7158300,
    28664: 7158000,
    28680: 7157701,
    28714: 7157710,
    28761: 7157708,
    28764: 5154201,
    28766: 7157706,
    34435: 7158002,
    34443: 7157711,
    34444: 7157714,
    34445: 7157712,
    34446: 7157715,
    34447: 7157713,
    34448: 7157716,
    34449: 7157717,
    34473: 5155800,
    40066: 7158303,
    40093: 7158007,
    40094: 7158009,
    40096: 7158003,
    40097: 7158004,
    40386: 5153200,
    40390: 5153215,
    40398: 5153201,
    40400: 5911200,
    40515: 7157917,
    40533: 5157902,
    50699: 5156302,
    50700: 5156303,
    51081: 5155300,
    51104: 5073401,
    51105: 5126601,
    2942504: 7158001,
    5166307: 7157921,
    5166403: 7157904,
    5166405: 7157907,
    5439012: 7157932,
    5733415: 4848403,
    **dict.fromkeys((16004, 51082), 5155301),
    **dict.fromkeys((17042, 17043, 17044, 17046, 17047, 17048, 17049), 7158100),
    **dict.fromkeys((28762, 28763), 5154200),
    **dict.fromkeys((31034, 40523), 7157916),
    **dict.fromkeys((51745, 51746), 7158302),
    **dict.fromkeys((5439017, 5439018), 7157940),
}
_CODES_BY_OPERATOR: dict[int, dict[str, int]] = {
    Code.BadValue: {"$divide": 4848401},
    Code.TypeMismatch: {"$add": 7157723, "$subtract": 7157720, "$multiply": 7157721, "$divide": 7157719},
    Code.FailedToParse: {"$dateAdd": 7157906, "$dateSubtract": 7157906, "$dateTrunc": 7157936},
    5439013: {"$dateAdd": 7157905, "$dateSubtract": 7157905, "$dateTrunc": 7157935},
    16006: {"$dateToString": 4997901, "$dateToParts": 7157915},
    28765: {
        "$abs": 7157700,
        "$ceil": 7157702,
        "$floor": 7157703,
        "$exp": 7157704,
        "$ln": 7157705,
        "$log10": 7157707,
        "$sqrt": 7157709,
    },
}


def stages_taken(specs: list[tuple[str, Any]]) -> int:
    """How many of the first stages it runs."""
    query, start = leading_query(specs)
    filter = query.filter if isinstance(query.filter, dict) else {}  # The stages are yet to be checked.
    is_by_id = list(filter) == ["_id"] and not isinstance(filter["_id"], dict)
    if is_by_id or not _has_operators(filter.get("$expr")):
        return 0
    taken = 0
    for position, (name, spec) in enumerate(specs[start:], start):
        is_plain_join = name == "$lookup" and isinstance(spec, dict) and "pipeline" not in spec
        is_first_projection = name == "$project" and position == start
        if not (name in _GROUPING or is_plain_join or is_first_projection):
            break
        if not _has_operators(_expressions_of(name, spec)):
            break
        taken = position + 1 if name in _GROUPING else taken
    return taken


def _expressions_of(name: str, spec: Any) -> Any:
    """Without the accumulators that it has, since it lacks the expressions of the same names."""
    if name not in ("$group", "$bucket") or not isinstance(spec, dict):
        return spec
    return [
        part if field in ("_id", "groupBy") else _arguments(part, field == "output" and name == "$bucket")
        for field, part in spec.items()
    ]


def _arguments(spec: Any, is_several: bool) -> Any:
    if not isinstance(spec, dict) or spec.keys() & _LACKING_ACCUMULATORS:
        return spec
    return [_arguments(part, False) if is_several else part for part in spec.values()]


def _has_operators(spec: Any) -> bool:
    return not any(map(_LACKING.fullmatch, References(spec).operators))


def with_its_codes(documents: Documents) -> Iterator[Document]:
    try:
        yield from documents
    except OperationFailure as error:
        usual, message = error.code or 0, str(error)
        operator = next(iter(re.findall(r"\$\w+", message)), "")  # A message names its operator first.
        if code := _CODES_BY_OPERATOR.get(usual, {}).get(operator) or _CODES.get(usual):
            raise failure(code, message) from None
        raise
