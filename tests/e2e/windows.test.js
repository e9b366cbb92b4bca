// framewake-agent.exe and framewake.exe, as they are shipped, recording Windows games under Wine.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import {
  assertCounted,
  drive,
  events,
  needs,
  query,
  runOk,
  runWine,
  runWineOk,
  startServer,
  startWine,
  tempDir,
  until,
  windowsBin,
  windowsPath,
  zoneCounts,
} from "./support/index.js";

const wineTest = (name, body) => test(name, async (t) => needs(t, "wine") && (await body(t)));
const isFinished = (row) => row.state === "finished";
const IN_AN_UPDATE = { Input: 1, "Find path": 3, "Solve island": 4, "Wait for jobs": 2, Cull: 1 };
const LAP_FRAMES = 300;

/** Other tests' programs are in the same list of processes. */
function copyWithOwnName(t, program) {
  const name = `Gäme ${randomBytes(4).toString("hex")}`;
  const path = join(tempDir(t), `${name}.exe`);
  copyFileSync(windowsBin(program), path);
  return { name, path };
}

async function startWindowsAgent(t, server) {
  const spool = tempDir(t);
  const flags = ["--server", windowsPath(server.agentAddress), "--spool", windowsPath(spool)];
  const agent = startWine(t, ["framewake-agent", "--name", "pc", ...flags]);
  await agent.printed(/connected to/);
  return Object.assign(agent, { name: "pc", spool });
}

const listed = (server, name) =>
  until(`${name} to be listed with the SDK`, async () =>
    (await server.json("ps", "pc")).find((row) => row.name === `${name}.exe` && row.sdk),
  );

function recordCommand(t, flags) {
  const file = join(tempDir(t), "captüre.fwc");
  return { file, command: ["framewake", "record", "-o", windowsPath(file), ...flags] };
}

async function recordLocally(t, flags, options) {
  const { file, command } = recordCommand(t, flags);
  return { file, ...(await runWineOk(command, options)) };
}

/** Of a demo that was running already: the player's position numbers each frame. */
async function assertDemoIsWhole(file, leastFrames) {
  const zones = await events(file, "--kind", "zone");
  const updates = zones.filter((zone) => zone.name === "Update" && !zone.unfinished);
  assert.ok(updates.length >= leastFrames - 1, `only ${updates.length} updates`);
  let previous;
  for (const { start_ns, duration_ns } of updates) {
    const inside = zones.filter(
      (z) => z.start_ns >= start_ns && z.start_ns < start_ns + duration_ns,
    );
    for (const [name, count] of Object.entries(IN_AN_UPDATE)) {
      assert.equal(inside.filter((zone) => zone.name === name).length, count, name);
    }
    const [x, , z] = inside.find((zone) => zone.name === "Input").tags.position;
    const frame = Math.round((Math.atan2(z, x) / (2 * Math.PI) + 1) * LAP_FRAMES) % LAP_FRAMES;
    assert.equal(frame, previous === undefined ? frame : (previous + 1) % LAP_FRAMES);
    previous = frame;
  }
  const { complete, lost } = await query("info", file);
  assert.deepEqual([complete, lost.events, lost.gaps, lost.damaged_bytes], [true, 0, 0, 0]);
}

async function assertPrintsTheSame(file) {
  const ask = async (command) =>
    JSON.parse((await runWineOk(["framewake", command, windowsPath(file), "--json"])).stdout);
  assert.deepEqual((await ask("info")).counts, (await query("info", file)).counts);
  assert.deepEqual(await ask("stats"), await query("stats", file));
}

describe("framewake-agent.exe", { concurrency: 2 }, () => {
  wineTest("streams the demo, found by name or by pid, across a server kill", async (t) => {
    const server = await startServer(t);
    const agent = await startWindowsAgent(t, server);
    const { name, path } = copyWithOwnName(t, "framewake-demo");
    startWine(t, [path, "--frames", "0"]);
    const { pid, user } = await listed(server, name);
    assert.notEqual(user, "");
    const own = (await server.json("ps", "pc")).find((row) => row.name === "framewake-agent.exe");
    assert.equal(own.sdk, false);

    const order = ["record", "--agent", "pc", "--name", name.toUpperCase(), "--frames", "20"];
    const byName = (await server.cli(...order, "--detach")).stdout.trim();
    assert.equal((await server.row(byName, isFinished)).frames, 20);
    await assertDemoIsWhole(await server.dump(byName), 20);

    const byPid = await server.record(agent, pid);
    await server.row(byPid, (row) => row.frames >= 10);
    await server.kill();
    await agent.printed(/lost the server/);
    await server.start();
    const { frames } = await server.row(byPid, (row) => row.state === "recording");
    await server.row(byPid, (row) => row.frames >= frames + 30);
    await server.cli("stop", byPid);
    await server.row(byPid, isFinished);
    await assertDemoIsWhole(await server.dump(byPid), frames + 30);
  });

  wineTest("gives each event once, those made while the server was dead too", async (t) => {
    const server = await startServer(t);
    const agent = await startWindowsAgent(t, server);
    const { name, path } = copyWithOwnName(t, "counted");
    const game = await drive(startWine(t, [path]));
    const id = await server.record(agent, (await listed(server, name)).pid);
    await game.do("active", "frames 100");
    await server.row(id, (row) => row.frames === 100);
    await server.kill();
    await game.do("frames 200");
    await server.start();
    await game.do("frames 100", "exit").catch(() => {}); // It exits without an answer.
    await server.row(id, isFinished);
    await assertCounted(await server.dump(id), { frames: 400 });
    await until("an empty spool", () => readdirSync(agent.spool, { recursive: true }).length === 1);
  });
});

