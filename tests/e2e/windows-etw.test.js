// Live ETW. Wine has none, so the programs' own objects are linked against tests/windows/replay,
// which checks each call and plays a file or a small scene.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  events,
  imported,
  needs,
  query,
  run,
  runWineOk,
  samplesOf,
  start,
  startServer,
  tempDir,
  underWine,
  until,
  windowsBin,
  windowsPath,
} from "./support/index.js";

const samples = samplesOf("etw");
const ID_SHIFT = 1_000_000;
const SCENE = { frames: 10, turns: 11 };

/** A machine with ETW: the loggers that run on it, and the calls that were made. */
function replayMachine(t, settings = {}) {
  const directory = tempDir(t);
  const logFile = join(directory, "log");
  const log = () => (existsSync(logFile) ? readFileSync(logFile, "utf8") : "");
  const loggers = () => readdirSync(directory).filter((name) => name !== "log");
  const variables = Object.entries({ DIRECTORY: windowsPath(directory), ...settings });
  const prefix = ["env", ...variables.map(([name, value]) => `REPLAY_${name}=${value}`)];
  const command = (...words) => [...prefix, ...underWine(words)];
  const played = (count) => until(log, () => log().match(/^played /gm)?.length >= count);
  const assertClean = () => {
    assert.doesNotMatch(log(), /violation/);
    assert.deepEqual(loggers(), []);
  };
  return { directory, log, loggers, command, played, assertClean };
}

function startLocally(t, machine, flags = ["--system"]) {
  const file = join(tempDir(t), "capture.fwc");
  const recorder = start(
    t,
    machine.command("replay-cli", "record", "-o", windowsPath(file), ...flags),
  );
  const finish = async () => {
    recorder.kill("SIGINT");
    const { stderr } = await recorder.succeeded();
    return { file, stderr, info: await query("info", file) };
  };
  return Object.assign(recorder, { finish });
}

async function recordScene(t, faults, { flags, loggers = 2 } = {}) {
  const machine = replayMachine(t, { FAULTS: faults });
  const recorder = startLocally(t, machine, flags);
  await machine.played(loggers);
  const result = await recorder.finish();
  machine.assertClean();
  return result;
}

async function startReplayAgent(t, machine) {
  const server = await startServer(t);
  const flags = ["--server", windowsPath(server.agentAddress), "--spool", windowsPath(tempDir(t))];
  const agent = start(t, machine.command("replay-agent", "--name", "pc", ...flags));
  await agent.printed(/connected to/);
  return { server, agent };
}

/** Each event as sorted text, with the file's own ids and times. */
function comparable(all, beginning, shift) {
  const unshift = (number) =>
    shift && number >= shift && number < 2 * shift ? number - shift : number;
  const plain = (key, value) => {
    if (/^(start|submit|queued)_ns$/.test(key)) return value - beginning;
    if (/[pt]id$/.test(key)) return unshift(value);
    const isName = typeof value === "string" && /track|thread|process/.test(key);
    return isName ? value.replace(/\d+/g, (digits) => unshift(Number(digits))) : value;
  };
  // An unfinished span lasts until its capture ends, and the recording goes on after the file.
  const timeless = (event) => (event.unfinished ? { ...event, duration_ns: null } : event);
  return all.map((event) => JSON.stringify(timeless(event), plain)).sort();
}

for (const [name, plentiful] of [
  ["steamvr-gpu", "gpu_zones"],
  ["synthetic-sched", "switches"],
]) {
  test(`a recording of ${name} equals its import`, { skip: samples.skip }, async (t) => {
    if (!needs(t, "wine")) return;
    const path = samples.path(`${name}.etl.zst`);
    const machine = replayMachine(t, { FILE: windowsPath(path) });
    const { server } = await startReplayAgent(t, machine);
    const id = (await server.cli("record", "--agent", "pc", "--system", "--detach")).stdout.trim();
    const [direct] = await Promise.all([imported(t, path), machine.played(2)]);
    await server.cli("stop", id);
    const file = await server.dump(id);
    machine.assertClean();

    const info = await query("info", file);
    const beginning = Number(
      BigInt(/begins (\d+)/.exec(machine.log())[1]) - BigInt(info.origin_ns),
    );
    const live = comparable(await events(file), beginning, ID_SHIFT);
    const expected = comparable(direct.events, 0, 0);
    assert.equal(live.length, expected.length);
    for (const [i, event] of live.entries()) assert.equal(event, expected[i]);
    assert.ok(info.complete && info.counts[plentiful] > 2000 && !info.lost.gaps);
  });
}

