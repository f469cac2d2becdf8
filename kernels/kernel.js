// Cells run through the inspector's REPL mode, which allows top-level await and a second `let x`.
"use strict";
const fs = require("fs");
const inspector = require("inspector");
const net = require("net");
const util = require("util");
const { Worker } = require("worker_threads");

const PART = 4000;
const MOST_TEXT = 1 << 20;
const LARGEST_MESSAGE = 32 << 20;
const INTERRUPTED = {
  type: "error",
  name: "Interrupted",
  value: "the cell was interrupted",
  traceback: "",
};
const mark = Buffer.from("\x1e" + process.argv.splice(1)[0]);
const session = new inspector.Session();
const isRunning = new Int32Array(new SharedArrayBuffer(4));
let interruptCell = () => {};

// ---- frames

function writeAll(descriptor, bytes) {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += fs.writeSync(descriptor, bytes, done);
    } catch (error) {
      if (error.code !== "EAGAIN") throw error; // a child may have made the pipe so
    }
  }
}

function writeFrame(descriptor, letter, payload = Buffer.alloc(0)) {
  writeAll(descriptor, Buffer.concat([mark, Buffer.from(letter), payload, Buffer.from("\n")]));
}

// An interrupt in the midst of a stream's own write would leave it waiting for ever.
function writeDirectly(stream) {
  const pending = new Map();
  const callBack = (done) => {
    const times = pending.get(done);
    pending.delete(done);
    for (let i = 0; i < times; i++) done();
  };
  stream._handle.setBlocking(true);
  stream.write = (chunk, ...rest) => {
    const encoding = typeof rest[0] === "string" ? rest[0] : undefined;
    writeAll(stream.fd, Buffer.from(chunk, encoding));
    const done = rest.find((each) => typeof each === "function");
    // The console passes the same one each time, which a busy loop would queue without end.
    if (done && !pending.has(done)) process.nextTick(() => callBack(done));
    if (done) pending.set(done, (pending.get(done) ?? 0) + 1);
    return true;
  };
}

// The server reads neither half a surrogate pair, nor a NUL in a key, nor an integer over 64 bits.
function readable(key, value) {
  if (typeof value === "string") return Buffer.from(value).toString();
  if (typeof value === "bigint") return String(value);
  if (/\0|\p{Surrogate}/u.test(key)) return undefined;
  return Number.isFinite(value) && Math.abs(value) >= 2 ** 63 ? String(value) : value;
}

function encode(message) {
  return Buffer.from(JSON.stringify(message, readable));
}

function send(bytes) {
  for (let at = 0; at < bytes.length && at <= LARGEST_MESSAGE; at += PART) {
    const isLast = at + PART >= bytes.length || at + PART > LARGEST_MESSAGE;
    writeFrame(1, isLast ? "m" : "c", bytes.subarray(at, at + PART));
  }
}

function endCell() {
  writeFrame(1, "e");
  writeFrame(2, "e");
}

// ---- results and errors

function resultOf(value) {
  const text = typeof value === "string" ? value : util.inspect(value, { depth: 4 });
  const result = { type: "result", is_main_result: true, text };
  if (Array.isArray(value) || (value && Object.getPrototypeOf(value) === Object.prototype)) {
    try {
      const bytes = encode({ ...result, json: value });
      if (bytes.length <= LARGEST_MESSAGE) return bytes;
    } catch {
      // It contains itself, so its text must do.
    }
  }
  return encode(result);
}

function errorOf(thrown) {
  const isError = util.types.isNativeError(thrown) || thrown instanceof Error;
  const name = isError ? String(thrown.name) : "Error";
  const value = isError ? String(thrown.message) : util.format("%s", thrown);
  const lines = isError ? String(thrown.stack).split("\n") : [];
  const entry = lines.findIndex((line) => /^\s+at .*(node:inspector|cloche-kernel)/.test(line));
  const traceback = (entry < 0 ? lines : lines.slice(0, entry))
    .filter((line) => !/^\s+at .*node:internal/.test(line))
    .join("\n");
  return encode({
    type: "error",
    name,
    value: value.slice(0, MOST_TEXT),
    traceback: traceback.slice(0, MOST_TEXT),
  });
}

// ---- evaluation

function post(method, parameters) {
  return new Promise((resolve, reject) =>
    session.post(method, parameters, (error, reply) => (error ? reject(error) : resolve(reply))),
  );
}

// The inspector answers with a handle. The value comes boxed, in case it is a promise.
async function valueBehind({ objectId, value, unserializableValue }) {
  if (!objectId && !unserializableValue) return { value };
  const box = (globalThis.__cloche.box = {});
  const { result } = await post("Runtime.evaluate", {
    expression: "__cloche",
    objectGroup: "cell",
  });
  await post("Runtime.callFunctionOn", {
    objectId: result.objectId,
    functionDeclaration: "function (value) { this.box.value = value; }",
    arguments: [objectId ? { objectId } : { unserializableValue }],
  });
  return box;
}

const IMPORT = /^[ \t]*import\s+(?:([\w$\s,{}*]+?)\s*from\s*)?(["'][^"'\n]+["'])[ \t]*;?/gm;

// Only the one that V8 has refused, so that strings are left alone. Lines keep their numbers.
function withoutImport(code, line) {
  return code.replace(IMPORT, (statement, clause = "", name, at) => {
    if (code.slice(0, at).split("\n").length - 1 !== line) return statement;
    const whole = /\*\s*as\s+([\w$]+)/.exec(clause);
    const usual = /^[\w$]+/.exec(clause);
    const named = /{([^}]*)}/.exec(clause);
    const module = `await __cloche.load(${name})`;
    const bindings = [
      whole && `${whole[1]} = ${module}`,
      usual && `{ default: ${usual[0]} } = ${module}`,
      named && `{ ${named[1].replace(/\s+as\s+/g, ": ").replace(/\s+/g, " ")} } = ${module}`,
    ].filter(Boolean);
    const lineEnds = statement.replace(/[^\n]/g, "");
    return (bindings.length ? `const ${bindings.join(", ")};` : `void ${module};`) + lineEnds;
  });
}

