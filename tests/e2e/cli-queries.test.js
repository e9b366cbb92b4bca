import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import {
  bin,
  events,
  framewake,
  needs,
  query,
  record,
  run,
  runOk,
  tempDir,
} from "./support/index.js";

const ESCAPE = "\x1b";

async function onTerminal(columns, line, env) {
  const command = `stty cols ${columns}; '${bin("framewake")}' ${line}`;
  const options = { env: { TERM: "xterm", NO_COLOR: "", ...env } };
  return (await runOk(["script", "-qec", command, "/dev/null"], options)).stdout;
}

test("a capture, for people", async (t) => {
  const input = "frames 300\n";
  const { file } = await record(t, ["--no-kernel", "--", bin("counted")], { input });
  const shown = async (command, ...flags) =>
    (await runOk([bin("framewake"), command, file, ...flags])).stdout;

  await t.test("each query has its figures, with units and no colour", async () => {
    assert.match(await shown("info"), /^ +3,900 {2}zones$/m);
    assert.match(await shown("stats"), /^Job +2,400 +[\d.]+ [num]?s .* counted\.c:\d+$/m);
    assert.match(await shown("threads"), /^Worker 1 +\d+ +counted +\d+ +1,200\b/m);
    assert.match(await shown("board"), /^Update +.*counted\.c:\d+$/m);
    assert.match(await shown("events", "--name", "Update"), /zone +Main +Update {2}frame=299$/m);
    const frames = await shown("frames");
    assert.match(frames, /^Frames +300 in Main.*Frame times.*Worst frames/s);
    assert.ok(!frames.includes(ESCAPE));
  });

  await t.test("--list has the frames of --json", async () => {
    const lines = (await shown("frames", "--list")).trimEnd().split("\n").slice(1);
    const listed = lines.map((line) => [Number.parseInt(line, 10), line.includes("hitch")]);
    const { frames } = await query("frames", file);
    const expected = frames.map((frame) => [frame.index, frame.hitch]);
    assert.deepEqual(listed, expected);
  });

  await t.test("a terminal gets colour, and a table that fits", async (t) => {
    if (!needs(t, "script")) return;
    assert.ok((await onTerminal(80, `stats ${file}`)).includes(`${ESCAPE}[1m`));
    const narrow = await onTerminal(50, `stats ${file} 2>/dev/null`, { NO_COLOR: "1" });
    assert.match(narrow, /^Job +2,400/m);
    for (const line of narrow.split("\r\n")) assert.ok(line.length <= 50, line);
  });

  await t.test("an empty result says what to do", async () => {
    const { status, stdout, stderr } = await framewake(["stats", file, "--name", "absent"]);
    assert.deepEqual([status, stdout], [0, ""]);
    assert.match(stderr, /nothing matches.*--name/);
  });

  await t.test("a closed pipe is quiet, and a full disk is not", async () => {
    const inShell = (tail) =>
      run(["bash", "-o", "pipefail", "-c", `"$0" events "$1" ${tail}`, bin("framewake"), file]);
    for (const tail of ["| head -1", "--json | head -1"]) {
      const { status, stderr } = await inShell(tail);
      assert.deepEqual([status, stderr], [0, ""]);
    }
    const { status, stderr } = await inShell(">/dev/full");
    assert.equal(status, 1);
    assert.match(stderr, /No space left/);
  });

  await t.test("a cut file warns beside its JSON", async () => {
    const cut = join(dirname(file), "cut.fwc");
    const bytes = readFileSync(file);
    writeFileSync(cut, bytes.subarray(0, bytes.length >> 1));
    const { stdout, stderr } = await framewake(["info", cut, "--json"]);
    assert.equal(JSON.parse(stdout).complete, false);
    assert.match(stderr, /warning/);
  });
});

test("a trace without interrupt flags blames no thread for a wake-up", async (t) => {
  const file = join(tempDir(t), "trace.txt");
  const lines = [
    "# tracer: nop",
    "bystander-50 [000] 1.000000: sched_waking: comm=game pid=51 prio=120 target_cpu=000",
    "bystander-50 [000] 1.000010: sched_switch: bystander:50 [120] S ==> game:51 [120]",
  ];
  writeFileSync(file, `${lines.join("\n")}\n`);
  const [game] = await query("threads", file, "--thread", "game");
  assert.deepEqual(game.woken_by, [{ kind: "unknown", count: 1, wait_ns: 10000 }]);
  const [wakeup] = await events(file);
  assert.deepEqual([wakeup.tags.by_tid, wakeup.tags.unsure], [50, true]);
});

test("a process's name does not reach the terminal raw", async (t) => {
  const rename = 'printf "a\\033[2Jb" >/proc/$$/comm; sleep 0.5; :';
  const { file, stderr } = await record(t, ["--no-kernel", "--", "sh", "-c", rename]);
  const { stdout } = await framewake(["threads", file]);
  assert.ok(stdout.includes("a\\x1b[2Jb"), stdout);
  assert.ok(!(stdout + stderr).includes(ESCAPE));
});
