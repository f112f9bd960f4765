"""The known built-in functions, grouped by their effects, and `read_call`, which tells what a call calls.

A function is listed by its name, as "Math.max". A method starts with a dot, as ".push".
"""

from typing import NamedTuple

from docstore.javascript.syntax import Node
from docstore.plans.javascript.code import JobCode


def _names(text: str, prefix: str = "") -> set[str]:
    return {prefix + name for name in text.split()}


def _methods(text: str) -> set[str]:
    return _names(text, ".")


_DATE_PARTS = ["Date", "Day", "FullYear", "Hours", "Milliseconds", "Minutes", "Month", "Seconds"]

MATH = _names(
    """abs acos acosh asin asinh atan atan2 atanh cbrt ceil clz32 cos cosh exp expm1 floor fround hypot imul
    log log10 log1p log2 max min pow round sign sin sinh sqrt tan tanh trunc""",
    "Math.",
)
CONSTANTS = (
    _names("undefined NaN Infinity")
    | _names("E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2", "Math.")
    | _names("EPSILON MAX_SAFE_INTEGER MAX_VALUE MIN_SAFE_INTEGER MIN_VALUE NaN", "Number.")
    | _names("NEGATIVE_INFINITY POSITIVE_INFINITY", "Number.")
)

# These change nothing, and their result has no reference to their receiver or arguments.
INSPECTS = (
    MATH
    | _names(
        """emit Boolean Number String BigInt parseFloat parseInt isFinite isNaN decodeURI decodeURIComponent
        encodeURI encodeURIComponent escape unescape isNumber isObject isString tojson tojsononeline hex_md5
        bsonWoCompare bsonBinaryEqual bsonUnorderedFieldsCompare Date Date.UTC Date.parse ISODate ObjectId
        ObjectId.fromDate UUID NumberInt NumberLong NumberDecimal Timestamp BinData HexData MD5 RegExp
        Number.isFinite Number.isInteger Number.isNaN Number.isSafeInteger Number.parseFloat Number.parseInt
        String.fromCharCode String.fromCodePoint JSON.parse JSON.stringify Array.isArray Array.avg
        Array.stdDev Array.contains Object.keys Object.keySet Object.hasOwn Object.is Object.bsonsize assert
        assert.eq assert.neq assert.lt assert.lte assert.gt assert.gte"""
    )
    | _methods(
        """charAt charCodeAt codePointAt endsWith exec includes indexOf join lastIndexOf localeCompare ltrim
        match normalize pad padEnd padStart repeat replace replaceAll rtrim search split startsWith substr
        substring test toLowerCase toUpperCase trim trimEnd trimLeft trimRight trimStart toExponential toFixed
        toPrecision toString zeroPad toNumber hasOwnProperty has equals getTimestamp getTime getYear
        getTimezoneOffset toDateString toGMTString toISOString toJSON toTimeString toUTCString
        toLocaleString toLocaleDateString toLocaleTimeString base64 hex subtype getInc"""
    )
    | {f".get{zone}{part}" for zone in ("", "UTC") for part in _DATE_PARTS}
)
ITERATES = _methods("entries keys matchAll values")  # An iterator keeps its place.
# These make a new object, which may hold what they were given.
BUILDS = (
    ITERATES
    | _names("Array Map Set Error RangeError TypeError DBRef Array.from Array.of Array.unique")
    | _names("Object.entries Object.fromEntries Object.values Object.merge Object.deepMerge")
    | _methods("concat filter flat flatMap map slice toReversed toSorted")
)
CHANGES_RECEIVER = _methods(
    "add clear delete fill pop push reverse set setTime shift sort splice unshift"
) | {f".set{zone}{part}" for zone in ("", "UTC") for part in _DATE_PARTS}
CHANGES_ARGUMENT = _names("Object.assign Object.extend Object.freeze")
CHANGES = CHANGES_RECEIVER | CHANGES_ARGUMENT
# These keep no state, but use the clock, random numbers or the terminal.
HAS_EFFECTS = _names("Date.now Math.random print printjson printjsononeline sleep")
KNOWN = (
    INSPECTS
    | HAS_EFFECTS
    | BUILDS
    | CHANGES
    | _names("Object Object.create Array.sum sortDoc")
    | _methods("at every find findIndex findLast forEach get reduce reduceRight some valueOf")
)

# Each of these built-ins calls the argument at this position.
CALLBACKS = {
    **dict.fromkeys(_methods("every filter find findIndex findLast flatMap forEach map reduce"), 0),
    **dict.fromkeys(_methods("reduceRight some sort toSorted"), 0),
    **dict.fromkeys(_names("Array.from JSON.parse JSON.stringify .replace .replaceAll"), 1),
}
# With no argument, or an empty one, these read the clock or make something random.
NEED_ARGUMENT = _names("Date ISODate ObjectId UUID")

# Every object has these names, or every function. They lead to objects that all calls share.
REFLECTION = _names(
    """constructor prototype __proto__ callee caller __defineGetter__ __defineSetter__ __lookupGetter__
    __lookupSetter__ lastIndex"""
)
OBJECT_METHODS = _names("hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf")


class CallSite(NamedTuple):
    """A call, taken apart. In `this.tags.push(x)`, the name is ".push" and the receiver is `this.tags`."""

    name: str | None  # Such as "Math.max", or ".push" for a method. The job's own functions have none.
    callee: Node
    receiver: Node | None
    arguments: list[Node]
    spelling: list[Node]  # Nodes that only say which built-in is meant, and are not values.


def own_methods(code: JobCode, member: Node) -> list[Node]:
    """What the job defines a member as, such as the function `pad` for `utils.pad`. A built-in has none."""
    if (resolved := code.resolve(member)) is not member:
        return [resolved]
    fields = code.resolve(member.object).properties or ()
    return [code.resolve(it.value) for it in fields if it.key_name and it.key_name == member.key_name]


def read_call(code: JobCode, node: Node) -> CallSite:
    """Split a call into its name, receiver and arguments.

    `Math.max.apply(null, list)` is read as `Math.max(...list)`, and `[].push.call(a, b)` as `a.push(b)`."""
    callee, arguments, receiver = node.callee, node.arguments, node.callee.object
    is_indirect = callee.key_name in ("call", "apply") and arguments and arguments[0].type != "SpreadElement"
    if is_indirect:
        receiver, *arguments = arguments
        if callee.key_name == "apply":
            arguments = [Node(type="SpreadElement", argument=it) for it in arguments[:1]]
        callee = callee.object
    name = code.built_in(callee)
    if name and is_indirect and name.split(".")[1:-1] == ["prototype"]:
        return CallSite(f".{callee.key_name}", callee, receiver, arguments, [*callee.walk()])
    if name:
        is_namespace = is_indirect and code.built_in(receiver) == name.split(".")[0]
        return CallSite(
            name, callee, None, arguments, [*callee.walk(), *([receiver] if is_namespace else [])]
        )
    holder = callee.object
    if holder and not own_methods(code, callee):
        is_own_method = holder is receiver or holder.spelling() == receiver.spelling()
        if is_own_method or holder.elements == []:
            return CallSite(f".{callee.key_name or '[...]'}", callee, receiver, arguments, [])
    return CallSite(None, callee, receiver if is_indirect else None, arguments, [])
