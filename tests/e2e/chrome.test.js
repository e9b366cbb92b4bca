// Chrome JSON, read and written.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { event, lines, SWITCHES, saved, slice } from "./support/chrome.js";
import { events, framewake, query, tempDir } from "./support/index.js";
import { ERRORS, traceProcessor } from "./support/perfetto.js";
import { imported, samplesOf } from "./support/samples.js";

const samples = samplesOf("chrome");
const ofKind = (all, ...kinds) => all.filter((each) => kinds.includes(each.kind));
const named = (all, name) => all.find((each) => each.name === name);
const sorted = (all) => all.map((each) => JSON.stringify(each)).sort();
const linked = (a, b) => (a.links ?? []).some((link) => b.links?.includes(link));

function checkSlices(rows, all, at, name) {
  for (const row of rows) {
    const found = all.some(
      (each) =>
        each.start_ns === at(row.ts) &&
        each.name === (row.name ?? each.name) &&
        (row.dur === -1
          ? each.unfinished
          : (each.duration_ns ?? 0) === (row.dur ?? each.duration_ns)) &&
        each.tid === (row.tid ?? each.tid),
    );
    assert.ok(found, `${name}: ${row.name} at ${row.ts}`);
  }
}

test("every sample gives its expected values", { skip: samples.skip }, async (t) => {
  for (const name of samples.names) {
    const expected = samples.expected(name);
    const { events: all, at, file } = await imported(t, samples.path(name));
    const { counts = {}, phase_counts: phases = {} } = expected;
    const slices = ofKind(all, "zone", "instant");
    // The reference ignores the older async events.
    const older = (phases.S ?? 0) + (phases.T ?? 0) + (phases.p ?? 0);
    if (counts.slices) assert.equal(slices.length, counts.slices + older, name);
    if (counts.counters) assert.equal(ofKind(all, "counter").length, counts.counters, name);
    for (const [table, rows] of Object.entries(expected)) {
      if (table === "upstream_json_counter_args") {
        assert.deepEqual(
          sorted(all.map((e) => [e.name, e.value])),
          sorted(rows.map((r) => [r.name, r.value])),
        );
      } else if (/^(slices|upstream)/.test(table)) {
        checkSlices(rows, slices, at, name);
      }
    }
    for (const row of expected.counters ?? expected.counters_first ?? []) {
      const same = (e) =>
        e.name === row.track && e.start_ns === at(row.ts) && e.value === row.value;
      assert.ok(all.some(same), `${name}: ${row.track}`);
    }
    for (const row of expected.upstream_x_event_order ?? []) {
      assert.equal(named(all, row.name).depth, row.depth);
    }
    for (const row of expected.flows ?? []) {
      assert.ok(linked(named(all, row.from_name), named(all, row.to_name)), row.from_name);
    }
    const names = (expected.threads ?? []).filter((row) => row.name);
    const listed = names.length ? JSON.stringify(await query("threads", file)) : "";
    for (const row of names) assert.ok(listed.includes(JSON.stringify(row.name)), row.name);
  }
});

const PLAIN = [
  event("M", "thread_name", undefined, { args: { name: "Main" } }),
  slice("child", 10, 2, { args: { a: { b: [1, "x"] }, on: true, ratio: 0.5 } }),
  slice("parent", 10, 50),
  event("B", "描画", 20, { args: { first: 1 } }),
  event("E", undefined, 30, { args: { last: 2 } }),
  slice("other", 15, 1, { pid: 7 }),
];

test("slices nest, keep their args, and belong to a pid and a tid", async (t) => {
  const all = await events(saved(t, PLAIN));
  assert.deepEqual(
    all.map((e) => [e.name, e.pid, e.start_ns, e.duration_ns, e.depth, e.tags]),
    [
      ["parent", 1, 0, 50000, 0, undefined],
      ["child", 1, 0, 2000, 1, { "a.b[0]": 1, "a.b[1]": "x", on: 1, ratio: 0.5 }],
      ["other", 7, 5000, 1000, 0, undefined],
      ["描画", 1, 10000, 10000, 1, { first: 1, last: 2 }],
    ],
  );
});

