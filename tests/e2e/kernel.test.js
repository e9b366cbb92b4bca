// Context switches, wake-ups and CPU time, and recording with and without privilege.
import assert from "node:assert/strict";
import { chmodSync, copyFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertCounted,
  bin,
  events,
  framewake,
  NOBODY,
  needs,
  perfIsOpenToUsers,
  query,
  record,
  releaseBin,
  runOk,
  skip,
  startCounted,
  startRecording,
  tempDir,
} from "./support/index.js";

// A sanitized game has one thread more, which looks for leaks at its exit.
const scenes = releaseBin("scenes");
const pingPong = [scenes, "ping-pong", 100];

/** Options for the CLI, and a game, where an ordinary user can reach them. */
function publicCopies(t) {
  const directory = tempDir(t);
  chmodSync(directory, 0o777);
  const [program, game] = ["framewake", "counted"].map((name) => {
    copyFileSync(bin(name), join(directory, name));
    return join(directory, name);
  });
  return { options: { program, directory, cwd: directory }, game };
}

async function instancesOf(recorder) {
  const list = 'cd "$0"/instances || { mount -t tracefs none "$0" && cd "$0"/instances; } && ls';
  const { stdout } = await runOk(["unshare", "-m", "sh", "-c", list, "/sys/kernel/tracing"]);
  return stdout.split("\n").filter((name) => name.startsWith(`framewake-${recorder.pid}-`));
}

// Switches also count the time that interrupts, or a virtual machine's host, took meanwhile. Some
// kernels trace no switch away from certain tasks, and the run after one of those is unknown time.
function assertMainRan(main, ns) {
  assert.ok(ns > 0 && ns + (main.unknown_ns ?? 0) >= 280e6 && ns < 600e6, JSON.stringify(main));
}

function assertCpuTime(threads) {
  const [main, answerer] = ["Main", "Answerer"].map((name) =>
    threads.find((thread) => thread.name === name),
  );
  assertMainRan(main, main.cpu_ns);
  assert.ok(answerer.cpu_ns < 100e6, JSON.stringify(answerer));
}

test("switches and wake-ups say who ran and who woke whom, on the zones' clock", async (t) => {
  if (!needs(t, "tracefs")) return;
  const { file } = await record(t, ["--", ...pingPong]);
  const threads = await query("threads", file);
  assert.deepEqual(threads.map((thread) => thread.name).sort(), ["Answerer", "Main"]);
  assertCpuTime(threads);
  const tidOf = (name) => threads.find((thread) => thread.name === name).tid;
  const [main, answerer] = [tidOf("Main"), tidOf("Answerer")];

  const all = await events(file);
  const pings = all.filter((event) => event.name === "Ping");
  const pingsWith = (wanted) => {
    const times = all.filter(wanted).map((event) => event.start_ns);
    const holds = (zone, ns) => ns >= zone.start_ns && ns <= zone.start_ns + zone.duration_ns;
    return pings.filter((zone) => times.some((ns) => holds(zone, ns))).length;
  };
  assert.equal(pings.length, 100);
  assert.ok(pingsWith((e) => e.kind === "switch" && e.tags.prev_tid === main) >= 95);
  assert.ok(pingsWith((e) => e.kind === "wakeup" && e.tid === main && e.tags.interrupt) >= 90);
  const byMain = (e) => e.kind === "wakeup" && e.tid === answerer && e.tags.by_tid === main;
  assert.ok(pingsWith(byMain) >= 50, `${pingsWith(byMain)}`);
  assert.equal((await query("info", file)).lost.events, 0);
});

test("threads says what each thread waited for, and who woke it", async (t) => {
  if (!needs(t, "tracefs")) return;
  const { file } = await record(t, ["--", ...pingPong]);
  const threads = await query("threads", file);
  const [main, answerer] = ["Main", "Answerer"].map((name) =>
    threads.find((row) => row.name === name),
  );
  const wakeups = (thread, wanted) => thread.woken_by.find(wanted)?.count ?? 0;
  assert.ok(wakeups(main, (by) => by.kind === "interrupt") >= 90, JSON.stringify(main));
  assert.ok(wakeups(answerer, (by) => by.tid === main.tid) >= 50, JSON.stringify(answerer));
  assertMainRan(main, main.running_ns);
  assert.ok(answerer.sleeping_ns > answerer.running_ns && answerer.waiting_ns > 0);

  const { stdout } = await framewake(["threads", file, "--thread", "Answerer"]);
  assert.match(
    stdout,
    /^Thread +Tid +Running +CPU wait +Sleeping +I\/O .*\nAnswerer .*% Main \(\d+\)$/m,
  );
  assert.match(stdout, /^Answerer \(\d+\) was woken by\n.*\nMain +\d+ +scenes +\d+/m);
});

