// The helpers that MongoDB adds to JavaScript.

/** What the job has printed since the last reply. */
let printed = [];

function demandArray(value, helper) {
  if (!Array.isArray(value)) throw new Error(`Array.${helper} takes an array`);
}

define(Array, {
  sum(values) {
    demandArray(values, "sum");
    if (values.length === 0) return null;
    let total = values[0];
    for (let i = 1; i < values.length; i++) total += values[i];
    return total;
  },
  avg(values) {
    demandArray(values, "avg");
    return values.length === 0 ? null : Array.sum(values) / values.length;
  },
  stdDev(values) {
    const mean = Array.avg(values);
    return Math.sqrt(values.reduce((total, value) => total + (value - mean) ** 2, 0) / values.length);
  },
  contains(values, wanted) {
    demandArray(values, "contains");
    return values.findIndex((value) => value == wanted) >= 0;
  },
  unique(values) {
    demandArray(values, "unique");
    // Among strings alone, or numbers alone, `==` is a Set's equality.
    const allOf = (type) => values.findIndex((value) => typeof value !== type || value !== value) < 0;
    if (allOf("string") || allOf("number")) return [...new Set(values)];
    const kept = [];
    for (const value of values) if (!Array.contains(kept, value)) kept.push(value);
    return kept;
  },
  shuffle(values) {
    demandArray(values, "shuffle");
    for (let i = values.length - 1; i > 0; i--) {
      const other = Math.floor(Math.random() * (i + 1));
      [values[i], values[other]] = [values[other], values[i]];
    }
    return values;
  },
});

function isContainer(value) {
  return typeof value === "object" && value !== null && !(TYPE in value) && !(value instanceof RegExp);
}

function deepCopy(value) {
  if (value instanceof Date) return new Date(value);
  return isContainer(value) ? Object.extend(Array.isArray(value) ? [] : {}, value, true) : value;
}

define(Object, {
  extend(target, source, deep) {
    for (const name in source) setField(target, name, deep ? deepCopy(source[name]) : source[name]);
    return target;
  },
  merge: (first, second, deep) => Object.extend(Object.extend({}, first, deep), second, deep),
  deepMerge(...documents) {
    const merged = {};
    for (const [name, value] of documents.flatMap(Object.entries)) {
      const earlier = hasOwnProperty.call(merged, name) ? merged[name] : null;
      if (Array.isArray(earlier) && Array.isArray(value)) setField(merged, name, earlier.concat(value));
      else setField(merged, name, [earlier, value].every(isContainer) ? Object.deepMerge(earlier, value) : value);
    }
    return merged;
  },
  keySet: (document) => Object.keys(document),
  bsonsize(document) {
    demand(typeof document === "object", "Object.bsonsize takes a document");
    return document === null ? 0 : encodeDocument(document).length;
  },
});

define(String.prototype, {
  ltrim() { return this.trimStart(); },
  rtrim() { return this.trimEnd(); },
  pad(length, right, filler = " ") { return right ? this.padEnd(length, filler) : this.padStart(length, filler); },
});

define(Number.prototype, {
  zeroPad(width) { return String(this).padStart(width, "0"); },
  toPercentStr() { return `${(this * 100).toFixed(2)}%`; },
});

define(RegExp.prototype, {
  toJSON() { return { $regex: this.source, $options: this.flags }; },
});

const ISO_DATE =
  /^(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d(?:\.\d+)?))?)?(?:Z|([-+])(\d\d):?(\d\d)?)?)?$/;

function ISODate(text) {
  if (!text) return new Date();
  const parts = ISO_DATE.exec(text);
  if (parts === null) throw new Error(`${text} is not an ISO date`);
  const [, year, month, day, hour, minute, second, , zoneHours, zoneMinutes] = parts.map((part) => Number(part ?? 0));
  const zone = (parts[7] === "-" ? -1 : 1) * (zoneHours * 60 + zoneMinutes);
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  date.setUTCHours(hour, minute - zone, 0, Math.round(second * 1000));
  if (date.getUTCFullYear() < 0 || date.getUTCFullYear() > 9999) throw new Error(`${text} is out of range`);
  return date;
}

function sortDoc(value) {
  if (Array.isArray(value)) return value.map(sortDoc);
  if (!isContainer(value) || value instanceof Date) return value;
  return Object.fromEntries(Object.keys(value).sort().map((name) => [name, sortDoc(value[name])]));
}

const { Atomics, SharedArrayBuffer } = world;

define(world, {
  ISODate,
  sortDoc,
  isNumber: (value) => typeof value === "number",
  isString: (value) => typeof value === "string",
  isObject: (value) => typeof value === "object",
  print: (...values) => void printed.push(values.map(String).join(" ")),
  printjson: (value) => void printed.push(tojson(value)),
  printjsononeline: (value) => void printed.push(tojsononeline(value)),
  version: () => "8.0.23",
  gc() {},
  sleep(milliseconds) {
    demand(typeof milliseconds === "number", "sleep takes a number of milliseconds", 16259);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds || 0);
  },
});