test("however it was saved or ended, a trace gives the same", async (t) => {
  const [wanted, body] = [await events(saved(t, PLAIN)), lines(PLAIN)];
  const pretty = JSON.stringify({ other: [{ ph: "X" }], traceEvents: PLAIN }, null, 2);
  for (const text of [
    `[${body}`,
    `[${body},\n`,
    `{"traceEvents":[${body},\n]}`,
    `[${body.replaceAll(",\n", "\n")}]`,
    `\ufeff\r\n\r\n${pretty.replaceAll("\n", "\r\n\r\n")}\r\n`,
  ]) {
    const { stdout, stderr } = await framewake(["events", saved(t, text), "--json"]);
    assert.deepEqual([stdout.trim().split("\n").map(JSON.parse), stderr], [wanted, ""], text);
  }
});

test("times are exact", async (t) => {
  const text = `[{"ph":"X","ts":1700000000000000.123,"dur":"1.49999e-2"},{"ph":"i","ts":17000000000000010006e-4},
    {"ph":"i","ts":1e30},{"ph":"X","ts":1}]`;
  const { info, events: all, stderr } = await imported(t, saved(t, text));
  assert.deepEqual(
    [info.origin_ns, all[0].duration_ns, all[1].start_ns],
    ["1700000000000000123", 15, 877],
  );
  assert.match(stderr, /no valid phase, time.*: 2/);
});

test("a cut or damaged trace gives its whole events, and says so", async (t) => {
  const [a, b] = ["a", "b"].map((name, i) => lines([slice(name, i, 1)]));
  for (const [text, names, cause] of [
    [`[${a},${b.slice(0, 20)}`, ["a"], /cut short/],
    [`{"traceEvents":[${a},${b}`, ["a", "b"], /cut short/],
    [`[${a},{"ph":"X",\0\0\0},${b}]`, ["a", "b"], /damaged.*near byte/],
    [`[${a},{"args":${"[".repeat(5000)},${b}]`, ["a", "b"], /nested too deeply/],
  ]) {
    const { events: all, info, stderr } = await imported(t, saved(t, text));
    assert.deepEqual([all.map((e) => e.name), info.complete], [names, false]);
    assert.match(stderr, cause);
  }
  const { status, stderr } = await framewake(["info", saved(t, '{"traceEvents":[{"ph')]);
  assert.equal(status, 1);
  assert.match(stderr, /cut short, and has no whole event/);
});

test("flows bind to the enclosing or the next slice, and an id may be used again", async (t) => {
  const flow = (ph, ts, tid, more) => event(ph, "flow", ts, { tid, id: 5, ...more });
  const all = await events(
    saved(t, [
      flow("s", 10, 2),
      slice("send", 10, 5),
      flow("f", 20, 3),
      slice("around", 18, 20, { tid: 3 }),
      slice("next", 22, 5, { tid: 3 }),
      event("B", "again", 50, { tid: 4 }),
      flow("s", 55, 4),
      event("E", "again", 55, { tid: 4 }),
      slice("holder", 60, 5),
      flow("f", 62, 2, { bp: "e", id: "0x5" }),
      slice("out", 70, 1, { bind_id: "0xa", flow_out: true }),
      slice("in", 80, 1, { bind_id: "0xa", flow_in: true }),
    ]),
  );
  const pairs = all.flatMap((a, i) =>
    all
      .slice(i + 1)
      .filter((b) => linked(a, b))
      .map((b) => `${a.name}>${b.name}`),
  );
  assert.deepEqual(pairs, ["send>next", "again>holder", "out>in"]);
});

test("an async end needs no name, and a local id stays in its process", async (t) => {
  const step = (ph, name, ts, pid) => event(ph, name, ts, { pid, id2: { local: "0x1" } });
  const trace = [step("b", "outer", 0, 1), step("b", "inner", 1, 1), step("b", "apart", 2, 7)];
  trace.push(step("e", undefined, 3, 1), step("e", undefined, 5, 1), step("e", "apart", 9, 7));
  const lengths = (await events(saved(t, trace))).map((e) => `${e.name} ${e.duration_ns}`);
  assert.deepEqual(lengths, ["outer 5000", "inner 2000", "apart 7000"]);
});

test("samples get their stacks, and ftrace's text its threads", async (t) => {
  const text = JSON.stringify({
    samples: [{ ts: 14, tid: 2, sf: 2 }],
    systemTraceEvents: SWITCHES,
    traceEvents: [...PLAIN, event("P", "sample", 12, { sf: "1" })],
    stackFrames: { 1: { name: "main" }, 2: { name: "draw", parent: 1 } },
  });
  const all = await events(saved(t, text));
  assert.deepEqual(
    ofKind(all, "sample", "switch")
      .map((e) => [e.start_ns, e.tid, e.stack ?? e.tags.prev_name])
      .slice(0, 3),
    [
      [2000, 2, ["main"]],
      [4000, 2, ["draw", "main"]],
      [10000, 0, "Main"],
    ],
  );
  assert.equal(ofKind(all, "switch").length, 2);
});

