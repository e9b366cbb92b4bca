// A stand-in for Optick's GUI. It throws on all that the real one throws on, or shows wrongly.
//
//   const capture = readOptickFile(bytes);
//   const gui = await connectGui(t, port);
//   gui.send(startCommand());  await gui.handshake();  gui.send(STOP);  await gui.capture();
//
// A capture is {id, rows, descriptions, frames, zones, switches, stacks, symbols, summary}, or null
// if Null came alone. A zone is {name, start, end, row, depth, tags}, with BigInt times.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { gunzipSync } from "node:zlib";
import { cleanUp } from "./cleanup.js";
import { until } from "./wait.js";

const [BOARD, BLOCK, NULL, PROGRESS, HANDSHAKE] = [0, 1, 3, 4, 5];
const [SWITCHES, TAGS, SYMBOLS, STACKS, SUMMARY, FRAMES] = [7, 8, 9, 10, 258, 259];
const ORDER = [SUMMARY, BOARD, FRAMES, BLOCK, TAGS, SWITCHES, SYMBOLS, STACKS];

function readerOf(bytes) {
  let at = 0;
  const take = (count) => {
    assert.ok(at + count <= bytes.length, "a payload is cut short");
    at += count;
    return bytes.subarray(at - count, at);
  };
  const r = {
    take,
    left: () => bytes.length - at,
    u8: () => take(1)[0],
    u32: () => take(4).readUInt32LE(),
    i32: () => take(4).readInt32LE(),
    f32: () => take(4).readFloatLE(),
    i64: () => take(8).readBigInt64LE(),
    str: (encoding = "utf8") => take(r.u32()).toString(encoding),
    list: (item) => Array.from({ length: r.u32() }, item),
    zone: () => ({ start: r.i64(), end: r.i64(), description: r.i32() }),
  };
  return r;
}

function readBoard(r, capture) {
  assert.deepEqual([r.i64(), r.i64(), r.i32()], [1000000000n, 0n, 0], "the clock");
  [capture.start, capture.end] = [r.i64(), r.i64()];
  const thread = () => {
    const [tid, pid, name, , , mask] = [r.i64(), r.u32(), r.str(), r.i32(), r.i32(), r.u32()];
    assert.equal(mask & 8, 0, "an idle thread gets no row");
    return { tid, pid, name, mask, blocks: [] };
  };
  capture.rows = r.list(thread);
  assert.deepEqual([r.list(r.i64), r.i32()], [[], -1], "fibers and the main thread");
  capture.descriptions = r.list(() => {
    const [name, file, line, , color] = [r.str(), r.str(), r.u32(), r.u32(), r.u32(), r.take(5)];
    assert.equal(Buffer.byteLength(file), file.length, `${file} is not ASCII`);
    return { name, file, line, color };
  });
  r.take(20);
  capture.processes = r.list(() => ({ pid: r.u32(), name: r.str(), key: r.i64() }));
  capture.otherThreads = r.list(thread);
  [capture.pid, capture.cpus] = [r.u32(), r.u32()];
}

function readBlock(r, capture) {
  const row = capture.rows[r.i32()];
  assert.ok(row && r.i32() === -1, "a block's thread");
  const { start, end, description: type } = r.zone();
  const [colored, zones] = [r.list(r.zone), r.list(r.zone)];
  assert.ok(start >= (row.blocks.at(-1)?.end ?? capture.start) && end <= capture.end, "its place");
  assert.ok(type === -1 || (type === 0 && end > start), "its frame type");
  const described = (zone) => capture.descriptions[zone.description] ?? assert.fail("no name");
  assert.deepEqual(
    colored,
    zones.filter((zone) => described(zone).color),
  );
  row.blocks.push({ start, end, type });
  const open = [];
  let last = start;
  for (const zone of zones) {
    assert.ok(zone.start >= last && zone.end >= zone.start && zone.end <= end, "a zone's place");
    last = zone.start;
    while (open.length && open.at(-1).end <= zone.start) open.pop();
    assert.ok(!open.length || zone.end <= open.at(-1).end, "zones overlap without nesting");
    Object.assign(zone, { name: described(zone).name, row, depth: open.length, tags: {} });
    open.push(zone);
    if (type === -1) capture.zones.push(zone);
  }
}

function readTags(r, capture) {
  const row = capture.rows[r.i32()];
  assert.ok(!row.hasTags, "a second Tags record replaces the first");
  row.hasTags = true;
  const zones = capture.zones.filter((zone) => zone.row === row);
  const none = () => assert.fail("an unused list of tags");
  const vec3 = () => [r.f32(), r.f32(), r.f32()];
  for (const value of [none, r.f32, r.u32, r.i32, r.i64, vec3, none, none, r.str]) {
    r.list(() => {
      const [time, { name }] = [r.i64(), capture.descriptions[r.i32()]];
      zones.findLast((zone) => zone.start <= time && time <= zone.end).tags[name] = value();
    });
  }
}