test("only the game's events are kept, and its stacks are named", async (t) => {
  if (!needs(t, "wine")) return;
  const { server } = await startReplayAgent(t, replayMachine(t));
  const before = new Set((await server.json("ps", "pc")).map((row) => row.pid));
  const name = `idle-${process.pid}.exe`;
  const program = join(tempDir(t), name);
  writeFileSync(program, readFileSync(windowsBin("framewake-demo")), { mode: 0o755 });
  start(t, underWine([program]));
  const listed = async () =>
    (await server.json("ps", "pc")).find(
      (row) => row.name.startsWith("idle-") && !before.has(row.pid),
    );
  const { pid } = await until("the game", listed);

  const machine = replayMachine(t, { PID: pid });
  const recorder = startLocally(t, machine, ["--pid", pid, "--sample", "2000"]);
  await machine.played(2);
  const { file, info } = await recorder.finish();
  machine.assertClean();
  assert.deepEqual(machine.log().match(/(?<=^interval )\d+/gm), ["5000", "10000"]);
  assert.equal(info.counts.samples, SCENE.turns);
  assert.match(machine.log(), /enable 802ec45a\nstate 802ec45a\n.*disable 802ec45a/s);
  assert.ok(info.counts.zones > 0, "the SDK is recorded beside ETW");
  const taken = await events(file, "--kind", "sample");
  for (const sample of taken) {
    assert.deepEqual([sample.pid, sample.stack], [pid, ["StartTraceW", "ProcessTrace"]]);
  }
  assert.equal(info.counts.switches, 2 * SCENE.turns);
});

test("a module that has changed since it was loaded gives no names", async (t) => {
  if (!needs(t, "wine")) return;
  const flags = ["--system", "--sample", "1000"];
  const { file, info } = await recordScene(t, "rebuilt=1", { flags });
  assert.deepEqual([info.counts.samples, info.counts.frames], [2 * SCENE.turns, SCENE.frames]);
  for (const { name } of await events(file, "--kind", "sample")) {
    assert.match(name, /^etw-replay\.dll\+0x/);
  }
});

