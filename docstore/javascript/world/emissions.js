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
    this.writer.holder(name, value, 1); // MongoDB counts emit's arguments as a level.
  }

  keep() {
    this.starts.push(this.writer.at);
  }

  /** Each document begins with its length, so one that is shorter differs early. */
  areSame(first, second) {
    const { writer: { bytes }, starts } = this;
    for (let i = starts[first], j = starts[second]; i < starts[first + 1]; i++, j++) {
      if (bytes[i] !== bytes[j]) return false;
    }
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

/** True for undefined, a list of masks for a value that holds others, and otherwise false. */
function undefinedMask(value) {
  if (typeof value !== "object" || value === null) return value === undefined;
  return (Array.isArray(value) ? [...value] : Object.values(value)).map(undefinedMask);
}

const TREE_DEPTH = 3;
const TREE_WIDTH = 16;
const Mark = { UNSET: {}, DATE: {}, ARRAY: {}, DOCUMENT: {}, END: {}, OTHER: {} };

/** Finds a key again by its parts, which is several times as fast as writing it and comparing bytes. */
class KeyTree {
  number = -1;
  firstPart = Mark.UNSET; // Most nodes have one child, and need no map.
  firstChild = null;
  children = null;

  child(part) {
    if (part === this.firstPart) return this.firstChild;
    if (this.firstChild === null) {
      this.firstPart = part;
      return (this.firstChild = new KeyTree());
    }
    let child = (this.children ??= new Map()).get(part);
    if (child === undefined) this.children.set(part, (child = new KeyTree()));
    return child;
  }

  find(value, depth) {
    const isPrimitive = value === null || (typeof value !== "object" && typeof value !== "function");
    return isPrimitive ? this.child(value) : this.findObject(value, depth);
  }

  findObject(value, depth) {
    if (value instanceof Date) return this.child(Mark.DATE).child(value.getTime());
    if (value instanceof ObjectId || value instanceof NumberLong) return this.child(Mark.OTHER).child(value[CONTENT]);
    if (!isContainer(value) || depth > TREE_DEPTH || (Array.isArray(value) && value.length > TREE_WIDTH)) {
      return this.child(Mark.OTHER).child("#" + encodeDocument({ value }).toHex());
    }
    let node = this.child(Array.isArray(value) ? Mark.ARRAY : Mark.DOCUMENT);
    if (Array.isArray(value)) {
      for (let i = 0; i < value.length; i++) node = node.find(value[i], depth + 1);
    } else {
      for (const name in value) {
        if (hasOwnProperty.call(value, name)) node = node.child(name).find(value[name], depth + 1);
      }
    }
    return node.child(Mark.END);
  }
}

class Emissions {
  keys = new Shelf(); // Some may be equal, such as 1 and NumberLong(1). Python decides which.
  values = new Shelf();
  keyOfValue = [];
  undefinedInKeys = []; // Python reads undefined as null, so it is told where they are.
  tree = new KeyTree();

  add(key, value) {
    this.values.draft("v", value);
    const node = this.tree.find(key, 0);
    if (node.number < 0) node.number = this.addKey(key);
    this.keyOfValue.push(node.number);
    this.values.keep();
  }

  addKey(key) {
    const keys = this.keys;
    keys.writer.wroteUndefined = false;
    keys.draft("_id", key);
    if (keys.writer.wroteUndefined) this.undefinedInKeys.push([keys.length, undefinedMask(key)]);
    keys.keep();
    return keys.length - 1;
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
    (group.every((value) => values.areSame(group[0], value)) ? uniform : varied).push(key);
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
    if (!values.areSame(sample.at(-1), group[i])) sample.push(group[i]);
  }
  return sample;
}
