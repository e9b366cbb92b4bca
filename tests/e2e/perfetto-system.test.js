// What the system records in a Perfetto trace: kernel events, GPU stages and counters, and frames.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { query } from "./support/framewake.js";
import { tempDir } from "./support/paths.js";
import { imported, samplesOf } from "./support/samples.js";

const samples = samplesOf("perfetto");

function sampleTest(title, name, body) {
  test(title, { skip: samples.skip }, async (t) =>
    body(await imported(t, samples.path(name)), samples.expected(name)),
  );
}

function varint(number) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(number));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

/** {field: value}, where a value is a number, a string, a message, or an array of them. */
function encode(message) {
  const field = (id, value) => {
    if (typeof value === "number") return [varint(id * 8), varint(value)];
    const bytes = typeof value === "string" ? Buffer.from(value) : encode(value);
    return [varint(id * 8 + 2), varint(bytes.length), bytes];
  };
  return Buffer.concat(
    Object.entries(message).flatMap(([id, all]) => [all].flat().flatMap((v) => field(id, v))),
  );
}

function importPackets(t, packets) {
  const path = join(tempDir(t), "made.pftrace");
  writeFileSync(path, encode({ 1: packets }));
  return imported(t, path);
}

const ofKind = (capture, kind) => capture.events.filter((event) => event.kind === kind);
const length = (event) => (event.unfinished ? -1 : (event.duration_ns ?? 0));
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
const sameRows = (actual, expected) => assert.deepEqual(sorted(actual), sorted(expected));

sampleTest("buffer events and phases", "graphics_frame_events.pftrace", async (capture, want) => {
  const spans = capture.events.filter((event) => event.tags?.layer);
  const name = (e) => (e.name.endsWith(" phase") ? String(e.tags.frame_number) : e.name);
  const rows = want.upstream_graphics_frame_events;
  sameRows(
    spans.map((e) => [e.start_ns, e.track, length(e), name(e), e.tags.frame_number, e.tags.layer]),
    rows.map((r) => [capture.at(r.ts), ...Object.values(r).slice(1)]),
  );
  const presents = spans.filter((event) => event.name === "PresentFenceSignaled");
  sameRows(
    presents.map(({ start_ns, tags }) => [
      start_ns,
      tags.layer,
      tags.frame_number,
      tags.queue_to_acquire_ns,
      tags.acquire_to_latch_ns,
      tags.latch_to_present_ns,
    ]),
    want.frame_stats.map((r) => [capture.at(r.ts), ...Object.values(r).slice(1)]),
  );
  assert.deepEqual(
    presents.map((event) => event.tags.stale_times),
    [undefined, undefined, 1],
  );
  const stats = await query("stats", capture.file);
  const phases = { App: "APP_", GPU: "GPU_", Compositor: "SF_", Display: "Display_" };
  for (const [phase, prefix] of Object.entries(phases)) {
    const whole = rows.filter((r) => r.track_name.startsWith(prefix) && r.dur >= 0);
    const { count, total_ns } = stats.find((row) => row.name === `${phase} phase`);
    assert.deepEqual([count, total_ns], [whole.length, whole.reduce((sum, r) => sum + r.dur, 0)]);
  }
});

const JANK = {
  None: "none",
  "App Deadline Missed": "app late",
  "Unknown Jank": "unknown",
  "SurfaceFlinger Scheduling": "compositor scheduling",
  "SurfaceFlinger CPU Deadline Missed": "compositor CPU late",
  "SurfaceFlinger Stuffing": "compositor stuffing",
  "Buffer Stuffing": "buffer stuffing",
  "Prediction Error": "prediction error",
  "Dropped Frame": "dropped",
};
const presentInWords = (text) => text?.split(" ")[0].replace("-", " ").toLowerCase();
const timelineOf = (capture) => capture.events.filter((event) => / Timeline$/.test(event.track));
const timelineRow = (e) => [
  e.track.split(" ")[0].toLowerCase(),
  e.start_ns,
  length(e),
  e.pid,
  e.tags.display_token,
  e.tags.token ?? 0,
  e.tags.layer,
  e.tags.present,
  e.tags.jank,
];
const expectedRow = (capture, r) => [
  r.kind,
  capture.at(r.ts),
  ...Object.values(r).slice(2, 7),
  presentInWords(r.present_type),
  r.jank_type
    ?.split(", ")
    .map((cause) => JANK[cause])
    .join(", "),
];

sampleTest("the frame timeline, with jank in words", "frame_timeline.pftrace", (capture, want) => {
  sameRows(
    timelineOf(capture).map(timelineRow),
    want.frame_timeline.map((row) => expectedRow(capture, row)),
  );
});

