// The Vulkan layer in an unmodified vkcube, on lavapipe.
import assert from "node:assert/strict";
import { chmodSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  bin,
  buildDir,
  copyForAll,
  events,
  framewake,
  gameEnv,
  NOBODY,
  needs,
  query,
  record,
  releaseBuildDir,
  runOk,
  start,
  startRealGame,
  tempDir,
  zoneCounts,
} from "./support/index.js";

const CUBE = ["vkcube", "--width", 64, "--height", 64];
const GPU = ["--no-kernel", "--gpu"];
const mapsOf = (game) => readFileSync(`/proc/${game.pid}/maps`, "utf8");

async function layerInDoctor(options) {
  const rows = JSON.parse((await framewake(["doctor", "--json"], options)).stdout);
  return rows.find((row) => row.name === "vulkan");
}

/** Each submit has one span, which is linked to it and starts after it. Gives every GPU span. */
async function assertSubmitsTimed(file, frames) {
  const zones = await events(file, "--kind", "zone");
  const calls = zones.filter((zone) => zone.name === "vkQueueSubmit");
  assert.equal(calls.length, frames + 1); // The first uploads the texture.
  const spans = await events(file, "--kind", "gpu");
  const submits = spans.filter((span) => span.name === "Submit");
  assert.deepEqual(
    submits.map((span) => [span.link]),
    calls.map((call) => call.links),
  );
  for (const [i, span] of submits.entries())
    assert.ok(span.start_ns > calls[i].start_ns && span.duration_ns > 0, `submit ${i}`);
  return spans;
}

test("vkcube gives its frames, calls and GPU times", async (t) => {
  if (!needs(t, "vkcube", "Xvfb")) return;
  const env = await gameEnv(t);
  const { file, stderr } = await record(t, [...GPU, "--", "vkcube", "--c", 600], { env });
  assert.doesNotMatch(stderr, /warning/);
  const frames = await query("frames", file);
  assert.deepEqual([frames.sets, frames.count], [["Presents"], 599]);
  const counts = await zoneCounts(file);
  assert.deepEqual([counts.vkQueuePresentKHR, counts.vkAcquireNextImageKHR], [600, 600]);
  assert.deepEqual([counts.vkCreateShaderModule, counts.vkCreateGraphicsPipelines], [2, 1]);
  assert.ok(counts.vkWaitForFences >= 600 && counts.vkDeviceWaitIdle >= 1);
  const zones = await events(file, "--kind", "zone");
  const tagsOf = (name) => zones.find((zone) => zone.name === name).tags;
  const result = "VK_SUCCESS";
  assert.deepEqual(tagsOf("vkQueuePresentKHR"), { swapchains: 1, image: 0, result });
  assert.deepEqual(tagsOf("vkWaitForFences"), { fences: 1, result });
  const pipeline = { pipelines: 1, has_cache: 1, stages: 2, result };
  assert.deepEqual(tagsOf("vkCreateGraphicsPipelines"), pipeline);
  assert.match((await query("info", file)).meta["vulkan.device"], /llvmpipe/);
  const { stdout } = await framewake(["info", file]);
  assert.match(stdout, /^vulkan\.application {2}vkcube\nvulkan\.engine {7}vkcube$/m);

  const spans = await assertSubmitsTimed(file, 600);
  const lengthsOf = (name) => spans.filter((s) => s.name === name).map((s) => s.duration_ns);
  assert.equal(frames.gpu_frames, 599);
  assert.ok(frames.gpu_p50_ns > 0 && frames.gpu_max_ns <= Math.max(...lengthsOf("Submit")) * 2);
  const [queue] = (await query("gpu", file)).queues;
  assert.deepEqual([queue.name, queue.jobs], ["Graphics queue 0.0", 601]);
  assert.deepEqual(
    queue.passes.map((pass) => [pass.name, pass.count, pass.busy_ns]),
    [["Render pass", 600, lengthsOf("Render pass").reduce((sum, ns) => sum + ns)]],
  );
});

for (const option of ["--gpu", "--gpu=draws"]) {
  test(`the validation layer has nothing to say of ${option}`, async (t) => {
    if (!needs(t, "vkcube", "Xvfb")) return;
    const env = {
      ...(await gameEnv(t)),
      VK_INSTANCE_LAYERS: "VK_LAYER_KHRONOS_validation",
      VK_LOADER_DEBUG: "layer",
    };
    const flags = ["--no-kernel", option, "--", ...CUBE, "--c", 30];
    const { file, stdout, stderr } = await record(t, flags, { env });
    // Ours is nearer the game, so what it adds is validated too.
    assert.match(stderr, /vkCreateDevice layer callstack.*FRAMEWAKE_profiler.*KHRONOS_validation/s);
    assert.doesNotMatch(stdout + stderr, /VUID|Validation (Error|Warning|Performance)/);
    assert.equal((await zoneCounts(file)).vkQueuePresentKHR, 30);
    const draws = (await assertSubmitsTimed(file, 30)).filter((span) => span.name === "vkCmdDraw");
    assert.equal(draws.length, option === "--gpu" ? 0 : 30);
  });
}

