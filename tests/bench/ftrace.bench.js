// Importing trace.dat, beside `trace-cmd report` on the same file.
import assert from "node:assert/strict";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { releaseBin, tempDir } from "../e2e/support/paths.js";
import { runOk } from "../e2e/support/processes.js";
import { addTurns, TraceDat } from "../e2e/support/trace-dat.js";
import { MIB, measure, patient, report, scoped } from "./support.js";

const framewake = releaseBin("framewake");
const EVENTS_A_TURN = 5;
const TURNS = Number(process.env.FRAMEWAKE_BENCH_EVENTS ?? 5e6) / EVENTS_A_TURN;

/**
 * @param {string} path
 * @param {number} turns
 */
function writeTrace(path, turns) {
  const dat = new TraceDat({ cpus: 8 });
  addTurns(dat, turns);
  writeFileSync(path, dat.bytes());
}

await scoped(async (scope) => {
  const directory = tempDir(scope);
  const [small, plain, packed, output] = ["small.dat", "6.dat", "7.dat", "out.fwc"].map((name) =>
    join(directory, name),
  );
  const convert = (/** @type {string} */ path) =>
    measure([framewake, "convert", path, "-o", output, "--force"]);
  writeTrace(small, TURNS / 4);
  writeTrace(plain, TURNS);
  await runOk(
    ["trace-cmd", "convert", "--compression", "zstd", "-i", plain, "-o", packed],
    patient,
  );

  const smallPeakMib = (await convert(small)).peakMib;
  for (const [form, path] of Object.entries({ "version 6": plain, "version 7, zstd": packed })) {
    const size = (statSync(path).size / MIB).toFixed(0);
    console.log(`${TURNS * EVENTS_A_TURN} events in trace.dat, ${form}, ${size} MiB`);
    const ours = await convert(path);
    const theirs = await measure(["trace-cmd", "report", path]);
    const { counts } = JSON.parse((await runOk([framewake, "info", output, "--json"])).stdout);
    assert.deepEqual([counts.switches, counts.wakeups, counts.zones], [2 * TURNS, TURNS, TURNS]);
    report("seconds, convert", ours.seconds);
    report("seconds, trace-cmd report", theirs.seconds);
    report("their ratio", ours.seconds / theirs.seconds, ["at most", 0.5]);
    report("the same in CPU time", ours.cpuSeconds / theirs.cpuSeconds, ["at most", 0.5]);
    report("MiB at peak", ours.peakMib, ["under", 64]);
    if (path === plain) {
      report("MiB more than for a quarter of the file", ours.peakMib - smallPeakMib, ["under", 8]);
    }
  }
});