// Code from the inspector has no module loader of its own, so its import() is given this one.
function withLoader(code) {
  return code.replace(/(?<=\bawait\s+|[=(,[>]\s*|^[ \t]*)import(?=\s*\()/gm, (word, at) =>
    isCode(code, at) ? "__cloche.load" : word,
  );
}

// Whether a stray character there is a fault, as it is outside of strings and comments.
function isCode(code, at) {
  try {
    new (async () => {}).constructor(`${code.slice(0, at)}\\${code.slice(at)}`);
    return false;
  } catch {
    return true;
  }
}

async function evaluate(code, number) {
  const { result, exceptionDetails: failure } = await post("Runtime.evaluate", {
    expression: `${withLoader(code)}\n//# sourceURL=cell-${number}`,
    replMode: true,
    awaitPromise: true,
    objectGroup: "cell",
  });
  if (!failure) return (await valueBehind(result)).value;
  const { value: thrown } = await valueBehind(failure.exception);
  if (thrown instanceof SyntaxError && !/^\s+at .*cell-/m.test(thrown.stack)) {
    const translated = withoutImport(code, failure.lineNumber);
    if (translated !== code) return evaluate(translated, number);
    thrown.stack = `${thrown}\n    at cell-${number}:${failure.lineNumber + 1}`;
  }
  throw thrown;
}

async function outcomeOf(code, number) {
  try {
    const value = await evaluate(code, number);
    return value === undefined ? null : resultOf(value);
  } catch (thrown) {
    try {
      return errorOf(thrown);
    } catch {
      return errorOf("the exception cannot be printed");
    }
  }
}

// Yields a function that puts them back.
function setVariables(settings) {
  const names = settings.map((setting) => setting.slice(0, setting.indexOf("=")));
  const before = names.map((name) => process.env[name]);
  names.forEach((name, i) => (process.env[name] = settings[i].slice(name.length + 1)));
  return () =>
    names.forEach((name, i) => {
      if (before[i] === undefined) delete process.env[name];
      else process.env[name] = before[i];
    });
}

let cells = 0;

// It starts in a microtask, so that stopping a busy loop unwinds none of Node's own code.
async function runCell(settings, code) {
  const restore = setVariables(settings);
  const message = await new Promise((resolve) => {
    interruptCell = () => resolve(encode(INTERRUPTED));
    Atomics.store(isRunning, 0, ++cells);
    queueMicrotask(() => outcomeOf(code, cells).then(resolve));
  });
  Atomics.store(isRunning, 0, 0);
  Atomics.notify(isRunning, 0);
  await new Promise(setImmediate); // what it left for the next turn is still its output
  restore();
  if (message) send(message);
  session.post("Runtime.releaseObjectGroup", { objectGroup: "cell" });
  endCell();
}

// ---- interrupts

// This runs in a thread, since a busy loop keeps signals from the main one. breakOnSigint is the
// one way for a thread to hear of a signal.
function watchForInterrupts() {
  const { parentPort, workerData: isRunning } = require("worker_threads");
  const { Session } = require("inspector");
  const never = new Int32Array(new SharedArrayBuffer(4));
  const interrupt = (cell) => {
    parentPort.postMessage(cell);
    if (Atomics.wait(isRunning, 0, cell, 200) !== "timed-out") return;
    const session = new Session();
    session.connectToMainThread();
    session.post("Runtime.terminateExecution");
    Atomics.wait(isRunning, 0, cell, 200);
    session.disconnect();
  };
  let next = () => parentPort.postMessage(0);
  globalThis.listen = () => {
    next();
    Atomics.wait(never, 0, 0);
  };
  for (;;) {
    try {
      require("vm").runInThisContext("listen()", { breakOnSigint: true });
    } catch {
      const cell = Atomics.load(isRunning, 0);
      next = () => cell && interrupt(cell);
    }
  }
}

// ---- the start

// Node cannot duplicate a descriptor. If it cannot open this one anew, cells share it.
function takeOrders() {
  try {
    const descriptor = fs.openSync("/proc/self/fd/0", "r");
    fs.closeSync(0);
    fs.openSync("/dev/null", "r");
    return descriptor;
  } catch {
    Object.defineProperty(process, "stdin", { value: require("stream").Readable.from([]) });
    return 0;
  }
}

function readCells() {
  const orders = new net.Socket({ fd: takeOrders(), readable: true, writable: false });
  let fields = [""];
  orders.setEncoding("utf8").on("end", () => process.exit(0));
  orders.on("data", (text) => {
    fields.push(...(fields.pop() + text).split("\0"));
    const gap = fields.indexOf("");
    if (gap < 0 || fields.length < gap + 3) return;
    runCell(fields.slice(0, gap), fields[gap + 1]);
    fields = [""];
  });
}

function reportLate(thrown) {
  console.error("Uncaught", thrown);
}

process.execArgv.length = 0;
Object.defineProperty(globalThis, "__cloche", { value: { load: (name, how) => import(name, how) } });
[process.stdout, process.stderr].forEach(writeDirectly);
process.on("uncaughtException", reportLate).on("unhandledRejection", reportLate);
session.connect();
readCells();
new Worker(`(${watchForInterrupts})()`, { eval: true, workerData: isRunning, execArgv: [] }).on(
  "message",
  (cell) => (!cell ? endCell() : cell === Atomics.load(isRunning, 0) && interruptCell()),
);
//# sourceURL=cloche-kernel
