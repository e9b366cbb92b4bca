// Writes the .etl file of a made-up game on 8 CPUs, with scheduling, stacks, GPU work and markers.
import { closeSync, openSync, writeSync } from "node:fs";

const CPUS = 8;
const THREADS_A_CPU = 8;
const PID = 1000;
const BUFFER_BYTES = 65536;
const HEAD = 72;
const START = 1e10;
const TICKS_A_TURN = 2000;
const TURNS_A_SAMPLE = 5;
const TURNS_A_FRAME = 80;
const IMAGE = 0x140000000;

/** @typedef {[width: number, value: number]} Field */

/** @param {string} text */
function guid(text) {
  const bytes = Buffer.from(text.replaceAll("-", ""), "hex");
  bytes.subarray(0, 4).reverse();
  bytes.subarray(4, 8).swap16();
  return bytes;
}

const DXGKRNL = guid("802ec45a-1e99-4b83-9920-87c98277ba9d");
const DXGI = guid("ca11c036-0102-4a2d-a6ad-f03cfed5d3c9");
const GAME = guid("11111111-2222-3333-4444-555555555555");
const SCHEMA = Buffer.from("\x18\0\x0b\0\0\0\x10\0\x10\0\0Tick\0number\0\x08", "latin1");

class Cpu {
  bytes = Buffer.alloc(BUFFER_BYTES);
  used = HEAD;
  ticks = START;

  /**
   * @param {number} fd
   * @param {number} number
   */
  constructor(fd, number) {
    this.fd = fd;
    this.number = number;
  }

  flush() {
    this.bytes.writeUInt32LE(BUFFER_BYTES, 0);
    this.bytes[0x28] = this.number;
    this.bytes.writeUInt32LE(this.used, 0x30);
    writeSync(this.fd, this.bytes.fill(0xff, this.used));
    this.bytes.fill(0);
    this.used = HEAD;
  }

  /**
   * @param {number} at
   * @param {Field[]} fields Any bytes past a field's sixth are zero.
   */
  put(at, fields) {
    for (const [width, value] of fields) {
      this.bytes.writeUIntLE(value, at, Math.min(width, 6));
      at += width;
    }
  }

  /**
   * Gives the record's offset and size.
   * @param {number} headBytes
   * @param {Field[]} payload
   */
  add(headBytes, payload) {
    const size = payload.reduce((sum, [width]) => sum + width, headBytes);
    if (this.used + size > BUFFER_BYTES) this.flush();
    const at = this.used;
    this.used += (size + 7) & ~7;
    this.ticks += 7;
    this.put(at + headBytes, payload);
    return [at, size];
  }

  /**
   * @param {[group: number, opcode: number, version: number]} type
   * @param {Field[]} payload
   */
  kernel([group, opcode, version], payload) {
    const [at, size] = this.add(16, payload);
    this.put(at, [u32(0xc0110000 + version), [2, size], [1, opcode], [1, group], u64(this.ticks)]);
  }

  /**
   * @param {[provider: Buffer, id: number, version: number]} type
   * @param {Field[]} payload
   */
  event([provider, id, version], payload) {
    const items = provider === GAME ? SCHEMA : Buffer.alloc(0);
    const [at, size] = this.add(80 + items.length, payload);
    const ids = [u32(tidOf(this.number, 0)), u32(PID)];
    this.put(at, [u32(0xc0130000 + size), u32(items.length ? 1 : 0), ...ids, u64(this.ticks)]);
    this.bytes.set(provider, at + 24);
    this.put(at + 40, [u32(id + (version << 16))]);
    this.bytes.set(items, at + 80);
  }
}

/** @type {(value: number) => Field} */
const u32 = (value) => [4, value];
/** @type {(value: number) => Field} */
const u64 = (value) => [8, value];
/** @type {(cpu: number, turn: number) => number} */
const tidOf = (cpu, turn) => 2000 + 4 * (cpu * THREADS_A_CPU + (turn % THREADS_A_CPU));

