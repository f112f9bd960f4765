// Text to a function, by MongoDB's rules: a `function`, or else a body whose last expression is returned.

const SYNTAX = { ecmaVersion: "latest", allowReturnOutsideFunction: true };

/** The name and text of each function that errors can quote. A call stack has its place in this list. */
const sources = [];

/** The function expression for each text. Python sends those that it knows, so that most jobs parse nothing. */
const expressions = new Map();

let acornSource; // As UTF-16, from host.py.
let loadedAcorn = null;

/** The parser. Loading it takes longer than a small job, so that waits until there is something to parse. */
function acorn() {
  if (loadedAcorn === null) {
    Function("exports", "module", fromCodeUnits(new Uint16Array(acornSource)))((loadedAcorn = {}), {});
  }
  return loadedAcorn;
}

/** The expression that the text starts with, if only semicolons and comments follow it. Otherwise it throws. */
function soleExpression(text) {
  const parser = new (acorn().Parser)({ ...SYNTAX, preserveParens: true }, text);
  parser.nextToken();
  const expression = parser.parseExpression();
  while (parser.eat(acorn().tokTypes.semi));
  parser.expect(acorn().tokTypes.eof);
  return expression;
}

function onlyMakesFunction(node) {
  if (node.type === "ParenthesizedExpression") return onlyMakesFunction(node.expression);
  return node.type === "FunctionExpression" || node.type === "ArrowFunctionExpression";
}

function functionWithBody(text) {
  const last = acorn().parse(text, SYNTAX).body.findLast((statement) => statement.type !== "EmptyStatement");
  demand(last !== undefined, "the function's text is empty", INTERPRETER_FAILURE);
  const advice = "nothing would call the function that ends the text: put helpers inside it, or in scope";
  demand(last.type !== "FunctionDeclaration", advice, INTERPRETER_FAILURE);
  if (last.type !== "ExpressionStatement") return `function() { ${text}\n}`;
  return `function() { ${text.slice(0, last.start)};return ${text.slice(last.start)}\n}`;
}

/** The result has the lines of the text, so that errors can quote them. */
function functionExpression(text) {
  const isFunction = acorn().tokenizer(text, SYNTAX).getToken().type === acorn().tokTypes._function;
  let expression;
  try {
    expression = soleExpression(text);
  } catch (asExpression) {
    try {
      return functionWithBody(text);
    } catch (asBody) {
      throw isFunction && asExpression.pos > asBody.pos ? asExpression : asBody; // The reading that got further.
    }
  }
  if (isFunction) return text.slice(0, expression.end);
  demand(
    !onlyMakesFunction(expression),
    "MongoDB never calls an arrow, async or parenthesised function given as the whole text: " +
      "write function (...) { ... }",
    INTERPRETER_FAILURE,
  );
  return functionWithBody(text);
}

/** `name` is what errors call the function, if anything. Only the function sees the names of `ownScope`. */
function compile(text, name = null, ownScope = null) {
  const source = name === null ? null : sources.push({ name, text }) - 1;
  try {
    if (!expressions.has(text)) expressions.set(text, functionExpression(text));
  } catch (error) {
    if (error.loc) define(error, { unparsed: { source, line: error.loc.line } });
    throw error;
  }
  const expression = `(${expressions.get(text)}\n)`;
  const trailer = `\n//# sourceURL=docstore:${source}`;
  if (ownScope === null) return evaluate(expression + trailer);
  return evaluate(`(function () { with (arguments[0]) return ${expression}; })${trailer}`)(ownScope);
}

/** For text that will be called. In a scope, `function () { ... }()` may make any value. */
function compileFunction(...definition) {
  const compiled = compile(...definition);
  demand(typeof compiled === "function", "the text starts as a function, but gives something else", 10232);
  return compiled;
}

/** Begins a context. `known` pairs texts with their expressions, and the fields of `input` become globals. */
function setUp(known, input) {
  for (const [text, expression] of known) expressions.set(text, expression);
  running.name = "scope";
  input.int32();
  for (let type; (type = input.bytes[input.at++]); ) {
    const holder = {};
    input.field(holder, (input.title = input.name()), type); // Code here may use the globals before it.
    for (const [name, value] of Object.entries(holder)) {
      Reflect.defineProperty(world, name, { value, writable: true, enumerable: true, configurable: true });
    }
  }
}

/** For syntax.py. JSON has no big integers. Python needs no positions, but a function keeps its text. */
operations.parse = ({ text }) => {
  const expression = functionExpression(text);
  const source = `(${expression}\n)`;
  const plain = (name, value) => {
    if (name === "start" || name === "end" || typeof value === "bigint") return undefined;
    return value?.params ? { ...value, text: source.slice(value.start, value.end) } : value;
  };
  return { expression, tree: JSON.stringify(acorn().parse(source, SYNTAX).body[0].expression, plain) };
};
