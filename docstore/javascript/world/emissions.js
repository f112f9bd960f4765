// What map has emitted from one batch. Keys and values are written as BSON at once, which is the snapshot.

/** BSON documents end to end, known by their numbers. */
class Shelf {
  constructor() {
    this.writer = new Writer();
    this.starts = [0];
  }

  get length() {
    return this.starts.length - 1;
  }

  /** Write a document after the last one kept. The next draft overwrites it, unless it is kept. */
  draft(name, value) {
    this.writer.at = this.starts[this.length];
    this.writer.holder(name, value);
  }

  keep() {
    this.starts.push(this.writer.at);
  }

  /** Whether a document has the same bytes as the one at `start`. Each begins with its length. */
  matches(number, start) {
    const bytes = this.writer.bytes;
    const end = this.starts[number + 1];
    for (let i = this.starts[number]; i < end; i++) if (bytes[i] !== bytes[start++]) return false;
    return true;
  }

  read(reader, number) {
    reader.at = this.starts[number];
    return reader.held();
  }

  copyTo(output, number) {
    const item = output.openItem(Type.BINARY);
    output.copy(this.writer.bytes, this.starts[number], this.starts[number + 1]);
    output.closeBinary(item);
  }
}

function pathsToUndefined(value) {
  if (value === undefined) return [[]];
  if (typeof value !== "object" || value === null) return [];
  const fields = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return fields.flatMap(([name, field]) => pathsToUndefined(field).map((path) => [name, ...path]));
}

class Emissions {
  constructor() {
    this.keys = new Shelf(); // One of each spelling. Python decides which of them are equal.
    this.values = new Shelf();
    this.keyOfValue = [];
    this.undefinedInKeys = []; // Python reads undefined as null, so it is told where they are.
    this.hashes = [];
    this.slots = new Int32Array(256).fill(-1); // An open-addressed table of key numbers.
  }

  add(key, value) {
    this.values.draft("v", value);
    this.keyOfValue.push(this.numberOf(key ?? null));
    this.values.keep();
  }

  numberOf(key) {
    const { keys, hashes, slots } = this;
    const start = keys.starts[keys.length];
    keys.writer.wroteUndefined = false;
    keys.draft("_id", key);
    const hash = hashBytes(keys.writer.bytes, start, keys.writer.at);
    let slot = hash & (slots.length - 1);
    for (; slots[slot] >= 0; slot = (slot + 1) & (slots.length - 1)) {
      if (hashes[slots[slot]] === hash && keys.matches(slots[slot], start)) return slots[slot];
    }
    if (keys.writer.wroteUndefined) this.undefinedInKeys.push([keys.length, pathsToUndefined(key)]);
    slots[slot] = keys.length;
    keys.keep();
    hashes.push(hash);
    if (2 * keys.length > slots.length) this.growTable();
    return keys.length - 1;
  }

  growTable() {
    const slots = (this.slots = new Int32Array(4 * this.slots.length).fill(-1));
    for (let number = 0; number < this.hashes.length; number++) {
      let slot = this.hashes[number] & (slots.length - 1);
      while (slots[slot] >= 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = number;
    }
  }

  /** For each key, the numbers of its values in order. `aliases` pairs a key with an earlier, equal one. */
  groups(aliases) {
    const groups = new Array(this.keys.length).fill(null);
    const standsFor = new Int32Array(groups.length).map((_, key) => key);
    for (const [key, earlier] of aliases) standsFor[key] = earlier;
    for (let value = 0; value < this.keyOfValue.length; value++) {
      const key = standsFor[this.keyOfValue[value]];
      if (groups[key] === null) groups[key] = [value];
      else groups[key].push(value);
    }
    return groups;
  }
}

const SAMPLED_KEYS = 48;
const SAMPLED_VALUES = 200;

/** Keys to try a reduce on: the one with most values, then ones whose values differ, then any. */
function sampleKeys(groups, values) {
  const varied = [];
  const uniform = [];
  let longest = null;
  groups.forEach((group, key) => {
    if (group === null || group.length < 2) return;
    if (longest === null || group.length > groups[longest].length) longest = key;
    (group.every((value) => values.matches(group[0], values.starts[value])) ? uniform : varied).push(key);
  });
  if (longest === null) return [];
  const spread = (keys) => {
    const stride = Math.ceil(keys.length / SAMPLED_KEYS);
    return keys.filter((_, i) => i % stride === keys.length % stride);
  };
  return [...new Set([longest, ...spread(varied), ...spread(uniform)])].slice(0, SAMPLED_KEYS);
}

/** The first of a group's values, and later ones that differ from those. */
function sampleValues(group, values) {
  const sample = group.slice(0, SAMPLED_VALUES / 2);
  for (let i = sample.length; i < group.length && sample.length < SAMPLED_VALUES; i++) {
    if (!values.matches(sample.at(-1), values.starts[group[i]])) sample.push(group[i]);
  }
  return sample;
}
