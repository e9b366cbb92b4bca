// Importing Perfetto traces: the container, sequences, clocks, track events and samples.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { deflateSync, gzipSync } from "node:zlib";
import { framewake } from "./support/framewake.js";
import { tempDir } from "./support/paths.js";
import {
  BEGIN,
  CLEARED,
  COUNTER,
  double,
  END,
  fixed64,
  INSTANT,
  NEEDS_STATE,
  threadTrack,
  trace,
  trackEvent,
} from "./support/perfetto-packets.js";
import { imported, samplesOf } from "./support/samples.js";

const samples = samplesOf("perfetto");
const main = threadTrack(1, 10, 11, "Main");
const zone = (from, to, track, name, fields) => [
  trackEvent(from, BEGIN, track, { 23: name, ...fields }),
  trackEvent(to, END, track),
];

function saved(t, bytes) {
  const path = join(tempDir(t), "trace");
  writeFileSync(path, bytes);
  return path;
}

const read = (t, ...packets) => imported(t, saved(t, trace(...packets)));
const rows = (capture, kind, ...keys) =>
  capture.events.filter((e) => e.kind === kind).map((e) => keys.map((key) => e[key]));
const sorted = (list) => list.map((row) => JSON.stringify(row)).sort();

const SAMPLES = /^(track_event|flutter|incremental_clock)/;
for (const name of samples.skip ? ["samples"] : samples.names.filter((n) => SAMPLES.test(n))) {
  test(`${name} gives its expected values`, { skip: samples.skip }, async (t) => {
    const expected = samples.expected(name);
    const { events, at, info } = await imported(t, samples.path(name));
    assert.equal(info.complete, true);
    const slices = events.filter((e) => e.kind === "zone" || e.kind === "instant");
    assert.equal(slices.length, expected.counts.slices);
    assert.equal(slices.filter((e) => e.unfinished).length, expected.counts.unfinished_slices ?? 0);
    const find = (name, ts) => slices.find((e) => e.name === name && e.start_ns === at(ts));
    for (const slice of expected.slices ?? expected.slices_first) {
      const found = find(slice.name, slice.ts);
      if (slice.name === "atrace") {
        // It outlasts the slice around it. Perfetto cuts it there; we keep the end in the file.
        assert.deepEqual([found.tid, found.duration_ns], [slice.tid, 29000 - slice.ts]);
        continue;
      }
      assert.equal(found.duration_ns ?? 0, slice.dur, slice.name);
      assert.equal(found.pid ?? null, slice.pid, slice.name);
      if (slice.tid) assert.equal(found.tid, slice.tid, slice.name);
      if (slice.tid && slice.dur) assert.equal(found.depth, slice.depth, slice.name);
    }
    assert.deepEqual(
      sorted(
        rows({ events }, "counter", "start_ns", "name", "value").map(([time, track, value]) => [
          time,
          track.replace(/ \(thread \d+\)$/, ""),
          value,
        ]),
      ),
      sorted((expected.counters ?? []).map((row) => [at(row.ts), row.track, row.value])),
    );
    for (const flow of expected.flows ?? []) {
      const linksOf = (slice) => slice.links ?? [slice.link];
      const [from, to] = [find(flow.from_name, flow.from_ts), find(flow.to_name, flow.to_ts)];
      assert.ok(
        linksOf(from).some((link) => link && linksOf(to).includes(link)),
        JSON.stringify([from, to]),
      );
    }
  });
}

test("packets come in any order, compressed or not, and descriptors may be late", async (t) => {
  const inner = trace(...zone(20, 30, 1, "Inner"));
  const bytes = trace({ 50: deflateSync(inner) }, ...zone(10, 50, 1, "Outer"), main, {
    2: { 1: { 1: 10, 3: ["game", "--fast"] } },
  });
  const capture = await imported(t, saved(t, gzipSync(bytes)));
  assert.deepEqual(rows(capture, "zone", "name", "track", "start_ns", "duration_ns", "depth"), [
    ["Outer", "Main", 0, 40, 0],
    ["Inner", "Main", 10, 10, 1],
  ]);
  assert.match((await framewake(["threads", capture.file])).stdout, /game/);
});

test("two processes may have the same tid", async (t) => {
  const other = threadTrack(2, 20, 11, "Other");
  const capture = await read(t, main, other, ...zone(1, 5, 1, "A"), ...zone(2, 9, 2, "B"));
  assert.deepEqual(rows(capture, "zone", "name", "pid", "tid", "track", "duration_ns"), [
    ["A", 10, 11, "Main", 4],
    ["B", 20, 11, "Other", 7],
  ]);
});

test("annotations become tags, and flows links", async (t) => {
  const annotations = [
    { 10: "count", 4: -3 },
    { 10: "at", 11: [{ 10: "x", 5: double(0.5) }] },
    { 10: "list", 12: [{ 6: "a" }, { 7: 255 }] },
  ];
  const capture = await read(
    t,
    main,
    ...zone(1, 2, 1, "From", { 4: annotations, 47: fixed64(7) }),
    ...zone(3, 4, 1, "To", { 48: fixed64(7) }),
    ...zone(5, 6, 1, "Again", { 47: fixed64(7) }),
  );
  const [from, to, again] = capture.events;
  assert.deepEqual(from.tags, { count: -3, "at.x": 0.5, "list[0]": "a", "list[1]": "0xff" });
  assert.deepEqual([from.links, to.links], [[7], [7]]);
  assert.notDeepEqual(again.links, [7]);
});

