// The graphics events of .etl files, through the CLI, against the samples' expected values.
import assert from "node:assert/strict";
import { test } from "node:test";
import { query } from "./support/framewake.js";
import { imported, samplesOf } from "./support/samples.js";

const samples = samplesOf("etw");
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const endOf = (event) => event.start_ns + event.duration_ns;

test("steamvr-gpu", { skip: samples.skip }, async (t) => {
  const expected = samples.expected("steamvr-gpu.etl");
  const { file, events } = await imported(t, samples.path("steamvr-gpu.etl.zst"));
  const [gpu, frames] = await Promise.all([query("gpu", file), query("frames", file)]);
  const named = (name) => events.filter((event) => event.name === name);

  await t.test("each engine has its jobs and their submitters", () => {
    assert.deepEqual(
      gpu.queues.map((queue) => [queue.name, queue.jobs, queue.busy_ns]),
      Object.entries(expected.gpu.per_node).map(([n, q]) => [`Node ${n}`, q.spans, q.busy_ns]),
    );
    const jobs = events.filter((event) => event.kind === "gpu");
    assert.equal(jobs.length, expected.gpu.spans);
    assert.equal(jobs.filter((job) => job.tags.preempted).length, expected.gpu.preempted_spans);
    const { first_spans, a_preempted_packet, longest_span } = expected.gpu;
    for (const span of [...first_spans, ...a_preempted_packet, longest_span]) {
      const job = jobs.find((j) => j.tags.sequence === span.sequence && endOf(j) === span.end_ns);
      assert.deepEqual(
        [job?.track, job?.pid, job?.start_ns, Boolean(job?.tags.preempted)],
        [`Node ${span.node}`, span.pid, span.start_ns, span.preempted],
      );
    }
  });

  await t.test("each display has its vblanks and flips", () => {
    assert.equal(gpu.displays.length, expected.displays.length);
    const flips = named("Flip to screen");
    for (const display of expected.displays) {
      const name = `Display ${display.source_id}`;
      const times = named("vblank").flatMap((e) => (e.track === name ? [e.start_ns] : []));
      assert.deepEqual(
        [times.length, times[0], times.at(-1)],
        [display.vblanks, display.first_vblank_ns, display.last_vblank_ns],
      );
      const { period_ns } = gpu.displays.find((shown) => shown.name === name);
      assert.ok(Math.abs(period_ns - display.mean_interval_ns) <= 1, `${period_ns}`);
      const shown = flips.filter((flip) => flip.tags.display === display.source_id);
      assert.equal(shown.length, display.flips_submitted);
    }
    assert.equal(flips.length, expected.flips.total);
    assert.deepEqual(
      flips.slice(0, expected.flips.first.length).map((flip) => ({
        sequence: flip.tags.sequence,
        source_id: flip.tags.display,
        submit_ns: flip.start_ns,
        vblank_ns: endOf(flip),
      })),
      expected.flips.first,
    );
  });

  await t.test("a window's estimate ends at one of the compositor's flips", () => {
    const shown = new Set(named("Flip to screen").map(endOf));
    const estimates = named("Window to screen (estimate)");
    assert.ok(estimates.length > 0.9 * sum(Object.values(expected.presents_per_pid), Number));
    assert.ok(estimates.every((e) => shown.has(endOf(e)) && e.pid in expected.presents_per_pid));
  });

  await t.test("each process that presents has a frame set of its own", async () => {
    const presents = Object.entries(expected.presents_per_pid);
    const setOf = (pid) => frames.sets.find((set) => set === `Presents (pid ${pid})`) ?? "Presents";
    const sets = await Promise.all(
      presents.map(([pid]) => query("frames", file, "--set", setOf(pid))),
    );
    assert.deepEqual(
      sets.map((set) => set.count + 1),
      presents.map(([, count]) => count),
    );
    assert.equal(frames.count + 1, Math.max(...presents.map(([, count]) => count)));
  });

  await t.test("SteamVR's messages are instants, spans and the headset's frames", async () => {
    const { events_per_pid, new_frames, pairs, spots } = expected.steamvr;
    const messages = events.filter((e) => e.name?.startsWith("[") || e.kind === "instant");
    const markers = (e) => (e.kind === "zone" && !e.unfinished ? 2 : 1);
    for (const [pid, count] of Object.entries(events_per_pid))
      assert.equal(
        sum(
          messages.filter((e) => e.pid === Number(pid)),
          markers,
        ),
        count,
      );
    for (const pair of pairs) {
      const spans = named(pair.begin).filter((span) => !span.unfinished);
      assert.deepEqual(
        [spans.length, sum(spans, (s) => s.duration_ns)],
        [pair.spans, pair.total_ns],
      );
    }
    for (const spot of spots)
      assert.ok(
        named(spot.text).some((e) => e.start_ns === spot.ns && e.tid === spot.tid),
        spot.text,
      );
    assert.equal((await query("frames", file, "--set", "Headset")).count + 1, new_frames);
  });
});

for (const name of ["synthetic-sched.etl", "synthetic-sched-compact.etl"]) {
  test(`${name} has DXGI's and 32-bit D3D9's presents`, { skip: samples.skip }, async (t) => {
    const { schedule } = samples.expected(name);
    const { file, events, info } = await imported(t, samples.path(`${name}.zst`));
    const calls = (zone) => events.filter((event) => event.name?.startsWith(zone));
    const dxgi = calls("DXGI Present");
    assert.equal(dxgi.length, schedule.dxgi_present_calls);
    assert.deepEqual([dxgi[0].start_ns, endOf(dxgi[0])], schedule.first_dxgi_present_ns);
    assert.equal(calls("DXGI Present (test)").length, schedule.dxgi_test_calls);
    const occluded = dxgi.filter((call) => call.tags.result === "occluded");
    assert.equal(occluded.length, schedule.dxgi_occluded_calls);
    assert.equal(info.counts.frames, schedule.dxgi_present_calls - schedule.dxgi_test_calls - 1);

    const d3d9 = calls("D3D9 Present");
    assert.equal(d3d9.length, schedule.d3d9_present_calls);
    const old = await query("frames", file, "--set", `Presents (pid ${d3d9[0].pid})`);
    assert.deepEqual(
      old.frames.map((frame) => frame.start_ns),
      d3d9.slice(0, -1).map((call) => call.start_ns),
    );
  });
}
