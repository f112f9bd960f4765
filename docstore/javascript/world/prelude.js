// What every other file uses. host.py joins the files into one closure, so they share their top-level names.

// A job may replace any global, and the code here must go on working.
const { Array, ArrayBuffer, BigInt, DataView, Date, Error, Function, Int32Array, JSON, Map, Math } = globalThis;
const { Number, Object, Proxy, Reflect, RegExp, Set, String, Symbol, SyntaxError, Uint8Array } = globalThis;
const { Uint16Array, WeakMap, decodeURIComponent, encodeURIComponent, escape, unescape, eval: evaluate } = globalThis;
const { Float64Array, Uint32Array } = globalThis;
const { hasOwnProperty } = Object.prototype;
const world = globalThis;

const BAD_VALUE = 2;
const FAILED_TO_PARSE = 9;
const INTERPRETER_FAILURE = 139;

/** The requests that Python can make, by name. Each takes (arguments, reader of the payload, writer). */
const operations = {};

/** An error that MongoDB reports under a code of its own. */
class CodedError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

function demand(condition, message, code = BAD_VALUE) {
  if (!condition) throw new CodedError(code, message);
}

/** Add members that `for (name in target)` does not list. */
function define(target, members) {
  for (const name of Reflect.ownKeys(members)) {
    const descriptor = Object.getOwnPropertyDescriptor(members, name);
    descriptor.enumerable = false;
    Object.defineProperty(target, name, descriptor);
  }
}

/** Like assignment, except that `__proto__` is a name like any other. */
function setField(document, name, value) {
  if (name !== "__proto__") document[name] = value;
  else Object.defineProperty(document, name, { value, writable: true, enumerable: true, configurable: true });
}

function encodeUtf8(text) {
  const binary = unescape(encodeURIComponent(text.toWellFormed()));
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

function fromCodeUnits(units) {
  const step = 8192; // A call takes only so many arguments.
  let text = "";
  for (let i = 0; i < units.length; i += step) text += String.fromCharCode.apply(null, units.subarray(i, i + step));
  return text;
}

function decodeUtf8(bytes) {
  const binary = fromCodeUnits(bytes);
  return /[\x80-\xff]/.test(binary) ? decodeURIComponent(escape(binary)) : binary;
}
