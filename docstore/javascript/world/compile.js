// Text to a function, by MongoDB's rules: a `function`, or else a body whose last expression is returned.

const LEADING_COMMENTS = /^(?:\s|\/\/.*|\/\*[^]*?\*\/)*/;

/** The text of each function that errors can quote, by its name. */
const sources = new Map();

function parses(body) {
  try {
    Function(body);
    return true;
  } catch {
    return false;
  }
}

/** Both kinds of bracket, since `a) (b` would pass inside one kind. */
function isExpression(text) {
  return parses(`(${text}\n)`) && parses(`[${text}\n]`);
}

function withoutLeadingComments(text) {
  return text.replace(LEADING_COMMENTS, "");
}

/** The expression that the text consists of, without the semicolons and comments after it; or null. */
function soleExpression(text) {
  if (isExpression(text)) return text;
  for (let end = text.indexOf(";"); end >= 0; end = text.indexOf(";", end + 1)) {
    if (isBlank(text.slice(end)) && isExpression(text.slice(0, end))) return text.slice(0, end);
  }
  return null;
}

function isBlank(text) {
  return /^[\s;]*$/.test(text.replace(/\/\/.*|\/\*[^]*?\*\//g, ""));
}

/** Whether an expression only makes a function: an arrow, an async function, or any in parentheses. */
function onlyMakesFunction(expression) {
  const code = withoutLeadingComments(expression).trimEnd();
  if (code.startsWith("(") && code.endsWith(")") && isExpression(code.slice(1, -1))) {
    return onlyMakesFunction(code.slice(1, -1));
  }
  if (/^(async\s+)?function\b/.test(code)) return code.endsWith("}");
  // An arrow cannot be an operand, which tells it from a call such as `(list).some((x) => x)`.
  return /^(async\b\s*)?(\([^]*\)|[\w$]+)\s*=>/.test(code) && !parses(`0 || ${code}`);
}

/** V8 shows no syntax tree, so the last statement is found by trying each place where one could start. */
function returningLastExpression(body) {
  for (const boundary of body.matchAll(/^|[;}\n]/g)) {
    const start = boundary.index + boundary[0].length;
    const [before, rest] = [body.slice(0, start), body.slice(start)];
    const code = withoutLeadingComments(rest);
    const continues = /[}\n]/.test(boundary[0]) && /^[-+/([`]/.test(code) && !/;\s*$/.test(before);
    if (continues || /^(\{|class\b)/.test(code)) continue;
    const last = soleExpression(rest);
    const whole = `${before};return (${last}\n);`;
    if (last === null || !parses(before) || !parses(whole)) continue;
    if (!/^function\b/.test(code)) return whole;
    const advice = "nothing would call the function that ends the text: put helpers inside it, or in scope";
    demand(!onlyMakesFunction(last), advice, INTERPRETER_FAILURE);
  }
  return body;
}

/** A SyntaxError has no line in V8, so it carries the program, for the host to parse again. */
function checkSyntax(program, name) {
  try {
    Function(program);
  } catch (error) {
    if (error instanceof SyntaxError) define(error, { unparsed: { program, name } });
    throw error;
  }
}

function functionExpression(text, name) {
  demand(!isBlank(text), "the function's text is empty", INTERPRETER_FAILURE);
  const expression = soleExpression(text);
  const isFunction = /^function\b/.test(withoutLeadingComments(text));
  if (isFunction && expression !== null) return expression;
  if (isFunction && !parses(text)) checkSyntax(`(${text}\n)`, name);
  demand(
    expression === null || !onlyMakesFunction(expression),
    "MongoDB never calls an arrow, async or parenthesised function given as the whole text: " +
      "write function (...) { ... }",
    INTERPRETER_FAILURE,
  );
  checkSyntax(text, name);
  return `function() { ${returningLastExpression(text)}\n}`;
}

/** `name` is what errors call the function, if anything. Only the function sees the names of `ownScope`. */
function compile(text, name = null, ownScope = null) {
  if (name !== null) sources.set(name, text);
  const source = functionExpression(text, name);
  const expression = `(${source}\n)`;
  const trailer = `\n//# sourceURL=docstore:${name}`;
  const compiled = ownScope === null
    ? evaluate(expression + trailer)
    : evaluate(`(function () { with (arguments[0]) return ${expression}; })${trailer}`)(ownScope);
  demand(typeof compiled === "function", "the text starts as a function, but gives something else", 10232);
  const isWholeText = withoutLeadingComments(source).startsWith(Function.prototype.toString.call(compiled));
  if (!isWholeText) watchClosure(compiled);
  if (ownScope !== null) watch(ownScope);
  return compiled;
}
