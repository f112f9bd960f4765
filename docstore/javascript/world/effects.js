// Whether a job keeps state: a snapshot of what it could change, to compare with a later one.

/** The names and values of all that the roots lead to. Only data is read, so none of the job's code runs. */
function contentsOf(roots) {
  const contents = [];
  const objects = new Set(roots.filter((root) => Object(root) === root));
  const note = (name, value) => {
    contents.push(name, value);
    if (Object(value) === value) objects.add(value);
  };
  for (const object of objects) {
    if (object instanceof Date) contents.push(Date.prototype.getTime.call(object));
    if (Array.isArray(object)) contents.push(object.length);
    if (object instanceof Map || object instanceof Set) object.forEach((value, key) => note(key, value));
    for (const name of Object.keys(object)) note(name, Object.getOwnPropertyDescriptor(object, name).value);
  }
  return contents;
}

/** Every global, with what has been added to the built-in ones and to their prototypes. */
function snapshot(scopes) {
  const globals = Object.getOwnPropertyNames(world).map((name) => Object.getOwnPropertyDescriptor(world, name).value);
  return globals.concat(contentsOf([...scopes, ...globals, ...globals.map((value) => value?.prototype)]));
}

function isSameSnapshot(before, after) {
  return before.length === after.length && before.every((value, i) => Object.is(value, after[i]));
}
