// The door that host.py uses. A request is a BSON document, then a payload; so is a reply.

const THROWN_PRIMITIVE = 8;

Error.stackTraceLimit = 500; // Enough to see the job's own frame from the depths of the writer.

/** The function that is running, and the position in the payload of what it is working on. */
const running = { name: null, position: -1 };

/** Only an Error knows where it was thrown. For anything else, these are the lines that could have. */
function linesThatThrow(text) {
  const throwsNoError = /\bthrow\b(?!\s+(new\s+)?\w*Error\b)/;
  return text.split("\n").flatMap((line, i) => (throwsNoError.test(line) ? [i + 1] : []));
}

/** Only the first levels, since the value may hold itself. Reading it can run the job's code, and throw again. */
function preview(thrown) {
  try {
    if (thrown instanceof Error) return String(thrown);
    return `it threw ${tojson(thrown, "", true, TOJSON_DEPTH - 2).slice(0, 1000)}`;
  } catch {
    return "it threw something that cannot be shown";
  }
}

function describeFailure(thrown) {
  const { name, position } = running;
  if (!(thrown instanceof Error)) {
    const code = Object(thrown) === thrown ? INTERPRETER_FAILURE : THROWN_PRIMITIVE;
    const text = sources.get(name) ?? "";
    return { code, message: preview(thrown), name, position, text, lines: linesThatThrow(text) };
  }
  const code = thrown instanceof CodedError ? thrown.code : INTERPRETER_FAILURE;
  const message = thrown instanceof CodedError ? thrown.message : preview(thrown);
  const frames = [...String(thrown.stack).matchAll(/^ +at .*docstore:(\S+):(\d+):\d+\)?$/gm)];
  const [, source, line] = frames.find((frame) => sources.has(frame[1])) ?? [];
  const text = sources.get(source ?? thrown.unparsed?.name) ?? "";
  const program = text ? thrown.unparsed?.program : null;
  return { code, message, name, position, text, lines: line ? [Number(line)] : [], program };
}

let inbox;
let reply; // Held here while the host reads it.

function answer(input, output) {
  try {
    const request = input.document();
    input = new Reader(input.bytes.subarray(input.at));
    return operations[request.operation](request, input, output) ?? {};
  } catch (thrown) {
    output.at = 0;
    return { failure: describeFailure(thrown) };
  }
}

Object.defineProperty(world, "__docstore", {
  value: {
    inbox: (size) => (inbox = new ArrayBuffer(size)),
    serve(size) {
      const output = new Writer();
      const status = answer(new Reader(new Uint8Array(inbox, 0, size)), output);
      if (printed.length > 0) status.printed = printed;
      printed = [];
      const head = new Writer();
      head.document(status);
      reply = new Uint8Array(head.at + output.at);
      reply.set(head.written());
      reply.set(output.written(), head.at);
      return reply.buffer;
    },
  },
});

watch(world); // Now, while no job waits.
