// What recording adds to the work of a 60 Hz game's frame.
import assert from "node:assert/strict";
import { chmodSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { startRecording } from "../e2e/support/framewake.js";
import { has, NOBODY } from "../e2e/support/needs.js";
import { releaseBin, tempDir } from "../e2e/support/paths.js";
import { runOk, start } from "../e2e/support/processes.js";
import { median, report, scoped } from "./support.js";

const ROUNDS = Number(process.env.FRAMEWAKE_BENCH_ROUNDS ?? 15);
const FRAMES = 30;
const MODES = [
  { name: "frames and scheduling", flags: [], limit: 1 },
  { name: "with 1 kHz sampling too", flags: ["--sample", "1000"], limit: 3 },
];

/** @typedef {import("./support.js").Process} Process */
/** @typedef {{ workNs: number, cpuNs: number }} Cost */
/** @typedef {{ program: string, uid?: number, gid?: number }} User */

/**
 * The mean time of their work, by the clock and in CPU time.
 * @param {Process} game
 * @param {number} frames
 * @returns {Promise<Cost>}
 */
function show(game, frames) {
  return new Promise((resolve) => {
    game.child.stdout.once("data", (/** @type {string} */ line) => resolve(JSON.parse(line)));
    game.write(`${frames}\n`);
  });
}

/**
 * The same while it is recorded, with a check of what the capture holds.
 * @param {Process} game
 * @param {User} user
 * @param {string[]} flags
 */
function showRecorded(game, user, flags) {
  return scoped(async (scope) => {
    const directory = tempDir(scope);
    chmodSync(directory, 0o777);
    const recorder = startRecording(scope, [...flags, "--pid", game.pid], { ...user, directory });
    await recorder.until("frames", async () => {
      await show(game, 5);
      return /frames are calls to/.test(recorder.stderr);
    });
    const cost = await show(game, FRAMES);
    const info = await runOk([user.program, "info", await recorder.finish(), "--json"]);
    const { counts, lost } = JSON.parse(info.stdout);
    assert.ok(counts.frames >= FRAMES && counts.switches > 10 * FRAMES, info.stdout);
    assert.ok(!flags.length || counts.samples > 5 * FRAMES, info.stdout);
    assert.equal(lost.events, 0);
    return cost;
  });
}

/**
 * Each recorded turn is set against the unrecorded ones before and after it.
 * @param {string} who
 * @param {{ uid?: number, gid?: number }} ids
 */
function measure(who, ids) {
  return scoped(async (scope) => {
    console.log(`A 60 Hz game's work in a frame, recorded by ${who}`);
    const directory = tempDir(scope);
    chmodSync(directory, 0o755);
    const [program, paced] = ["framewake", "paced"].map((name) => {
      copyFileSync(releaseBin(name), join(directory, name));
      return join(directory, name);
    });
    const game = start(scope, [paced], ids);
    for (const { name, flags, limit } of MODES) {
      const turns = [];
      let before = await show(game, FRAMES);
      while (turns.length < ROUNDS) {
        const recorded = await showRecorded(game, { ...ids, program }, flags);
        const after = await show(game, FRAMES);
        const added = (/** @type {keyof Cost} */ key) =>
          100 * ((2 * recorded[key]) / (before[key] + after[key]) - 1);
        turns.push({ work: added("workNs"), cpu: added("cpuNs"), plainMs: after.workNs / 1e6 });
        before = after;
      }
      report(`% added, ${name}`, median(turns.map((turn) => turn.work)), ["under", limit]);
      report("  the same in the game's CPU time", median(turns.map((turn) => turn.cpu)));
      report("  ms unrecorded", median(turns.map((turn) => turn.plainMs)));
    }
  });
}

if (has("root")) await measure("root", {});
await measure("an ordinary user", has("root") ? NOBODY : {});