test("a game started with FRAMEWAKE_GPU=1 can be attached to, twice", async (t) => {
  if (!needs(t, "vkcube", "Xvfb")) return;
  const XDG_DATA_DIRS = `${buildDir}/share:/usr/share`;
  const env = { ...(await gameEnv(t)), FRAMEWAKE_GPU: 1, XDG_DATA_DIRS };
  const game = start(t, CUBE, { env });
  await game.until("the layer", () =>
    /libframewake-layer.*memfd|memfd.*libframewake-layer/s.test(mapsOf(game)),
  );
  for (let round = 0; round < 2; round++) {
    const { file, stderr } = await record(t, [...GPU, "--frames", 40, "--pid", game.pid]);
    assert.doesNotMatch(stderr, /warning/);
    assert.equal((await query("frames", file)).count, 40);
    assert.ok((await zoneCounts(file)).vkQueuePresentKHR >= 40);
    assert.ok((await query("gpu", file)).queues[0].jobs > 0);
  }
  assert.equal(game.exit, null);
});

test("--gpu says why a game has no GPU times", async (t) => {
  if (!needs(t, "vkcube", "Xvfb", "root")) return;
  const game = await startRealGame(t, "vkcube");
  const attached = await record(t, [...GPU, "--duration", "100ms", "--pid", game.pid]);
  assert.match(attached.stderr, /must have been started with FRAMEWAKE_GPU=1/);
  assert.match((await record(t, [...GPU, "--", "true"])).stderr, /layer was never loaded/);
  const remote = ["--server", join(tempDir(t), "absent"), "--agent", "devkit", "--name", "game"];
  const ordered = await framewake(["record", "--gpu=draws", ...remote]);
  assert.match(ordered.stderr, /started with FRAMEWAKE_GPU=1 and FRAMEWAKE_GPU_DRAWS=1/);

  const alone = { program: copyForAll(t, bin("framewake")), cwd: tempDir(t) };
  const { status, stderr } = await framewake(["record", "--gpu", "--", "true"], alone);
  assert.equal(status, 1);
  assert.match(stderr, /layer is not installed beside this program/);
  assert.equal((await layerInDoctor(alone)).works, false);
});

test("the layer works from an installed tree that was moved", async (t) => {
  if (!needs(t, "vkcube", "Xvfb", "root")) return;
  const dir = tempDir(t);
  chmodSync(dir, 0o755);
  const prefix = join(dir, "moved here");
  await runOk(["cmake", "--install", releaseBuildDir, "--prefix", join(dir, "installed")]);
  renameSync(join(dir, "installed"), prefix);
  const program = join(prefix, "bin/framewake");

  await t.test("under sudo, for a game that runs as the caller", async (part) => {
    const env = { ...(await gameEnv(part)), SUDO_UID: NOBODY.uid, SUDO_GID: NOBODY.gid };
    const { file } = await record(part, [...GPU, "--", ...CUBE, "--c", 20], { program, env });
    assert.equal((await zoneCounts(file)).vkQueuePresentKHR, 20);
    await assertSubmitsTimed(file, 20);
  });

  await t.test("doctor's command puts it on the loader's path", async () => {
    const env = { XDG_DATA_DIRS: "/nowhere", XDG_DATA_HOME: "/nowhere" };
    const { works, command } = await layerInDoctor({ program, env });
    assert.ok(works);
    const under = ["sh", "-c", `${command}; exec "$@"`, "sh"];
    assert.equal((await layerInDoctor({ program, env, under })).cause, undefined);
  });

  await t.test("it needs only libc, and exports only the loader's entry point", async () => {
    const library = join(prefix, "lib/libframewake-layer.so");
    const { stdout } = await runOk(["readelf", "-d", library]);
    assert.doesNotMatch(stdout, /NEEDED.*\[(?!libc\.|ld-linux)/);
    const exported = await runOk(["nm", "-Dj", "--defined-only", library]);
    assert.equal(exported.stdout, "vkNegotiateLoaderLayerInterfaceVersion\n");
  });
});
