// Real traces give the values that other readers found in them; cut or damaged, they say so.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { framewake, imported, query, samplesOf, tempDir } from "./support/index.js";

const samples = samplesOf("ftrace");
const STATES = { R: "runnable", "R+": "runnable", S: "sleeping", D: "io", x: "dead" };
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** Perfetto read some text times as doubles, which left them 1 ns short. */
const exact = (ns) => (ns % 1000 === 999 ? ns + 1 : ns);

function assertHas(list, wanted, what) {
  const isClose = (a, b, key) =>
    a === b || (key === "duration_ns" && Math.abs(a - b) === 1 && a % 1000 === 0);
  const fits = (item) =>
    Object.entries(wanted).every(([key, v]) => v == null || isClose(item[key], v, key));
  assert.ok(list.some(fits), `no ${what} ${JSON.stringify(wanted)}`);
}

function runsOf(switches) {
  const last = new Map();
  return switches.map((event) => {
    const before = last.get(event.track);
    if (before) before.duration_ns = event.start_ns - before.start_ns;
    if (before) before.state = event.tags.prev_state;
    const run = { ...event, duration_ns: -1 };
    last.set(event.track, run);
    return run;
  });
}

function checkScheduling(expected, { of, at }, threads) {
  const runs = runsOf(of("switch"));
  const names = expected.events_by_name ?? {};
  if (expected.counts) assert.equal(runs.length, expected.counts.sched ?? 0);
  assert.equal(of("wakeup").length, names.sched_wakeup ?? 0);
  for (const { ts, dur, cpu, tid, end_state, priority } of expected.sched ??
    expected.sched_first ??
    []) {
    const place = { track: `CPU ${cpu}`, start_ns: at(ts), duration_ns: dur };
    assertHas(runs, { ...place, tid, state: STATES[end_state], value: priority }, "run");
  }
  for (const { tid, runs: count, total_dur } of expected.top_on_cpu ?? []) {
    const own = runs.filter((run) => run.tid === tid);
    const cpuNs = sum(threads.filter((row) => row.tid === tid).map((row) => row.cpu_ns));
    assert.ok(own.length - count <= 1 && own.length >= count, `${own.length} runs of ${tid}`);
    assert.ok(Math.abs(cpuNs - total_dur) <= 2, `${tid} ran for ${cpuNs}, not ${total_dur}`);
  }
}

function checkThreads(expected, threads) {
  /* A row with no name may be one that Perfetto made up, and it cuts some names at a space. */
  for (const { tid, pid, name } of (expected.threads ?? []).filter((row) => row.name)) {
    const row = threads.find((thread) => thread.tid === tid);
    assert.ok(row?.name === name || row?.name.startsWith(`${name} `), `${tid}: ${row?.name}`);
    if (pid) assert.equal(row.pid, pid, name);
  }
}

function checkMarkers(expected, { of, at }) {
  const zones = of("zone");
  const slices = [
    ...zones,
    ...of("instant").filter((event) => event.tid && !event.tags && !event.value),
  ];
  const counts = expected.counts ?? {};
  if (counts.slices) assert.equal(slices.length, counts.slices);
  if (counts.unfinished_slices) {
    assert.equal(zones.filter((zone) => zone.unfinished).length, counts.unfinished_slices);
  }
  if (counts.max_depth)
    assert.equal(Math.max(...zones.map((zone) => zone.depth)), counts.max_depth);
  for (const { ts, dur, depth, ...rest } of expected.slices ?? expected.slices_first ?? []) {
    const length = dur < 0 ? { unfinished: true } : dur && { duration_ns: dur, depth };
    assertHas(slices, { start_ns: at(ts), ...length, ...rest }, "slice");
  }
  for (const { name, count, total_dur } of expected.top_slice_names ?? []) {
    const own = zones.filter((zone) => zone.name === name);
    assert.deepEqual([own.length, sum(own.map((zone) => zone.duration_ns))], [count, total_dur]);
  }
  assert.equal(of("counter").length, counts.counters ?? 0);
  for (const { ts, track, value } of expected.counters ?? expected.counters_first ?? []) {
    const name = /^cpu(idle|freq)$/.test(track) ? null : track.replace(" Freq", " freq");
    assertHas(of("counter"), { start_ns: at(ts), name, value }, "counter");
  }
  for (const { ts, comm, tid, tgid, cpu, text } of expected.messages ?? []) {
    const messages = of("instant").map((event) => ({ ...event, ...event.tags }));
    const track = comm?.startsWith("<") ? "" : comm;
    assertHas(messages, { start_ns: at(ts), track, tid, pid: tgid, cpu, name: text }, "message");
  }
}