sampleTest("a real app's frames", "android_app_frames.pftrace.xz", (capture, want) => {
  const spans = timelineOf(capture);
  assert.equal(spans.length, want.counts.frame_timeline);
  const all = new Set(sorted(spans.map(timelineRow)));
  for (const row of sorted(want.frame_timeline_first.map((r) => expectedRow(capture, r))))
    assert.ok(all.has(row), row);
  assert.equal(
    spans.filter((event) => event.tags.present === "late").length,
    want.frame_timeline_counts["actual surface Late Present"],
  );
});

for (const name of ["gpu_render_stages.pftrace", "gpu_render_stages_interned.pftrace"])
  sampleTest(`render stages are GPU jobs: ${name}`, name, (capture, want) => {
    sameRows(
      ofKind(capture, "gpu").map((e) => [e.start_ns, length(e), e.name, e.track.replace("-1", "")]),
      want.slices.map((r) => [capture.at(r.ts), r.dur, r.name, r.track]),
    );
  });

sampleTest("GPU counters move back one sample", "gpu_counters.pftrace", (capture, want) => {
  const name = (r) => (r.gpu_id ? `${r.name} (GPU ${r.gpu_id})` : r.name);
  sameRows(
    ofKind(capture, "counter").map((e) => [e.start_ns, e.value, e.name]),
    [
      ...want.upstream_gpu_counters.map((r) => [r.ts, r.value, name(r)]),
      [13, 16, "gpu_counter(33)"],
      [23, 25, "gpu_counter(33)"],
      [33, 0, "gpu_counter(33)"],
    ].map(([time, ...rest]) => [capture.at(time), ...rest]),
  );
});

sampleTest("forward GPU counters stay put", "gpu_counters_forwards.pftrace", (capture, want) => {
  sameRows(
    ofKind(capture, "counter").map((e) => [e.start_ns, e.value]),
    want.upstream_gpu_counters_forwards_looking.map((r) => [capture.at(r.ts), r.value]),
  );
});

sampleTest("compact scheduling", "compact_sched_deflate.pftrace", async (capture, want) => {
  const switches = ofKind(capture, "switch");
  const cpus = new Set(switches.map((event) => event.track));
  assert.equal(switches.length - cpus.size, want.counts.sched, "Perfetto drops each CPU's first");
  const threads = await query("threads", capture.file);
  const thread = (tid) => threads.find((each) => each.tid === tid);
  for (const { tid, name } of want.threads) assert.equal(thread(tid)?.name, name);
  for (const cpu of cpus) {
    const [first, second] = switches.filter((event) => event.track === cpu);
    if (first.tid) thread(first.tid).cpu_ns -= second.start_ns - first.start_ns;
  }
  for (const { tid, total_dur } of want.top_on_cpu) assert.equal(thread(tid).cpu_ns, total_dur);
});

sampleTest("threads find their processes", "process_tracking.pftrace", async (capture, want) => {
  assert.equal(ofKind(capture, "switch").length, want.counts.sched);
  sameRows(
    (await query("threads", capture.file)).map((r) => [r.tid, r.pid, r.name, r.pid && r.process]),
    want.threads.map((r) => [r.tid, r.pid ?? 0, r.name, r.process ?? 0]),
  );
});

sampleTest("atrace's async tracks", "atrace_async_track.pftrace", (capture, want) => {
  sameRows(
    ofKind(capture, "zone").map((e) => [e.start_ns, length(e), e.name, e.track, e.pid]),
    want.slices.map((r) => [capture.at(r.ts), r.dur, r.name, r.track, r.pid]),
  );
});

for (const name of ["drm_sched", "drm_sched_617"])
  sampleTest(`the kernel's GPU jobs: ${name}`, `${name}.pftrace`, (capture, want) => {
    const rows = want[`upstream_${name}_gpu_track`].map((r) => [capture.at(r.ts), r.dur]);
    const jobs = ofKind(capture, "gpu").map((event) => [event.start_ns, length(event)]);
    assert.deepEqual(sorted(jobs), [...new Set(sorted(rows))]);
  });

sampleTest("fences, and waits for them", "drm_dma_fence.pftrace", (capture, want) => {
  const [, first, second, , wait] = want.slices.map((r) => [capture.at(r.ts), r.dur]);
  const times = (kind) => ofKind(capture, kind).map((event) => [event.start_ns, length(event)]);
  assert.deepEqual([times("gpu"), times("zone")], [[first, second], [wait]]);
});

