// Importing Chrome JSON, against Perfetto's trace processor.
import assert from "node:assert/strict";
import { appendFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { releaseBin, tempDir } from "../e2e/support/paths.js";
import { traceProcessor } from "../e2e/support/perfetto.js";
import { runOk } from "../e2e/support/processes.js";
import { MILLION, measure, report, scoped } from "./support.js";

const framewake = releaseBin("framewake");
const MEGABYTES = Number(process.env.FRAMEWAKE_BENCH_MB ?? 1000);
const THREADS = 8;
const JOBS = 50;

/**
 * A thread's frame: jobs as whole slices after their children, or as begins and ends.
 * @param {number} frame
 * @param {number} tid
 */
function frameOf(frame, tid) {
  let text = "";
  const add = (/** @type {string} */ ph, /** @type {number} */ ts, /** @type {string} */ rest) => {
    text += `{"ph":"${ph}","pid":100,"tid":${tid},"ts":${ts.toFixed(3)},"cat":"game",${rest}},\n`;
  };
  const start = 1e9 + frame * 16000;
  for (let job = 0; job < JOBS; job++) {
    const ts = start + job * 300 + ((frame * 31 + job * 17) % 997) / 100;
    const named = `"name":"System${job}::Update","args":{"items":${(frame + job) % 1000}}`;
    if (tid % 4) {
      add("X", ts + 10, `"dur":${50 + (frame % 13)}.25,"name":"Inner${job % 7}"`);
      add("X", ts, `"dur":${200 + (frame % 29)}.5,${named}`);
    } else {
      add("B", ts, named);
      add("B", ts + 10, `"name":"Inner${job % 7}"`);
      add("E", ts + 60, `"name":"Inner${job % 7}"`);
      add("E", ts + 200, `"name":"System${job}::Update"`);
    }
  }
  add("C", start, `"name":"Queue ${tid}","args":{"length":${frame % 50}}`);
  return text;
}

/**
 * Gives the number of zones.
 * @param {string} path
 * @param {number} megabytes
 */
function writeTrace(path, megabytes) {
  writeFileSync(path, '{"traceEvents":[\n');
  let frames = 0;
  for (; statSync(path).size < megabytes * MILLION; frames++) {
    for (let tid = 101; tid <= 100 + THREADS; tid++) appendFileSync(path, frameOf(frames, tid));
  }
  appendFileSync(path, '{"ph":"M","pid":100,"name":"process_name","args":{"name":"game"}}]}\n');
  return frames * THREADS * JOBS * 2;
}

await scoped(async (scope) => {
  const directory = tempDir(scope);
  const [trace, output] = ["game.json", "out.fwc"].map((name) => join(directory, name));
  const zones = writeTrace(trace, MEGABYTES);
  console.log(`${zones} zones in Chrome JSON, ${MEGABYTES} MB`);
  const ours = await measure([framewake, "convert", trace, "-o", output, "--force"]);
  const { counts } = JSON.parse((await runOk([framewake, "info", output, "--json"])).stdout);
  assert.equal(counts.zones, zones);
  const rate = MEGABYTES / ours.cpuSeconds;
  report("MB a second of CPU time", rate);
  report("MB a second by the clock", MEGABYTES / ours.seconds);
  report("MiB at peak", ours.peakMib, ["under", 256]);
  if (traceProcessor.skip) return console.log(`  not compared: ${traceProcessor.skip}`);

  // It holds all in memory, so it gets less. The time that it takes to start is not counted.
  const load = async (/** @type {number} */ megabytes) => {
    writeTrace(trace, megabytes);
    const query = traceProcessor.arguments(trace, "select count(*) from slice");
    return (await measure([process.execPath, ...query])).cpuSeconds;
  };
  const smaller = MEGABYTES / 10;
  const theirs = smaller / ((await load(smaller)) - (await load(0)));
  report("the trace processor's MB a second", theirs);
  report("times as fast", rate / theirs, ["at least", 2]);
});
