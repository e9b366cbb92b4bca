import assert from "node:assert/strict";
import { readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  bin,
  framewake,
  needs,
  query,
  record,
  runOk,
  start,
  startAgent,
  startServer,
  tempDir,
  until,
} from "./support/index.js";

const ESCAPE = "\x1b";
const DEMO = [bin("framewake-demo"), "--frames", "0"];

/** 100 frames of 10 ms, but for two in which a zone with a hostile name takes longer. */
function hitchyTrace(t) {
  const events = [];
  let ts = 0;
  for (let frame = 0; frame <= 100; frame++) {
    const dur = { 30: 50_000, 70: 70_000 }[frame] ?? 10_000;
    const zone = { ph: "X", pid: 1, tid: 1, ts };
    events.push(
      { ...zone, name: "Tick", dur },
      { ...zone, name: `Load${ESCAPE}[2J`, dur: dur - 1000 },
    );
    ts += dur;
  }
  const file = join(tempDir(t), "trace.json");
  writeFileSync(file, JSON.stringify(events));
  return [file, "--frames-from", "Tick"];
}

const printed = async (...args) => (await runOk([bin("framewake"), ...args])).stdout;

test("explain and top name a hitch's cause, and keep names safe", async (t) => {
  const trace = hitchyTrace(t);
  const worst = await printed("explain", ...trace);
  assert.match(worst, /^Frame 70 took 70/);
  assert.match(worst, /^ +60\.0 ms {2}\w+ .*Load\\x1b\[2J/m);
  assert.match(await printed("explain", ...trace, "--frame", "30"), /^ +40\.0 ms /m);
  const all = await printed("explain", ...trace, "--all");
  assert.match(all, /^2 hitches\n.*^ +2 +70 +100 ms /ms);
  const top = await printed("top", ...trace);
  assert.match(top, /^Recent hitches\n0:00\.7 +70\.0 ms .*Load.*\n0:00\.3 +50\.0 ms .*Load/m);
  assert.match(top, /^Zone .*\nLoad\\x1b\[2J .*\nTick /m);
  assert.ok(!(worst + all + top).includes(ESCAPE));
});

test("record ends with the worst frame's explanation", async (t) => {
  const { file, stderr } = await record(t, ["--", bin("framewake-demo"), "--frames", "20"]);
  const { text, causes } = await query("explain", file);
  assert.ok(stderr.endsWith(`${`${text} ${causes[0]?.text ?? ""}`.trim()}\n`), stderr);
});

test("top refuses what it cannot watch", async () => {
  for (const [args, status, message] of [
    [[], 2, /give one of/],
    [["--pid", "1", "--name", "game"], 2, /give one of/],
    [["--window", "2m", "run.fwc"], 2, /from 1s to 60s/],
    [["missing.fwc"], 1, /missing\.fwc/],
    [["--", "./missing-game"], 1, /missing-game/],
  ]) {
    const result = await framewake(["top", ...args]);
    assert.equal(result.status, status, result.stderr);
    assert.match(result.stderr, message);
  }
});

/** The inodes of a process's nameless files in `directory`. */
function scratchFiles(pid, directory) {
  const inodes = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    const link = `/proc/${pid}/fd/${fd}`;
    try {
      return readlinkSync(link).startsWith(directory) ? [statSync(link).ino] : [];
    } catch {
      return []; // Closed meanwhile.
    }
  });
  return [...new Set(inodes)];
}

test("top follows a game", { concurrency: true }, async (t) => {
  const local = t.test("here, and drops what is old", async (t) => {
    const TMPDIR = tempDir(t);
    const flags = ["--window", "1s", "--every", "300ms"];
    const top = start(t, [bin("framewake"), "top", ...flags, "--", ...DEMO], { env: { TMPDIR } });
    await top.printed(/frames a second/);
    const [first] = scratchFiles(top.pid, TMPDIR);
    assert.ok(first);
    await top.until("the first file to go", () => !scratchFiles(top.pid, TMPDIR).includes(first));
    top.stdout = "";
    await top.printed(/ 0:(0[5-9]|[1-5]\d)\.\d {2}last 1\.00 s\n[\d.]+ frames a second.*^Zone /ms);
    top.kill("SIGINT");
    await top.succeeded();
    assert.deepEqual(readdirSync(TMPDIR), []);
  });

  const remote = t.test("on a server, to the recording's end", async (t) => {
    const server = await startServer(t);
    const id = await server.record(await startAgent(t, server), start(t, DEMO).pid);
    const top = start(t, [bin("framewake"), "top", id, "--every", "300ms", ...server.flags]);
    await top.printed(/frames a second.*^Zone .*^Thread /ms);
    await server.cli("stop", id);
    assert.match((await top.succeeded()).stdout, / {2}ended\n/);
  });
  await Promise.all([local, remote]);
});

test("top fits a terminal as it is resized, and gives it back", async (t) => {
  if (!needs(t, "tmux")) return;
  const cwd = tempDir(t);
  const env = { SHELL: "/bin/sh", LC_ALL: "C.UTF-8" };
  const command = ["tmux", "-S", join(cwd, "socket"), "-f", "/dev/null"];
  const tmux = async (...args) => (await runOk([...command, ...args], { cwd, env })).stdout;
  const shows = (pattern) =>
    until(`${pattern}`, async () => pattern.test(await tmux("capture-pane", "-p")));
  const game = start(t, DEMO);
  const top = `sh -c 'echo $$ >pid; exec ${bin("framewake")} top --every 200ms --pid ${game.pid}'`;
  const script = `stty -g >before; while ${top}; stty -g >after; echo back; read line; do clear; done`;
  const kill = (signal) => process.kill(Number(readFileSync(join(cwd, "pid"), "utf8")), signal);
  await tmux("new-session", "-d", "-x", "100", "-y", "30", `ulimit -c 0; ${script}`);
  try {
    await shows(/^framewake-demo.*█.*^Zone .*^q quits/ms);
    await tmux("resize-window", "-x", "50", "-y", "16");
    await shows(/^framewake-demo.*\n(.*\n){14}q quits/);
    const endings = [() => tmux("send-keys", "q"), () => kill("SIGTERM"), () => kill("SIGQUIT")];
    for (const end of endings) {
      if (end !== endings[0]) await tmux("send-keys", "Enter");
      await shows(/^Zone .*^q quits/ms);
      await end();
      await shows(/^back$/m);
      assert.equal(await tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n");
      assert.deepEqual(readFileSync(join(cwd, "after")), readFileSync(join(cwd, "before")));
    }
  } finally {
    await tmux("kill-server");
  }
});
