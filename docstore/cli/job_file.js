// Runs a job file once in each context. `file` is {text, words, scope}; job_file.py says how the rest is used.
function () {
  const complain = () => {
    throw new TypeError("an arrow function has no `this`: write function () { ... }, or (doc) => ...");
  };
  Object.assign(globalThis, file.scope);
  // Under this name, errors quote the lines of the file.
  const program = `(function () { ${file.text}\n;return (__code) => eval(__code); })\n//# sourceURL=docstore:map`;
  const inFile = (0, eval)(program).call(new Proxy({}, { get: complain }));
  const valueOf = (name) => {
    try {
      return inFile(name);
    } catch {
      return undefined;
    }
  };

  for (const name of file.words.filter((word) => Object.hasOwn(file.scope, word))) {
    try {
      inFile(`(__value) => ${name} = __value`)(file.scope[name]);
    } catch (error) {
      if (error instanceof TypeError) throw new TypeError(`--scope cannot set ${name}, which is a const`);
    }
  }

  // A function that another function made may keep state in its closure, where nothing can look.
  const isMadeByCall = (name) => {
    const value = valueOf(name);
    if (name === "arguments" || name === "this" || value === globalThis[name] || Object(value) !== value) return false;
    const tight = (text) => text.replace(/\s+/g, "");
    const says = (text) => tight(file.text).includes(tight(text));
    if (typeof value === "function") {
      return !says(`${name} = ${value}`) && (value.name !== name || says(`${name} = (`));
    }
    return Object.values(value).some((it) => typeof it === "function") && !says(`${name} = {`) && !says(`${name} = [`);
  };
  const mayHideState = file.words.some(isMadeByCall);

  // The file's variables as they are now, so that the engine notices a job that keeps state in them.
  const variables = new Proxy({}, {
    ownKeys: () => file.words.filter((word) => word !== "this"),
    getOwnPropertyDescriptor: (_, name) => (
      { value: mayHideState ? Symbol("never the same") : valueOf(name), enumerable: true, configurable: true }
    ),
  });

  const phases = { map: valueOf("map"), reduce: valueOf("reduce"), finalize: valueOf("finalize") };
  const arities = () => Object.fromEntries(
    Object.entries(phases)
      .filter(([, phase]) => phase !== undefined)
      .map(([name, phase]) => [name, typeof phase === "function" ? phase.length : null]),
  );
  return Object.assign(arities, phases, { variables });
}()
