// Values that arrive as columns. mapreduce/languages/javascript_columns.py describes the form.

const typed = (kind, binary) => new kind(binary[CONTENT].bytes.buffer);

/** A function that makes the value of a row. Each call gives new objects, as reading BSON would. */
function valuesOf(column) {
  if (column.numbers) {
    const numbers = typed(Float64Array, column.numbers);
    return (row) => numbers[row];
  }
  if (column.integers) {
    const integers = typed(Int32Array, column.integers);
    return (row) => integers[row];
  }
  if (column.dates) {
    const times = typed(Float64Array, column.dates);
    return (row) => new Date(times[row]);
  }
  if (column.ends) {
    const [ends, item] = [typed(Uint32Array, column.ends), column.items && valuesOf(column.items)];
    return (row) => {
      const items = [];
      for (let at = row === 0 ? 0 : ends[row - 1]; at < ends[row]; at++) items.push(item(at));
      return items;
    };
  }
  if (column.row) {
    const items = column.row.map(valuesOf);
    return (row) => items.map((item) => item(row));
  }
  if (column.entry) {
    const [name, value] = column.entry.map(valuesOf);
    return (row) => {
      const document = new Stored();
      document[name(row)] = value(row);
      return document;
    };
  }
  return column.names ? documentsOf(column) : distinctValuesOf(column);
}

/** Code with a line for each field is several times as fast as a loop over them. The names stay data. */
function documentsOf({ names, ints, fields }) {
  const constants = names.map((_, i) => `const name${i} = names[${i}], field${i} = fields[${i}];`);
  const lines = names.map((_, i) => `document[name${i}] = field${i}(row);`);
  const source = `${constants.join("")} return (row) => { const document = new Stored(); ${lines.join("")} return document; }`;
  const make = Function("Stored", "names", "fields", source)(Stored, names, fields.map(valuesOf));
  // V8 rebuilds every document with a field of integers when one of them gets a fraction. After a field has
  // held null it takes any value, and is never rebuilt.
  Object.assign(new Stored(), Object.fromEntries(names.map((name) => [name, null])));
  return ints.length === 0 ? make : (row) => new IntFields(make(row), ints);
}

/** With no codes, every row has the one value. */
function distinctValuesOf(column) {
  const codes = typed(Uint32Array, column.codes);
  const codeOf = codes.length === 0 ? () => 0 : (row) => codes[row];
  if (column.scalars) return (row) => column.scalars[codeOf(row)];
  const [reader, starts, primitives] = [new Reader(column.encoded[CONTENT].bytes), [], []];
  for (let at = 0; at < reader.bytes.length; at += reader.view.getInt32(at, true)) {
    starts.push(at);
    primitives.push(undefined);
  }
  return (row) => {
    const code = codeOf(row);
    const value = primitives[code] ?? reader.heldAt(starts[code]);
    if (Object(value) !== value) primitives[code] = value;
    return value;
  };
}

const VALUES_PER_CALL = 10_000;

/** The payload is the keys, and `lists` has a list of values for each. `checks` is there if reduce is a fold. */
operations.reduceColumn = ({ lists, checks }, input, output) => {
  const [ends, valueAt] = [typed(Uint32Array, lists.ends), valuesOf(lists.items)];
  const combiner = checks && new Combiner(checks);
  eachGroup("reduce", input, output, (_, number) => {
    const [start, end] = [number === 0 ? 0 : ends[number - 1], ends[number]];
    const values = [];
    let at = start;
    // A fold takes its values some at a time, so that they need not all be in memory.
    for (; combiner && !combiner.joins && end - at > VALUES_PER_CALL; at += VALUES_PER_CALL) {
      const some = [];
      for (let row = at; row < at + VALUES_PER_CALL; row++) some.push(valueAt(row));
      const partial = combiner.partialResult(input.heldAt(running.position), some);
      if (partial === null) break;
      values.push(partial.held());
    }
    for (; at < end; at++) values.push(valueAt(at));
    return values;
  });
};