test("a stack frame's id may be written as a real", async (t) => {
  const text = `{"traceEvents": [{"ph": "P", "ts": 1.0, "pid": 1.0, "tid": 2.0, "sf": 2.0}],
    "stackFrames": {"1": {"name": "main"}, "2": {"name": "draw", "parent": 1.0}}}`;
  const [sample] = ofKind(await events(saved(t, text)), "sample");
  assert.deepEqual(sample.stack, ["draw", "main"]);
});

/** A game's markers, and GPU jobs that overlap, as ftrace has them. */
const MARKERS = [
  ...["B|50|Frame", "C|50|Bodies|7", "S|50|Load|1", "S|50|Load|2", "I|50|Hello", "F|50|Load|1"],
  ...["F|50|Load|2", "E|50", "B|50|Never ends"],
]
  .map((text) => `0: ${text}`)
  .concat(
    [1, 2].map(
      (n) =>
        `amdgpu_cs_ioctl: sched_job=${n}, timeline=gfx, context=9, seqno=${n}, ring_name=gfx, num_ibs=1`,
    ),
    [1, 2].map(
      (n) =>
        `amdgpu_sched_run_job: sched_job=${n}, timeline=gfx, context=9, seqno=${n}, ring_name=gfx, num_ibs=1`,
    ),
    [1, 2].map((n) => `dma_fence_signaled: driver=amd_sched timeline=gfx context=9 seqno=${n}`),
    [1, 2, 3].map((n) => `drm_vblank_event: crtc=0, seq=${n}`),
  )
  .map((text, i) => `game-50 [000] .... 7.${100000 + i * 37}: ${text}\n`)
  .join("");

const LINKED = [
  ...PLAIN,
  slice("straddler", 55, 20),
  ...[1, 2].map((id) => event("s", "flow", 40, { id })),
  ...[1, 2].flatMap((id) => [
    slice("taker", 80 + id * 5, 2, { tid: 3 }),
    event("f", "flow", 80 + id * 5, { tid: 3, id, bp: "e" }),
  ]),
  event("i", "everywhere", 11, { s: "g", args: { why: '\u001b"' } }),
  event("C", "memory", 12, { args: { used: 1.5, free: 2 } }),
];

async function exported(t, source) {
  const json = join(tempDir(t), "out.json");
  const { status, stderr } = await framewake(["convert", source, "-o", json]);
  assert.equal(status, 0, stderr);
  return json;
}

test("an export is read back with every event, frame and link", async (t) => {
  for (const source of [saved(t, MARKERS), saved(t, LINKED)]) {
    const json = await exported(t, source);
    assert.deepEqual(sorted(await events(json)), sorted(await events(source)));
    assert.deepEqual(await query("frames", json), await query("frames", source));
  }
  assert.equal(ofKind(await events(saved(t, MARKERS)), "gpu").length, 2);
});

test("an export has no rows for programs that only scheduling mentions", async (t) => {
  const away =
    "game-50 [000] .... 7.200000: sched_switch: prev_comm=game prev_pid=50 prev_prio=120 " +
    "prev_state=S ==> next_comm=bystander next_pid=60 next_prio=120\n";
  const source = saved(t, MARKERS + away);
  assert.match(JSON.stringify(await query("threads", source)), /bystander/);
  const threads = JSON.stringify(await query("threads", await exported(t, source)));
  assert.match(threads, /"game"/);
  assert.doesNotMatch(threads, /bystander/);
});

test("Perfetto reads an export with the same counts", { skip: traceProcessor.skip }, async (t) => {
  for (const [text, frames, flows] of [
    [MARKERS, 2, 0],
    [LINKED, 1, 2],
  ]) {
    const source = saved(t, text);
    const all = await events(source);
    const count = (table) => `(select count(*) from ${table}) as ${table}s`;
    const answers = await traceProcessor.ask(
      await exported(t, source),
      `select ${["slice", "counter", "flow"].map(count)}`,
      ERRORS,
    );
    const counters = ofKind(all, "counter").length;
    assert.deepEqual(answers, [[{ slices: all.length - counters + frames, counters, flows }], []]);
  }
});
