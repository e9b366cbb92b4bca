// framewake.exe under Wine, beside the Linux programs: the same commands give the same results.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import {
  assertCounted,
  attach,
  bin,
  needs,
  query,
  root,
  runOk,
  runWine,
  runWineOk,
  startAgent,
  startCounted,
  startServer,
  startWine,
  tempDir,
  underWine,
  windowsBin,
  windowsPath,
} from "./support/index.js";

// In the locale that Wine gets.
const onLinux = (args, options) =>
  runOk(["env", "LC_ALL=C.UTF-8", bin("framewake"), ...args], options);
const onWindows = (args, options) => runWineOk(["framewake", ...args], options);
const seed = (name) => readFileSync(join(root, "tests/fuzz/seeds/ftrace_text", name), "utf8");

async function refusal(args, options) {
  const { status, stderr } = await runWine(["framewake", ...args], options);
  assert.equal(status, 1, stderr);
  return stderr;
}

async function assertSame(args, options) {
  const [linux, windows] = await Promise.all([onLinux(args, options), onWindows(args, options)]);
  assert.ok(linux.stdout.length > 20, `${args} printed ${linux.stdout}`);
  assert.equal(windows.stdout, linux.stdout, args.join(" "));
}

async function recordOnLinux(t) {
  const game = await startCounted(t);
  const recorder = await attach(t, game);
  await game.do("frames 50");
  return recorder.finish();
}

const serveOnWindows = (t, options) =>
  startServer(t, { ...options, command: underWine(["framewake"]) });

test("queries print the same bytes as on Linux", async (t) => {
  if (!needs(t, "wine")) return;
  const cwd = tempDir(t);
  await onLinux(["convert", await recordOnLinux(t), "-o", "game.fwc"], { cwd });
  for (const command of ["info", "stats", "frames", "events"]) {
    await assertSame([command, "game.fwc"], { cwd });
    await assertSame([command, "game.fwc", "--json"], { cwd });
  }
  await assertSame(["stats", "game.fwc", "--csv"], { cwd });
  for (const [command, name] of [
    ["threads", "scheduler"],
    ["gpu", "gpu"],
    ["events", "markers"],
  ]) {
    writeFileSync(join(cwd, name), seed(name));
    await assertSame([command, name, "--json"], { cwd });
  }
});

test("text imports from UTF-16, gzip and a path that is not ASCII", async (t) => {
  if (!needs(t, "wine")) return;
  const dir = join(tempDir(t), "Zoë の 🎮");
  mkdirSync(dir);
  const text = seed("markers").replaceAll("\n", "\r\n");
  const wide = Buffer.from(`\ufeff${text}`, "utf16le");
  const files = { "é.txt": wide, "big.txt": Buffer.from(wide).swap16(), "ж.gz": gzipSync(text) };
  writeFileSync(join(dir, "clean.txt"), seed("markers"));
  const { stdout: expected } = await onLinux(["events", join(dir, "clean.txt"), "--json"]);
  for (const [name, bytes] of Object.entries(files)) {
    writeFileSync(join(dir, name), bytes);
    const output = join(dir, `${name}.fwc`);
    await onWindows(["convert", windowsPath(join(dir, name)), "-o", windowsPath(output)]);
    assert.equal((await onLinux(["events", output, "--json"])).stdout, expected, name);
  }
  const again = ["convert", "é.txt", "-o", "ж.gz.fwc"];
  assert.match(await refusal(again, { cwd: dir }), /ж\.gz\.fwc already exists/);
  await onWindows([...again, "--force"], { cwd: dir });
  assert.equal(readdirSync(dir).length, 7);
});

