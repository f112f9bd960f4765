// The BSON types that JavaScript lacks. As in MongoDB, each constructor works with or without `new`.

const Type = {
  DOUBLE: 1, STRING: 2, DOCUMENT: 3, ARRAY: 4, BINARY: 5, UNDEFINED: 6, OBJECT_ID: 7, BOOLEAN: 8, DATE: 9,
  NULL: 10, REGEX: 11, DB_POINTER: 12, CODE: 13, SYMBOL: 14, CODE_WITH_SCOPE: 15, INT: 16, TIMESTAMP: 17,
  LONG: 18, DECIMAL: 19, MAX_KEY: 127, MIN_KEY: 255,
};
const TYPE = Symbol("BSON type");
const CONTENT = Symbol("content");

function wrap(kind, content) {
  const value = Object.create(kind.prototype);
  value[CONTENT] = content;
  return value;
}

function defineType(kind, type, members) {
  define(kind.prototype, { [TYPE]: type, [Symbol.toStringTag]: kind.name, tojson() { return this.toString(); } });
  define(kind.prototype, members);
}

function randomHex(digits) {
  return Array.from({ length: digits }, () => Math.floor(Math.random() * 16).toString(16)).join("");
}

function hexSeconds(date) {
  return Math.floor(date / 1000).toString(16).padStart(8, "0");
}

let lastIdSuffix;

function ObjectId(text) {
  if (text === undefined) {
    lastIdSuffix = (lastIdSuffix ?? BigInt("0x" + randomHex(15))) + 1n;
    return wrap(ObjectId, hexSeconds(Date.now()) + lastIdSuffix.toString(16).padStart(16, "0"));
  }
  const hex = String(text).toLowerCase();
  demand(hex.length === 24, `an ObjectId has 24 hexadecimal digits, unlike ${hex}`, 10448);
  demand(/^[0-9a-f]*$/.test(hex), `an ObjectId has only hexadecimal digits, unlike ${hex}`, 10430);
  return wrap(ObjectId, hex);
}

defineType(ObjectId, Type.OBJECT_ID, {
  isObjectId: true,
  get str() { return this[CONTENT]; },
  valueOf() { return this.str; },
  toString() { return `ObjectId("${this.str}")`; },
  toJSON() { return { $oid: this.str }; },
  getTimestamp() { return new Date(Number("0x" + this.str.slice(0, 8)) * 1000); },
  equals(other) { return this.str === other.str; },
});

ObjectId.fromDate = function (date) {
  demand(date instanceof Date, "ObjectId.fromDate takes a Date", INTERPRETER_FAILURE);
  return ObjectId(hexSeconds(date).padEnd(24, "0"));
};

function NumberInt(value = 0) {
  demand(arguments.length <= 1, "NumberInt takes one argument");
  return wrap(NumberInt, Number(value) | 0);
}

defineType(NumberInt, Type.INT, {
  valueOf() { return this[CONTENT]; },
  toNumber() { return this[CONTENT]; },
  toJSON() { return this[CONTENT]; },
  toString() { return `NumberInt(${this[CONTENT]})`; },
});

function NumberLong(value, top, bottom) {
  if (arguments.length === 3) return wrap(NumberLong, BigInt.asIntN(64, (BigInt(top) << 32n) | BigInt(bottom)));
  demand(arguments.length <= 1, "NumberLong takes one argument");
  if (value instanceof NumberLong) return wrap(NumberLong, value[CONTENT]);
  const isText = typeof value === "string";
  const number = isText ? value : Number(value ?? 0);
  const exact = (isText ? /^[-+]?\d+$/.test(number) : Number.isInteger(number)) ? BigInt(number) : null;
  demand(exact !== null && exact === BigInt.asIntN(64, exact), `NumberLong takes a 64-bit integer, not ${number}`);
  return wrap(NumberLong, exact);
}

defineType(NumberLong, Type.LONG, {
  get floatApprox() { return this.valueOf(); },
  get top() { return Number(BigInt.asUintN(32, this[CONTENT] >> 32n)); },
  get bottom() { return Number(BigInt.asUintN(32, this[CONTENT])); },
  get exactValueString() { return String(this[CONTENT]); },
  valueOf() { return Number(this[CONTENT]); },
  toNumber() { return this.valueOf(); },
  toJSON() { return { $numberLong: this.exactValueString }; },
  toString() {
    const digits = this.exactValueString;
    return Math.abs(this.valueOf()) < 2 ** 31 ? `NumberLong(${digits})` : `NumberLong("${digits}")`;
  },
  compare(other) {
    demand(other instanceof NumberLong, "a NumberLong compares only with another");
    return Math.sign(Number(this[CONTENT] - other[CONTENT]));
  },
});

