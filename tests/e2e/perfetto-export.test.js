// What we export, as Perfetto's own trace processor reads it, and as we read it back.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exported, isSpan, recordCube, spansOf } from "./support/exported.js";
import {
  bin,
  events,
  framewake,
  imported,
  query,
  record,
  samplesOf,
  tempDir,
} from "./support/index.js";
import { ERRORS, traceProcessor } from "./support/perfetto.js";

const { skip } = traceProcessor;
const COUNTS = `select (select count(*) from slice) as slices, (select count(*) from flow) as flows,
  (select count(*) from counter where track_id not in (select id from perf_counter_track)) as counters,
  (select count(*) from sched) as switches,
  (select count(*) from ftrace_event where name = 'sched_waking') as wakeups,
  (select count(*) from perf_sample where callsite_id is not null) as samples`;

/** Perfetto joins each span that has a link to the next that has it. */
function countFlows(spans) {
  const links = spans.flatMap((span) => [...(span.links ?? []), ...(span.link ? [span.link] : [])]);
  return links.length - new Set(links).size;
}

async function countFrames(file) {
  const { sets } = await query("frames", file, "--summary");
  let count = 0;
  for (const set of sets) count += (await query("frames", file, "--set", set)).frames.length;
  return count;
}

function assertAmong(wanted, found) {
  const left = new Map();
  for (const line of found) left.set(line, (left.get(line) ?? 0) + 1);
  const missing = wanted.filter((line) => left.set(line, (left.get(line) ?? 0) - 1).get(line) < 0);
  assert.deepEqual(missing.slice(0, 5), []);
}

/** Gives the capture's events, and the answers to further queries. */
async function assertExported(t, file, ...queries) {
  const { path } = await exported(t, file, "pftrace");
  const [all, info, frames] = await Promise.all([
    events(file),
    query("info", file),
    countFrames(file),
  ]);
  const [[errors, [counts], slices, ...answers], again] = await Promise.all([
    traceProcessor.ask(
      path,
      ERRORS,
      COUNTS,
      `select 'zone' as kind, name, ts - ${info.origin_ns} as start_ns, dur as duration_ns from slice`,
      ...queries,
    ),
    imported(t, path),
  ]);
  const [backInfo, back] = [again.info, again.events.filter(isSpan)];
  const count = (kind) => all.filter((event) => event.kind === kind && !event.blocked_ns).length;
  const spans = all.filter(isSpan);
  assert.deepEqual(errors, []);
  assert.deepEqual(counts, {
    slices: spans.length + frames + count("instant") + count("gap"),
    flows: countFlows(spans),
    counters: count("counter"),
    switches: count("switch"),
    wakeups: count("wakeup"),
    samples: count("sample"),
  });
  assertAmong(spansOf(all), spansOf(slices));
  assertAmong(
    spansOf(all),
    spansOf(back, Number(BigInt(backInfo.origin_ns) - BigInt(info.origin_ns))),
  );
  const kept = ({ gpu_zones, counter_values, switches, wakeups }) => [
    gpu_zones,
    counter_values,
    switches,
    wakeups,
  ];
  assert.deepEqual(kept(backInfo.counts), kept(info.counts));
  assert.deepEqual([countFlows(back), await countFrames(again.file)], [counts.flows, frames]);
  return { all, answers };
}

test("the demo game, with its threads and tags", { skip }, async (t) => {
  const { file } = await record(t, ["--no-kernel", "--", bin("framewake-demo"), "--frames", 10]);
  const { all, answers } = await assertExported(
    t,
    file,
    `select distinct thread.name, tid, pid from slice join thread_track on track_id = thread_track.id
       join thread using (utid) join process using (upid) order by tid`,
    "select count(*) as count from slice join args using (arg_set_id) where key like 'debug.%'",
  );
  const threads = (await query("threads", file)).filter((thread) => thread.zones);
  assert.deepEqual(
    answers[0],
    threads.map(({ name, tid, pid }) => ({ name, tid, pid })).sort((a, b) => a.tid - b.tid),
  );
  const tags = all.filter(isSpan).flatMap((span) => Object.keys(span.tags ?? {}));
  assert.ok(tags.length > 0 && answers[1][0].count >= tags.length);
});

test("a Vulkan game, with flows from its submits to the GPU", { skip }, async (t) => {
  const file = await recordCube(t);
  if (!file) return;
  const { answers } = await assertExported(
    t,
    file,
    `select count(*) as count from flow join slice a on slice_out = a.id join slice b on slice_in = b.id
       where a.name = 'vkQueueSubmit' and b.name = 'Submit'`,
  );
  assert.equal(answers[0][0].count, 21);
});

test("spans that overlap, on one track and after a merge", { skip }, async (t) => {
  const [text, merged] = ["trace.ltr", "merged.fwc"].map((name) => join(tempDir(t), name));
  const lines = (prefix) =>
    ["1 10", "5 20", "6 8", "10 10", "10 30"].map(
      (ms, i) => `${prefix} Vulkan_v${i}() = void ${ms} 0\n`,
    );
  writeFileSync(
    text,
    [
      "//==API Trace==\n//ThreadID=7\n",
      ...lines("1 1 0x0"),
      "//==GPU Trace==\n",
      ...lines("0 0 0x0 1 1"),
    ].join(""),
  );
  assert.equal((await framewake(["convert", text, text, "-o", merged])).status, 0);
  const { all } = await assertExported(t, merged);
  assert.equal(all.filter(isSpan).length, 20);
});

for (const [format, name] of [
  ["ftrace", "atrace_flags.txt"],
  ["ftrace", "gpu_families.txt"],
  ["etw", "synthetic-sched.etl.zst"],
  ["etw", "kernel-win7-stacks.etl.zst"],
]) {
  const samples = samplesOf(format);
  test(`the sample ${name}`, { skip: skip || samples.skip }, async (t) => {
    await assertExported(t, (await imported(t, samples.path(name))).file);
  });
}
