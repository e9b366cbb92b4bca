// What the Vulkan layer adds to a submit, idle and recording.
import assert from "node:assert/strict";
import { query, startRecording } from "../e2e/support/framewake.js";
import { releaseBin } from "../e2e/support/paths.js";
import { start } from "../e2e/support/processes.js";
import { layersEnv } from "../e2e/support/vulkan.js";
import { median, report, scoped } from "./support.js";

const ROUNDS = Number(process.env.FRAMEWAKE_BENCH_ROUNDS ?? 41);
const BURSTS = 50;
const SUBMITS_A_BURST = 8;

/**
 * CPU time for a submit, in microseconds.
 * @param {import("./support.js").Process} game
 * @returns {Promise<number>}
 */
function turn(game) {
  return new Promise((resolve) => {
    game.child.stdout.once("data", (/** @type {string} */ line) => resolve(Number(line) / 1000));
    game.write(`${BURSTS}\n`);
  });
}

await scoped(async (scope) => {
  const command = [releaseBin("vulkan-scenes"), "driven"];
  const env = layersEnv();
  const plain = start(scope, command, { env });
  const idle = start(scope, command, { env: { ...env, FRAMEWAKE_GPU: "1" } });
  const recorded = startRecording(scope, ["--no-kernel", "--gpu", "--", ...command], { env });
  const games = [plain, idle, recorded];
  for (const game of games) await game.printed(/^ready$/m);

  /** @type {number[][]} */
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const times = [];
    for (const game of games) times.push(await turn(game));
    rounds.push(times);
  }
  recorded.child.stdin.end();
  await recorded.succeeded();
  const { counts, lost } = await query("info", recorded.file);
  assert.equal(counts.gpu_zones, 3 * ROUNDS * BURSTS * SUBMITS_A_BURST);
  assert.equal(lost.events, 0);

  const added = (/** @type {number} */ game) => median(rounds.map((r) => r[game] - r[0]));
  console.log("A Vulkan submit, CPU time in µs");
  report("without the layer", median(rounds.map((times) => times[0])));
  report("added while idle", added(1));
  report("added while recording", added(2), ["under", 5]);
});
