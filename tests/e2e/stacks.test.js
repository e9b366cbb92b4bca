// Sampled call stacks, their names, and context switches without root.
import assert from "node:assert/strict";
import {
  chmodSync,
  copyFileSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import {
  copyForAll,
  drive,
  events,
  framewake,
  NOBODY,
  needs,
  nobodyRecords,
  query,
  REAL_GAMES,
  record,
  releaseBin,
  runOk,
  start,
  startAgent,
  startRealGame,
  startRecording,
  startServer,
  tempDir,
  until,
} from "./support/index.js";

const SAMPLE = ["--sample", 1000];
const PLANTED = "physics::planted(int)";
const program = releaseBin("stripped");
const library = releaseBin("stripped-library.so");

const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const rowOf = (rows, name) => rows.find((row) => row.function === name) ?? { self: 0, total: 0 };
const folded = (file, ...flags) => query("samples", file, "--folded", ...flags);

/** The game and its library, where an ordinary user can run them. */
function publicGame(t) {
  const game = copyForAll(t, program);
  copyFileSync(library, join(dirname(game), "stripped-library.so"));
  return game;
}

function unwindersOf({ pid }) {
  const read = (path) => {
    try {
      return readFileSync(`/proc/${path}`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync(`/proc/${pid}/task`)
    .flatMap((tid) => read(`${pid}/task/${tid}/children`).split(" ").filter(Boolean))
    .filter((child) => read(`${child}/comm`) === "fw-unwinder\n");
}

function hasEnded(pid) {
  try {
    return /^State:\tZ/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return true;
  }
}

/** Returns once the game is being sampled. */
async function sample(t, game, flags = [], options = {}) {
  const recorder = startRecording(t, [...SAMPLE, "--pid", game.pid, ...flags], options);
  await recorder.until("an unwinder", async () => {
    await game.do("frames 2");
    return unwindersOf(recorder).length;
  });
  return recorder;
}

test("a stripped game's planted function is the top sample, given its symbols", async (t) => {
  if (!needs(t, "perf for users", "objcopy")) return;
  const directory = tempDir(t);
  const [game, symbols, named] = ["game", "symbols", "named.fwc"].map((n) => join(directory, n));
  mkdirSync(join(symbols, "by build"), { recursive: true });
  await runOk(["objcopy", "--strip-all", program, game]);
  await runOk(["objcopy", "--only-keep-debug", program, join(symbols, "by build", "any name")]);
  copyFileSync(game, join(symbols, "game"));
  const { file } = await record(t, [...SAMPLE, "--", game], { input: "frames 60\n" });
  rmSync(game);

  const [unnamed] = await query("samples", file);
  assert.match(unnamed.function, /^game\+0x[0-9a-f]+$/);
  assert.match(unnamed.build_id, /^[0-9a-f]{16,}$/);
  assert.ok(unnamed.self_percent > 70, JSON.stringify(unnamed));
  assert.match((await framewake(["samples", file])).stderr, /--symbols DIR names/);

  const rows = await query("samples", file, "--symbols", symbols);
  assert.deepEqual(rows[0], { ...unnamed, function: PLANTED });
  const lines = (await framewake(["samples", file, "--folded", "--symbols", symbols])).stdout;
  assert.match(lines, /^_start;.*;main;(.*;)?run_frame;physics::planted\(int\) \d+\n/);

  assert.equal((await framewake(["convert", file, "--symbols", symbols, "-o", named])).status, 0);
  assert.deepEqual(await query("samples", named), rows);
  for (const command of ["threads", "frames"]) {
    assert.deepEqual(await query(command, named), await query(command, file));
  }
  const withoutSize = async (path) => ({ ...(await query("info", path)), bytes: 0 });
  assert.deepEqual(await withoutSize(named), await withoutSize(file));

  const other = await framewake(["samples", file, "--symbols", library]);
  assert.match(other.stderr, new RegExp(`no file in .* game \\(${unnamed.build_id}\\)`));
  assert.doesNotMatch(other.stdout, /late_library_work/);
  const missing = await framewake(["samples", file, "--symbols", join(directory, "none")]);
  assert.deepEqual([missing.status, missing.stdout], [1, ""]);
  assert.match(missing.stderr, /cannot read symbols from .*none: No such file/);
});

test("a session is named from this machine's symbols, never from the server's", async (t) => {
  if (!needs(t, "perf for users", "objcopy")) return;
  const path = join(tempDir(t), "game");
  await runOk(["objcopy", "--strip-all", program, path]);
  const game = await drive(start(t, [path]));
  const server = await startServer(t);
  const id = await server.record(await startAgent(t, server), game.pid, ...SAMPLE);
  const top = async (...flags) => (await query("samples", id, ...server.flags, ...flags))[0];
  await until("samples", async () => {
    await game.do("frames 20");
    return (await top())?.self > 50;
  });
  assert.equal((await top("--symbols", program)).function, PLANTED);
  await server.cli("stop", id);
  assert.match((await top()).function, /^game\+0x/);
  const refused = await server.api("GET", `sessions/${id}/samples?symbols=${program}`);
  assert.equal(refused.status, 400);
});

for (const who of ["root", "its user"]) {
  test(`${who} follows threads and libraries, and cuts stacks that go wrong`, async (t) => {
    if (!needs(t, "root", "perf for users")) return;
    const game = await drive(start(t, [publicGame(t)], NOBODY));
    const recorder = await sample(t, game, [], who === "root" ? {} : nobodyRecords(t));
    const status = readFileSync(`/proc/${unwindersOf(recorder)[0]}/status`, "utf8");
    assert.match(status, /^Uid:(\t65534){4}\nGid:(\t65534){4}$/m);
    await recorder.until("frames", async () => {
      await game.do("frames 10");
      return /frames are calls/.test(recorder.stderr);
    });
    await game.do("hitch 150", "frames 2", "thread 60", "library 60", "wild 60", "deep 60");
    const file = await recorder.finish();

    const stacks = await folded(file);
    const expect = (pattern, ms) => {
      const count = sum(
        stacks.filter((row) => pattern.test(row.stack)),
        "self",
      );
      // The clock also runs while a virtual machine's host has the CPU.
      assert.ok(count > ms * 0.7 && count < ms * 1.8, `${count} samples of ${pattern}`);
    };
    expect(/^_start;.*;main;(.*;)?run_frame;load_level/, 150);
    expect(/^[^[].*;worker_job/, 60);
    expect(/^_start;.*;main;(.*;)?late_library_work/, 60);
    expect(/^\[incomplete\];wild;under_wild/, 60);
    expect(/^\[incomplete\](;deep){12,}/, 60);
    const wild = await events(file, "--kind", "sample", "--name", "under_wild");
    assert.deepEqual([wild[0].stack, wild[0].incomplete], [["under_wild", "wild"], true]);

    const worker = await query("samples", file, "--thread", "Worker");
    assert.deepEqual([worker[0].function, rowOf(worker, "main").total], ["worker_job", 0]);
    const { frames } = await query("frames", file);
    const [hitch] = await events(file, "--kind", "sample", "--name", "load_level", "--limit", 1);
    const { index } = frames.findLast((frame) => frame.start_ns <= hitch.start_ns);
    const inFrame = await query("samples", file, "--frame", index);
    assert.deepEqual([inFrame[0].function, rowOf(inFrame, PLANTED).total], ["load_level", 0]);
    if (who !== "root") assert.match(recorder.stderr, /no permission .*threads that block/);
  });
}

test("root sees where a thread waits and for how long, but not where it was preempted", async (t) => {
  if (!needs(t, "root", "perf for users", "taskset")) return;
  const oneCpu = ["taskset", "-c", 0];
  const game = await drive(start(t, [...oneCpu, program]));
  const rival = await drive(start(t, [...oneCpu, program]));
  const recorder = await sample(t, game);
  await Promise.all([game.do("hitch 100"), rival.do("hitch 100")]);
  await game.do("nap 1300");
  const file = await recorder.finish();
  const waits = await folded(file, "--blocked");
  const nap = waits.find((row) => /;main;(?!.*run_frame).*rest;usleep/.test(row.stack));
  assert.ok(nap.self === 2 && nap.self_ns >= 1.29e9 && nap.self_ns < 2e9, JSON.stringify(nap));
  assert.ok(!waits.some((row) => /load_level/.test(row.stack)));
  assert.ok(rowOf(await query("samples", file), "rest").total < 20);
});

test("a launcher's game is unwound in a mount and pid namespace of its own", async (t) => {
  if (!needs(t, "root", "perf for users", "pid namespaces")) return;
  const hidden = tempDir(t);
  const script = 'mount -t tmpfs none "$0" && cp "$1" "$2" "$0" && "$0"/stripped; true';
  const command = ["unshare", "-mpf", "sh", "-c", script, hidden, program, library];
  const recorder = await drive(
    startRecording(t, [...SAMPLE, "--", ...command.map(String)], { input: undefined }),
  );
  await recorder.until("its functions", async () => {
    await recorder.do("frames 10", "library 40");
    const stacks = (await folded(recorder.file)).map((row) => row.stack).join("\n");
    return /^_start;.*planted/m.test(stacks) && /^_start;.*late_library_work/m.test(stacks);
  });
  recorder.child.stdin.end();
  await recorder.succeeded();
  assert.deepEqual(readdirSync(hidden), []);
});

test("files that were replaced since the game loaded them still give its own names", async (t) => {
  if (!needs(t, "root", "perf for users")) return;
  const path = publicGame(t);
  const game = await drive(start(t, [path], NOBODY));
  await game.do("library 1");
  for (const file of [path, join(dirname(path), "stripped-library.so")]) {
    rmSync(file);
    copyFileSync(releaseBin("presenter"), file);
    chmodSync(file, 0o755);
  }
  for (const options of [{}, nobodyRecords(t)]) {
    const recorder = await sample(t, game, [], options);
    await game.do("frames 10", "library 40");
    const rows = await query("samples", await recorder.finish());
    assert.equal(rowOf(rows, PLANTED).module, "stripped");
    assert.equal(rowOf(rows, "late_library_work").self > 0, !options.uid);
  }
});

test("a library that only root may read gives no names, by any path", async (t) => {
  if (!needs(t, "root", "perf for users")) return;
  const path = publicGame(t);
  const game = await drive(start(t, [path], NOBODY));
  await game.do("library 1");
  const [library, secret] = ["stripped-library.so", "secret"].map((name) =>
    join(dirname(path), name),
  );
  linkSync(library, secret);
  chmodSync(secret, 0o600);
  rmSync(library);
  for (const name of [library, `${library} (deleted)`]) symlinkSync(secret, name);
  const recorder = await sample(t, game);
  await game.do("frames 10", "library 40");
  const rows = await query("samples", await recorder.finish());
  assert.equal(rowOf(rows, PLANTED).module, "stripped");
  assert.ok(rows.some((row) => row.module === "stripped-library.so"));
  assert.ok(!rows.some((row) => row.function === "late_library_work"));
});

test("--system samples programs that nobody named", async (t) => {
  if (!needs(t, "root", "perf for users")) return;
  const game = await drive(start(t, [publicGame(t)], NOBODY));
  const recorder = startRecording(t, ["--system", "--sample", 200]);
  await recorder.until("an unwinder", () => unwindersOf(recorder).length);
  await game.do("hitch 200");
  const [top] = await folded(await recorder.finish(), "--thread", game.pid);
  assert.match(top.stack, /^_start;.*;load_level$/);
});

test("a killed unwinder is replaced, and a stalled agent counts what it lost", async (t) => {
  if (!needs(t, "perf for users", "taskset")) return;
  // Each CPU has a buffer, and two of them would hold the whole hitch.
  const game = await drive(start(t, ["taskset", "-c", 0, program]));
  const recorder = await sample(t, game, ["--no-kernel"]);
  const [first] = unwindersOf(recorder);
  process.kill(Number(first), "SIGKILL");
  await recorder.printed(/warning: the unwinder of call stacks ended early/);
  recorder.kill("SIGSTOP");
  await game.do("hitch 800");
  recorder.kill("SIGCONT");
  await recorder.until("the count", async () => {
    await game.do("library 20");
    const gaps = await events(recorder.file, "--kind", "gap");
    return gaps.some((gap) => /stack samples was full/.test(gap.name));
  });
  const file = await recorder.finish();
  const kept = rowOf(await query("samples", file), "load_level").total;
  const { lost } = await query("info", file);
  assert.ok(kept > 0 && kept + lost.events > 700, `${kept} kept, ${lost.events} lost`);
});

test("samples tells a filter that matches nothing from a capture that has nothing", async (t) => {
  if (!needs(t, "perf for users")) return;
  const flags = [...SAMPLE, "--no-kernel", "--", program];
  const { file } = await record(t, flags, { input: "frames 20\n" });
  const whyEmpty = async (...flags) => (await framewake(["samples", file, ...flags])).stderr;
  assert.match(await whyEmpty("--name", "absent"), /no sample matches/);
  assert.match(await whyEmpty("--name", "main", "--blocked"), /no stacks of waits/);
});

test("an ordinary user gets their game's context switches from perf", async (t) => {
  if (!needs(t, "root", "perf for users")) return;
  const options = { ...nobodyRecords(t), input: "frames 50\nthread 40\nnap 200\n" };
  const { file, stderr } = await record(t, ["--", publicGame(t)], options);
  assert.doesNotMatch(stderr, /context switches/);
  const threads = await query("threads", file);
  assert.deepEqual(threads.map((thread) => thread.name).sort(), ["Worker", "stripped"]);
  const [main, worker] = threads.sort((a, b) => a.start_ns - b.start_ns);
  assert.ok(main.running_ns >= 190e6 && main.sleeping_ns >= 330e6, JSON.stringify(main));
  assert.ok(worker.cpu_ns >= 38e6 && worker.end_ns, JSON.stringify(worker));
  const switches = await events(file, "--kind", "switch");
  const leaves = (thread, state) =>
    switches.filter(({ tags }) => tags.prev_tid === thread.tid && tags.prev_state === state);
  assert.ok(switches.every(({ track }) => /^CPU \d+$/.test(track)));
  assert.ok(leaves(main, "sleeping").length >= 45);
  assert.equal(leaves(worker, "dead").length, 1);
});

for (const name of REAL_GAMES) {
  test(`${name} gives stacks to root and to its user, and outlives a killed agent`, async (t) => {
    if (!needs(t, name, "Xvfb", "root", "perf for users")) return;
    const game = await startRealGame(t, name);
    const mainThread = ["--top-down", "--thread", game.pid];
    const killed = startRecording(t, [...SAMPLE, "--no-kernel", "--pid", game.pid]);
    const [unwinder] = await killed.until("an unwinder", () => {
      const found = unwindersOf(killed);
      return found.length && found;
    });
    await killed.stop("SIGKILL");
    await until("its unwinder to end", () => hasEnded(unwinder));
    for (const options of [{}, nobodyRecords(t)]) {
      const recorder = startRecording(t, [...SAMPLE, "--pid", game.pid], options);
      await recorder.printed(/frames are calls/);
      await recorder.until("samples", async () => {
        const roots = await query("samples", recorder.file, ...mainThread, "--limit", 1);
        return roots[0]?.total >= 30;
      });
      const file = await recorder.finish();
      const tree = await query("samples", file, ...mainThread);
      // Mesa's generated code has no tables, and some of it runs on the main thread.
      assert.match(tree[0].module, new RegExp(name));
      assert.ok(tree[0].total_percent > 60, JSON.stringify(tree[0]));
      assert.match(tree[1].function, /^__libc_start_main/);
      const modules = new Set(tree.map((row) => row.module));
      assert.match([...modules].join(), /libvulkan_lvp|swrast|libgallium|libSDL2/);
      const waits = await query("samples", file, "--blocked");
      assert.equal(waits.length > 0, !options.uid);
    }
    assert.equal(game.exit, null);
  });
}
