// Fuchsia traces through the CLI: other tools' files, and ones that are built here.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bin, events, imported, query, runOk, samplesOf, tempDir } from "./support/index.js";

const samples = samplesOf("fxt");
const options = { skip: samples.skip };
const STATES = { R: "runnable", S: "sleeping", T: "stopped" };
const of = (all, ...kinds) => all.filter((event) => kinds.includes(event.kind));

function fileOf(t, bytes) {
  const file = join(tempDir(t), "trace.fxt");
  writeFileSync(file, bytes);
  return file;
}

function checkSlices(expected, { events: all, at }) {
  const slices = of(all, "zone", "instant");
  if (expected.counts?.slices) assert.equal(slices.length, expected.counts.slices);
  for (const { ts, dur, depth, name, track, tid } of expected.slices ??
    expected.slices_first ??
    []) {
    const found = slices.find((slice) => slice.name === name && slice.start_ns === at(ts));
    assert.equal(found && (found.duration_ns ?? 0), dur, name);
    if (track) assert.equal(found.track, track);
    else assert.deepEqual([found.tid, found.depth ?? 0], [tid, depth ?? 0], name);
  }
  for (const { name, count, total_dur } of expected.top_slice_names ?? []) {
    const own = slices.filter((slice) => slice.name === name);
    const total = own.reduce((sum, slice) => sum + slice.duration_ns, 0);
    assert.deepEqual([own.length, total], [count, total_dur], name);
  }
  const named = (name) => slices.find((slice) => slice.name === name);
  for (const { key, display_value } of expected.args_of_Update ?? []) {
    assert.equal(String(named("Update").tags[key]), display_value, key);
  }
  for (const { from_name, to_name } of expected.flows ?? []) {
    assert.equal(named(from_name).links.length, 1);
    assert.deepEqual(named(from_name).links, named(to_name).links);
  }
}

function checkSystem(expected, { events: all, at }, threads) {
  assert.deepEqual(
    of(all, "counter")
      .map((each) => [each.name, each.start_ns, each.value])
      .sort(),
    (expected.counters ?? []).map((each) => [each.track, at(each.ts), each.value]).sort(),
  );
  const switches = of(all, "switch");
  assert.equal(switches.filter((each) => each.tid).length, expected.counts?.sched ?? 0);
  for (const { ts, dur, cpu, tid, end_state, priority } of expected.sched ?? []) {
    const [start, end] = switches.filter((each) => each.start_ns >= at(ts));
    assert.deepEqual(
      [start.track, start.tid, start.value, end.start_ns, end.tags.prev_state],
      [`CPU ${cpu}`, tid, priority, at(ts + dur), STATES[end_state]],
    );
  }
  /* Perfetto makes up a thread for each process. */
  for (const { tid, pid, name } of (expected.threads ?? []).filter((row) => row.tid !== row.pid)) {
    const thread = threads.find((row) => row.tid === tid);
    assert.deepEqual([thread.pid, thread.name || null], [pid, name]);
  }
}

for (const name of samples.names) {
  test(`${name} gives its expected values`, options, async (t) => {
    const capture = await imported(t, samples.path(name));
    assert.deepEqual([capture.info.format, capture.info.complete], ["fxt", true]);
    checkSlices(samples.expected(name), capture);
    checkSystem(samples.expected(name), capture, await query("threads", capture.file));
  });

  test(`${name} is the same through a pipe fed one byte at a time`, options, async (t) => {
    /* The start of the one large sample is enough. */
    const file = fileOf(t, samples.bytes(name).subarray(0, 100000));
    const script = 'dd bs=1 status=none if="$1" | "$0" convert /dev/stdin -o "$1.fwc"';
    await runOk(["sh", "-c", script, bin("framewake"), file]);
    assert.deepEqual(await events(`${file}.fwc`), await events(file));
  });
}

test("logs, blobs, backtraces and a full buffer are kept", options, async (t) => {
  const expected = samples.expected("rare_records.fxt");
  const { events: all, info, at, stderr } = await imported(t, samples.path("rare_records.fxt"));
  const [log, odd] = of(all, "instant");
  const [[logTime, ...logged]] = expected.logs;
  assert.deepEqual([log.start_ns, log.tid, log.name], [at(logTime), ...logged]);
  assert.deepEqual(odd.tags, { blob: Buffer.from("xyz").toString("hex"), n: 7 });
  assert.deepEqual(
    info.attachments.map((each) => each.bytes),
    expected.blob_sizes,
  );
  const [[time, tid, addresses]] = expected.backtraces;
  const [sample] = of(all, "sample");
  assert.deepEqual([sample.start_ns, sample.tid], [at(time), tid]);
  for (const [i, address] of addresses.entries())
    assert.ok(sample.stack[i].includes(address.toString(16)));
  assert.equal(of(all, "gap").length, expected.buffer_full_events);
  assert.match(stderr + JSON.stringify(info), /unknown kinds were left out: 1/);
});

