// Frames of real games that nobody instrumented, recorded by root and by their own user.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  gameEnv,
  needs,
  nobodyRecords,
  query,
  record,
  sleep,
  startRealGame,
  startRecording,
} from "./support/index.js";

/** A stop of 500 ms must be one frame, between ordinary ones. */
async function recordAStop(t, game, call, options) {
  const recorder = startRecording(t, ["--pid", game.pid], options);
  await recorder.printed(call);
  game.kill("SIGSTOP");
  await sleep(500);
  game.kill("SIGCONT");
  const isLong = (frame) => frame.duration_ns >= 490e6;
  await recorder.until("frames after the stop", async () => {
    await sleep(300);
    const { frames } = await query("frames", recorder.file);
    return frames.some(isLong) && !frames.slice(-10).some(isLong);
  });
  const result = await query("frames", await recorder.finish());
  assert.deepEqual(result.sets, ["Presents"]);
  assert.equal(result.frames.filter(isLong).length, 1);
  assert.ok(result.frames.every((frame) => !frame.incomplete));
  assert.equal(recorder.stderr.match(/frames are calls to/g).length, 1);
  return result;
}

for (const [name, call] of [
  ["vkcube", /calls to vkQueuePresentKHR in (?!libvulkan\.so)/],
  ["glmark2", /calls to glXSwapBuffers in libGLX/],
  ["glmark2-es2", /calls to eglSwapBuffers in libEGL/],
  ["doom", /calls to SDL_RenderPresent in libSDL2/],
]) {
  test(`${name} gives frames to root and to its user, and outlives a killed agent`, async (t) => {
    if (!needs(t, name, "Xvfb", "root", "breakpoints", "perf for users")) return;
    const game = await startRealGame(t, name);
    const killed = startRecording(t, ["--no-kernel", "--pid", game.pid]);
    await killed.printed(call);
    await killed.stop("SIGKILL");
    for (const options of [{}, nobodyRecords(t)]) {
      const { p50_ns } = await recordAStop(t, game, call, options);
      if (name === "doom") assert.ok(Math.abs(1e9 / p50_ns - 35) < 3, `${1e9 / p50_ns} a second`);
    }
    const { file } = await record(t, ["--no-kernel", "--frames", 5, "--pid", game.pid]);
    assert.equal((await query("frames", file)).count, 5);
    assert.equal(game.exit, null);
  });
}

test("vkcube, launched, has each present once from when its device is found", async (t) => {
  if (!needs(t, "vkcube", "Xvfb", "breakpoints")) return;
  const command = ["vkcube", "--c", 400];
  const { file } = await record(t, ["--no-kernel", "--", ...command], { env: await gameEnv(t) });
  const { count } = await query("frames", file);
  assert.ok(count > 200 && count < 400, `${count}`);
});
