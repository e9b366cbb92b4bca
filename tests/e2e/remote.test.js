// Recording through a server: agents, clients and the sessions between them.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertCounted,
  bin,
  drive,
  events,
  framewake,
  needs,
  query,
  sleep,
  start,
  startAgent,
  startCounted,
  startDoom,
  startHosts,
  startServer,
  tempDir,
  until,
  ZONES_A_FRAME,
} from "./support/index.js";

const MS = 1e6;

test("unmodified Doom is recorded from one network namespace into another", async (t) => {
  if (!needs(t, "doom", "network namespaces", "tracefs", "uprobes")) return;
  const [office, devkit] = await startHosts(t);
  const doom = await startDoom(t);
  const server = await startServer(t, { prefix: office.prefix, listen: "0.0.0.0:0" });
  const agent = await startAgent(t, server, { prefix: devkit.prefix });
  assert.match(server.process.stderr, /agent devkit connected from 192\.0\.2\.2:/);
  const listed = (await server.json("ps", agent.name)).find((row) => row.pid === doom.pid);
  assert.deepEqual([listed.name, listed.sdk], ["chocolate-doom", false]);

  const id = await server.record(agent, doom.pid);
  const { frames: before } = await server.row(id, (row) => row.frames >= 50);
  doom.kill("SIGSTOP");
  await sleep(500);
  doom.kill("SIGCONT");
  await server.row(id, (row) => row.frames >= before + 60);
  await server.cli("stop", id);
  const file = await server.dump(id);

  const frames = await query("frames", file);
  assert.ok(Math.abs(1e9 / frames.p50_ns - 35) < 2, `the median frame is ${frames.p50_ns} ns`);
  const long = frames.frames.filter((frame) => frame.duration_ns > 400 * MS);
  assert.equal(long.length, 1, JSON.stringify(long));
  assert.ok(long[0].hitch && long[0].duration_ns >= 490 * MS, JSON.stringify(long));
  const info = await query("info", file);
  const main = (await query("threads", file)).find((thread) => thread.tid === doom.pid);
  assert.ok(main.cpu_ns > 10 * MS && main.cpu_ns < info.duration_ns, JSON.stringify(main));
  assert.ok(info.complete && info.counts.switches > frames.count, JSON.stringify(info));
  assert.equal(doom.exit, null);
});

test("a session is listed, read, dumped and removed", async (t) => {
  const server = await startServer(t);
  const agent = await startAgent(t, server);
  const game = await startCounted(t);
  const [listed] = await server.json("agents");
  assert.ok(listed.name === "devkit" && listed.host && listed.os && listed.sources.length);
  assert.equal((await server.json("ps", "devkit")).find((row) => row.pid === game.pid).sdk, true);

  const id = await server.record(agent, game.pid, "--no-kernel");
  await game.do("active", "frames 100");
  const live = await server.row(id, (row) => row.frames === 100);
  assert.deepEqual([live.state, live.agent, live.process], ["recording", "devkit", "counted"]);
  const refused = await framewake(["rm", id, ...server.flags]);
  assert.equal(refused.status, 1);
  assert.match(refused.stderr, /is being recorded: stop it first/);

  await server.cli("stop", id);
  await game.do("idle");
  const [row] = await server.json("ls");
  assert.deepEqual([row.id, row.state, row.zones], [id, "finished", 100 * ZONES_A_FRAME]);
  await assertCounted(id, { frames: 100 }, ...server.flags);
  await assertCounted(await server.dump(id), { frames: 100 });

  await server.cli("rm", id);
  assert.deepEqual(await server.json("ls"), []);
  assert.ok(!existsSync(join(server.data, "captures", `${id}.fwc`)));
});

test("a live session is dumped whole, or just its last stretch, and goes on", async (t) => {
  const server = await startServer(t);
  const game = await startCounted(t);
  const id = await server.record(await startAgent(t, server), game.pid, "--no-kernel");
  await game.do("active", "frames 150 10000");
  await server.row(id, (row) => row.frames === 150 && row.zones === 150 * ZONES_A_FRAME);
  const whole = await server.dump(id);
  await assertCounted(whole, { frames: 150 });
  assert.equal((await query("info", whole)).complete, true);

  const running = game.do("frames 100 10000");
  await server.row(id, (row) => row.frames > 160);
  const live = await query("info", await server.dump(id, "--last", "1s"));
  assert.ok(live.complete && live.duration_ns <= 1000 * MS, JSON.stringify(live));
  await running;
  await game.do("frames 1");
  await server.cli("stop", id);
  const all = await assertCounted(await server.dump(id), { frames: 251 });

  const { duration_ns: end } = await server.row(id);
  const from = all.find((zone) => zone.tags?.frame === 200).start_ns - 1;
  const tail = await server.dump(id, "--last", `${(end - from) / 1000}us`);
  const kept = (await events(tail, "--name", "Update")).map((zone) => zone.tags.frame);
  assert.deepEqual(
    kept,
    Array.from({ length: 51 }, (_, i) => 200 + i),
  );
});

test("several agents record several games at once", async (t) => {
  const server = await startServer(t);
  const agents = [await startAgent(t, server), await startAgent(t, server)];
  const names = (await server.json("agents")).map((agent) => agent.name);
  assert.deepEqual(names, ["devkit", "devkit-2"]);
  const recordings = [0, 1, 2, 3].map(async (n) => {
    const game = await startCounted(t);
    const id = await server.record(agents[n % 2], game.pid, "--no-kernel");
    await game.do("active", `frames ${200 + n}`);
    return id;
  });
  const ids = await Promise.all(recordings);
  const states = (await server.json("ls")).map((row) => row.state);
  assert.deepEqual(states, Array(4).fill("recording"));
  for (const [n, id] of ids.entries()) {
    await server.cli("stop", id);
    assert.equal((await server.row(id)).agent, names[n % 2]);
    await assertCounted(await server.dump(id), { frames: 200 + n });
  }
});

test("record --server launches a game here and streams it there, with either token", async (t) => {
  const server = await startServer(t);
  for (const address of [server.agentAddress, server.clientAddress]) {
    const flags = ["--server", address, "--spool", tempDir(t), "--no-kernel"];
    const recorder = await drive(
      start(t, [bin("framewake"), "record", ...flags, "--", bin("counted")]),
    );
    await recorder.do("active", "frames 50");
    assert.deepEqual(await server.json("agents"), []);
    recorder.write("exit\n");
    await recorder.succeeded();
    const row = (await server.json("ls")).at(-1);
    assert.equal(row.state, "finished");
    await assertCounted(row.id, { frames: 50 }, ...server.flags);
  }
});

test("an order that the agent cannot carry out says why, and leaves no session", async (t) => {
  const server = await startServer(t);
  const agent = await startAgent(t, server);
  const record = (...flags) => framewake(["record", ...server.flags, ...flags]);
  const noGame = await record("--agent", "devkit", "--name", "no-such-game");
  assert.equal(noGame.status, 1);
  assert.match(noGame.stderr, /no-such-game/);
  await agent.stop();
  await until("the agent to go", async () => !(await server.json("agents")).length);
  const noAgent = await record("--agent", "devkit", "--pid", "1");
  assert.equal(noAgent.status, 1);
  assert.match(noAgent.stderr, /no agent named 'devkit'/);
  assert.deepEqual(await server.json("ls"), []);
});
