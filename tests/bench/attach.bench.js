// What recording adds to the work of a 60 Hz game's frame.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { startRecording } from "../e2e/support/framewake.js";
import { has, NOBODY } from "../e2e/support/needs.js";
import { copyForAll, releaseBin } from "../e2e/support/paths.js";
import { runOk, start } from "../e2e/support/processes.js";
import { median, report, scoped } from "./support.js";

const ROUNDS = Number(process.env.FRAMEWAKE_BENCH_ROUNDS ?? 100);
const FRAMES = 6;
const MODES = [
  { name: "frames and scheduling", flags: [], limit: 1 },
  { name: "with 1 kHz sampling too", flags: ["--sample", "1000"], limit: 3 },
];

/** @typedef {import("./support.js").Process} Process */
/** @typedef {{ workNs: number, cpuNs: number }} Cost */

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
 * A machine's speed drifts by more than is measured here, so two copies of the game take short
 * turns. One is recorded; during the other's turn the agent is stopped, and so has to catch up.
 * @param {{ uid?: number, gid?: number }} user
 * @param {string[]} flags
 */
function takeTurns(user, flags) {
  return scoped(async (scope) => {
    const [program, paced] = ["framewake", "paced"].map((name) =>
      copyForAll(scope, releaseBin(name)),
    );
    const [game, control] = [start(scope, [paced], user), start(scope, [paced], user)];
    await Promise.all([show(game, 1), show(control, 1)]);
    const options = { ...user, program, directory: dirname(program) };
    const recorder = startRecording(scope, [...flags, "--pid", game.pid], options);
    await recorder.until("frames", async () => {
      await show(game, FRAMES);
      return /frames are calls to/.test(recorder.stderr);
    });
    const turns = [];
    while (turns.length < ROUNDS) {
      recorder.kill("SIGSTOP");
      const plain = await show(control, FRAMES);
      recorder.kill("SIGCONT");
      turns.push({ plain, recorded: await show(game, FRAMES) });
    }
    const { stdout } = await runOk([program, "info", await recorder.finish(), "--json"]);
    const { counts, lost } = JSON.parse(stdout);
    const frames = ROUNDS * FRAMES;
    assert.ok(counts.frames >= frames && counts.switches > 10 * frames && !lost.events, stdout);
    assert.ok(!flags.length || counts.samples > 5 * frames, stdout);
    return turns;
  });
}

/**
 * @param {string} who
 * @param {{ uid?: number, gid?: number }} user
 */
async function measure(who, user) {
  console.log(`A 60 Hz game's work in a frame, recorded by ${who}`);
  for (const { name, flags, limit } of MODES) {
    const turns = await takeTurns(user, flags);
    const added = (/** @type {keyof Cost} */ key) =>
      median(turns.map(({ plain, recorded }) => 100 * (recorded[key] / plain[key] - 1)));
    report(`% added, ${name}`, added("workNs"), ["under", limit]);
    report("  the same in the game's CPU time", added("cpuNs"));
    report("  ms unrecorded", median(turns.map(({ plain }) => plain.workNs / 1e6)));
  }
}

if (has("root")) await measure("root", {});
await measure("an ordinary user", has("root") ? NOBODY : {});
