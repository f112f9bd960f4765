// BSON to JavaScript.

/** Remembers, out of a job's sight, which fields of a document were int32, so that they go back as int32. */
class IntFields extends function (document) { return document; } {
  #names;

  constructor(document, names) {
    super(document);
    this.#names = names;
  }

  static of(document) {
    return #names in document ? new Set(document.#names) : null;
  }
}

/** A document that was read. As in MongoDB, it is a plain object, except that its text is "[object BSON]". */
function Stored() {}
let askedForTag = false;
Stored.prototype = Object.create(Object.prototype, { [Symbol.toStringTag]: { get: () => (askedForTag = true) && "BSON" } });

/** JavaScript lists names like "2010" first, in numeric order. A stored document keeps its own order. */
function keepingOrder(document, names) {
  const ownKeys = (target) => {
    const kept = names.filter((name) => hasOwnProperty.call(target, name));
    return [...new Set([...kept, ...Reflect.ownKeys(target)])];
  };
  return new Proxy(document, { ownKeys });
}

/** The bytes of arguments that writing would change. MongoDB hands them on if they are returned as they came. */
const originals = new WeakMap();

// Names and short values repeat, and finding a string again is far cheaper than building it.
const RECENT_LENGTH = 64;
const RECENT_SLOTS = 1 << 13;
const recentStrings = new Array(RECENT_SLOTS).fill("");

/** FNV-1a. */
function hashBytes(bytes, start, end) {
  let hash = 0x811c9dc5 | 0;
  for (let i = start; i < end; i++) hash = Math.imul(hash ^ bytes[i], 0x01000193);
  return hash ^ (hash >>> 15);
}

const isDigit = (byte) => byte >= 0x30 && byte <= 0x39;

function spells(bytes, start, end, text) {
  if (text.length !== end - start) return false;
  for (let i = 0; i < text.length; i++) if (bytes[start + i] !== text.charCodeAt(i)) return false;
  return true;
}

class Reader {
  constructor(bytes) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.at = 0;
    this.keepsOriginals = true;
    this.title = null; // What errors call the code that is read next.
    this.oddities = 0; // Int32s in arrays, and `_id`s that are not first.
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  /** Moves on, and gives the position left behind. */
  take(length) {
    const start = this.at;
    this.at = start + length;
    return start;
  }

  int32() {
    return this.view.getInt32(this.take(4), true);
  }

  uint64() {
    return this.view.getBigUint64(this.take(8), true);
  }

  text(start, end) {
    const bytes = this.bytes;
    if (end - start > RECENT_LENGTH) return decodeUtf8(bytes.subarray(start, end));
    const slot = hashBytes(bytes, start, end) & (RECENT_SLOTS - 1);
    if (spells(bytes, start, end, recentStrings[slot])) return recentStrings[slot];
    const text = decodeUtf8(bytes.subarray(start, end));
    if (text.length === end - start) recentStrings[slot] = text;
    return text;
  }

  /** Moves past a name, and gives the position of its end. */
  skipName() {
    const bytes = this.bytes;
    let end = this.at;
    while (bytes[end] > 0) end++;
    this.at = end + 1;
    return end;
  }

  name() {
    return this.text(this.at, this.skipName());
  }

  string() {
    const length = this.int32();
    return this.text(this.take(length), this.at - 1);
  }

  document() {
    let document = new Stored();
    let ints = null;
    let order = null;
    const oddities = this.oddities;
    const start = this.take(4);
    for (let type; (type = this.bytes[this.at++]); ) {
      const nameAt = this.at;
      const name = this.name();
      if (order === null && isDigit(this.bytes[nameAt]) && /^\d+$/.test(name)) order = Object.keys(document);
      if (name === "_id" && nameAt > start + 5) this.oddities++;
      order?.push(name);
      if (type === Type.INT) (ints ??= []).push(name);
      this.field(document, name, type);
    }
    if (order?.length > 1 && Object.keys(document).some((name, i) => name !== order[i])) {
      document = keepingOrder(document, order);
    }
    if (ints !== null) new IntFields(document, ints);
    if (this.oddities > oddities && this.keepsOriginals) originals.set(document, this.bytes.slice(start, this.at));
    return document;
  }

