// The SDK as a game uses it, recorded by the real CLI.
import assert from "node:assert/strict";
import { readdirSync, readlinkSync } from "node:fs";
import { test } from "node:test";
import {
  assertMacros,
  assertPlugin,
  bin,
  events,
  framewake,
  needs,
  query,
  record,
  releaseBin,
  run,
  runOk,
  start,
  startCounted,
  zoneCounts,
} from "./support/index.js";

const launch = (t, ...command) => record(t, ["--no-kernel", "--", ...command]);
const scene = (t, ...args) => launch(t, bin("scenes"), ...args);
const pick = (object, ...keys) => keys.map((key) => object[key]);

for (const game of ["macros-c", "macros-cxx", "macros-shared"]) {
  test(`${game}: every macro is recorded`, async (t) => {
    const { file, stdout, stderr } = await launch(t, bin(game));
    assert.equal(stdout, "active 1, evaluations 1\n");
    assert.doesNotMatch(stderr, /warning/);

    await assertMacros(file);
  });
}

test("idle, a macro does not evaluate its arguments", async () => {
  assert.equal((await runOk([bin("macros-c")])).stdout, "active 0, evaluations 0\n");
});

test("FRAMEWAKE_DISABLE leaves nothing to record, and needs no library", async (t) => {
  for (const game of ["macros-c-disabled", "macros-cxx-disabled"]) {
    const { file, stdout } = await launch(t, bin(game));
    assert.equal(stdout, "active 0, evaluations 0\n");
    assert.deepEqual(await events(file), []);
  }
});

test("the SDK starts no thread and opens one descriptor, which is not a socket", async (t) => {
  const game = await startCounted(t);
  await game.do("frames 3");
  assert.equal(readdirSync(`/proc/${game.pid}/task`).length, 3);
  const cat = start(t, ["cat"]);
  cat.write("started\n");
  await cat.printed(/started/);
  const inherited = readdirSync(`/proc/${cat.pid}/fd`);
  const opened = readdirSync(`/proc/${game.pid}/fd`).filter((fd) => !inherited.includes(fd));
  const files = opened.map((fd) => readlinkSync(`/proc/${game.pid}/fd/${fd}`));
  assert.deepEqual(files, ["/memfd:framewake (deleted)"]);
});

test("copies in a host and a reloaded plugin are one game, constructors included", async (t) => {
  const { file, stderr } = await launch(t, bin("plugin-host"), bin("plugin.so"));
  assert.match((await query("info", file)).ended, /^the game exited$/, stderr);
  await assertPlugin(file);
});

test("a child that still has its parent's descriptors is not taken for a second game", async (t) => {
  const { file, stderr } = await scene(t, "slow-spawn", 300);
  assert.doesNotMatch(stderr, /warning/);
  assert.deepEqual(await zoneCounts(file), { Spawn: 1 });
});

test("a forked child is a process of its own", async (t) => {
  const { file, stderr } = await scene(t, "fork", 1000);
  assert.doesNotMatch(stderr, /warning/);
  const zones = await events(file, "--kind", "zone");
  const countsBeside = (name) => {
    const { pid } = zones.find((zone) => zone.name === name);
    const counts = {};
    for (const zone of zones.filter((each) => each.pid === pid)) {
      counts[zone.name] = (counts[zone.name] ?? 0) + 1;
    }
    return counts;
  };
  assert.deepEqual(countsBeside("Parent"), { "Open at the fork": 1, Both: 1001, Parent: 1 });
  assert.deepEqual(countsBeside("Child"), { Both: 1000, Child: 1 });
});

test("zones that are open at exec() do not enclose the next program's", async (t) => {
  const { file } = await scene(t, "exec");
  assert.deepEqual(
    (await events(file)).map((zone) => pick(zone, "name", "depth", "unfinished")),
    [
      ["Before exec", 0, true],
      ["Deep", 0, undefined],
      ["After", 0, undefined],
    ],
  );
});