function Timestamp(t = 0, i = 0) {
  demand(arguments.length === 0 || arguments.length === 2, "Timestamp takes seconds and an increment");
  for (const part of [t, i]) {
    demand(typeof part === "number" && part >= 0 && part < 2 ** 32, "a Timestamp holds numbers of 32 bits");
  }
  return Object.assign(Object.create(Timestamp.prototype), { t: Math.trunc(t), i: Math.trunc(i) });
}

defineType(Timestamp, Type.TIMESTAMP, {
  getTime() { return this.t; },
  getInc() { return this.i; },
  toString() { return `Timestamp(${this.t}, ${this.i})`; },
  toStringIncomparable() { return this.toString(); },
  toJSON() { return { $timestamp: { t: this.t, i: this.i } }; },
});

function binary(subtype, bytes) {
  demand(typeof subtype === "number" && subtype >= 0 && subtype <= 255, "a binary subtype is from 0 to 255");
  return wrap(BinData, { subtype: Math.trunc(subtype), bytes });
}

function BinData(subtype, base64) {
  demand(arguments.length === 2 && typeof base64 === "string", "BinData takes a subtype and base64 text");
  const isBase64 = base64.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(base64);
  demand(isBase64, "the text given to BinData is not base64", 10270);
  return binary(subtype, Uint8Array.fromBase64(base64));
}

defineType(BinData, Type.BINARY, {
  get type() { return this[CONTENT].subtype; },
  get len() { return this[CONTENT].bytes.length; },
  subtype() { return this.type; },
  length() { return this.len; },
  base64() { return this[CONTENT].bytes.toBase64(); },
  hex() { return this[CONTENT].bytes.toHex(); },
  toJSON() { return { $binary: this.base64(), $type: String(this.type).padStart(2, "0") }; },
  toString() {
    if (this.type !== 4 || this.len !== 16) return `BinData(${this.type},"${this.base64()}")`;
    return `UUID("${this.hex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}")`;
  },
});

function HexData(subtype, hex) {
  demand(typeof hex === "string" && hex.length % 2 === 0, "HexData takes a subtype and pairs of digits");
  demand(/^[0-9a-f]*$/i.test(hex), `${hex} is not hexadecimal`, FAILED_TO_PARSE);
  return binary(subtype, Uint8Array.fromHex(hex));
}

function MD5(hex) {
  demand(String(hex).length === 32, "MD5 takes 32 hexadecimal digits");
  return HexData(5, hex);
}

function UUID(text) {
  if (text === undefined) return HexData(4, `${randomHex(12)}4${randomHex(3)}a${randomHex(15)}`);
  if (String(text).length === 32) return HexData(3, text);
  demand(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text), `${text} is not a UUID`, 207);
  return HexData(4, text.replaceAll("-", ""));
}

function DBRef(collection, id, db) {
  demand(arguments.length >= 2 && typeof collection === "string", "DBRef takes a collection's name and an id");
  const reference = Object.assign(Object.create(DBRef.prototype), { $ref: collection, $id: id });
  if (db !== undefined) reference.$db = db;
  return reference;
}

defineType(DBRef, Type.DOCUMENT, {
  getCollection() { return this.$ref; },
  getRef() { return this.$ref; },
  getId() { return this.$id; },
  getDb() { return this.$db; },
  toString() {
    const parts = this.$db ? [this.$ref, this.$id, this.$db] : [this.$ref, this.$id];
    return `DBRef(${parts.map((part) => tojson(part)).join(", ")})`;
  },
});

/** MinKey and MaxKey are each their own constructor and its only instance. */
function extremeKey(name, field, type) {
  const key = function () { return key; };
  define(key, {
    [TYPE]: type,
    [Symbol.hasInstance]: (value) => value === key,
    toString: () => `[object ${name}]`,
    toJSON: () => ({ [field]: 1 }),
    tojson: () => `{ "${field}" : 1 }`,
  });
  return key;
}

const MinKey = extremeKey("MinKey", "$minKey", Type.MIN_KEY);
const MaxKey = extremeKey("MaxKey", "$maxKey", Type.MAX_KEY);

function Code(text) {
  return compile(String(text));
}

define(world, { BinData, Code, DBRef, HexData, MaxKey, MD5, MinKey, NumberInt, NumberLong, ObjectId, Timestamp, UUID });
