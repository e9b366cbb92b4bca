// Lock waits and allocations, from the SDK's macros to each command that shows them.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { bin, events, framewake, query, record } from "./support/index.js";

const MIB = 2 ** 20;
const pick = (object, ...keys) => keys.map((key) => object[key]);
const allocated = (row) => pick(row, "allocations", "allocated_bytes", "frees", "freed_bytes");

test("a game with a contended lock and known allocations", async (t) => {
  const { file, stderr } = await record(t, ["--no-kernel", "--", bin("contended")]);
  assert.doesNotMatch(stderr, /warning/);
  const printed = async (command, ...flags) => (await framewake([command, file, ...flags])).stdout;
  const [wait, ...otherWaits] = await events(file, "--kind", "lock");

  await t.test("only the contended wait is an event, and it names the holder", () => {
    assert.deepEqual(otherWaits, []);
    assert.deepEqual([wait.name, wait.track, wait.tags.holder_name], ["Assets", "Main", "Loader"]);
    assert.ok(wait.duration_ns > 29e6);
  });

  await t.test("a run of allocations takes fewer events than calls, and loses none", async () => {
    const heap = await events(file, "--kind", "alloc", "--name", "Heap");
    const sum = (get) => heap.reduce((total, event) => total + (get(event) ?? 0), 0);
    assert.deepEqual(
      [sum((e) => e.tags.allocations), sum((e) => e.tags.frees), sum((e) => e.value)],
      [3001, 3000, 7],
    );
    assert.ok(heap.length < 3000);
  });

  await t.test("stats has each zone's own", async () => {
    const zones = Object.fromEntries((await query("stats", file)).map((row) => [row.name, row]));
    assert.deepEqual(Object.keys(zones).sort(), ["Decompress", "Find asset", "Spawn", "Update"]);
    assert.deepEqual(allocated(zones.Spawn), [3000, 144000, 3000, 144000]);
    assert.deepEqual(allocated(zones.Decompress), [1, MIB, 1, 0]);
    assert.deepEqual(allocated(zones.Update), [0, 0, 0, 0]);
    const waited = (zone) => pick(zone, "lock", "lock_waits", "lock_wait_ns");
    assert.deepEqual(waited(zones["Find asset"]), ["Assets", 1, wait.duration_ns]);
    assert.deepEqual(waited(zones.Update), [null, 0, 0]);
    assert.match(await printed("stats", "--csv"), /^Spawn,.*,3000,144000,3000,144000,0,0,$/m);
  });

  await t.test("stats has each lock and pool", async () => {
    const ns = wait.duration_ns;
    assert.equal(
      await printed("stats", "--locks", "--csv"),
      "name,waits,total_ns,mean_ns,max_ns,waiter,holder,zone\n" +
        `Assets,1,${ns},${ns},${ns},Main,Loader,Find asset\n`,
    );
    assert.deepEqual(await query("stats", file, "--locks", "--thread", "Loader"), []);
    assert.deepEqual(await query("stats", file, "--locks", "--to", `${wait.start_ns}ns`), []);
    assert.deepEqual(
      (await query("stats", file, "--pools")).map((row) => [row.name, row.zone, ...allocated(row)]),
      [
        ["Textures", "Decompress", 1, MIB, 1, 0],
        ["Heap", "Spawn", 3001, 144007, 3000, 144000],
      ],
    );
    const text = await printed("stats");
    assert.match(text, /^Assets +1 .* Main +Find asset +Loader$/m);
    assert.match(text, /^Heap +3,001 .* Spawn$/m);
  });

  await t.test("frames has what all threads allocated in each", async () => {
    const frames = await query("frames", file);
    assert.deepEqual(frames.frames.map(allocated), [
      [0, 0, 0, 0],
      [1001, MIB + 48000, 1001, 48000],
      [2000, 96000, 2000, 96000],
    ]);
    assert.deepEqual(pick(frames, "allocations", "max_allocated_frame"), [3001, 1]);
    for (const frame of frames.worst) assert.deepEqual(frame, frames.frames[frame.index]);
    assert.match(await printed("frames", "--list"), /^ +2 .* 2,000 +9\d[.\d]* [Kk]i?B/m);
  });

  await t.test("convert keeps them in a capture, and says that an export has none", async () => {
    const [copy, trace] = ["copy.fwc", "trace.json"].map((name) => join(dirname(file), name));
    assert.equal((await framewake(["convert", file, "-o", copy])).status, 0);
    assert.deepEqual(await events(copy, "--kind", "lock"), [wait]);
    const exported = await framewake(["convert", file, "-o", trace]);
    assert.equal(exported.status, 0);
    assert.match(exported.stderr, /left out:.* lock waits \(1\), allocation events/);
  });
});
