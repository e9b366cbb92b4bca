// Drives tests/games/counted.c, whose header lists its commands and events.
//
//   const game = await startCounted(t);        a Process; options as in framewake.js
//   const recorder = await attach(t, game);    or attach in another way, and do("active")
//   await game.do("frames 100");               returns when all are done
//   await assertCounted(capture, {frames: 100});
//
// For a game that something else launched, drive(launcher) adds do() to the launcher's Process.
import assert from "node:assert/strict";
import { events, query, startRecording } from "./framewake.js";
import { bin, releaseBin } from "./paths.js";
import { start } from "./processes.js";
import { sleep } from "./wait.js";

const ZONES_A_THREAD = 4;
const IDS_A_FRAME = 3 * ZONES_A_THREAD;
export const ZONES_A_FRAME = 1 + IDS_A_FRAME;

export async function drive(game) {
  let sent = 0;
  game.do = async (...commands) => {
    game.write(`${commands.join("\n")}\n`);
    sent += commands.length;
    const wanted = sent;
    await game.until(commands.join(", "), () => game.stdout.match(/^ok$/gm)?.length >= wanted);
  };
  await game.printed(/^ready$/m);
  return game;
}

export function startCounted(t, options) {
  return drive(start(t, [(options?.release ? releaseBin : bin)("counted")], options));
}

/** Records it without kernel events, and returns once it knows. */
export async function attach(t, game, flags = [], options = {}) {
  const recorder = startRecording(t, ["--no-kernel", "--pid", game.pid, ...flags], options);
  const active = game.do("active").then(() => true);
  await recorder.until("the game to be active", () => Promise.race([active, sleep(20)]));
  return recorder;
}

function assertRun(what, values, first, count) {
  const sorted = values.slice().sort((a, b) => a - b);
  const at = sorted.findIndex((value, i) => value !== first + i);
  assert.equal(at, -1, `${what}: found ${sorted[at]} where ${first + at} belongs`);
  assert.equal(values.length, count, `${what}: found ${values.length} of ${count}`);
}

/**
 * Asserts that the capture has each zone, tag, counter value and frame of `frames` frames from
 * `first` exactly once, each zone on its own thread, and that nothing was lost. Zones from `block`
 * and `flood` are the caller's to check. Gives all the zones.
 */
export async function assertCounted(capture, { frames, first = 0 }, ...flags) {
  const all = await events(capture, "--kind", "zone,counter", ...flags);
  const zones = all.filter((event) => event.kind === "zone");
  const updates = zones.filter((zone) => zone.name === "Update");
  const leaves = zones.filter((zone) => zone.name === "Step" || zone.name === "Job");
  const values = all.filter((event) => event.kind === "counter").map((event) => event.value);
  const frameTags = updates.map((zone) => zone.tags?.frame);
  const ids = leaves.map((zone) => zone.tags?.id);
  assertRun("Update zones", frameTags, first, frames);
  assertRun("counter values", values, first, frames);
  assertRun("Step and Job zones", ids, first * IDS_A_FRAME, frames * IDS_A_FRAME);

  const threads = await query("threads", capture, ...flags);
  const names = new Map(threads.map((thread) => [thread.tid, thread.name]));
  for (const zone of leaves) {
    const worker = Math.floor((zone.tags.id % IDS_A_FRAME) / ZONES_A_THREAD);
    assert.deepEqual(
      [zone.name, names.get(zone.tid), Boolean(zone.unfinished)],
      worker ? ["Job", `Worker ${worker}`, false] : ["Step", "Main", false],
    );
  }

  const info = await query("info", capture, ...flags);
  assert.equal(info.counts.frames, frames, "frames");
  assert.equal(info.counts.zones, zones.length, "zones");
  assert.deepEqual([info.lost.events, info.lost.gaps], [0, 0], "lost events and gaps");
  return zones;
}
