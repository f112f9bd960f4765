// One call for each distinct input, on behalf of a plan. plans/javascript/operations.py makes these requests.

const OPERATORS = {
  "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b,
  "%": (a, b) => a % b, "**": (a, b) => a ** b, "&": (a, b) => a & b, "|": (a, b) => a | b, "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b, ">>": (a, b) => a >> b, ">>>": (a, b) => a >>> b,
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
  "==": (a, b) => a == b, "===": (a, b) => a === b, in: (a, b) => a in b,
  negative: (a) => -a, positive: (a) => +a, "~": (a) => ~a, typeof: (a) => typeof a,
  instanceof: (a, name) => a instanceof world[name],
  member(owner, name) {
    const isOfMatch = Array.isArray(owner) && ["index", "input", "groups", "indices"].includes(name);
    demand(!isOfMatch, `columns do not keep the ${name} of a match`);
    return owner[name];
  },
};

const callbacks = new Map();

/** `callback` is the text of a function, which is the last argument. */
function callMethod([owner, ...rest], name, callback) {
  demand(!(owner instanceof RegExp && owner.global), "a regular expression keeps its lastIndex");
  if (callback === undefined) return owner[name](...rest);
  if (!callbacks.has(callback)) callbacks.set(callback, evaluate(`(${callback}\n)`));
  return owner[name](...rest, callbacks.get(callback));
}

function documentOf(names, values) {
  const document = new Stored();
  names.forEach((name, i) => values[i] === undefined || setField(document, name, values[i]));
  return document;
}

function emittedBy(document) {
  const [pairs, waiting] = [[], emissions];
  emissions = { add: (key, value) => pairs.push([portable(key), portable(value)]) };
  try {
    enter("map").call(document);
    return pairs;
  } finally {
    emissions = waiting;
  }
}

/** Each kind of call takes a name, and gives a function of the list of arguments. */
const CALLS = {
  operator: (name) => (given) => portable(OPERATORS[name](given[0], given[1])),
  method: (...names) => (given) => portable(callMethod(given, ...names)),
  after: (...names) => (given) => (callMethod(given, ...names), portable(given[0])),
  new: (name) => (given) => portable(new world[name](...given)),
  function(name) {
    const [first, second] = name.split(".");
    return (given) => portable(second ? world[first][second](...given) : world[first](...given));
  },
  // A helper of the job's own. Columns would miss a change to its arguments.
  helper(text) {
    const helper = evaluate(`(${text}\n)`);
    return (given) => {
      const state = () => given.some((it) => Object(it) === it) && encodeDocument({ given }).toHex();
      const [before, result] = [state(), helper(...given)];
      demand(before === state(), "it changes an argument");
      return portable(result);
    };
  },
  // These two run a whole function on a document that has only the named fields.
  map: (...names) => (given) => emittedBy(documentOf(names, given)),
  where: (...names) => (given) => operations.where({ document: documentOf(names, given) }).matches,
};

const UNDEFINED_STAND_IN = Timestamp(0, 0);
const LATEST_DATE = 253402300799999; // Python's dates run from the year 1 to 9999.
const EARLIEST_DATE = -62135596800000;
let usedStandIn = false;

/** A copy that Python reads without loss, in the form that javascript/values.py describes. Otherwise it throws. */
function portable(value, depth = 0) {
  const type = typeof value;
  if (type === "number" || type === "boolean" || value === null) return value;
  if (type === "string" && value.isWellFormed()) return value;
  if (value === undefined || value instanceof NumberInt) {
    usedStandIn = true;
    return value === undefined ? UNDEFINED_STAND_IN : Timestamp(1, value + 2 ** 31);
  }
  if (value instanceof Date && value >= EARLIEST_DATE && value <= LATEST_DATE) return new Date(value);
  if (value instanceof ObjectId || value instanceof NumberLong || value instanceof NumberDecimal) return value;
  const prototype = depth < 50 && type === "object" && Object.getPrototypeOf(value);
  if (prototype === Array.prototype) {
    const items = [];
    for (let i = 0; i < value.length; i++) {
      demand(i in value, "an array has a hole");
      items.push(portable(value[i], depth + 1));
    }
    return items;
  }
  demand(prototype === Object.prototype || prototype === Stored.prototype, "columns cannot hold one of the values");
  const [copy, ints, names] = [{}, IntFields.of(value), Object.keys(value)];
  for (const name of names) {
    demand(name[0] !== "$" && name.isWellFormed(), "a field has an unusual name");
    const field = value[name];
    setField(copy, name, ints?.has(name) && field === (field | 0) ? NumberInt(field) : portable(field, depth + 1));
  }
  return keepingOrder(copy, names);
}

/**
 * The payload has an array of values for each argument. One with a single value has it for every call.
 *
 * Every object arrives as a `Stored`, so a call that could tell it from an object literal is refused.
 */
operations.forEach = ({ kind, names, count }, input, output) => {
  input.keepsOriginals = false;
  const columns = [];
  while (!input.done) columns.push(input.held());
  const [work, results] = [CALLS[kind](...names), []];
  usedStandIn = askedForTag = false;
  for (let row = 0; row < count; row++) {
    results.push(work(columns.map((column) => column[column.length === 1 ? 0 : row])));
  }
  demand(kind === "map" || kind === "where" || !askedForTag, "an object is turned into text");
  output.document({ results });
  return { usedStandIn };
};
