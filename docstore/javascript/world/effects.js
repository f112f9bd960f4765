// Whether a job keeps state: notes on all that it could change, to compare with later.

/** Each watched object, with its contents as they first were. */
const pristine = new Map();
let mayHideState = false;

/** Only data is read, so none of the job's code runs. `follow` gets the values that are worth watching too. */
function contentsOf(object, follow = null) {
  const contents = [];
  if (object instanceof Date) contents.push(Date.prototype.getTime.call(object));
  if (object instanceof Map || object instanceof Set) {
    object.forEach((value, key) => contents.push(key, value));
    if (follow) contents.forEach(follow);
  }
  for (const name of Object.getOwnPropertyNames(object)) {
    const { value, get, enumerable } = Object.getOwnPropertyDescriptor(object, name);
    contents.push(name, get ?? value);
    if (enumerable || name === "prototype" || object === world) follow?.(value); // Not into every built-in method.
  }
  return contents;
}

/** Takes note of an object and all that it leads to. */
function watch(root) {
  const objects = new Set([root]);
  for (const object of objects) {
    if (Object(object) !== object || (object !== root && pristine.has(object))) continue;
    pristine.set(object, contentsOf(object, (value) => objects.add(value)));
  }
}

/**
 * For a function that a call made, whose closure nothing can see into. One that lists its `variables`, as a job
 * file of the command line does, is trusted, and what the call did counts as set-up.
 */
function watchClosure(made) {
  if (!("variables" in made)) {
    mayHideState ||= !pristine.has(made);
    return;
  }
  const objects = [...pristine.keys()];
  pristine.clear();
  objects.forEach(watch);
}

function hasChanged(object, before) {
  const now = contentsOf(object);
  return now.length !== before.length || now.some((value, i) => !Object.is(value, before[i]));
}

operations.effects = () => ({
  happened: mayHideState || [...pristine].some(([object, before]) => hasChanged(object, before)),
});
