// Frames of games that have no SDK, from their present calls.
import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { test } from "node:test";
import {
  bin,
  copyForAll,
  drive,
  NOBODY,
  needs,
  nobodyRecords,
  perfIsOpenToUsers,
  query,
  record,
  runOk,
  sleep,
  start,
  startRecording,
  startXvfb,
  tempDir,
} from "./support/index.js";

function perfEvents(recorder) {
  const isPerf = (fd) => {
    try {
      return readlinkSync(`/proc/${recorder.pid}/fd/${fd}`).includes("perf_event");
    } catch {
      return false;
    }
  };
  return readdirSync(`/proc/${recorder.pid}/fd`).filter(isPerf).length;
}

/** The presenter, with breakpoints on its three functions. */
async function probePresenter(t, program = bin("presenter"), options = {}) {
  const game = await drive(start(t, [program], options));
  const recorder = startRecording(t, ["--no-kernel", "--pid", game.pid], options);
  await recorder.until("its breakpoints", () => perfEvents(recorder) >= 4);
  await sleep(50);
  return { game, recorder };
}

for (const [game, call] of [
  ["glxgears", "glXSwapBuffers"],
  ["es2gears_x11", "eglSwapBuffers"],
]) {
  test(`${game}, launched, has frames from ${call}`, async (t) => {
    if (!needs(t, game, "Xvfb", "breakpoints")) return;
    const env = { DISPLAY: await startXvfb(t), LP_NUM_THREADS: 1, HOME: tempDir(t) };
    const recorder = startRecording(t, ["--no-kernel", "--", game], { env });
    await recorder.printed(new RegExp(`frames are calls to ${call}\\b`));
    await sleep(300);
    const children = `/proc/${recorder.pid}/task/${recorder.pid}/children`;
    process.kill(Number.parseInt(readFileSync(children, "utf8"), 10));
    await recorder.succeeded();
    assert.ok((await query("frames", recorder.file)).count >= 2);
  });
}

test("nested present calls are one frame; exceptions, threads and fork still work", async (t) => {
  if (!needs(t, "breakpoints")) return;
  const { game, recorder } = await probePresenter(t);
  await game.do("gl 101");
  assert.match(game.stdout, /^caught 50$/m);
  assert.equal((await query("frames", await recorder.finish())).count, 100);
  assert.match(recorder.stderr, /frames are calls to SDL_GL_SwapWindow/);
});

test("a game that changes its present function is followed", async (t) => {
  if (!needs(t, "breakpoints")) return;
  const { game, recorder } = await probePresenter(t);
  await game.do("gl 60");
  await recorder.until("the new function", async () => {
    await game.do("software 20");
    return /frames are calls to SDL_UpdateWindowSurface/.test(recorder.stderr);
  });
  const { frames } = await query("frames", await recorder.finish());
  assert.ok(frames.length > 70, `${frames.length}`);
  assert.deepEqual([frames[59].incomplete, frames[59].hitch], [true, false]);
});

test("frames move to a new thread, and any that it may have missed are marked", async (t) => {
  if (!needs(t, "breakpoints")) return;
  const { game, recorder } = await probePresenter(t);
  await game.do("gl 60", "thread 150");
  const { frames } = await query("frames", await recorder.finish());
  assert.ok(frames.length > 90 && frames.length <= 209, `${frames.length}`);
  const incomplete = frames.filter((frame) => frame.incomplete);
  assert.deepEqual(
    incomplete.map((frame) => frame.index),
    [59],
  );
});

test("a library that is loaded later is probed", async (t) => {
  if (!needs(t, "breakpoints")) return;
  const { game, recorder } = await probePresenter(t);
  await recorder.until("the library's function", async () => {
    await game.do(`${bin("libSDL3-stand-in.so")} 20`);
    return /calls to SDL_RenderPresent in libSDL3-stand-in/.test(recorder.stderr);
  });
  assert.ok((await query("frames", await recorder.finish())).count > 10);
});

test("root reads a game's files with no more rights than the game's user", async (t) => {
  if (!needs(t, "root", "breakpoints")) return;
  const program = copyForAll(t, bin("presenter"));
  const game = await drive(start(t, [program], NOBODY));
  chmodSync(program, 0o600);
  const recorder = startRecording(t, ["--no-kernel", "--pid", game.pid]);
  await recorder.printed(/cannot look for present calls in .*presenter: Permission denied/);
  await recorder.finish();
});

test("a program replaced on disk gives root its frames, and stalls no one", async (t) => {
  if (!needs(t, "root", "breakpoints", "perf for users")) return;
  const program = copyForAll(t, bin("presenter"));
  const game = await drive(start(t, [program], NOBODY));
  rmSync(program);
  await runOk(["mkfifo", "-m", "666", program, `${program} (deleted)`]);
  game.write("gl 100000\n");
  const flags = ["--no-kernel", "--pid", game.pid];
  const { file } = await record(t, ["--frames", 20, ...flags]);
  assert.equal((await query("frames", file)).count, 20);
  const { stderr } = await record(t, ["--duration", "700ms", ...flags], nobodyRecords(t));
  assert.doesNotMatch(stderr, /timed out|frames are calls/);
});

test("a killed recorder leaves no probe behind", async (t) => {
  if (!needs(t, "breakpoints")) return;
  const { game, recorder } = await probePresenter(t);
  await recorder.stop("SIGKILL");
  await game.do("gl 10");
  game.write("gl 100000\n");
  const { file, stderr } = await record(t, ["--no-kernel", "--frames", 20, "--pid", game.pid]);
  assert.doesNotMatch(stderr, /cannot probe/);
  assert.equal((await query("frames", file)).count, 20);
});

test("an ordinary user probes their own game, or is told why not", async (t) => {
  if (!needs(t, "root", "breakpoints")) return;
  const game = await drive(start(t, [copyForAll(t, bin("presenter"))], NOBODY));
  game.write("gl 100000\n");
  const flags = ["--no-kernel", "--pid", game.pid];
  const recorder = startRecording(t, flags, nobodyRecords(t));
  const expected = perfIsOpenToUsers()
    ? /frames are calls to SDL_GL_SwapWindow/
    : /no permission to record frames from present calls/;
  await recorder.printed(expected);
  await recorder.finish();
});
