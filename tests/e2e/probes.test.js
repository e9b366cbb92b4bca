// Frames of games that have no SDK, from their present calls.
import assert from "node:assert/strict";
import { chmodSync, copyFileSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  bin,
  drive,
  NOBODY,
  needs,
  perfIsOpenToUsers,
  query,
  record,
  sleep,
  start,
  startDoom,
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

test("Doom shows 35 frames a second, and a stop of 500 ms is one long frame", async (t) => {
  if (!needs(t, "doom", "breakpoints")) return;
  const doom = await startDoom(t);
  const recorder = startRecording(t, ["--no-kernel", "--pid", doom.pid]);
  await recorder.printed(/frames are calls to SDL_RenderPresent/);
  await sleep(1000);
  doom.kill("SIGSTOP");
  await sleep(500);
  doom.kill("SIGCONT");
  await sleep(1000);
  const { set, p50_ns, frames } = await query("frames", await recorder.finish());
  assert.equal(set, "Presents");
  assert.ok(Math.abs(1e9 / p50_ns - 35) < 3, `${1e9 / p50_ns} frames a second`);
  assert.equal(frames.filter((frame) => frame.duration_ns >= 490e6).length, 1);
  assert.equal(doom.exit, null);
});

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
  const directory = tempDir(t);
  chmodSync(directory, 0o777);
  const [program, presenter] = ["framewake", "presenter"].map((name) => {
    copyFileSync(bin(name), join(directory, name));
    return join(directory, name);
  });
  const game = await drive(start(t, [presenter], NOBODY));
  game.write("gl 100000\n");
  const flags = ["--no-kernel", "--pid", game.pid];
  const recorder = startRecording(t, flags, { ...NOBODY, program, directory });
  const expected = perfIsOpenToUsers()
    ? /frames are calls to SDL_GL_SwapWindow/
    : /no permission to record frames from present calls/;
  await recorder.printed(expected);
  await recorder.finish();
});
