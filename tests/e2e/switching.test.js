// Games written for Optick and for Tracy, built with our headers of the same names.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bin, events, query, record, runOk, tempDir, zoneCounts } from "./support/index.js";

async function play(t, game, ...args) {
  const { file } = await record(t, ["--no-kernel", "--", bin(game), ...args]);
  const [all, info, board, threads, counts] = await Promise.all([
    events(file),
    query("info", file),
    query("board", file),
    query("threads", file),
    zoneCounts(file),
  ]);
  const sets = {};
  for (const set of (await query("frames", file)).sets) {
    sets[set] = (await query("frames", file, "--set", set)).count;
  }
  return {
    all,
    info,
    counts,
    named: (name) => all.filter((event) => event.name === name),
    described: (name) => board.find((row) => row.name === name),
    threads: threads.map((thread) => thread.name).sort(),
    sets,
  };
}

test("an Optick game is recorded", async (t) => {
  const settings = join(tempDir(t), "settings.ini");
  writeFileSync(settings, "vsync=1");
  const { info, counts, named, described, threads, sets } = await play(t, "optick-game", settings);
  const simulate = Object.keys(counts).find((name) => name.endsWith("::simulate()"));
  assert.deepEqual(counts, {
    ...{ "CPU Frame": 4, [simulate]: 4, Collide: 4, Mix: 4, Pushed: 4, Odd: 2, Even: 2 },
    ...{ "Level 0": 2, "Level 1": 2, "Render Frame": 3, Draw: 3, Read: 2, Script: 1 },
  });
  assert.deepEqual(named(simulate)[0].tags, {
    ...{ int: -5, unsigned: 2 ** 31, wide: 2 ** 40, float: 1.5 },
    ...{ vector: [1, 2, 3], text: "hero", part: "her" },
  });
  assert.deepEqual(
    named("CPU Frame").map((zone) => zone.tags.Frame),
    [1, 2, 3, 4],
  );
  assert.deepEqual(
    ["Mix", "Odd", "Level 1"].map((name) => named(name)[0].depth),
    [3, 2, 1],
  );
  const looks = (name) => [described(name).category, described(name).color];
  assert.deepEqual(looks("Collide"), ["Physics", 0x7cfc00]);
  assert.deepEqual(looks("Mix"), ["Audio", 0xdaa520]);
  assert.match(described("Collide").file, /optick_game\.cpp$/);
  assert.deepEqual(
    named("Read").map((span) => `${span.track} ${span.duration_ns}`),
    ["Disk 1000", "Disk 500"],
  );
  assert.deepEqual([named("Script")[0].track, named("Script")[0].tags], ["Fiber 7", { Read: 9 }]);
  assert.deepEqual(threads, ["MainThread", "Renderer"]);
  assert.deepEqual(sets, { Main: 3, Render: 2, GPU: 2 });
  assert.deepEqual([info.meta.Map, info.meta.starts], ["Atlantis", "2"]);
  assert.deepEqual([info.attachments[0].name, info.attachments[0].bytes], ["settings", 7]);
});

test("a Tracy game is recorded", async (t) => {
  const { all, info, counts, named, described, threads, sets } = await play(t, "tracy-game");
  assert.deepEqual(counts, {
    ...{ simulate: 4, Collide: 4, "Level 0": 2, "Level 1": 2 },
    ...{ Mix: 3, Buffer: 3, Decode: 1 },
  });
  assert.deepEqual(named("simulate")[0].tags, { text: "hero", value: 42, name: "Step 7" });
  assert.deepEqual([named("Collide")[0].depth, named("Collide")[0].tags], [1, undefined]);
  assert.equal(described("Collide").color, 0xee7600);
  assert.equal(named("Decode")[0].track, "Job");
  const of = (kind) => all.filter((event) => event.kind === kind);
  assert.deepEqual(
    of("counter").map((point) => `${point.name} ${point.value}`),
    ["Even 0", "Odd 1.5", "Even 3", "Odd 4.5"],
  );
  assert.deepEqual(
    of("instant").map((message) => message.name),
    ["saved", "quit"],
  );
  assert.deepEqual(
    of("lock").map((wait) => [wait.name, wait.track, wait.tags.holder_name]),
    [["Plain", "Audio", "Main"]],
  );
  assert.deepEqual(
    of("alloc").map((event) => `${event.name} ${event.value} ${Object.keys(event.tags)}`),
    [
      "Default allocator 24 allocations",
      "Default allocator 0 frees",
      "Pool 8 allocations",
      "Pool 0 frees",
    ],
  );
  assert.deepEqual(threads, ["Audio", "Main"]);
  assert.deepEqual(sets, { Main: 3, Blocks: 2 });
  assert.equal(info.meta["App info 1"], "build 12");
});

test("they run unrecorded, and with the profiler off hold nothing of the SDK", async () => {
  for (const game of ["optick-game", "tracy-game"]) {
    await runOk([bin(game)]);
    for (const build of [`${game}-off`, `${game}-disabled`]) {
      await runOk([bin(build)]);
      assert.doesNotMatch((await runOk(["nm", bin(build)])).stdout, /fw_gate_/);
    }
  }
});