test("clocks are chained by the snapshot that was current, or their events are lost", async (t) => {
  const snapshot = (...pairs) => ({ 6: { 1: pairs.map(([id, time]) => ({ 1: id, 2: time })) } });
  const on = (clock, time) => trackEvent(time, INSTANT, 1, { 23: `${time}` }, { 58: clock });
  const capture = await read(
    t,
    main,
    snapshot([6, 1000], [3, 100]),
    snapshot([6, 3000], [3, 200]),
    snapshot([3, 0], [200, 10]),
    ...[on(3, 50), on(3, 150), on(200, 260), on(201, 5)],
  );
  assert.deepEqual(rows(capture, "instant", "start_ns").flat(), [950, 1050, 3050].map(capture.at));
  assert.equal(capture.info.lost.events, 1);
});

test("after a loss, packets are lost until their state is sent again", async (t) => {
  const named = (time, envelope) =>
    trackEvent(time, INSTANT, 1, { 10: 1 }, { 13: NEEDS_STATE, ...envelope });
  const anew = (name) => ({ 13: CLEARED | NEEDS_STATE, 12: { 2: { 1: 1, 2: name } } });
  const capture = await read(
    t,
    main,
    named(10, { ...anew("Old"), 42: 1 }),
    named(20, { 42: 1 }),
    named(30, anew("New")),
  );
  assert.deepEqual(rows(capture, "instant", "name").flat(), ["Old", "New"]);
  assert.deepEqual(rows(capture, "gap", "start_ns", "duration_ns"), [[0, 20]]);
  assert.equal(capture.info.lost.events, 2);
});

test("legacy events nest, pair and count", async (t) => {
  const legacy = (us, phase, name, more, fields) => ({
    10: 1,
    11: { 1: us, 23: name, 6: { 2: phase.charCodeAt(0), ...more }, ...fields },
  });
  const capture = await read(
    t,
    { 10: 1, 44: { 1: 10, 2: 11, 6: 100 } },
    legacy(0, "B", "Outer"),
    legacy(1, "X", "Whole", { 3: 2 }),
    legacy(1, "b", "Load", { 6: 9 }),
    legacy(1, "C", "Heap", {}, { 4: { 10: "used", 4: 8 } }),
    legacy(1, "E", ""),
    legacy(1, "e", "", { 6: 9 }),
  );
  assert.deepEqual(rows(capture, "zone", "name", "start_ns", "duration_ns", "depth"), [
    ["Outer", 0, 4000, 0],
    ["Whole", 1000, 2000, 1],
    ["Load", 2000, 3000, 0],
  ]);
  assert.deepEqual(rows(capture, "counter", "name", "pid", "value"), [["Heap used", 10, 8]]);
});

test("marked tracks are frames and GPU queues; counters add up; samples have stacks", async (t) => {
  const text = (iid, name) => ({ 1: iid, 2: name });
  const capture = await read(
    t,
    { 60: { 1: 2, 2: "Frames: Tick" } },
    { 60: { 1: 3, 2: "GPU gfx" } },
    { 60: { 1: 4, 2: "Bytes", 8: { 4: 1024, 5: 1 } } },
    ...[...zone(1, 5, 2, "Frame"), ...zone(5, 9, 2, "Frame"), ...zone(2, 4, 3, "Draw")],
    ...[1, 2].map((step) => trackEvent(step, COUNTER, 4, { 30: step })),
    {
      8: 3,
      12: {
        5: [text(1, "main"), text(2, "work")],
        6: [text(1, 1), text(2, 2)],
        7: text(1, [1, 2]),
      },
      66: { 2: 10, 3: 11, 4: 1 },
    },
  );
  assert.equal(capture.info.counts.frames, 2);
  assert.deepEqual(rows(capture, "gpu", "track", "name", "duration_ns"), [["gfx", "Draw", 2]]);
  assert.deepEqual(rows(capture, "counter", "value").flat(), [1024, 3072]);
  assert.deepEqual(rows(capture, "sample", "tid", "stack"), [[11, ["work", "main"]]]);
});

test("what the export wrote as annotations is restored", async (t) => {
  const note = (name, value) => ({ 10: name, 4: value });
  const capture = await read(
    t,
    main,
    { 60: { 1: 2, 2: "Lost events" } },
    ...zone(1, 9, 1, "Open", { 4: note("unfinished", 1) }),
    ...zone(2, 3, 1, "Closed", { 4: note("lost", 1) }),
    trackEvent(4, INSTANT, 2, { 23: "full", 4: [note("lost", 7), note("duration_ns", 2)] }),
  );
  assert.deepEqual(rows(capture, "zone", "unfinished", "tags"), [
    [true, undefined],
    [undefined, { lost: 1 }],
  ]);
  assert.deepEqual(rows(capture, "gap", "start_ns", "duration_ns"), [[3, 2]]);
  assert.equal(capture.info.lost.events, 7);
});

test("a cut or damaged trace gives what is whole, and says why", async (t) => {
  const whole = trace(main, ...zone(1, 2, 1, "Kept"));
  const endings = [
    [trace(trackEvent(3, INSTANT, 1)).subarray(0, -1), /cut short in the packet at byte/],
    [Buffer.from("rubbish"), /no packet begins at byte/],
    [trace(Buffer.from([0xff])), /damaged packets were left out: 1/],
    [trace({ 50: "not zlib" }), /compressed packets that are damaged/],
  ];
  for (const [ending, cause] of endings) {
    const capture = await imported(t, saved(t, Buffer.concat([whole, ending])));
    assert.deepEqual(rows(capture, "zone", "name"), [["Kept"]]);
    assert.equal(capture.info.complete, false);
    assert.match(capture.stderr, cause);
  }
});

test("text that begins with blank lines is not taken for a trace", async (t) => {
  const { stderr } = await framewake(["info", saved(t, `\n\n${"Some notes.\n".repeat(9000)}`)]);
  assert.match(stderr, /nor of any other known format/);
});
