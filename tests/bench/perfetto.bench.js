// Importing a Perfetto trace, beside Perfetto's trace processor. That holds a whole trace in the
// memory of WebAssembly, so it gets a smaller file of the same kind, and rates are compared.
import assert from "node:assert/strict";
import { appendFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { releaseBin, tempDir } from "../e2e/support/paths.js";
import { traceProcessor } from "../e2e/support/perfetto.js";
import * as pf from "../e2e/support/perfetto-packets.js";
import { runOk } from "../e2e/support/processes.js";
import { measure, patient, report, scoped } from "./support.js";

const framewake = releaseBin("framewake");
const MB = Number(process.env.FRAMEWAKE_BENCH_MB ?? 1000);
const THEIR_MB = Math.min(MB / 4, 100);
const THREADS = 8;
const NAMES = 50;
const PAIRS_A_CHUNK = 100;

/**
 * What one thread flushes at a time. It is on the thread's own incremental clock, as the Perfetto
 * SDK writes, so the same bytes are later each time.
 * @param {number} thread
 */
function chunkOf(thread) {
  const event = (/** @type {number} */ delta, /** @type {object} */ fields) => ({
    8: delta,
    10: thread,
    11: fields,
    13: pf.NEEDS_STATE,
  });
  const packets = Array.from({ length: PAIRS_A_CHUNK }, (_, i) => [
    event(900 + thread, { 9: pf.BEGIN, 3: 1, 10: 1 + (i % NAMES), 4: { 1: 1, 4: i } }),
    event(300 + i, { 9: pf.BEGIN, 3: 1, 10: 1 + ((i * 7) % NAMES) }),
    event(2000 + i * 13, { 9: pf.END }),
    event(150, { 9: pf.END }),
  ]);
  return pf.trace(...packets.flat(), event(10, { 9: pf.COUNTER, 11: 100, 30: thread }));
}

/** @param {number} thread */
function startOf(thread) {
  const names = Array.from({ length: NAMES }, (_, i) => ({ 1: i + 1, 2: `System${i}::Update` }));
  const clocks = [
    { 1: 6, 2: 1e9 },
    { 1: 64, 2: 0, 3: 1 },
  ];
  return pf.trace(pf.threadTrack(thread, 100, 100 + thread, `Worker ${thread}`), {
    6: { 1: clocks },
    10: thread,
    12: { 1: { 1: 1, 2: "game" }, 2: names, 3: { 1: 1, 2: "item" } },
    13: pf.CLEARED,
    59: { 58: 64, 11: { 11: thread } },
  });
}

/**
 * @param {string} path
 * @param {number} megabytes
 * @returns {number} The zones in it.
 */
function writeTrace(path, megabytes) {
  const threads = Array.from({ length: THREADS }, (_, i) => i + 1);
  const counter = pf.trace({ 60: { 1: 100, 2: "Jobs", 8: {} } });
  writeFileSync(path, Buffer.concat([counter, ...threads.map(startOf)]));
  const round = Buffer.concat(threads.map(chunkOf));
  const rounds = Math.ceil((megabytes * 1e6) / round.length);
  for (let i = 0; i < rounds; i++) appendFileSync(path, round);
  return rounds * THREADS * PAIRS_A_CHUNK * 2;
}

await scoped(async (scope) => {
  const directory = tempDir(scope);
  const [large, small, empty, output] = ["large", "small", "empty", "out.fwc"].map((name) =>
    join(directory, name),
  );
  const megabytesOf = (/** @type {string} */ path) => statSync(path).size / 1e6;
  const zones = writeTrace(large, MB);
  console.log(`${zones} zones in a Perfetto trace of ${megabytesOf(large).toFixed(0)} MB`);
  const ours = await measure([framewake, "convert", large, "-o", output, "--force"]);
  const info = JSON.parse((await runOk([framewake, "info", output, "--json"], patient)).stdout);
  assert.deepEqual([info.counts.zones, info.lost.events], [zones, 0]);
  report("MiB at peak", ours.peakMib, ["under", 256]);
  report("MB a second, convert", megabytesOf(large) / ours.seconds);
  if (traceProcessor.skip) throw new Error(`the comparison ${traceProcessor.skip}`);

  const load = (/** @type {string} */ path) =>
    measure([process.execPath, ...traceProcessor.arguments(path, "select 1")]);
  const theirZones = writeTrace(small, THEIR_MB);
  writeTrace(empty, 0);
  const [[{ slices }]] = await traceProcessor.ask(small, "select count(*) as slices from slice");
  assert.equal(slices, theirZones);
  const [theirs, startUp] = [await load(small), await load(empty)];
  const rateIn = (/** @type {"seconds" | "cpuSeconds"} */ time) =>
    megabytesOf(small) / (theirs[time] - startUp[time]);
  report("MB a second, trace processor, without its start", rateIn("seconds"));
  report("times as fast", megabytesOf(large) / ours.seconds / rateIn("seconds"), ["at least", 2]);
  report("the same in CPU time", megabytesOf(large) / ours.cpuSeconds / rateIn("cpuSeconds"), [
    "at least",
    2,
  ]);
});
