// BSON comparison and assertions, as jobs can call them.

/** Types in MongoDB's order. All numbers share a place. */
const TYPE_ORDER = [
  Type.MIN_KEY, Type.UNDEFINED, Type.NULL, Type.DOUBLE, Type.STRING, Type.DOCUMENT, Type.ARRAY, Type.BINARY,
  Type.OBJECT_ID, Type.BOOLEAN, Type.DATE, Type.TIMESTAMP, Type.REGEX, Type.CODE, Type.MAX_KEY,
];

function typeBracket(value) {
  const type = new Writer().value(value, 0);
  return type === Type.INT || type === Type.LONG || type === Type.DECIMAL ? Type.DOUBLE : type;
}

/** A list that sorts, item by item, as the value does in BSON. */
function comparable(value) {
  const type = typeBracket(value);
  return [TYPE_ORDER.indexOf(type), comparableContent(value, type)];
}

function comparableContent(value, type) {
  switch (type) {
    case Type.DOUBLE: {
      const number = value instanceof NumberDecimal ? Number(formatDecimal(value[CONTENT])) : value[CONTENT] ?? value;
      return number === number ? [number] : [];
    }
    case Type.DOCUMENT:
    case Type.ARRAY:
      return Object.entries(value).map(([name, field]) => {
        const [rank, content] = comparable(field);
        return [rank, encodeUtf8(name).toHex(), content];
      });
    case Type.BINARY: return [value.len, value.type, value.hex()];
    case Type.TIMESTAMP: return [value.t, value.i];
    case Type.DATE: return value.getTime();
    default: return encodeUtf8(String(value)).toHex();
  }
}

function compareItems(left, right) {
  if (!Array.isArray(left)) return left < right ? -1 : left > right ? 1 : 0;
  for (let i = 0; i < Math.min(left.length, right.length); i++) {
    const order = compareItems(left[i], right[i]);
    if (order !== 0) return order;
  }
  return Math.sign(left.length - right.length);
}

function bsonWoCompare(left, right) {
  demand(arguments.length === 2, "bsonWoCompare takes two values");
  return compareItems(comparable(left), comparable(right));
}

function doassert(message) {
  throw new Error(typeof message === "function" ? message() : message);
}

function assert(condition, message) {
  if (!condition) doassert(message ?? "an assertion failed");
}

const ASSERTIONS = {
  eq: (a, b) => a == b || tojson(a) === tojson(b),
  neq: (a, b) => !ASSERTIONS.eq(a, b),
  docEq: (a, b) => bsonWoCompare(sortDoc(a), sortDoc(b)) === 0,
  lt: (a, b) => a < b,
  lte: (a, b) => a <= b,
  gt: (a, b) => a > b,
  gte: (a, b) => a >= b,
  between: (low, value, high) => low <= value && value <= high,
  contains: (value, values) => Array.contains(values, value),
  isnull: (value) => value === null || value === undefined,
};

for (const [name, holds] of Object.entries(ASSERTIONS)) {
  assert[name] = (...values) => {
    const [operands, message] = [values.slice(0, holds.length), values[holds.length]];
    if (!holds(...operands)) doassert(message ?? `assert.${name}(${operands.map(tojsononeline).join(", ")}) failed`);
  };
}

assert.throws = function (action, values = [], message = "assert.throws: nothing was thrown") {
  try {
    action(...values);
  } catch (error) {
    return error;
  }
  doassert(message);
};

define(world, {
  assert,
  doassert,
  bsonWoCompare,
  bsonUnorderedFieldsCompare: (left, right) => bsonWoCompare(sortDoc(left), sortDoc(right)),
  bsonBinaryEqual: (left, right) => encodeDocument({ _: left }).toHex() === encodeDocument({ _: right }).toHex(),
});