sampleTest("vblanks", "drm_vblank.pftrace", (capture, want) => {
  assert.deepEqual(
    ofKind(capture, "instant").map((e) => [e.start_ns, e.value ?? e.tags.seq]),
    want.upstream_drm_vblank_gpu_track.map((r) => [capture.at(r.ts), r.int_value]),
  );
});

test("bundles are merged by time, across generic and compact events and a loss", async (t) => {
  const job = (name, time, tid) => {
    const fields = [
      { 1: "timeline", 3: "gfx" },
      { 1: "context", 5: 7 },
      { 1: "seqno", 4: 1 },
    ];
    return { 1: time, 2: tid, 327: { 1: name, 2: fields } };
  };
  const switches = (times, tids) => ({
    1: times,
    2: tids.map(() => 1),
    3: tids,
    5: "game",
    6: tids.map(() => 0),
  });
  const capture = await importPackets(t, [
    { 1: { 1: 1, 2: [job("amdgpu_sched_run_job", 1200, 9), job("dma_fence_signaled", 1700, 0)] } },
    { 1: { 1: 0, 2: job("amdgpu_cs_ioctl", 1100, 5), 4: switches([1000], [5]) } },
    { 1: { 1: 0, 4: switches([1300, 100], [0, 5]) } },
    { 1: { 1: 0, 3: 1, 2: { 1: 2100, 9999: {} }, 4: switches([2000], [0]) } },
    { 1: { 1: 1, 2: { 1: 2200, 327: { 1: "mali_job", 2: { 1: "slot", 4: -2 } } } } },
  ]);
  const [gpu] = ofKind(capture, "gpu");
  assert.deepEqual([gpu.track, gpu.tid, gpu.start_ns, gpu.duration_ns], ["gfx", 5, 200, 500]);
  const game = (await query("threads", capture.file)).find((thread) => thread.tid === 5);
  assert.deepEqual([game.name, game.cpu_ns], ["game", 300]);
  const [gap] = ofKind(capture, "gap");
  assert.deepEqual([gap.start_ns, gap.duration_ns], [400, 600]);
  assert.deepEqual(capture.events.find((event) => event.name === "mali_job").tags, { slot: -2 });
  assert.match(JSON.stringify(capture.info), /kinds that are not read were left out: 1/);
});

test("stages inside a stage are its passes, in whatever order they come", async (t) => {
  const stage = (name, time, duration) => ({ 8: time, 53: { 1: 1, 2: duration, 3: 0, 17: name } });
  const capture = await importPackets(t, [
    stage("Binning", 100, 20),
    stage("Render", 130, 50),
    stage("Surface", 100, 100),
    stage("Blit", 200, 10),
  ]);
  sameRows(
    ofKind(capture, "gpu").map((event) => [event.name, event.depth]),
    Object.entries({ Surface: 0, Binning: 1, Render: 1, Blit: 0 }),
  );
  const stats = await query("stats", capture.file);
  assert.equal(stats.find((row) => row.name === "Surface").self_ns, 30);
});

test("a layer's displayed frames are a frame set", async (t) => {
  const event = (time, type, frame) => ({
    8: time,
    57: { 1: { 1: frame, 2: type, 3: "Game", 5: frame % 2 } },
  });
  const packets = [1000, 1016, 1049, 1065].flatMap((time, i) => [
    event(time, 8, i + 1),
    event(time - 5, 5, i + 1),
  ]);
  const capture = await importPackets(t, packets);
  const frames = await query("frames", capture.file);
  assert.deepEqual([frames.set, frames.count, frames.max_ns], ["Game displayed", 3, 33]);
  assert.deepEqual(
    ofKind(capture, "counter").map((counter) => [counter.name, counter.value]),
    Array(4).fill(["Latch to present (ns) Game", 5]),
  );
});

test("the timeline's frames run from end to end, but not across idle time", async (t) => {
  const frame = (cookie, start, end, present) => [
    { 8: end * 1e6, 76: { 5: { 1: cookie } } },
    { 8: start * 1e6, 76: { 4: { 1: cookie, 2: cookie, 4: 7, 5: "Game", 6: present } } },
  ];
  const capture = await importPackets(t, [
    ...frame(1, 100, 120, 1),
    ...frame(2, 110, 136, 1),
    ...frame(5, 148, 152, 1),
    ...frame(3, 160, 400, 4),
    ...frame(4, 9000, 9012, 1),
  ]);
  const frames = await query("frames", capture.file);
  assert.deepEqual(
    [frames.set, frames.count, frames.mean_ns, frames.max_ns],
    ["Game", 4, 16e6, 20e6],
  );
});