  /** Only the named fields of a document. The names are ASCII. */
  someFields(names) {
    const bytes = this.bytes;
    const end = this.at + this.int32();
    const document = new Stored();
    let missing = names.length;
    for (let type; missing > 0 && (type = bytes[this.at++]); ) {
      const start = this.at;
      const nameEnd = this.skipName();
      let i = names.length - 1;
      while (i >= 0 && !spells(bytes, start, nameEnd, names[i])) i--;
      if (i < 0) {
        this.skip(type);
      } else {
        this.field(document, names[i], type);
        missing--;
      }
    }
    this.at = end;
    return document;
  }

  /** The value of a document of one field. */
  held() {
    const type = this.bytes[this.at + 4];
    this.at += 5;
    this.skipName();
    const value = this.value(type);
    this.at++;
    return value;
  }

  heldAt(start) {
    this.at = start;
    return this.held();
  }

  field(document, name, type) {
    const compiles = type === Type.REGEX || type === Type.CODE || type === Type.CODE_WITH_SCOPE;
    if (compiles) this.compiledField(document, name, type);
    else setField(document, name, this.value(type));
  }

  /** A regex or code that JavaScript cannot compile fails only the job that reads it. */
  compiledField(document, name, type) {
    try {
      setField(document, name, this.value(type));
    } catch (error) {
      Object.defineProperty(document, name, { get() { throw error; }, enumerable: true, configurable: true });
    }
  }

  array() {
    const array = [];
    this.at += 4;
    for (let type; (type = this.bytes[this.at++]); ) {
      this.skipName();
      if (type === Type.INT) this.oddities++;
      if (type < Type.REGEX || type === Type.INT) array.push(this.value(type));
      else this.field(array, array.length, type);
    }
    return array;
  }

  subdocument() {
    const isReference = spells(this.bytes, this.at + 4, this.at + 10, "\x02$ref\0");
    const document = this.document();
    return isReference && "$id" in document ? Object.setPrototypeOf(document, DBRef.prototype) : document;
  }

  value(type) {
    switch (type) {
      case Type.DOUBLE: return this.view.getFloat64(this.take(8), true);
      case Type.STRING: return this.string();
      case Type.DOCUMENT: return this.subdocument();
      case Type.ARRAY: return this.array();
      case Type.INT: return this.int32();
      case Type.DATE: return new Date((this.int32() >>> 0) + this.int32() * 2 ** 32);
      case Type.BOOLEAN: return this.bytes[this.at++] !== 0;
      case Type.NULL: return null;
      default: return this.rareValue(type);
    }
  }

  rareValue(type) {
    switch (type) {
      case Type.OBJECT_ID: return wrap(ObjectId, this.bytes.subarray(this.take(12), this.at).toHex());
      case Type.LONG: return wrap(NumberLong, this.view.getBigInt64(this.take(8), true));
      case Type.DECIMAL: return wrap(NumberDecimal, this.uint64() | (this.uint64() << 64n));
      case Type.REGEX: return new RegExp(this.name(), this.name());
      case Type.SYMBOL: return this.string();
      case Type.CODE: return compile(this.string(), this.title);
      case Type.MIN_KEY: return MinKey;
      case Type.MAX_KEY: return MaxKey;
      case Type.UNDEFINED: return undefined;
      case Type.DB_POINTER: return DBRef(this.string(), this.rareValue(Type.OBJECT_ID));
      case Type.BINARY: {
        const length = this.int32();
        return binary(this.bytes[this.at++], this.bytes.slice(this.take(length), this.at));
      }
      case Type.TIMESTAMP: {
        const increment = this.int32() >>> 0;
        return Timestamp(this.int32() >>> 0, increment);
      }
      case Type.CODE_WITH_SCOPE: {
        this.at += 4;
        return compile(this.string(), this.title, this.document());
      }
      default: throw new Error(`unknown BSON type ${type}`);
    }
  }

  skip(type) {
    switch (type) {
      case Type.STRING: case Type.CODE: case Type.SYMBOL: return this.take(this.int32());
      case Type.DOCUMENT: case Type.ARRAY: case Type.CODE_WITH_SCOPE: return this.take(this.int32() - 4);
      case Type.BINARY: return this.take(this.int32() + 1);
      case Type.INT: return this.take(4);
      case Type.DOUBLE: case Type.DATE: case Type.LONG: case Type.TIMESTAMP: return this.take(8);
      case Type.OBJECT_ID: return this.take(12);
      case Type.REGEX: return this.skipName(), this.skipName();
      default: return this.value(type);
    }
  }
}