const readers = {
  [BOARD]: readBoard,
  [BLOCK]: readBlock,
  [TAGS]: readTags,
  [SUMMARY](r, capture) {
    capture.summary = {
      lengths: r.list(r.f32),
      facts: Object.fromEntries(r.list(() => [r.str(), r.str()])),
      attachments: r.list(() => ({ kind: r.u32(), name: r.str(), bytes: r.take(r.u32()) })),
    };
  },
  [FRAMES](r, capture) {
    capture.frames = r.list(() => r.list(() => ({ ...r.zone(), tid: r.i64() })));
    assert.equal(capture.frames.length, 3);
  },
  [SWITCHES](r, capture) {
    const one = () => ({ time: r.i64(), from: r.i64(), to: r.i64(), cpu: r.u8(), why: r.u8() });
    capture.switches = r.list(one);
    assert.ok(capture.switches.every((each, i, all) => !i || all[i - 1].time <= each.time));
    assert.ok(capture.switches.every((each) => each.cpu < capture.cpus));
  },
  [SYMBOLS](r, capture) {
    r.list(() => [r.str(), r.take(16)]);
    const all = r.list(() => [r.i64(), r.str("utf16le"), r.str("utf16le"), r.u32()]);
    capture.symbols = new Map(all);
    assert.equal(capture.symbols.size, all.length, "symbols share an address");
  },
  [STACKS](r, capture) {
    assert.equal(r.u32() * 8, r.left());
    while (r.left()) {
      const [tid, time, length] = [r.i64(), r.i64(), Number(r.i64())];
      const names = Array.from({ length }, () => capture.symbols.get(r.i64()));
      capture.stacks.push({ tid, time, names });
    }
  },
};

function checkWhole({ rows, frames, summary }) {
  const strip = rows.flatMap((row) => row.blocks).filter((block) => block.type === 0);
  assert.ok(strip.length, "with no frame, nothing is shown");
  assert.deepEqual(
    strip.map((block) => block.end),
    frames[0].filter((frame) => frame.end > frame.start).map((frame) => frame.end),
  );
  assert.equal(summary.lengths.length, frames[0].length);
  for (const { name, blocks } of rows.slice(1)) {
    const total = blocks.reduce((sum, block) => sum + block.end - block.start, 0n);
    assert.ok(!blocks.length || total > 100000n, `${name} gets no row`);
  }
}

class Records {
  captures = [];
  handshakes = [];
  progress = [];
  rest = Buffer.alloc(0);
  #open = null;
  #ids = new Set();

  add(bytes) {
    this.rest = Buffer.concat([this.rest, bytes]);
    while (this.rest.length >= 12 && this.rest.length >= 12 + this.rest.readUInt32LE(4)) {
      const end = 12 + this.rest.readUInt32LE(4);
      assert.deepEqual([this.rest.readUInt32LE(0), this.rest.readUInt16LE(10)], [26, 0xb50f]);
      const r = readerOf(this.rest.subarray(12, end));
      this.#take(this.rest.readUInt16LE(8), r);
      assert.equal(r.left(), 0, "bytes are left over");
      this.rest = this.rest.subarray(end);
    }
  }

  #take(type, r) {
    if (type === HANDSHAKE) return this.handshakes.push([r.u32(), r.str(), r.str()]);
    if (type === PROGRESS) return this.progress.push(r.str());
    if (type === NULL) {
      if (this.#open) checkWhole(this.#open);
      this.captures.push(this.#open);
      this.#open = null;
      return;
    }
    const id = r.i32();
    if (!this.#open) {
      assert.ok(!this.#ids.has(id), "a saved file would repeat a board's id");
      this.#ids.add(id);
      this.#open = { id, step: -1, zones: [], switches: [], stacks: [] };
    }
    const step = ORDER.indexOf(type);
    const repeats = step === this.#open.step && (type === BLOCK || type === TAGS);
    assert.ok(id === this.#open.id && (step > this.#open.step || repeats), `record ${type}`);
    this.#open.step = step;
    readers[type](r, this.#open);
  }
}

export function readOptickFile(bytes) {
  assert.equal(bytes.toString("hex", 0, 8), "0fb50fb500000100");
  const records = new Records();
  records.add(gunzipSync(bytes.subarray(8)));
  const { captures, handshakes, rest } = records;
  assert.deepEqual([captures.length, handshakes.length, rest.length], [1, 0, 0]);
  return captures[0];
}

export function command(number, args = Buffer.alloc(0)) {
  const head = Buffer.from("0fb50fb50000000000000000", "hex");
  head.writeUInt32LE(4 + args.length, 4);
  head.writeUInt16LE(number, 10);
  return Buffer.concat([head, args]);
}

export const [STOP, CANCEL] = [command(1), command(2)];

export function startCommand({ frames = 0, microseconds = 0, password = "" } = {}) {
  const secret = Buffer.from(btoa(password));
  const fields = [0x300bb, 0xffffffff, 1000, frames, microseconds, 0, 0, 0, secret.length];
  return command(0, Buffer.concat([Buffer.from(new Uint32Array(fields).buffer), secret]));
}

export async function connectGui(t, port) {
  const socket = connect({ host: "127.0.0.1", port, noDelay: true });
  cleanUp(t, () => socket.destroy());
  await once(socket, "connect");
  const records = new Records();
  const pieces = [];
  socket.on("data", (bytes) => pieces.push(bytes)).on("error", () => {});
  const wait = (what, check) =>
    until(what, () => {
      records.add(Buffer.concat(pieces.splice(0)));
      return check();
    });
  const next = async (what, list) => {
    await wait(what, () => list.length);
    return list.shift();
  };
  return {
    socket,
    records,
    send: (bytes) => new Promise((resolve) => socket.write(bytes, resolve)),
    handshake: () => next("a Handshake", records.handshakes),
    capture: () => next("a Null", records.captures),
    told: (pattern) => wait(`${pattern}`, () => records.progress.some((s) => pattern.test(s))),
    closed: () => wait("the connection to close", () => socket.closed),
  };
}
