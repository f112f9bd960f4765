// Where V8 differs from MongoDB's engine, SpiderMonkey, in ways that would change a job's rows.

// MongoDB has none of these, so a job that passed with one here would fail there.
for (const name of [
  "Atomics", "Intl", "Reflect", "SharedArrayBuffer", "Temporal", "WebAssembly", "console",
  "clearTimeout", "setTimeout", "__timer_manager",
]) {
  if (!Reflect.deleteProperty(world, name)) world[name] = undefined;
}

// SpiderMonkey's sort asks only whether an earlier item goes after a later one. Asking the same questions
// gives its order for every comparator, such as one that returns a boolean or never returns 0.
function mergeSort(items, compare) {
  const firstRun = items.length <= 8 ? 8 : 4;
  for (let i = 1; i < items.length; i++) {
    const item = items[i];
    let place = i;
    for (; place % firstRun > 0 && compare(items[place - 1], item) > 0; place--) items[place] = items[place - 1];
    items[place] = item;
  }
  for (let run = firstRun; run < items.length; run *= 2) {
    for (let middle = run; middle < items.length; middle += 2 * run) {
      if (compare(items[middle - 1], items[middle]) > 0) merge(items, middle, run, compare);
    }
  }
  return items;
}

function merge(items, middle, run, compare) {
  const earlier = items.slice(middle - run, middle);
  const end = Math.min(middle + run, items.length);
  for (let left = 0, right = middle, place = middle - run; left < run; place++) {
    items[place] = right < end && compare(earlier[left], items[right]) > 0 ? items[right++] : earlier[left++];
  }
}

const { filter } = Array.prototype;

for (const prototype of [Array.prototype, Object.getPrototypeOf(Uint8Array.prototype)]) {
  const { sort, toSorted } = prototype;
  define(prototype, {
    sort(compare) {
      if (typeof compare !== "function") return sort.call(this, compare);
      // With nothing to tell items apart, V8's sort only moves undefined items and holes to the end.
      if (prototype.includes.call(this, undefined)) sort.call(this, () => 0);
      const items = mergeSort(filter.call(this, (item) => item !== undefined), compare);
      for (let i = 0; i < items.length; i++) this[i] = items[i];
      return this;
    },
    toSorted(compare) {
      return typeof compare === "function" ? toSorted.call(this, () => 0).sort(compare) : toSorted.call(this, compare);
    },
  });
}

// MongoDB builds its engine without locales.
define(String.prototype, {
  localeCompare(other) {
    const [left, right] = [String(this), String(other)];
    for (let i = 0; i < Math.min(left.length, right.length); i++) {
      if (left[i] !== right[i]) return left.charCodeAt(i) - right.charCodeAt(i);
    }
    return left.length - right.length;
  },
});

define(Number.prototype, {
  toLocaleString() { return this.toString(); },
});

define(Date.prototype, {
  toLocaleTimeString() { return this.toTimeString().replace(/ GMT.*/, ""); },
  toLocaleDateString() {
    if (Number.isNaN(this.getTime())) return this.toString();
    return `${(this.getMonth() + 1).zeroPad(2)}/${this.getDate().zeroPad(2)}/${this.getFullYear()}`;
  },
  toLocaleString() {
    const asInC = (_, month, day, year, time) => `${month} ${day.replace(/^0/, " ")} ${time} ${year}`;
    return this.toString().replace(/^(\w+ \w+) (\d\d) (\S+) (\S+) .*/, asInC);
  },
});

// MongoDB's helpers are plain assignments to these prototypes, so `for (name in value)` lists them.
for (const [kind, names] of [
  [ObjectId, "str tojson valueOf isObjectId getTimestamp equals"],
  [NumberLong, "floatApprox top bottom exactValueString tojson"],
  [NumberInt, "tojson"],
  [NumberDecimal, "tojson equals"],
  [BinData, "tojson subtype length"],
  [Timestamp, "tojson getTime getInc toString toStringIncomparable"],
  [Date, "tojson"],
  [RegExp, "tojson"],
  [String, "ltrim rtrim pad"],
  [Number, "toPercentStr zeroPad"],
]) {
  for (const name of names.split(" ")) {
    const member = Object.getOwnPropertyDescriptor(kind.prototype, name);
    delete kind.prototype[name]; // The order of the names is that of their definition.
    Object.defineProperty(kind.prototype, name, { ...member, enumerable: true });
  }
}