test("what cannot be read or written is refused with its cause", async (t) => {
  if (!needs(t, "wine")) return;
  const cwd = tempDir(t);
  writeFileSync(join(cwd, "trace.dat"), "\x17\x08\x44tracing6\0");
  writeFileSync(join(cwd, "trace.txt"), seed("markers"));
  for (const [args, cause] of [
    [["info", "trace.dat"], /libtraceevent, which Windows lacks/],
    [["samples", "trace.txt", "--symbols", "."], /libdw, which Windows lacks/],
    [["info", "gone\\capture"], /gone\\capture: No such file/],
    [["info", "."], /Is a directory/],
    [["convert", "trace.txt", "-o", "gone\\a.fwc"], /cannot write in gone\\: No such file/],
  ]) {
    assert.match(await refusal(args, { cwd }), cause);
  }
  assert.deepEqual(readdirSync(cwd), ["trace.dat", "trace.txt"]);
});

test("it serves a Linux agent and client, also after it was killed", async (t) => {
  if (!needs(t, "wine")) return;
  const server = await serveOnWindows(t, { data: join(tempDir(t), "données") });
  const agent = await startAgent(t, server);
  const game = await startCounted(t);
  const id = await server.record(agent, game.pid, "--no-kernel");
  await game.do("active", "frames 100");
  await server.row(id, (row) => row.frames > 0);
  const { port } = server;
  await server.kill();
  await game.do("frames 100");
  await server.start();
  assert.equal(server.port, port);
  await server.row(id, (row) => row.state === "recording");
  await server.cli("stop", id);
  const file = await server.dump(id);
  await assertCounted(file, { frames: 200 });

  const client = ["--server", windowsPath(server.clientAddress)];
  const stats = await onWindows(["stats", id, "--json", ...client]);
  assert.deepEqual(JSON.parse(stats.stdout), await query("stats", file));
  await assertSame(["ls", ...server.flags]);
  const saved = join(tempDir(t), "saved.fwc");
  await onWindows(["dump", id, "-o", windowsPath(saved), ...client]);
  assert.deepEqual(readFileSync(saved), readFileSync(file));
  const piped = join(tempDir(t), "piped.fwc");
  const dump = underWine(["framewake", "dump", id, "-o", "-", ...client]);
  await runOk(["sh", "-c", '"$@" | cat >"$0"', piped, ...dump]);
  assert.deepEqual(readFileSync(piped), readFileSync(file));

  // Wine turns an access list into a mode, in which the group has the owner's rights.
  assert.equal(statSync(saved).mode & 0o004, 0o004 & ~process.umask());
  for (const name of [".", "client.token", "client.address", "identity.pem"]) {
    assert.equal(statSync(join(server.data, name)).mode & 0o007, 0, name);
  }
  await server.cli("rm", id);
  assert.deepEqual(await server.json("ls"), []);
  server.process.kill("SIGINT");
  assert.match((await server.process.succeeded()).stderr, /stopping/);
});

test("a port or a data directory that is in use is refused", async (t) => {
  if (!needs(t, "wine")) return;
  const server = await serveOnWindows(t);
  const serve = (port, data) => ["serve", "--listen", `127.0.0.1:${port}`, "--data", data];
  assert.match(await refusal(serve(server.port, tempDir(t))), /port \d+ is in use on 127\.0\.0\.1/);
  assert.match(await refusal(serve(0, server.data)), /another server is using/);
  assert.deepEqual(await server.json("ls"), []);
});

test("record --detach prints the session and returns while the game runs", async (t) => {
  if (!needs(t, "wine")) return;
  const server = await startServer(t);
  const game = [windowsPath(windowsBin("framewake-demo")), "--frames", "0"];
  const record = ["record", "--detach", "--no-kernel", "--kill", "--duration", "60s"];
  const flags = ["--spool", windowsPath(tempDir(t)), "--server", server.agentAddress];
  const recorder = startWine(t, ["framewake", ...record, ...flags, "--", ...game]);
  const { stdout } = await recorder.succeeded();
  assert.match(stdout, /^\w+\n$/);
  const id = stdout.trim();
  await server.row(id, (row) => row.state === "recording" && row.frames >= 10);
  await server.cli("stop", id);
  assert.equal((await server.row(id)).state, "finished");
  assert.match(await refusal([...record, ...flags, "--", "gone.exe"]), /gone\.exe/);
});
