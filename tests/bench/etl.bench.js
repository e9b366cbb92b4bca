// Importing an .etl file.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { releaseBin, tempDir } from "../e2e/support/paths.js";
import { runOk } from "../e2e/support/processes.js";
import { writeGameLog } from "./etl-game.js";
import { MILLION, measure, report, scoped } from "./support.js";

const framewake = releaseBin("framewake");
const FRAMES = Number(process.env.FRAMEWAKE_BENCH_FRAMES ?? 8000);

await scoped(async (scope) => {
  const directory = tempDir(scope);
  const [log, output] = ["game.etl", "out.fwc"].map((name) => join(directory, name));
  const convert = () => measure([framewake, "convert", log, "-o", output, "--force"]);
  writeGameLog(log, Math.ceil(FRAMES / 4));
  const small = await convert();
  const written = writeGameLog(log, FRAMES);
  const megabytes = statSync(log).size / MILLION;
  console.log(`${FRAMES} frames in an .etl file, ${megabytes.toFixed(0)} MB`);
  const { seconds, cpuSeconds, peakMib } = await convert();

  const { counts } = JSON.parse((await runOk([framewake, "info", output, "--json"])).stdout);
  for (const [kind, count] of Object.entries(written)) assert.equal(counts[kind], count, kind);
  report("MB a second of CPU time", megabytes / cpuSeconds, ["at least", 200]);
  report("MB a second by the clock", megabytes / seconds);
  report("MiB at peak", peakMib, ["under", 64]);
  report("MiB more than for a quarter of the file", peakMib - small.peakMib, ["under", 8]);
});
