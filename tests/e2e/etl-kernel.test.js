// The kernel's events in real .etl files, through the CLI.
import assert from "node:assert/strict";
import { test } from "node:test";
import { framewake, query } from "./support/framewake.js";
import { imported, samplesOf } from "./support/samples.js";

const samples = samplesOf("etw");
const { skip } = samples;
const open = (t, name) => imported(t, samples.path(`${name}.zst`));
const ofKind = (capture, kind) => capture.events.filter((event) => event.kind === kind);

function checkTables(capture, threads, expected) {
  // Pid 0 is the idle CPUs, and no process.
  const processes = new Set(threads.map((row) => `${row.pid} ${row.process}`));
  for (const process of expected.processes.slice(1)) assert.ok(processes.has(process), process);
  const names = new Map(threads.filter((r) => r.name).map((r) => [`${r.pid}/${r.tid}`, r.name]));
  for (const [ids, name] of Object.entries(expected.thread_names ?? {})) {
    assert.equal(names.get(ids), ids.startsWith("0/") ? undefined : name, ids);
  }
  const listed = Object.keys(expected.thread_names ?? {});
  // The list is in order of pid, so it shows how many of the named are idle if it gets past them.
  const idle = listed.filter((ids) => ids.startsWith("0/")).length;
  assert.equal(names.size, (expected.named_thread_count ?? 0) - idle);
  assert.equal(processes.size, expected.process_count - 1);
  assert.doesNotMatch(capture.stderr, /malformed/);
}

function checkSchedule(capture, threads, { schedule }) {
  const switches = ofKind(capture, "switch");
  assert.equal(switches.length, schedule.switches);
  assert.equal(ofKind(capture, "wakeup").length, schedule.ready_events);
  for (const [ids, ns] of Object.entries(schedule.on_cpu_ns)) {
    assert.equal(threads.find((row) => `${row.pid}/${row.tid}` === ids).cpu_ns, ns, ids);
  }
  schedule.idle_ns_per_cpu.forEach((ns, cpu) => {
    const own = switches.filter((event) => event.track === `CPU ${cpu}`);
    const idle = own.map((e, i) => (i && !e.tags.prev_tid ? e.start_ns - own[i - 1].start_ns : 0));
    assert.equal(
      idle.reduce((a, b) => a + b),
      ns,
    );
  });
  for (const spot of schedule.spots) {
    const own = switches.filter((event) => event.track === `CPU ${spot.cpu}`);
    const event = own.find(({ start_ns }) => start_ns === spot.ns);
    assert.equal(event.tags.prev_tid, spot.old_tid);
    assert.equal(event.tags.prev_state, spot.old_state === 5 ? "sleeping" : "runnable");
    // The compact form does not say who came last.
    if (event !== own.at(-1) || !capture.isCompact) assert.equal(event.tid, spot.new_tid);
  }
}

async function checkSamples(capture, expected) {
  const all = ofKind(capture, "sample");
  assert.equal(all.length, expected.samples.total - expected.samples.idle);
  // A module begins on a page, so an offset in it ends as the address does.
  const ending = (text) => text.slice(-3).replace(/.*x/, "").padStart(3, "0");
  for (const spot of expected.samples.spots) {
    const found = all.find((e) => e.start_ns === spot.ns && e.tid === spot.sample_tid);
    assert.equal(Boolean(found), spot.sample_tid !== 0);
    if (!found) continue;
    assert.equal(found.stack.length, spot.frames);
    assert.deepEqual(found.stack.slice(0, 3).map(ending), spot.first_frames.map(ending));
    assert.equal(ending(found.stack.at(-1)), ending(spot.last_frame));
    assert.match(found.stack.at(-1), /^\w+\.(dll|sys|exe)\+0x/i);
  }
  const rows = await query("samples", capture.file, "--limit", "1000000");
  assert.equal(
    rows.reduce((sum, row) => sum + row.self, 0),
    all.length,
  );
  assert.match(rows.find((row) => row.module === "ntdll.dll").build_id, /^[0-9A-F]{33}$/);
}

for (const name of samples.names.filter((name) => samples.expected(name).processes)) {
  test(`${name} gives its processes, threads, switches and samples`, async (t) => {
    const expected = samples.expected(name);
    const capture = { ...(await open(t, name)), isCompact: name.includes("compact") };
    const threads = await query("threads", capture.file, "--summary");
    checkTables(capture, threads, expected);
    if (expected.schedule) checkSchedule(capture, threads, expected);
    if (expected.samples) await checkSamples(capture, expected);
  });
}

test("compact switches give the same wakers as plain ones", { skip }, async (t) => {
  const [plain, compact] = await Promise.all(
    ["synthetic-sched.etl", "synthetic-sched-compact.etl"].map(async (name) =>
      ofKind(await open(t, name), "wakeup")
        .map((e) => [e.start_ns, e.track, e.tid, e.tags.by_tid, e.tags.interrupt].join())
        .sort(),
    ),
  );
  assert.deepEqual(compact, plain);
});

test("threads shows CPU time only for a log that has switches", { skip }, async () => {
  const table = async (name) => (await framewake(["threads", samples.path(name)])).stdout;
  assert.match(await table("synthetic-sched.etl.zst"), /Zones +CPU time\n/);
  assert.match(await table("steamvr-gpu.etl.zst"), /Pid +Zones\n/);
});
