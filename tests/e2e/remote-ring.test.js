// `agent --watch`, FW_TRIGGER, and the flight recorder with a server.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertCounted,
  bin,
  drive,
  events,
  framewake,
  query,
  record,
  start,
  startAgent,
  startCounted,
  startServer,
  tempDir,
  until,
} from "./support/index.js";

const RING = ["--no-kernel", "--ring", "10m", "--after", "10ms"];

/** Under a name that no other test's game has. */
function ownGame(t) {
  const name = `g${Math.random().toString(36).slice(2, 12)}`;
  const path = join(tempDir(t), name);
  copyFileSync(bin("counted"), path);
  return { name, launch: () => drive(start(t, [path])) };
}

function finished(server, count, check = () => true) {
  return until(`${count} finished sessions`, async () => {
    const rows = (await server.api("GET", "sessions")).json;
    const found = rows.filter((row) => row.state === "finished" && check(row));
    return found.length >= count && found;
  });
}

const isSave = (row) => row.reason !== undefined;
const captureOf = (server, row) => join(server.data, "captures", `${row.id}.fwc`);

test("without a ring, a trigger is a message", async (t) => {
  const { file } = await record(t, ["--no-kernel", "--", bin("counted")], { input: "trigger\n" });
  const instants = await events(file, "--kind", "instant");
  assert.deepEqual(
    instants.map((event) => event.name),
    ["boss fight"],
  );
});

test("a watched game is recorded once each time it starts, with or without the server", async (t) => {
  const server = await startServer(t);
  const { name, launch } = ownGame(t);
  await startAgent(t, server, { flags: ["--watch", name, "--no-kernel"] });
  const first = await launch();
  await first.do("active", "frames 5");
  const row = await until("its session", async () => (await server.json("ls"))[0]);
  await server.cli("stop", row.id);
  await server.kill();
  const second = await launch();
  await second.do("active", "frames 7");
  second.write("exit\n");
  await second.succeeded();
  await server.start();
  const rows = await finished(server, 2);
  await assertCounted(captureOf(server, rows[0]), { frames: 5 });
  await assertCounted(captureOf(server, rows[1]), { frames: 7 });
  assert.equal((await server.json("ls")).length, 2, "the stopped game is left alone");
});

test("an agent's ring sends only its saves, and can be dumped and stopped", async (t) => {
  const server = await startServer(t);
  const [agent, game] = await Promise.all([startAgent(t, server), startCounted(t)]);
  const ring = await server.record(agent, game.pid, ...RING);
  await game.do("active", "frames 20");
  const armed = await server.row(ring);
  assert.deepEqual([armed.state, armed.ring, armed.zones], ["armed", ring, 0]);

  assert.match((await server.api("GET", `sessions/${ring}/frames`)).body.toString(), /its saves/);
  await assertCounted(await server.dump(ring), { frames: 20 });
  const short = await query("info", await server.dump(ring, "--last", "1ms"));
  assert.equal(short.counts.zones, 0);

  await game.do("trigger");
  const [save] = await finished(server, 1, (row) => /boss fight/.test(row.reason));
  assert.equal(save.ring, ring);
  assert.match((await server.cli("ls")).stdout, /armed.*\(flight recorder\).*boss fight/s);
  assert.equal((await server.api("POST", `sessions/${save.id}/save`)).status, 409);
  assert.equal((await server.api("POST", `sessions/${ring}/save?last=0s`)).status, 400);

  await server.cli("stop", ring);
  await game.do("idle");
  const before = await server.json("ls");
  assert.ok(before.every((row) => row.state === "finished"));
  assert.equal(before.find((row) => row.id === ring).zones, 0);

  await server.kill();
  for (const file of readdirSync(server.data).filter((each) => each.startsWith("catalogue"))) {
    rmSync(join(server.data, file));
  }
  await server.start();
  assert.deepEqual(await server.json("ls"), before, "the captures hold the reasons");
});

test("SIGUSR1 saves an agent's ring, and the agent goes on", async (t) => {
  const server = await startServer(t);
  const [agent, game] = await Promise.all([startAgent(t, server), startCounted(t)]);
  const ring = await server.record(agent, game.pid, ...RING);
  await game.do("active", "frames 3");
  process.kill(agent.pid, "SIGUSR1");
  const [save] = await finished(server, 1, isSave);
  assert.deepEqual([save.ring, save.frames], [ring, 3]);
  assert.match(save.reason, /^SIGUSR1/);
  assert.equal((await server.row(ring)).state, "armed");
});

test("a watched ring's hitch and crash wait in the spool for the server", async (t) => {
  const server = await startServer(t);
  const { name, launch } = ownGame(t);
  const flags = ["--watch", name, ...RING, "--on-hitch", "20ms"];
  const agent = await startAgent(t, server, { flags });
  await server.kill();
  const game = await launch();
  await game.do("active", "frames 1 40000");
  await agent.printed(/saved session/);
  game.write("crash\n");
  await agent.printed(/saved session.*saved session/s);
  await server.start();
  const saves = await finished(server, 2, isSave);
  assert.ok(saves.some((row) => /frame/.test(row.reason) && row.frames === 1));
  await server.row(saves[0].ring, (row) => row.state === "finished");
});

test("record --ring --server keeps to --ring-disk, and -o is its last save", async (t) => {
  const server = await startServer(t);
  const game = await startCounted(t);
  const file = join(tempDir(t), "last.fwc");
  const flags = [...server.flags, ...RING, "--ring-disk", "1K", "-o", file, "--pid", game.pid];
  const recorder = start(t, [bin("framewake"), "record", ...flags]);
  const [, ring] = await recorder.printed(/as session (\w+)/);
  await game.do("active", "frames 3");
  const pinned = await server.api("POST", `sessions/${ring}/save`);
  assert.equal(pinned.status, 201);
  await server.cli("pin", pinned.json.id);
  recorder.kill("SIGUSR1");
  await recorder.printed(/saved session \w+: SIGUSR1/);
  await game.do("frames 4");
  recorder.kill("SIGINT");
  await recorder.succeeded();
  await assertCounted(file, { frames: 7 });
  assert.deepEqual(
    (await server.json("ls")).filter((row) => isSave(row) && !row.pinned).map((row) => row.frames),
    [7],
  );
  assert.equal((await server.api("GET", `sessions/${pinned.json.id}`)).status, 200);
});

test("an agent's recording options need --watch", async () => {
  const { status, stderr } = await framewake(["agent", "--server", "none", "--ring", "5s"]);
  assert.equal(status, 2);
  assert.match(stderr, /--ring is for --watch/);
});
