// Whether a job keeps state. Two contexts that began alike have the same fingerprint until one is changed.

/** A digest of all that the roots lead to. Only data is read, so none of the job's code runs. */
function fingerprint(roots) {
  const numbers = new Map();
  const describe = (value) => {
    if (Object(value) !== value) return typeof value + String(value);
    if (!numbers.has(value)) numbers.set(value, numbers.size);
    return numbers.get(value);
  };
  const parts = roots.map(describe);
  for (const object of numbers.keys()) {
    if (object instanceof Date) parts.push(Date.prototype.getTime.call(object));
    if (object instanceof Uint8Array) continue; // The bytes of a BinData, which has no way to change.
    for (const name of Reflect.ownKeys(object)) {
      parts.push(String(name), describe(Object.getOwnPropertyDescriptor(object, name).value));
    }
  }
  const bytes = encodeUtf8(parts.join());
  return `${bytes.length}:${hashBytes(bytes, 0, bytes.length)}`;
}