function checkGpu(expected, { of, at }) {
  const jobs = of("gpu").map((job) => ({ queued_ns: job.start_ns, ...job, ...job.tags }));
  if (expected.gpu_jobs) assert.equal(jobs.length, expected.gpu_jobs.length);
  for (const row of expected.gpu_jobs ?? expected.gpu_jobs_first ?? []) {
    const { queue, submit, run, hw_start, done, ...rest } = row;
    const times = { submit_ns: at(submit), queued_ns: at(run), start_ns: at(hw_start) };
    assertHas(jobs, { track: queue, ...times, duration_ns: done - hw_start, ...rest }, "job");
  }
  for (const [queue, wanted] of Object.entries(expected.gpu_queues ?? {})) {
    const own = jobs.filter((job) => job.track === queue);
    const busy_ns = sum(own.map((job) => job.duration_ns));
    const without_submit = own.filter((job) => !job.tid).length;
    assert.deepEqual({ jobs: own.length, without_submit, busy_ns }, wanted);
  }
}

async function checkVblanks({ vblanks = [] }, { of, at, file }) {
  if (Array.isArray(vblanks)) {
    for (const { crtc, seq, event_ts } of vblanks) {
      assertHas(of("instant"), { track: `Display ${crtc}`, value: seq, start_ns: at(event_ts) });
    }
    return;
  }
  for (const [crtc, { count, first, last, median_interval }] of Object.entries(vblanks)) {
    const { frames, p50_ns } = await query("frames", file, "--set", `Display ${crtc} vblanks`);
    const lengths = frames.map((frame) => frame.duration_ns);
    assert.deepEqual([frames.length + 1, frames[0].start_ns], [count, at(first)]);
    assert.deepEqual([sum(lengths), p50_ns], [last - first, median_interval]);
  }
}

function checkWhole(expected, { of, info, stderr }) {
  if (expected.first_ts) {
    assert.equal(info.origin_ns, String(expected.first_ts));
    assert.equal(info.duration_ns, expected.last_ts - expected.first_ts);
  }
  assert.ok(info.counts.frames > 0);
  assert.equal(info.complete, !expected.unparsed_lines);
  if (expected.unparsed_lines)
    assert.match(stderr, RegExp(`${expected.unparsed_lines} lines are not`));
  else if (expected.gpu_jobs_never_finished)
    assert.match(stderr, /^[^\n]*begin late.*--from 1173ms(?![\s\S]*warning)/);
  else assert.doesNotMatch(stderr, /warning/);
  assert.deepEqual(
    of("gap")
      .map((gap) => [gap.track, gap.value])
      .sort(),
    (expected.lost ?? []).map(({ cpu, count }) => [`CPU ${cpu}`, count ?? 0]).sort(),
  );
  if (expected.gpu_jobs_never_finished) {
    assert.match(info.notices[0].text, RegExp(`^${expected.gpu_jobs_never_finished} GPU jobs`));
  }
  const { bprint = 0, ...names } = expected.events_by_name ?? {};
  if (bprint) assert.equal(of("instant").filter((e) => "cpu" in (e.tags ?? {})).length, bprint);
  const understood = /^(0|print|tracing|sched_(sw|wa)|cpu_|clock_|d[mr]|amdgpu_(cs|sched))/;
  for (const [name, count] of Object.entries(names).filter(([key]) => !understood.test(key))) {
    assert.equal(of("instant").filter((event) => event.name === name).length, count, name);
  }
}

test("each sample gives its expected values", { skip: samples.skip }, async (t) => {
  for (const name of samples.names) {
    await t.test(name, async (each) => {
      const expected = samples.expected(name);
      const capture = await imported(each, samples.path(name));
      const wasRounded = expected.source.startsWith("Perfetto");
      const view = {
        ...capture,
        of: (kind) => capture.events.filter((event) => event.kind === kind),
        at: (ns) => capture.at(wasRounded ? exact(ns) : ns),
      };
      const threads = await query("threads", capture.file);
      checkWhole(expected, view);
      checkScheduling(expected, view, threads);
      checkThreads(expected, threads);
      checkMarkers(expected, view);
      checkGpu(expected, view);
      await checkVblanks(expected, view);
    });
  }
});

test("a cut or damaged sample warns, or names the cause", { skip: samples.skip }, async (t) => {
  const path = join(tempDir(t), "spoilt");
  for (const name of samples.names) {
    // Stale bytes follow the compressed stream of this one.
    const whole = samples.bytes(name).subarray(0, name.endsWith(".ctrace") ? -17600 : undefined);
    const at = Math.floor(whole.length * 0.995);
    const cuts = [at, whole.length >> 1].map((end) =>
      whole.subarray(0, end - (whole[end - 1] === 10)),
    );
    const middle = name.includes(".dat") ? whole.length - 12288 : whole.length >> 1;
    const damaged = Buffer.from(whole).fill(0, middle, middle + Math.min(4200, whole.length >> 3));
    for (const [i, bytes] of [...cuts, damaged].entries()) {
      writeFileSync(path, bytes);
      const { status, stdout, stderr } = await framewake(["info", path, "--json"], {
        release: true,
      });
      assert.match(stderr, /cut short|damaged|not (an event|events)/, `${name}, ${i}`);
      assert.doesNotMatch(stderr, / 0 events were lost/);
      if (status === 0) assert.ok(JSON.parse(stdout).counts.frames > 0 && /warning/.test(stderr));
      else assert.ok(status === 1 && name.includes(".dat"), `${name}: ${stderr}`);
    }
  }
});
