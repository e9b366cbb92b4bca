// The SDK in Windows games, recorded by framewake.exe, under Wine.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertCounted,
  assertMacros,
  assertPlugin,
  drive,
  events,
  needs,
  query,
  root,
  runOk,
  runWine,
  runWineOk,
  sleep,
  startWine,
  tempDir,
  windowsBin,
  windowsPath,
  zoneCounts,
} from "./support/index.js";

const wineTest = (name, body) => test(name, (t) => (needs(t, "wine") ? body(t) : undefined));
const program = (name) => windowsPath(name.includes("/") ? name : windowsBin(name));

function startRecorder(t, flags, options) {
  const file = join(tempDir(t), "capture.fwc");
  const command = ["framewake", "record", "--no-kernel", "-o", windowsPath(file), ...flags];
  return Object.assign(startWine(t, command, options), { file });
}

async function launch(t, [game, ...args], options) {
  const recorder = startRecorder(t, ["--", program(game), ...args], { input: "", ...options });
  return { file: recorder.file, ...(await recorder.succeeded()) };
}

let copies = 0;

/** Under a name of its own, since all tests share Wine's list of processes. */
async function startCounted(t, options) {
  const name = `counted-${process.pid}-${copies++}.exe`;
  const path = join(tempDir(t), name);
  copyFileSync(windowsBin("counted"), path);
  return Object.assign(await drive(startWine(t, [path], options)), { name });
}

async function attach(t, game, ...flags) {
  const recorder = startRecorder(t, ["--name", game.name, ...flags]);
  const active = game.do("active").then(() => true);
  await recorder.until("the game to be active", () => Promise.race([active, sleep(20)]));
  return recorder;
}

async function assertRecordsMacros(t, game, options) {
  const { file, stdout, stderr } = await launch(t, [game], options);
  assert.equal(stdout, "active 1, evaluations 1\r\n");
  assert.doesNotMatch(stderr, /warning/);
  await assertMacros(file);
}

for (const game of ["macros-c", "macros-shared"]) {
  wineTest(`${game}: every macro is recorded`, (t) => assertRecordsMacros(t, game));
}

wineTest("without the cycle counter, times are QueryPerformanceCounter's", (t) =>
  assertRecordsMacros(t, "macros-c", { env: { FRAMEWAKE_CLOCK: "monotonic" } }),
);

wineTest("idle, the SDK commits no chunks and keeps the game's last error", async () => {
  const { stdout } = await runWineOk(["scenes", "idle"]);
  assert.equal(stdout, "last error kept\r\nchunks reserved\r\n");
});

wineTest("copies in a host and a reloaded DLL are one game, constructors included", async (t) => {
  const { file, stderr } = await launch(t, ["plugin-host", program("plugin.dll")]);
  assert.equal((await query("info", file)).ended, "the game exited", stderr);
  await assertPlugin(file);
});

async function assertThreadsExit(t, game) {
  const { file } = await launch(t, [game, "threads", 3]);
  const threads = (await query("threads", file)).filter((thread) => thread.zones);
  assert.deepEqual(
    threads.map((thread) => [thread.name, thread.zones, thread.end_ns !== null]),
    Array(3).fill(["Arbeiter ä", 1, true]),
  );
}

wineTest("an exiting thread keeps the name that Windows has for it", (t) =>
  assertThreadsExit(t, "scenes"),
);

wineTest("GPU spans are placed by QueryPerformanceCounter", async (t) => {
  const { file } = await launch(t, ["gpu-engine"], { input: "submit resolve" });
  const frames = (await events(file, "--kind", "gpu")).filter((span) => span.name === "Frame");
  const microseconds = (ns) => Math.round(ns / 1000);
  assert.deepEqual(
    frames.map((span) => [span.start_ns - span.submit_ns, span.duration_ns].map(microseconds)),
    Array(3).fill([200, 1000]),
  );
});

wineTest("a game that is killed in a zone loses nothing", async (t) => {
  const game = await startCounted(t);
  const recorder = await attach(t, game);
  await game.do("frames 200", "block");
  game.kill("SIGKILL");
  await recorder.succeeded();
  const zones = await assertCounted(recorder.file, { frames: 200 });
  assert.equal(zones.find((zone) => zone.name === "Blocked").unfinished, true);
});

