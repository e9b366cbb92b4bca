import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import {
  assertCounted,
  attach,
  bin,
  drive,
  events,
  framewake,
  query,
  sleep,
  start,
  startCounted,
  startRecording,
  tempDir,
  zoneCounts,
} from "./support/index.js";

const beside = (recorder, name) => join(dirname(recorder.file), name);
const files = (recorder) => fs.readdirSync(dirname(recorder.file)).sort();

async function dump(t, recorder, ...flags) {
  const file = join(tempDir(t), "dump.fwc");
  const { status, stderr } = await framewake(["dump", recorder.file, "-o", file, ...flags]);
  assert.equal(status, 0, stderr);
  return file;
}

test("after 100 wraps a dump has the names, and a quiet thread's open zone", async (t) => {
  const game = await startCounted(t);
  const recorder = await attach(t, game, ["--ring", "10ms"]);
  await game.do("frames 3", "block");
  await sleep(1200);
  const file = await dump(t, recorder);
  assert.equal((await query("info", file)).duration_ns, 10e6);
  const [zone, ...others] = await events(file, "--kind", "zone");
  assert.deepEqual([zone.name, zone.unfinished, others], ["Blocked", true, []]);
  const board = (await query("board", file)).map((row) => row.name);
  for (const name of ["Update", "Step", "Job"]) assert.ok(board.includes(name), name);
  assert.ok((await query("threads", file)).some((thread) => thread.name === "Main"));
  await recorder.finish();
  assert.deepEqual(files(recorder), ["capture.fwc"]);
});

test("dumps at once each get their own stretch, and the ring goes on", async (t) => {
  const game = await startCounted(t);
  const recorder = await attach(t, game, ["--ring", "10m"]);
  await game.do("frames 20");
  const [all, last] = await Promise.all([dump(t, recorder), dump(t, recorder, "--last", "1us")]);
  await assertCounted(all, { frames: 20 });
  assert.equal((await query("info", last)).duration_ns, 1000);
  const rival = await framewake(["record", "--ring", "1s", "-o", recorder.file, "--", "true"]);
  assert.match(rival.stderr, /another flight recorder/);
  await game.do("frames 5");
  await assertCounted(await recorder.finish(), { frames: 25 });
});

test("a crash is saved, with the burst of hitches just before it", async (t) => {
  const flags = ["--ring", "10m", "--on-hitch", "20ms", "--after", "5m", "--no-kernel"];
  const recorder = await drive(startRecording(t, [...flags, "--", bin("counted")]));
  await recorder.do("frames 7 25000");
  recorder.write("crash\n");
  await recorder.succeeded();
  assert.deepEqual(files(recorder), ["capture.fwc"]);
  const { ended } = await query("info", recorder.file);
  assert.match(ended, /^a frame took .* and 2 more; then the game was ended by signal 11/);
  await assertCounted(recorder.file, { frames: 7 });
});

test("a hitch that is longer than the ring is saved whole", async (t) => {
  const game = await startCounted(t);
  const recorder = await attach(t, game, ["--ring", "100ms", "--on-hitch", "600ms"]);
  await game.do("frames 1 700000");
  await recorder.printed(/saved .*capture-001\.fwc.*: a frame took/);
  const file = beside(recorder, "capture-001.fwc");
  assert.equal((await query("info", file)).counts.frames, 1);
  assert.equal((await zoneCounts(file)).Step, 4);
});

test("SIGUSR1 saves; past the cap the oldest save goes, and no other file", async (t) => {
  const game = await startCounted(t);
  const recorder = await attach(t, game, ["--ring", "10m", "--after", "1ms", "--ring-disk", "1K"]);
  fs.writeFileSync(beside(recorder, "capture-001.fwc"), "precious");
  await game.do("frames 40");
  for (const name of [/saved .*capture-002/, /saved .*capture-003/]) {
    recorder.kill("SIGUSR1");
    await recorder.printed(name);
  }
  const captures = files(recorder).filter((name) => !name.startsWith("."));
  assert.deepEqual(captures, ["capture-001.fwc", "capture-003.fwc"]);
  const file = beside(recorder, "capture-003.fwc");
  assert.match((await query("info", file)).ended, /^SIGUSR1/);
  await assertCounted(file, { frames: 40 });
});

test("without -o it says its name, and a last save whose name was taken is kept", async (t) => {
  const cwd = tempDir(t);
  const command = [bin("framewake"), "record", "--ring", "10m", "--no-kernel", "--"];
  const recorder = await drive(start(t, [...command, bin("counted")], { cwd }));
  const [, stem] = await recorder.printed(/saves to (counted-\d{8}-\d{6})\.fwc/);
  fs.writeFileSync(join(cwd, `${stem}.fwc`), "precious");
  await recorder.do("frames 2");
  recorder.write("exit\n");
  await recorder.succeeded();
  assert.equal(fs.readFileSync(join(cwd, `${stem}.fwc`), "utf8"), "precious");
  await assertCounted(join(cwd, `${stem}-001.fwc`), { frames: 2 });
});
