import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertCounted,
  bin,
  cleanUp,
  framewake,
  needs,
  query,
  record,
  run,
  startCounted,
  startRecording,
  tempDir,
} from "./support/index.js";

const QUICK = ["--no-kernel", "--"];
const AS_SUDO = { SUDO_UID: "65534", SUDO_GID: "65534" };

test("a launched game keeps its own output, and the file is named after it", async (t) => {
  const cwd = tempDir(t);
  const options = { cwd, input: "frames 20\n" };
  const { status, stdout, stderr } = await framewake(["record", ...QUICK, bin("counted")], options);
  assert.deepEqual([status, stdout], [0, "ready\nok\n"], stderr);
  const [file, ...others] = fs.readdirSync(cwd);
  assert.deepEqual(others, []);
  assert.match(file, /^counted-\d{8}-\d{6}\.fwc$/);
  assert.match(stderr, /20 frames, 260 zones/);
  assert.ok(stderr.includes(`framewake frames ${file}`), stderr);
  await assertCounted(join(cwd, file), { frames: 20 });
});

test("an old file is replaced only with --force, and only by a recording", async (t) => {
  const cwd = tempDir(t);
  const file = join(cwd, "old.fwc");
  fs.writeFileSync(file, "precious");
  fs.symlinkSync(file, join(cwd, "link.fwc"));
  const refusals = [
    [["-o", "old.fwc", ...QUICK, "true"], /already exists.*--force/],
    [["-o", "old.fwc", "--force", ...QUICK, "./absent"], /cannot run/],
    [["-o", "new.fwc", "--name", "no-such-game"], /no-such-game/],
    [["-o", "link.fwc", "--force", ...QUICK, "true"], /link/],
    [["-o", "absent/new.fwc", ...QUICK, "true"], /absent/],
  ];
  for (const [flags, message] of refusals) {
    const { status, stderr } = await framewake(["record", ...flags], { cwd });
    assert.equal(status, 1, stderr);
    assert.match(stderr, message);
    assert.deepEqual(fs.readdirSync(cwd).sort(), ["link.fwc", "old.fwc"]);
    assert.equal(fs.readFileSync(file, "utf8"), "precious");
  }
  assert.equal((await framewake(["record", "-o", file, "--force", ...QUICK, "true"])).status, 0);
  assert.equal((await query("info", file)).complete, true);
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  test(`${signal} stops and saves`, async (t) => {
    const game = await startCounted(t);
    const recorder = startRecording(t, ["--no-kernel", "--pid", game.pid]);
    await game.do("active", "frames 5");
    recorder.kill(signal);
    await recorder.succeeded();
    await assertCounted(recorder.file, { frames: 5 });
    await game.do("idle");
  });
}

test("the recording of a crash is done, and says so", async (t) => {
  const { stderr } = await record(t, [...QUICK, bin("counted")], { input: "frames 1\ncrash\n" });
  assert.match(stderr, /the game (was ended by signal 11|exited with status)/);
});

test("a launched game outlives --duration, unless --kill is given", async (t) => {
  const game = ["sh", "-c", "echo $$; exec sleep 60 >&- 2>&-"];
  const left = await record(t, ["--duration", "500ms", ...QUICK, ...game]);
  const pid = Number(/still running, as pid (\d+)/.exec(left.stderr)[1]);
  cleanUp(t, () => process.kill(pid));
  assert.ok(fs.existsSync(`/proc/${pid}/exe`));
  const { file } = await record(t, ["--duration", "500ms", "--kill", ...QUICK, ...game]);
  const [thread] = await query("threads", file);
  assert.ok(!fs.existsSync(`/proc/${thread.pid}`));
});

test("a full disk stops the recording, and leaves a file that opens", async (t) => {
  const file = join(tempDir(t), "capture.fwc");
  // Only the recorder has the limit: the game's buffer is a file too.
  const game = await startCounted(t);
  const limited = ["sh", "-c", 'ulimit -f 400; exec "$@"', "sh", bin("framewake")];
  const recorder = run([...limited, "record", "-o", file, "--no-kernel", "--pid", game.pid]);
  await game.do("active", "frames 10", "flood 3000000");
  const { status, stderr } = await recorder;
  assert.equal(status, 1);
  assert.match(stderr, /cut short.*holds what came before/);
  assert.equal((await query("info", file)).complete, false);
});

test("under sudo the output is the caller's, and a user's link cannot move it", async (t) => {
  if (!needs(t, "root")) return;
  const options = { cwd: tempDir(t), env: AS_SUDO };
  await framewake(["record", "-o", "a.fwc", ...QUICK, "true"], options);
  await framewake(["dump", "a.fwc", "-o", "b.fwc"], options);
  for (const name of ["a.fwc", "b.fwc"]) {
    assert.equal(fs.statSync(join(options.cwd, name)).uid, 65534);
  }
  const rootsOwn = tempDir(t);
  fs.symlinkSync(rootsOwn, join(options.cwd, "link"));
  fs.lchownSync(join(options.cwd, "link"), 65534, 65534);
  const { status, stderr } = await framewake(["dump", "a.fwc", "-o", "link/c.fwc"], options);
  assert.deepEqual([status, fs.readdirSync(rootsOwn)], [1, []]);
  assert.match(stderr, /symbolic link/);
});

test("demo shows frames and zones, twice over", async (t) => {
  const cwd = tempDir(t);
  for (let i = 0; i < 2; i++) {
    const { status, stdout, stderr } = await framewake(["demo", "--frames", "10"], { cwd });
    assert.equal(status, 0, stderr);
    assert.match(stdout, /^Frames +10 in Main.*Top zones\nZone +Count.*Try next/ms);
  }
  assert.equal(fs.readdirSync(cwd).length, 2);
});