test("--no-kernel has no switches, and still has CPU time", async (t) => {
  const { file } = await record(t, ["--no-kernel", "--", ...pingPong]);
  assert.equal((await query("info", file)).counts.switches, 0);
  const threads = await query("threads", file);
  assertCpuTime(threads);
  assert.equal(threads[0].sleeping_ns, null);
  assert.match((await framewake(["threads", file])).stdout, /Scheduling is not known/);
});

test("short threads are the same threads to the kernel and to the SDK", async (t) => {
  if (!needs(t, "tracefs")) return;
  const { file } = await record(t, ["--", scenes, "threads", 500]);
  const threads = await query("threads", file);
  assert.equal(threads.length, 501);
  const isWhole = (thread) => thread.zones === 1 && thread.cpu_ns > 0;
  assert.deepEqual(
    threads.filter((thread) => thread.tid !== thread.pid && !isWhole(thread)),
    [],
  );
});

test("a killed recorder's instance is removed by the next, and a live one's is not", async (t) => {
  if (!needs(t, "tracefs")) return;
  const recordOne = async () => {
    const game = await startCounted(t);
    const recorder = startRecording(t, ["--pid", game.pid]);
    await game.do("active");
    assert.equal((await instancesOf(recorder)).length, 2);
    return { game, recorder };
  };
  const live = await recordOne();
  const killed = await recordOne();
  await killed.recorder.stop("SIGKILL");
  const next = await recordOne();
  assert.deepEqual(await instancesOf(killed.recorder), []);

  for (const { game, recorder } of [live, next]) {
    await game.do("frames 20 1000");
    await assertCounted(await recorder.finish(), { frames: 20 });
    assert.ok((await query("info", recorder.file)).counts.switches >= 40);
    assert.deepEqual(await instancesOf(recorder), []);
  }
});

test("an ordinary user gets the zones, and one line on what is missing", async (t) => {
  if (!needs(t, "root", "tracefs")) return;
  const { options, game } = publicCopies(t);
  const input = "frames 10\n";
  const { file, stderr } = await record(t, ["--", game], { ...options, ...NOBODY, input });
  const lines = stderr.split("\n").filter((line) => /permission|sudo|cannot/.test(line));
  assert.equal(lines.length, 1, stderr);
  assert.match(lines[0], /no permission to record wake-ups.*sudo/);
  await assertCounted(file, { frames: 10 });
});

test("an ordinary user is told how long threads slept, and what is not known", async (t) => {
  if (!needs(t, "root")) return;
  if (!perfIsOpenToUsers()) return skip(t, "needs perf_event_paranoid of 2 or less");
  const { options } = publicCopies(t);
  const { file } = await record(t, ["--", "sleep", "0.3"], { ...options, ...NOBODY });
  const [thread] = await query("threads", file);
  assert.ok(thread.sleeping_ns >= 250e6, `${thread.sleeping_ns}`);
  assert.deepEqual([thread.waiting_ns, thread.io_ns, thread.woken_by], [null, null, null]);
  assert.match((await framewake(["threads", file])).stdout, /Preempted.*has no wake-ups/s);
});

test("an ordinary user who records another's game is told all of it in one line", async (t) => {
  if (!needs(t, "root", "tracefs")) return;
  const { pid } = await startCounted(t);
  const options = { ...publicCopies(t).options, ...NOBODY };
  const { file, stderr } = await record(t, ["--duration", "300ms", "--pid", pid], options);
  const lines = stderr.split("\n").filter((line) => /permission/.test(line));
  assert.equal(lines.length, 1, stderr);
  assert.match(lines[0], /wake-ups.*the SDK's zones.*present calls.*context switches.*sudo/);
  assert.equal((await query("threads", file)).length, 3);
});

test("under sudo the game runs as the caller, who owns the file", async (t) => {
  if (!needs(t, "root")) return;
  const { options, game } = publicCopies(t);
  const env = { SUDO_UID: NOBODY.uid, SUDO_GID: NOBODY.gid };
  const command = ["sh", "-c", 'id -u; id -G; exec "$0"', game];
  const { file, stdout } = await record(t, ["--no-kernel", "--", ...command], {
    ...options,
    env,
    input: "frames 10\n",
  });
  assert.equal(stdout, "65534\n65534\nready\nok\n");
  assert.deepEqual([statSync(file).uid, statSync(file).gid], [NOBODY.uid, NOBODY.gid]);
  await assertCounted(file, { frames: 10 });
});
