// A single function, called once per request: $where, $function and $accumulator.

let single;

operations.compile = ({ name, text }) => {
  running.name = name;
  single = compile(text, name);
};

operations.where = ({ document }) => {
  define(world, { obj: document, fullObject: true });
  return { matches: !!single.call(document) };
};

operations.call = ({ values }, _, output) => {
  output.result("value", single.apply({}, values));
};