describe("framewake.exe", { concurrency: 2 }, () => {
  wineTest("launches the demo, and misses nothing of it", async (t) => {
    const demo = windowsPath(windowsBin("framewake-demo"));
    const { file, stderr } = await recordLocally(t, ["--", demo, "--frames", "30"]);
    assert.doesNotMatch(stderr, /sudo|root/);
    const counts = await zoneCounts(file);
    assert.deepEqual([counts["Load map"], counts.Update, counts.Draw], [1, 30, 30]);
    await assertDemoIsWhole(file, 30);
    assert.equal((await query("info", file)).counts.frames, 30);
    await assertPrintsTheSame(file);
  });

  wineTest("attaches to the demo by its name in any case, and leaves it running", async (t) => {
    const { name, path } = copyWithOwnName(t, "framewake-demo");
    const game = startWine(t, [path, "--frames", "0"]);
    const flags = ["--name", `${name.toLowerCase()}.EXE`, "--frames", "20"];
    const { file, command } = recordCommand(t, flags);
    await until("the demo to be found", async () => {
      const { status, stderr } = await runWine(command);
      if (status) assert.match(stderr, /no running process is named/);
      return !status;
    });
    await assertDemoIsWhole(file, 20);
    await assertPrintsTheSame(file);
    assert.equal(game.exit, null);
  });

  wineTest("follows a game whose launcher has exited, and ends it on request", async (t) => {
    const { name, path } = copyWithOwnName(t, "framewake-demo");
    const launcher = [
      windowsPath(windowsBin("plain")),
      "start",
      `"${windowsPath(path)}" --frames 0`,
    ];
    const { file } = await recordLocally(t, ["--frames", "10", "--kill", "--", ...launcher]);
    assert.equal((await zoneCounts(file))["Load map"], 1);
    const { stderr } = await runWine(recordCommand(t, ["--name", name, "--frames", "1"]).command);
    assert.match(stderr, /no running process is named/);
  });

  wineTest("gives a command its arguments as they were, and not the server's token", async (t) => {
    const args = ["a b", "", 'say "hi"', "C:\\my dir\\", '\\\\"', "x\\y", "\t", "日本", "%OS% & ^"];
    const env = { FRAMEWAKE_SERVER: windowsPath((await startServer(t)).clientAddress) };
    const flags = ["--spool", windowsPath(tempDir(t)), "--", windowsBin("plain"), ...args];
    const { stdout, stderr } = await runWineOk(["framewake", "record", ...flags], { env });
    const lines = stdout.split(/\r?\n/).slice(0, args.length + 1);
    assert.deepEqual(lines, [...args.map((each) => `[${each}]`), "server: unset"]);
    assert.match(stderr, /exited with status 3/);
  });

  wineTest("names the threads of a program without the SDK, with their CPU time", async (t) => {
    const { file, command } = recordCommand(t, ["--", windowsBin("plain"), "spin"]);
    const recorder = startWine(t, command);
    await recorder.printed(/spun/);
    recorder.kill("SIGINT");
    await recorder.succeeded();
    const thread = (await query("threads", file)).find((each) => each.name === "Spïnner");
    assert.ok(thread.cpu_ns >= 290e6 && thread.cpu_ns < 2e9, `${thread.cpu_ns} ns`);
  });

  wineTest("says what went wrong", async (t) => {
    const batch = join(tempDir(t), "go.bat");
    writeFileSync(batch, "@echo %1\r\n");
    for (const [flags, message] of [
      [["--gpu", "--", windowsBin("plain")], /--gpu is not available on Windows/],
      [["--", "no-such-game"], /cannot run no-such-game: File not found/],
      [["--", windowsPath(batch), "100%"], /a batch file cannot be given/],
      [["--", windowsBin("plain"), "crash"], /ended by exception 0xC0000005/],
      [["--pid", "999996"], /no running process has pid 999996/],
    ]) {
      assert.match((await runWine(recordCommand(t, flags).command)).stderr, message);
    }
  });
});

wineTest("both programs need only what comes with Windows", async () => {
  const system =
    /^(advapi32|bcrypt|crypt32|dbghelp|iphlpapi|kernel32|msvcrt|ntdll|ole32|psapi|shell32|user32|userenv|ws2_32)\.dll$/i;
  for (const program of ["framewake", "framewake-agent"]) {
    const { stdout } = await runOk(["x86_64-w64-mingw32-objdump", "-p", windowsBin(program)]);
    const imports = [...stdout.matchAll(/DLL Name: (\S+)/g)].map((match) => match[1]);
    assert.ok(imports.some((name) => /^kernel32/i.test(name)));
    assert.deepEqual(
      imports.filter((name) => !system.test(name)),
      [],
      program,
    );
  }
});
