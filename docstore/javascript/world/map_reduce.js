// The phases of a job, in bulk. docstore/mapreduce/languages/javascript.py makes these requests.

const MOST_EMITTED_BYTES = 64 * 1024 * 1024;

let definitions;
let emissions = null;
let mayEmit = false;
const phases = new Map();

function emit(key, value) {
  if (arguments.length !== 2) throw new CodedError(31220, "emit takes a key and a value");
  if (!mayEmit) return; // As in MongoDB, reduce and finalize emit in vain.
  mayEmit = false; // And so does a getter of the value being written.
  try {
    emissions.add(key ?? null, value);
  } finally {
    mayEmit = true;
  }
}

/** Begin a phase. As in MongoDB, its text is compiled only when first needed. */
function enter(name) {
  Object.assign(running, { name, position: -1 });
  mayEmit = name === "map";
  const { text, scope } = definitions[name];
  if (!phases.has(name)) phases.set(name, compileFunction(text, name, scope));
  return phases.get(name);
}

/** The reply's payload: a document whose one field, named "", is the array that `writeItems` fills. */
function writeList(output, writeItems) {
  const start = output.open();
  const list = output.openItem(Type.ARRAY);
  writeItems();
  output.close(list);
  output.close(start);
}

operations.job = ({ functions, known }, input) => {
  definitions = functions;
  setUp(known, input);
  define(world, { emit });
};

/** The payload is documents. It stops after the one that fills its buffer, and tells how far it got. */
operations.map = ({ fields, isNew, mostEmitted }, input) => {
  if (isNew) emissions = new Emissions();
  const { values } = emissions;
  const map = enter("map");
  const isFull = () => values.length >= mostEmitted || values.writer.at >= MOST_EMITTED_BYTES;
  input.keepsOriginals = false;
  let count = 0;
  for (; !input.done && !isFull(); count++) {
    running.position = input.at;
    map.call(fields === null ? input.document() : input.someFields(fields));
  }
  return { count, end: input.at, isFull: isFull() };
};

operations.keys = (_, __, output) => {
  const { keys, values, undefinedInKeys } = emissions;
  const reader = keys.reader();
  writeList(output, () => {
    for (let key = 0; key < keys.length; key++) output.documentItem(reader, keys.starts[key]);
  });
  return { emitted: values.length, undefinedInKeys };
};

/** A list of values for each distinct key that map emitted. This empties the buffer. */
operations.groups = ({ aliases, combine, checks }, _, output) => {
  const groups = emissions.groups(aliases);
  const combiner = new Combiner(checks, emissions.keys.reader(), emissions.values.reader());
  emissions = null;
  let combined;
  writeList(output, () => {
    combined = combine && combiner.write(output, groups);
    if (!combined) for (const { starts } of groups) writeValues(output, combiner.values, starts);
  });
  return { combined, reduced: combiner.reduced };
};

/** The payload is each key, followed by its values. A key's field is `_id`, and a value's is `v`. */
function groupsIn({ bytes, view }) {
  const groups = [];
  for (let at = 0; at < bytes.length; at += view.getInt32(at, true)) {
    if (bytes[at + 5] === "v".charCodeAt(0)) groups[groups.length - 1].starts.push(at);
    else groups.push({ position: at, keyStart: at, starts: [] });
  }
  return groups;
}

operations.combine = ({ checks }, input, output) => {
  const combiner = new Combiner(checks, input, input);
  let combined;
  writeList(output, () => (combined = combiner.write(output, groupsIn(input))));
  return { combined, reduced: combiner.reduced };
};

function eachGroup(phase, input, output, argumentFrom) {
  const userFunction = enter(phase);
  writeList(output, () => {
    let number = 0;
    for (const { keyStart, starts } of groupsIn(input)) {
      running.position = keyStart;
      const values = [];
      for (let i = 0; i < starts.length; i++) values.push(input.heldAt(starts[i]));
      const result = userFunction.call({}, input.heldAt(keyStart), argumentFrom(values, number++));
      const item = output.openItem(Type.BINARY);
      output.result("v", result);
      output.closeBinary(item);
    }
  });
}

operations.reduce = (_, input, output) => eachGroup("reduce", input, output, (values) => values);

operations.finalize = (_, input, output) => eachGroup("finalize", input, output, (values) => values[0]);
