// A stand-in for a stock Optick game, on a loopback port of its own. It replays captures, and notes
// in `faults` whatever would have killed a real game, wedged it or started its tracer.
//
//   const game = await startOptickGame(t, capturesOf(bytes));
//   await record(t, ["--optick", game.address]);
//   await game.assertUnharmed();
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { cleanUp } from "./cleanup.js";
import { until } from "./wait.js";

const MARK = 0xb50fb50f;
const [START, STOP, CANCEL] = [0, 1, 2];
const TRACER_BITS = 0x10030;
const FRAME_MS = 5;

/** Splits what a game sent into [{version, greeting, burst}]; a greeting ends with the Handshake. */
export function capturesOf(bytes) {
  const captures = [];
  for (let at = 0, start = 0, middle = 0; at < bytes.length; ) {
    const version = bytes.readUInt32LE(at);
    const type = bytes.readUInt16LE(at + 8) - (version >= 6 && version <= 12 ? 1 : 0);
    at += 12 + bytes.readUInt32LE(at + 4);
    if (type === 5) middle = at;
    if (type !== 3) continue;
    const [greeting, burst] = [bytes.subarray(start, middle), bytes.subarray(middle, at)];
    captures.push({ version, greeting, burst });
    start = middle = at;
  }
  return captures;
}

function le(width, value) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64LE(BigInt(value));
  return bytes.subarray(0, width);
}
const u32 = (...values) => values.map((value) => le(4, value));
const u64 = (...values) => values.map((value) => le(8, value));
const str = (text) => [u32(text.length), Buffer.from(text)];
const list = (items) => [u32(items.length), items];
const joined = (...parts) => Buffer.concat(parts.flat(Number.POSITIVE_INFINITY));

function recordOf(type, ...parts) {
  const payload = joined(parts);
  return joined(u32(26, payload.length), le(2, type), le(2, 0xb50f), payload);
}

/** Capture `index` of a version 26 game: frames of 1 ms with a zone each, every 100 ms. */
export function madeCapture(index, frames = 10) {
  const id = index + 1;
  const at = (frame) => 5e9 + index * 1e8 + frame * 1e6;
  const each = (make) => Array.from({ length: frames }, (_, i) => make(at(i), at(i + 1)));
  const slice = u64(at(0), at(frames));
  const thread = [u64(77), u32(70), str("Main"), u32(1, 0, 0)];
  const names = ["CPU Frame", "Update"].map((name) => [
    str(name),
    str("game.cpp"),
    u32(1, 0, 0, 0),
    le(1, 1),
  ]);
  const tail = [u32(0, 0, 0, 0, 0x8b), list([]), list([]), u32(70, 4)];
  const block = (start, end) => {
    const zones = [
      [u64(start, end), u32(0)],
      [u64(start + 1000, end - 1000), u32(1)],
    ];
    return recordOf(1, u32(id, 0, -1), u64(start, end), u32(0), list([]), list(zones));
  };
  const marks = each((start, end) => [u64(start, end), u32(0), u64(77)]);
  const burst = joined(
    recordOf(4, str("Serializing")),
    recordOf(
      0,
      u32(id),
      u64(1e9, 0),
      u32(0),
      slice,
      list([thread]),
      list([]),
      u32(-1),
      list(names),
      tail,
    ),
    recordOf(259, u32(id), list([list(marks), list([]), list([])])),
    each(block),
    recordOf(3),
  );
  return { version: 26, greeting: recordOf(5, u32(5), str("Linux"), str("standin")), burst };
}

class OptickGame {
  faults = [];
  /** The commands that it has obeyed, and the bytes that it has sent. */
  starts = 0;
  cancels = 0;
  sent = [];
  connections = 0;
  /** While it is, it reads no command. */
  paused = false;
  #capture = null;
  #unread = Buffer.alloc(0);
  #socket = null;

  /** `next(index, frameLimit)` gives a capture; without one the game exits. */
  constructor(next, version) {
    this.next = next;
    this.version = version;
  }

  accept(socket) {
    if (this.connections++) this.faults.push("a second connection took over");
    this.#socket = socket.setNoDelay();
    socket.on("error", () => {});
    socket.on("data", (bytes) => {
      this.#unread = Buffer.concat([this.#unread, bytes]);
    });
  }

  #send(bytes) {
    if (this.#socket.destroyed || this.#socket.readableEnded) this.faults.push("SIGPIPE");
    this.sent.push(bytes);
    // In two pieces, the first of which ends inside an envelope.
    this.#socket.write(bytes.subarray(0, 7));
    this.#socket.write(bytes.subarray(7));
  }

  #readCommand() {
    const bytes = this.#unread;
    if (bytes.length < 12 || bytes.length < 8 + bytes.readUInt32LE(4)) return null;
    const end = 8 + bytes.readUInt32LE(4);
    this.#unread = bytes.subarray(end);
    const number = this.version <= 12 ? bytes.readUInt32LE(8) : bytes.readUInt16LE(10);
    if (bytes.readUInt32LE(0) !== MARK) this.faults.push("a command has no mark");
    if (number > (this.version < 24 ? STOP : CANCEL)) this.faults.push(`command ${number}`);
    if (number !== START) return { number };
    if (this.version < 24) return { number: end === 12 ? START : "dropped" };
    if (end < 48) this.faults.push("a Start without arguments");
    else if (bytes.readUInt32LE(12) & TRACER_BITS) this.faults.push("the tracer was started");
    else if (bytes.readUInt32LE(44)) this.faults.push("a password was sent");
    return { number, frameLimit: end < 48 ? 0 : bytes.readUInt32LE(24) };
  }

  frame() {
    if (this.paused || !this.#socket) return;
    let last;
    for (let command = this.#readCommand(); command; command = this.#readCommand()) last = command;
    if (last?.number === START && this.#capture) {
      this.faults.push("a Start during a capture");
    } else if (last?.number === START) {
      this.#capture = this.next(this.starts++, last.frameLimit) ?? null;
      if (this.#capture) this.#send(this.#capture.greeting);
      else this.#socket.end();
    } else if (last?.number === CANCEL) {
      this.cancels++;
      this.#capture = null;
    } else if (this.#capture && (last?.number === STOP || this.#capture.endsByItself)) {
      this.#send(this.#capture.burst);
      this.#capture = null;
    }
  }

  exit() {
    this.#socket?.destroy();
  }

  /** Once the recorder has gone. */
  async assertUnharmed() {
    await until("the connection's end", () => this.#socket.destroyed);
    this.paused = false;
    this.frame();
    assert.deepEqual(this.faults, []);
    assert.equal(this.#capture, null, "it was left capturing");
  }
}

/** `captures` is an array, after which the game exits, or a function as for OptickGame. */
export async function startOptickGame(t, captures, host = "127.0.0.1") {
  const game = Array.isArray(captures)
    ? new OptickGame((index) => captures[index], captures[0].version)
    : new OptickGame(captures, 26);
  const server = createServer((socket) => game.accept(socket));
  await once(server.listen(0, host), "listening");
  const timer = setInterval(() => game.frame(), FRAME_MS);
  cleanUp(t, () => {
    clearInterval(timer);
    game.exit();
    server.close();
  });
  const { port } = server.address();
  return Object.assign(game, { port, address: `${host}:${port}` });
}
