// How often `compare` is wrong about real recordings: of one build, and of one that is 10% slower.
import assert from "node:assert/strict";
import { framewake, record } from "../e2e/support/framewake.js";
import { releaseBin } from "../e2e/support/paths.js";
import { report, scoped } from "./support.js";

const ROUNDS = 8;
const MODES = [
  { name: "unpaced", frames: 1600, periodUs: 0 },
  { name: "paced at 500 Hz", frames: 700, periodUs: 2000 },
];
const program = releaseBin("framewake");

/**
 * The percentage of the pairs for which `compare` exits 3.
 * @param {string[][]} pairs
 */
async function alarms(pairs) {
  let count = 0;
  for (const pair of pairs) {
    const { status, stderr } = await framewake(["compare", ...pair], { program });
    assert.ok(status === 0 || status === 3, stderr);
    count += status === 3 ? 1 : 0;
  }
  return (100 * count) / pairs.length;
}

/** @param {string[]} files */
const pairsAmong = (files) => files.flatMap((a) => files.filter((b) => b !== a).map((b) => [a, b]));

for (const { name, frames, periodUs } of MODES) {
  await scoped(async (scope) => {
    /** @type {string[][]} */
    const [usual, slow] = [[], []];
    for (let seed = 0; seed < 2 * ROUNDS; seed++) {
      const game = [releaseBin("steady"), frames, seed % 2 ? 110 : 100, periodUs, seed].map(String);
      (seed % 2 ? slow : usual).push((await record(scope, ["--", ...game], { program })).file);
    }
    console.log(`compare, ${name}: ${ROUNDS} recordings of each build, ${frames} frames each`);
    const same = [...pairsAmong(usual), ...pairsAmong(slow)];
    const slowed = usual.flatMap((before) => slow.map((after) => [before, after]));
    report(`false alarms in ${same.length} pairs, %`, await alarms(same), ["at most", 5]);
    report(`10% slowdowns found in ${slowed.length} pairs, %`, await alarms(slowed), [
      "at least",
      90,
    ]);
  });
}