test("an exiting thread keeps its system name and the zones of its destructors", async (t) => {
  const { file } = await scene(t, "thread-exit", 3);
  const threads = (await query("threads", file)).filter((thread) => thread.zones);
  assert.deepEqual(
    threads.map((thread) => [thread.name, thread.zones, thread.end_ns !== null]),
    Array(3).fill(["system-name", 2, true]),
  );
});

test("an allocator with zones may be called from the SDK's set-up", async () => {
  for (let handlers = 0; handlers < 32; handlers++) {
    await runOk([releaseBin("allocator"), handlers], { timeoutMs: 10_000 });
  }
});

test("under a small RLIMIT_FSIZE the SDK stays idle and the game lives", async (t) => {
  const { file, stdout } = await launch(t, "prlimit", "--fsize=1000000", bin("macros-c"));
  assert.equal(stdout, "active 0, evaluations 0\n");
  assert.equal((await query("info", file)).ended, "the game exited");
});

test("with no agent coming, FRAMEWAKE_WAIT gives up", async () => {
  const { stdout } = await run([bin("macros-c")], { env: { FRAMEWAKE_WAIT: "/no/such/agent" } });
  assert.equal(stdout, "active 0, evaluations 0\n");
});

test("a tid that is used twice is two threads", async (t) => {
  if (!needs(t, "pid namespaces")) return;
  const { file } = await record(t, ["--no-kernel", "--", bin("scenes"), "reuse-tid", 500], {
    under: ["unshare", "--pid", "--fork", "--mount-proc"],
  });
  const threads = (await query("threads", file)).filter((thread) => thread.tid === 500);
  assert.deepEqual(threads.map((thread) => pick(thread, "name", "zones")).sort(), [
    ["Audio", 5],
    ["Loader", 6],
  ]);
});

test("a zone that ends on another thread gets warnings that name the threads", async (t) => {
  const { file, stderr } = await scene(t, "unbalanced");
  assert.match(stderr, /thread Beginner \(tid \d+\) exited with a zone still open/);
  assert.match(stderr, /thread Ender \(tid \d+\) ended a zone that it had not begun/);
  assert.deepEqual(
    (await events(file)).map((zone) => pick(zone, "name", "depth", "unfinished")),
    [
      ["Moved", 0, true],
      ["After", 0, undefined],
    ],
  );
});

test("zones nested past the limit are counted as lost, and the rest is right", async (t) => {
  const { file } = await scene(t, "nest", 5000);
  assert.deepEqual(await zoneCounts(file), { Deep: 1024, After: 1 });
  assert.equal((await query("info", file)).lost.events, 5000 - 1024);
});

test("odd text stays valid in JSON and CSV, and never reaches the terminal raw", async (t) => {
  const { file, stderr } = await scene(t, "odd-text");
  const zones = await events(file, "--kind", "zone");
  const texts = zones.map((zone) => zone.tags.text);
  assert.equal(texts[0], '描画,"x"');
  assert.match(texts[1], /^cut \ufffd*$/);
  assert.deepEqual(texts.slice(2), ["byte \ufffd", "\x1b[2Jescape", "=1+1", "x".repeat(4096), ""]);
  assert.deepEqual(
    pick(zones, 0, 2, 3).map((zone) => zone.name),
    pick(texts, 0, 2, 3),
  );

  let shown = stderr;
  for (const command of ["info", "threads", "board", "stats", "events"]) {
    shown += (await framewake([command, file])).stdout;
  }
  const csv = (await framewake(["stats", file, "--csv"])).stdout;
  assert.ok(csv.includes('"描画,""x"""'));
  assert.match(stderr, /ended a zone that it had not begun/);
  assert.ok(shown.includes('描画,"x"'));
  assert.equal(shown.match(/Odd = \(not finite\)$/gm).length, 2);
  for (const control of ["\x1b", "\x07"]) assert.ok(!(shown + csv).includes(control));
});
