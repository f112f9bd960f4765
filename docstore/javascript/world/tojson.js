// Values as the mongo shell prints them. Jobs use the text as keys, so the spacing is MongoDB's exactly.

const TOJSON_WIDTH = 80;
const TOJSON_DEPTH = 100;

/** With `oneLine` unset, a short value goes on one line and a long one on several. */
function tojson(value, indent = "", oneLine = undefined, depth = 0) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value?.tojson === "function") return value.tojson(indent, oneLine, depth);
  if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
  const isList = Array.isArray(value) || value instanceof Set;
  const text = isList ? listToJson([...value], indent, oneLine, depth) : tojsonObject(value, indent, oneLine, depth);
  const collapses = (oneLine ?? true) && text.length < TOJSON_WIDTH && !indent;
  return collapses ? text.replace(/[\t\r\n]+/g, " ") : text;
}

function tojsononeline(value) {
  return tojson(value, " ", true);
}

function listToJson(values, indent = "", oneLine = undefined, depth = 0) {
  if (depth > TOJSON_DEPTH) return "[Array]";
  if (values.length === 0) return "[ ]";
  const inner = oneLine ? "" : indent + "\t";
  const items = Array.from(values, (value) => inner + tojson(value, inner, oneLine, depth + 1));
  return oneLine ? `[ ${items.join(", ")} ]` : `[\n${items.join(",\n")}\n${indent}]`;
}

function tojsonObject(document, indent = "", oneLine = undefined, depth = 0) {
  if (depth > TOJSON_DEPTH) return "[Object]";
  const [lineEnd, inner] = oneLine ? [" ", indent] : ["\n", indent + "\t"];
  const fields = Object.keys(document).map(
    (name) => `"${name}" : ${tojson(document[name], inner, oneLine, depth + 1)}`,
  );
  return `{${lineEnd}${inner}${fields.join(`,${lineEnd}${inner}`)}${lineEnd}${inner.slice(1)}}`;
}

define(Date.prototype, {
  tojson() {
    if (Number.isNaN(this.getTime())) return "Invalid Date";
    return `ISODate("${this.toISOString().replace(".000Z", "Z").replace(/^(?:\+|(-))0{0,2}/, "$1")}")`;
  },
});
define(RegExp.prototype, { tojson: RegExp.prototype.toString });
define(Array, { tojson: listToJson });
define(world, { tojson, tojsonObject, tojsononeline });
