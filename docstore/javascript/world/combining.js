// Reducing some of a key's values early. plans/javascript/folds.py names the checks that make it safe.

// A longer list could be too long for `push.apply`, and joining lists early saves no memory.
const MOST_JOINED_BYTES = 256 * 1024;

const isPlainNumber = (value) => Math.abs(typeof value === "number" ? value : NaN) < 1e290; // No sum overflows.
const isAnyNumber = (value) => isPlainNumber(value) || value instanceof NumberLong;
const isAddend = (value) => isAnyNumber(value) || value === null || typeof value === "boolean";
const isDocument = (value) => value instanceof Stored;

const CHECKS = {
  number: isPlainNumber,
  "whole number": (value) => Number.isSafeInteger(value instanceof NumberLong ? value.valueOf() : value),
  addend: isAddend,
  "optional addend": (value) => isAddend(value) || value === undefined,
  ordered: (value) => isAnyNumber(value) || value instanceof Date || value === Infinity || value === -Infinity,
  text: (value) => typeof value === "string",
  list: (value) => Array.isArray(value),
  array: (value) => Array.isArray(value),
  present: (value) => value !== null && value !== undefined,
  truthy: (value) => Boolean(value),
  above: (value, start) => value > start,
  below: (value, start) => value < start,
  "equal to": (value, constant) => value === constant,
  "names among": (value, names) => Object.keys(value).every((name) => names.includes(name)),
  document: isDocument,
  dictionary: (value) => isDocument(value) && Object.keys(value).every((name) => !(name in Object.prototype)),
};

/** A check of what is at a path. In a path, null is every field. */
function checkAt([name, ...rest], check) {
  if (name === undefined) return check;
  const inner = checkAt(rest, check);
  if (name === null) return (value) => isDocument(value) && Object.values(value).every(inner);
  const holds = typeof name === "number" ? Array.isArray : isDocument;
  return (value) => holds(value) && inner(value[name]);
}

/** Reduces groups. A group says where its key and its values start in the readers `keys` and `values`. */
class Combiner {
  /** `checks` is null where the user has promised that reduce takes any part of the values. */
  constructor(checks, keys, values) {
    this.isProven = checks !== null;
    this.checks = (checks ?? []).map(([path, word, operand]) => checkAt(path, (value) => CHECKS[word](value, operand)));
    this.joins = (checks ?? []).some(([, word]) => word === "list" || word === "text");
    [this.keys, this.values] = [keys, values];
    this.reduced = 0;
  }

  /** Writes the values of each group, as one where it can. If the proof does not hold, it writes nothing. */
  write(output, groups) {
    const start = output.at;
    try {
      if (groups.every((group) => this.writeGroup(output, group))) return true;
    } catch (thrown) {
      if (!this.isProven) throw thrown; // Otherwise the one call on all the values decides.
    }
    [output.at, output.limit, this.reduced] = [start, Infinity, 0];
    return false;
  }

  /** A reader of what reduce gives for some values, or null if the proof does not hold for them. */
  partialResult(key, values) {
    if (!values.every((value) => this.checks.every((check) => check(value)))) return null;
    const writer = new Writer();
    try {
      writer.holder("v", phases.get("reduce").call({}, key, values));
    } catch {
      return null;
    }
    return writer.widenedInt ? null : new Reader(writer.written());
  }

  writeGroup(output, group) {
    const { values, checks } = this;
    const list = [];
    let bytes = 0;
    for (const start of group.starts) {
      const value = values.heldAt(start);
      for (let i = 0; i < checks.length; i++) if (!checks[i](value)) return false;
      list.push(value);
      bytes += values.at - start;
    }
    if (list.length === 1 || (this.joins && bytes > MOST_JOINED_BYTES)) {
      writeValues(output, values, group.starts);
      return true;
    }
    const reduce = enter("reduce");
    running.position = group.position;
    const result = reduce.call({}, this.keys.heldAt(group.keyStart), list);
    const [array, item] = [output.openItem(Type.ARRAY), output.openItem(Type.BINARY)];
    if (this.isProven) output.holder("v", result); // As it is, unlike a final result.
    else output.result("v", result);
    output.closeBinary(item);
    output.close(array);
    this.reduced++;
    return !(this.isProven && output.widenedInt); // With more values, that field might end as an int32 after all.
  }
}

function writeValues(output, values, starts) {
  const array = output.openItem(Type.ARRAY);
  for (let i = 0; i < starts.length; i++) output.documentItem(values, starts[i]);
  output.close(array);
}