/** A record or an argument. `fields` is {first bit: value}; a part is a word, text or bytes. */
function build(isBigEndian) {
  const word = (value) => {
    const bytes = Buffer.alloc(8);
    bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)));
    return isBigEndian ? bytes.reverse() : bytes;
  };
  const padded = (bytes) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 7)]);
  const record = (type, fields, ...parts) => {
    const body = Buffer.concat(parts.map((p) => (p.length ? padded(Buffer.from(p)) : word(p))));
    let header = BigInt(type + (body.length / 8 + 1) * 16);
    for (const [bit, value] of Object.entries(fields)) header |= BigInt(value) << BigInt(bit);
    return Buffer.concat([word(header), body]);
  };
  const trace = (...records) => Buffer.concat([word(0x0016547846040010n), ...records]);
  return { record, trace };
}
const inline = (text) => 0x8000 + text.length;

function twoProviders({ record, trace }) {
  const zone = (from, to, ...args) =>
    record(4, { 16: 4, 20: args.length, 24: 1, 48: 1 }, from, ...args, to);
  const provider = (id, rate, name, tid) => [
    record(0, { 16: 1, 20: id, 52: 1 }, "p"),
    record(1, {}, rate),
    record(2, { 16: 1, 32: name.length }, name),
    record(3, { 16: 1 }, 10, tid),
  ];
  return trace(
    ...provider(1, 1e6, "Slow", 11),
    ...provider(2, 2e9, "Fast", 12),
    record(6, { 16: 1, 24: inline("Boss") }, 0xbeef, "Boss"),
    zone(4000, 6000, record(7, { 16: inline("who") }, "who", 0xbeef)),
    record(0, { 16: 2, 20: 1 }),
    zone(1, 5),
    record(8, { 16: 1, 20: 3, 60: 2 }, 6, 12, record(8, { 16: inline("waker") }, "waker", 11)),
    record(10, { 16: 2, 20: 1, 28: 1 }, 7, 0x5010),
    record(10, { 20: 1, 28: 4, 44: 7, 52: 2 }, 1, "game.so", "id"),
    record(10, { 16: 1, 20: 1, 28: 4 }, 1, 0x5000, 0x1000, 0x200),
    record(15, {}, inline("shot") * 65536 + 2 ** 36, "shot", 8, 50000, Buffer.alloc(50000)),
    zone(9, 10),
  );
}

const zonesOf = (all) => of(all, "zone").map((z) => [z.name, z.tid, z.start_ns, z.duration_ns]);
const ZONES = [
  ["Slow", 11, 0, 4000],
  ["Fast", 12, 1000, 1000],
  ["Slow", 11, 8000, 1000],
];

for (const order of ["little", "big"]) {
  test(`each provider of a ${order}-endian file has its own tables and rate`, async (t) => {
    const { events: all, info } = await imported(
      t,
      fileOf(t, twoProviders(build(order === "big"))),
    );
    assert.deepEqual(zonesOf(all), ZONES);
    assert.deepEqual(of(all, "zone")[1].tags, { who: "0xbeef (Boss)" });
    const [wakeup] = of(all, "wakeup");
    assert.deepEqual([wakeup.track, wakeup.tid, wakeup.tags.by_tid], ["CPU 3", 12, 11]);
    assert.deepEqual(of(all, "sample")[0].stack, ["game.so+0x210"]);
    assert.deepEqual(info.attachments, [{ name: "shot", time_ns: 7000, bytes: 50000 }]);
  });
}

test("a cut or damaged file gives what is whole, and names the cause", async (t) => {
  const { record } = build(false);
  const whole = twoProviders(build(false));
  const [start, last] = [whole.subarray(0, -24), whole.subarray(-24)];
  const tooLarge = record(15, { 40: 1 }, 0, 18 << 20, Buffer.alloc(18 << 20));
  for (const [middle, zones, cause] of [
    [record(4, { 24: 1, 48: inline("missing") }, 9), 3, /a field overruns them.*: 1/],
    [record(1, {}, 0), 3, /out of range.*: 1/],
    [tooLarge, 3, /too large or too many: 1/],
    [Buffer.alloc(8), 2, /has a length of 0/],
    [tooLarge.subarray(0, 83), 2, /is cut short/],
  ]) {
    const capture = await imported(t, fileOf(t, Buffer.concat([start, middle, last])));
    assert.deepEqual(zonesOf(capture.events), ZONES.slice(0, zones));
    assert.match(capture.stderr, cause);
  }
});
