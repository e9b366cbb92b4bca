// Games behind a launcher, in namespaces of their own, and among the whole machine's processes.
import assert from "node:assert/strict";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  bin,
  copyForAll,
  drive,
  framewake,
  NOBODY,
  needs,
  nobodyRecords,
  query,
  record,
  start,
  startRecording,
  tempDir,
} from "./support/index.js";

function isRunning(pid) {
  try {
    return !/\) [ZX]/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

async function assertFrames(t, flags, options) {
  const { file } = await record(t, ["--frames", 20, ...flags], options);
  assert.equal((await query("frames", file)).count, 20);
  const threads = await query("threads", file);
  assert.ok(threads.some((thread) => thread.process === "presenter" && thread.cpu_ns > 0));
  return file;
}

test("a running script is found by pid or name, with the game that it started", async (t) => {
  if (!needs(t, "breakpoints", "tracefs")) return;
  const name = `launcher-${process.pid}`;
  const script = join(tempDir(t), name);
  writeFileSync(script, `#!/bin/sh\n("${bin("presenter")}"; true)\ntrue\n`);
  chmodSync(script, 0o755);
  const launcher = await drive(start(t, [script], { detached: true }));
  t.after(() => isRunning(launcher.pid) && process.kill(-launcher.pid));
  launcher.write("gl 2000\n");
  await assertFrames(t, ["--no-kernel", "--name", name]);
  const file = await assertFrames(t, ["--pid", launcher.pid]);
  assert.ok((await query("info", file)).counts.switches >= 40);
  process.kill(-launcher.pid);
});

test("a script that exits at once leaves the recording to its game", async (t) => {
  if (!needs(t, "breakpoints")) return;
  const script = 'echo gl 100000 | "$0" & echo "pid $!"';
  const flags = ["--no-kernel", "--kill", "--frames", 20, "--", "sh", "-c", script];
  const { file, stdout, stderr } = await record(t, [...flags, bin("presenter")]);
  assert.match(stderr, /sh has exited; recording goes on with/);
  assert.equal((await query("frames", file)).count, 20);
  assert.ok(!isRunning(/^pid (\d+)/m.exec(stdout)[1]));
});

test("a helper that outlives the game does not keep the recording going", async (t) => {
  const script = 'sleep 600 >/dev/null 2>&1 & echo "pid $!"; exec "$0"';
  const flags = ["--no-kernel", "--", "sh", "-c", script, bin("counted")];
  const { stdout, stderr } = await record(t, flags, { input: "frames 3\n" });
  process.kill(Number(/^pid (\d+)/m.exec(stdout)[1]));
  assert.match(stderr, /the game exited/);
});

test("a game in its own user, pid and mount namespaces gives frames", async (t) => {
  if (!needs(t, "root", "breakpoints", "perf for users", "user namespaces")) return;
  // Its program is on a file system that no one outside can see.
  const script = 'mount -t tmpfs none /mnt && cp "$0" /mnt && exec /mnt/presenter';
  const sandbox = ["unshare", "-Urpm", "--kill-child", "--mount-proc", "sh", "-c", script];
  const game = await drive(start(t, [...sandbox, copyForAll(t, bin("presenter"))], NOBODY));
  game.write("gl 100000\n");
  for (const options of [{}, nobodyRecords(t)]) {
    await assertFrames(t, ["--no-kernel", "--pid", game.pid], options);
  }
  await game.stop("SIGKILL");
});

test("--system has every process's CPU time, and touches no game unless one is named", async (t) => {
  if (!needs(t, "breakpoints")) return;
  const game = await drive(start(t, [bin("presenter")]));
  game.write("gl 100000\n");
  const recorder = startRecording(t, ["--system", "--no-kernel"]);
  await recorder.printed(/recording the whole machine/);
  const late = await drive(start(t, [bin("counted")]));
  await late.do("frames 3");
  const threads = await query("threads", await recorder.finish());
  assert.ok(threads.find((thread) => thread.tid === late.pid).cpu_ns > 0);
  assert.equal(threads.find((thread) => thread.tid === game.pid).process, "presenter");
  assert.equal((await query("info", recorder.file)).counts.zones, 0);

  const file = await assertFrames(t, ["--system", "--no-kernel", "--pid", game.pid]);
  assert.ok((await query("threads", file)).some((thread) => thread.tid === process.pid));
  const { status, stderr } = await framewake(["record", "--system", "--frames", 5]);
  assert.deepEqual([status, /--frames counts a game's/.test(stderr)], [2, true]);
});

test("doctor tells root and a user what works, and how to get the rest", async (t) => {
  if (!needs(t, "tracefs", "breakpoints", "perf for users")) return;
  const examine = async (options) => {
    const rows = JSON.parse((await framewake(["doctor", "--json"], options)).stdout);
    assert.ok(rows.every((row) => row.gives && (row.works || row.cause)));
    return Object.fromEntries(rows.map((row) => [row.name, row]));
  };
  const user = nobodyRecords(t);
  const [asRoot, asUser] = [await examine(), await examine(user)];
  assert.ok(Object.values(asRoot).every((row) => row.works));
  assert.deepEqual([asUser.probes.works, asUser.ftrace.works], [true, false]);
  assert.match(asUser.ftrace.command, /^sudo framewake record/);
  const { status, stdout } = await framewake(["doctor"], user);
  assert.equal(status, 0);
  assert.match(stdout, /^ftrace +no +\w.*\n +why: .*\n +run: sudo /m);
});