test("each kind of loss is counted", async (t) => {
  if (!needs(t, "wine")) return;
  const faults = "lost-events=7 lost-buffers=2 lost-at-stop=3 flood=600 stop-result=234";
  const { file, info } = await recordScene(t, faults);
  const gaps = await events(file, "--kind", "gap");
  const lost = (reason) =>
    gaps.filter((gap) => reason.test(gap.name)).reduce((sum, gap) => sum + gap.value, 0);
  assert.equal(lost(/ETW's buffers were full/), 10);
  assert.equal(gaps.filter((gap) => gap.name === "ETW lost whole buffers: 2").length, 1);
  // 600 events of 60,000 bytes come at once, and the queue holds 32 MiB.
  const dropped = lost(/the agent's queue/);
  assert.ok(dropped >= 41 && dropped <= 43, `${dropped}`);
  assert.equal(info.lost.events, 10 + dropped);
  assert.equal(info.counts.switches, 4 * SCENE.turns);
});

test("a refused logger, privilege or provider costs only its own events", async (t) => {
  if (!needs(t, "wine")) return;
  const flags = ["--system", "--sample", "1000"];
  for (const [faults, loggers, message, hasSwitches, hasFrames] of [
    ["start-kernel=5", 1, /switches and stacks: ETW needs elevation, so run as admin/, false, true],
    [
      "name-taken=1 enable-dxgkrnl=87",
      2,
      /DxgKrnl's events: ETW gave Windows error 87/,
      true,
      true,
    ],
    ["start-graphics=1450", 1, /presents and GPU work: other programs use all/, true, false],
    ["no-privilege=1 enable-dxgkrnl=1450", 2, /stacks: ETW needs.*DxgKrnl's events/s, true, true],
  ]) {
    const { stderr, info } = await recordScene(t, faults, { flags, loggers });
    assert.match(stderr, message);
    assert.equal(info.counts.switches > 0, hasSwitches, faults);
    assert.equal(info.counts.frames > 0, hasFrames, faults);
  }
});

test("without elevation one line says what is missing, and the SDK is recorded", async (t) => {
  if (!needs(t, "wine")) return;
  const machine = replayMachine(t, { FAULTS: "start-kernel=5 start-graphics=5" });
  const game = ["--frames", "5", "--kill", "--", windowsPath(windowsBin("framewake-demo"))];
  const file = join(tempDir(t), "capture.fwc");
  const record = (...flags) =>
    run(machine.command("replay-cli", "record", "-o", windowsPath(file), ...flags, ...game));
  assert.deepEqual((await record()).stderr.match(/cannot record.*/g), [
    "cannot record context switches, presents and GPU work: ETW needs elevation, so run as administrator",
  ]);
  assert.equal((await query("frames", file)).count, 5);
  rmSync(file);
  const quiet = await record("--no-kernel");
  assert.deepEqual([quiet.status, quiet.stderr.match(/ETW/)], [0, null]);
  const doctor = await run(machine.command("replay-cli", "doctor", "--json"));
  const etw = JSON.parse(doctor.stdout).find((source) => source.name === "etw");
  assert.ok(!etw.works && /elevation/.test(etw.cause) && /RunAs/.test(etw.command));
});

test("a killed recording's loggers are stopped, and a live one's are not", async (t) => {
  if (!needs(t, "wine")) return;
  const machine = replayMachine(t);
  writeFileSync(join(machine.directory, "another-profiler"), "");
  const live = startLocally(t, machine);
  await machine.played(2);
  const before = machine.loggers();
  const killed = startLocally(t, machine);
  await machine.played(4);
  await killed.stop("SIGKILL");
  assert.equal(machine.loggers().length, before.length + 2);

  // Wine frees a killed process's handles a moment later.
  await until(machine.log, async () => {
    await run(machine.command("replay-cli", "doctor"));
    return machine.loggers().length === before.length;
  });
  assert.deepEqual(machine.loggers(), before);

  const kernel = before.find((name) => name.includes("kernel"));
  rmSync(join(machine.directory, kernel));
  await live.printed(new RegExp(`another program stopped the ETW logger ${kernel}`));
  assert.ok((await live.finish()).info.counts.frames > 0);
  assert.deepEqual(machine.loggers(), ["another-profiler"]);
  assert.doesNotMatch(machine.log(), /violation/);
});

test("a logger that cannot be read is told of, and stopped", async (t) => {
  if (!needs(t, "wine")) return;
  const machine = replayMachine(t, { FAULTS: "process-trace=1450" });
  const live = startLocally(t, machine);
  await live.printed(/cannot read the ETW logger \S+: Windows error 1450/);
  assert.ok((await live.finish()).info.lost.gaps > 0);
  assert.deepEqual(machine.loggers(), []);
});

test("the self-test lists each call and the kinds of events", async (t) => {
  if (!needs(t, "wine")) return;
  const machine = replayMachine(t);
  const { stdout } = await run(machine.command("replay-cli", "doctor", "--self-test"));
  assert.match(stdout, /framewake-kernel-\d: StartTrace gave 0/);
  assert.match(stdout, /EnableTraceEx2\(DxgKrnl, CAPTURE_STATE\) gave 0/);
  assert.match(stdout, new RegExp(`^3d6fa8d1 +0 +36 +2 +24 +${4 * SCENE.turns}\\s`, "m"));
  machine.assertClean();
});

test("the shipped programs have no test hook, and say that Wine has no ETW", async (t) => {
  if (!needs(t, "wine")) return;
  for (const name of ["framewake", "framewake-agent"]) {
    const bytes = readFileSync(windowsBin(name));
    for (const word of ["etw-replay", "REPLAY_"]) {
      assert.ok(!bytes.includes(word) && !bytes.includes(word, 0, "utf16le"), `${name}: ${word}`);
    }
    const headers = execFileSync("x86_64-w64-mingw32-objdump", ["-p", windowsBin(name)], {
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    const library = headers.split("DLL Name: ").find((part) => part.includes(" StartTraceW"));
    assert.match(library, /^advapi32\.dll/i);
  }
  const file = join(tempDir(t), "capture.fwc");
  const game = ["--frames", "5", "--kill", "--", windowsPath(windowsBin("framewake-demo"))];
  const { stderr } = await runWineOk(["framewake", "record", "-o", windowsPath(file), ...game]);
  assert.equal(stderr.match(/.*ETW.*/g).length, 1);
  assert.match(stderr, /ETW is unavailable under Wine/);
  assert.equal((await query("frames", file)).count, 5);
});