/** @param {Cpu} cpu */
function addStart(cpu) {
  const [at, size] = cpu.add(32, [
    ...[BUFFER_BYTES, 10, 19045, CPUS].map(u32),
    [240, 0],
    u64(1e7),
    u64(0),
    [12, 1],
  ]);
  cpu.put(at, [u32(0xc0020002), [12, size], u64(START)]);
  cpu.flush();
  cpu.kernel([0x14, 3, 3], [u64(IMAGE), u64(1 << 24), [40, PID], u32("g".charCodeAt(0))]);
  for (let i = 0; i < CPUS * THREADS_A_CPU; i++) {
    cpu.kernel([5, 3, 3], [u32(PID), [68, tidOf(0, 0) + 4 * i]]);
  }
}

/**
 * One of some 20,000 stacks, 12 to 35 frames deep, of 4,096 addresses.
 * @param {Cpu} cpu
 * @param {number} tid
 * @param {number} serial
 */
function addSample(cpu, tid, serial) {
  const path = (serial * 7919) % 20011;
  const depth = 12 + (path % 24);
  const frames = Array.from({ length: depth }, (_, i) =>
    u64(IMAGE + 64 * (((path >> (i >> 1)) * 31 + (depth - i) * 131) % 4096)),
  );
  cpu.kernel([15, 46, 2], [frames[0], u32(tid), u32(1)]);
  cpu.kernel([0x18, 32, 2], [u64(cpu.ticks), u32(PID), u32(tid), ...frames]);
}

/**
 * @param {Cpu} cpu
 * @param {number} sequence
 */
function addJob(cpu, sequence) {
  const [context, render] = [u64(0xc000), u32(0)];
  cpu.event([DXGKRNL, 178, 1], [context, render, u32(sequence), [44, 0]]);
  cpu.event([DXGKRNL, 179, 0], [context, render, u32(sequence)]);
  cpu.event([DXGKRNL, 175, 1], [context, context, render, u64(sequence), [16, sequence]]);
  cpu.ticks += 1000;
  cpu.event([DXGKRNL, 177, 1], [context, render, u64(sequence), u32(sequence), [28, 1]]);
  cpu.event([DXGKRNL, 176, 0], [context, render, u64(sequence), u64(sequence)]);
  cpu.event([DXGKRNL, 180, 1], [context, render, [20, sequence]]);
}

/**
 * Each CPU switches 5,000 times a second and is sampled 1,000 times. Gives what is in the file.
 * @param {string} path
 * @param {number} frames
 */
export function writeGameLog(path, frames) {
  const fd = openSync(path, "w");
  const cpus = Array.from({ length: CPUS }, (_, number) => new Cpu(fd, number));
  const turns = frames * TURNS_A_FRAME;
  addStart(cpus[0]);
  for (let turn = 1; turn <= turns; turn++) {
    for (const cpu of cpus) {
      const [last, tid] = [tidOf(cpu.number, turn - 1), tidOf(cpu.number, turn)];
      cpu.ticks = START + turn * TICKS_A_TURN + ((turn * (cpu.number + 3) * 37) % 500);
      cpu.kernel([5, 50, 2], [u32(tid), u32(1)]);
      cpu.kernel([5, 36, 2], [u32(tid), u32(last), u32(0x0808), [12, 0x050106]]);
      if (turn % TURNS_A_SAMPLE === 0) addSample(cpu, tid, turn * CPUS + cpu.number);
    }
    if (turn % 2 === 0) addJob(cpus[1], turn);
    if (turn % 4 === 0) cpus[2].event([GAME, 0, 0], [u32(turn)]);
    if (turn % TURNS_A_FRAME === 0) {
      cpus[0].event([DXGI, 42, 0], [u64(0x5000), [16, 0]]);
      cpus[0].event([DXGI, 43, 0], [u32(0)]);
    }
  }
  for (const cpu of cpus) cpu.flush();
  closeSync(fd);
  return {
    switches: turns * CPUS,
    wakeups: turns * CPUS,
    samples: (turns * CPUS) / TURNS_A_SAMPLE,
  };
}