wineTest("a second recorder is refused, and the first is unharmed", async (t) => {
  const game = await startCounted(t);
  const recorder = await attach(t, game);
  const output = windowsPath(join(tempDir(t), "second.fwc"));
  const second = await runWine(["framewake", "record", "-o", output, "--name", game.name]);
  assert.equal(second.status, 1, second.stderr);
  assert.match(second.stderr, /already being recorded by framewake(\.exe)? \(pid \d+\)/);
  await game.do("frames 50");
  game.write("exit\n");
  await recorder.succeeded();
  await assertCounted(recorder.file, { frames: 50 });
});

wineTest("a game outlives a killed lossless agent, and is recorded again", async (t) => {
  const game = await startCounted(t, { env: { FRAMEWAKE_BUFFER: "256K" } });
  const killed = await attach(t, game, "--lossless");
  await killed.stop("SIGKILL");
  await game.do("flood 100000", "idle");
  const recorder = await attach(t, game, "--lossless");
  await game.do("frames 50", "flood 100000");
  game.write("exit\n");
  await recorder.succeeded();
  const { Update, Job, Flood } = await zoneCounts(recorder.file);
  assert.deepEqual([Update, Job, Flood], [50, 400, 100000]);
});

wineTest("regions that are cut short or only reserved do not hurt the agent", async (t) => {
  const recorder = startRecorder(t, ["--", program("scenes"), "damaged"]);
  await recorder.printed(/shared memory is damaged/);
  recorder.write("\n");
  await recorder.succeeded();
  assert.deepEqual(await zoneCounts(recorder.file), { Afterwards: 1 });
});

const sdk = join(root, "agent/sdk");
const games = join(root, "tests/games");
const windowsGames = join(root, "tests/windows/games");
const sdkSources = readdirSync(sdk)
  .filter((name) => name.endsWith(".c") && !name.endsWith("_linux.c"))
  .map((name) => join(sdk, name));

function compileAsMsvc(cpu, flags, sources, options) {
  const headers = ["/clang:-ffreestanding", "/imsvc", join(windowsGames, "msvc")];
  const warnings = ["/W4", "/WX", "-Wno-missing-field-initializers"];
  const clang = ["clang", "--driver-mode=cl", `--target=${cpu}-pc-windows-msvc`];
  const all = [...clang, ...headers, ...warnings, "/I", join(sdk, "include"), ...flags];
  return runOk([...all, "--", ...sources], options);
}

test("Clang in MSVC mode accepts the SDK for x86 and ARM64, and its use from C++", async (t) => {
  if (!needs(t, "clang")) return;
  for (const cpu of ["i686", "aarch64"]) {
    await compileAsMsvc(cpu, ["/std:c11", "/Zs", "/DFRAMEWAKE_BUILD_SHARED"], sdkSources);
  }
  await compileAsMsvc("x86_64", ["/Zs", "/DFRAMEWAKE_SHARED"], [join(games, "plugin.cpp")]);
});

test("the SDK's code for MSVC records every macro, thread exits and unloading", async (t) => {
  if (!needs(t, "wine", "clang", "x86_64-w64-mingw32-g++")) return;
  const cwd = tempDir(t);
  // These objects are linked with mingw's runtime, which lacks MSVC's stack checks.
  const flags = ["/std:c11", "/O1", "/GS-", "/Gs65536", "/Zl", "/c"];
  await compileAsMsvc("x86_64", flags, sdkSources, { cwd });
  const objects = readdirSync(cwd);
  const link = async (output, ...inputs) => {
    const gcc = ["x86_64-w64-mingw32-gcc", "-static", `-I${sdk}`, `-I${sdk}/include`];
    await runOk([...gcc, ...inputs, ...objects, "-lpthread", "-lstdc++", "-o", output], { cwd });
    return join(cwd, output);
  };
  await assertRecordsMacros(t, await link("macros.exe", join(games, "macros.c")));
  await assertThreadsExit(t, await link("scenes.exe", join(windowsGames, "scenes.c")));
  const plugin = await link("plugin.dll", "-shared", join(games, "plugin.cpp"));
  await assertPlugin((await launch(t, ["plugin-host", program(plugin)])).file);
});
