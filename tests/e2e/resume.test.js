// What survives what: every zone, tag and frame arrives exactly once through each failure.
import assert from "node:assert/strict";
import {
  appendFileSync,
  copyFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import {
  assertCounted,
  bin,
  cleanUp,
  needs,
  query,
  runOk,
  start,
  startAgent,
  startCounted,
  startHosts,
  startRelay,
  startServer,
  tempDir,
  until,
  ZONES_A_FRAME,
  zoneCounts,
} from "./support/index.js";

const captureOf = (server, id) => join(server.data, "captures", `${id}.fwc`);
const isInterrupted = (row) => row.state === "interrupted";
const isFinished = (row) => row.state === "finished";
const hasFrames = (count) => (row) => row.frames === count && row.zones === count * ZONES_A_FRAME;

function spoolFiles(agent) {
  const names = readdirSync(agent.spool, { recursive: true });
  return names
    .filter((name) => name.split("/").length === 3)
    .map((name) => join(agent.spool, name));
}

/** Waits until the server has acknowledged the first of the stream, so the agent no longer has it. */
const beginningIsReleased = (agent) =>
  until("an acknowledgement", () => !spoolFiles(agent).some((file) => /\/0{15}1$/.test(file)));

async function startSession(t, server, agentOptions) {
  const agent = await startAgent(t, server, agentOptions);
  const game = await startCounted(t);
  const id = await server.record(agent, game.pid, "--no-kernel");
  await game.do("active", "frames 100");
  await server.row(id, hasFrames(100));
  return { agent, game, id };
}

async function assertWhole(server, id, frames) {
  await server.cli("stop", id);
  await server.row(id, isFinished);
  assert.equal((await server.json("ls")).length, 1);
  const file = await server.dump(id);
  const { complete, lost } = await query("info", file);
  assert.deepEqual([complete, lost.damaged_bytes], [true, 0]);
  return { file, zones: await assertCounted(file, { frames }) };
}

// These mostly wait for timers, so they overlap well.
describe("a recording", { concurrency: 4 }, () => {
  test("survives a link that is down until both sides give up on it", async (t) => {
    if (!needs(t, "network namespaces")) return;
    const [office, devkit] = await startHosts(t);
    const server = await startServer(t, { prefix: office.prefix, listen: `${office.ip}:0` });
    const { agent, game, id } = await startSession(t, server, { prefix: devkit.prefix });
    await devkit.setLink("down");
    await game.do("frames 200 1000");
    await agent.printed(/lost the server/);
    assert.equal((await server.row(id, isInterrupted)).resumable, true);
    await devkit.setLink("up");
    await game.do("frames 100");
    await assertWhole(server, id, 400);
  });

  test("survives a server that is killed twice, once in the middle of a write", async (t) => {
    const server = await startServer(t);
    const { agent, game, id } = await startSession(t, server);
    await beginningIsReleased(agent);
    for (const kills of [1, 2]) {
      const running = game.do("frames 400 1000");
      await server.row(id, (row) => row.state === "recording" && row.frames > 500 * kills - 400);
      await server.kill();
      if (kills === 2) appendFileSync(captureOf(server, id), "\0\0\x01\0\xff\0\0\0B\0FWtorn");
      await running;
      await game.do("frames 100");
      await server.start();
    }
    await assertWhole(server, id, 1100);
    await until("an empty spool", () => !spoolFiles(agent).length);
  });

  test("loses nothing of a backlog on a disk whose syncs are slow, through a kill", async (t) => {
    const FLOOD = 20e6; // Several of the server's inboxes.
    const env = { LD_PRELOAD: bin("libslow-sync.so"), FRAMEWAKE_BENCH_SYNC_MS: "300" };
    const server = await startServer(t, { env });
    const agent = await startAgent(t, server, { release: true });
    const game = await startCounted(t, { release: true });
    const id = await server.record(agent, game.pid, "--no-kernel", "--lossless");
    await server.kill();
    await game.do("active", `flood ${FLOOD}`);
    await server.start();
    await server.row(id, (row) => row.zones > (FLOOD * 2) / 3);
    await server.kill();
    await server.start();
    await server.cli("stop", id);
    await server.row(id, isFinished);
    const { complete, counts, lost } = await server.json("info", id);
    assert.deepEqual([complete, counts.zones, lost.events], [true, FLOOD, 0]);
  });

  test("survives a cut that loses what was on its way", async (t) => {
    const server = await startServer(t);
    const relay = await startRelay(t, server);
    const { game, id } = await startSession(t, server, { address: relay.address });
    relay.hold();
    await game.do("frames 300");
    await until("bytes to be lost", () => relay.swallowedBytes > 2000);
    relay.cut();
    await game.do("frames 100");
    await assertWhole(server, id, 500);
  });

  test("is one session when its link returns while the old one is half open", async (t) => {
    const server = await startServer(t);
    const relay = await startRelay(t, server);
    const { game, id } = await startSession(t, server, { address: relay.address });
    const running = game.do("frames 300 1000");
    relay.strand();
    await running;
    await server.row(id, hasFrames(400));
    assert.match(server.process.stderr, /agent devkit left: it has connected again/);
    const names = (await server.json("agents")).map((agent) => agent.name);
    assert.deepEqual(names, ["devkit"]);
    await assertWhole(server, id, 400);
  });

  test("keeps the zone that its game was killed in", async (t) => {
    const server = await startServer(t);
    const { game, id } = await startSession(t, server);
    await game.do("frames 50", "block");
    game.kill("SIGKILL");
    await server.row(id, isFinished);
    const { zones } = await assertWhole(server, id, 150);
    const unfinished = zones.filter((zone) => zone.unfinished).map((zone) => zone.name);
    assert.deepEqual(unfinished, ["Blocked"]);
  });

  test("is stopped when its agent returns, even by a server that has restarted", async (t) => {
    const server = await startServer(t);
    const relay = await startRelay(t, server);
    const { game, id } = await startSession(t, server, { address: relay.address });
    relay.refusing = true;
    relay.cut();
    await server.row(id, isInterrupted);
    await game.do("frames 100");
    const { status, json } = await server.api("POST", `sessions/${id}/stop`);
    assert.deepEqual([status, json.resumable, json.stopping], [202, true, true]);
    await server.kill();
    await server.start();
    relay.refusing = false;
    await game.do("idle");
    await assertWhole(server, id, 200);
  });

  test("is still followed by its client after the server restarts", async (t) => {
    const server = await startServer(t);
    const agent = await startAgent(t, server);
    const game = await startCounted(t);
    const file = join(tempDir(t), "game.fwc");
    const flags = ["--agent", agent.name, "--pid", game.pid, "--no-kernel", "-o", file];
    const client = start(t, [bin("framewake"), "record", ...server.flags, ...flags]);
    await game.do("active", "frames 100");
    await client.printed(/as session/);
    assert.equal((await server.process.stop()).status, 0);
    await game.do("frames 100");
    await server.start();
    game.write("exit\n");
    await client.succeeded();
    await assertCounted(file, { frames: 200 });
  });

  test("is completed by the next agent, from the spool of one that was stopped", async (t) => {
    const server = await startServer(t);
    const { agent, game, id } = await startSession(t, server);
    await server.kill();
    await game.do("frames 200");
    assert.match((await agent.stop()).stderr, /stays in the spool/);
    await server.start();
    assert.equal((await server.row(id)).state, "interrupted");
    await startAgent(t, server, { spool: agent.spool });
    await assertWhole(server, id, 300);
  });

  test("keeps all that a killed agent had spooled, and is then no longer awaited", async (t) => {
    const server = await startServer(t);
    const relay = await startRelay(t, server);
    const { agent, game, id } = await startSession(t, server, { address: relay.address });
    relay.hold();
    await game.do("frames 200");
    // What passes the relay was spooled first; a watermark later, so was all the rest.
    for (const more of [2000, 1, 1, 1, 1]) {
      const wanted = relay.swallowedBytes + more;
      await until("the agent to send", () => relay.swallowedBytes >= wanted);
    }
    await agent.stop("SIGKILL");
    await startAgent(t, server, { spool: agent.spool });
    await server.row(id, (row) => isInterrupted(row) && !row.resumable);
    const file = await server.dump(id);
    await assertCounted(file, { frames: 300 });
    assert.equal((await query("info", file)).complete, false);
    await until("an empty spool", () => !spoolFiles(agent).length);
  });

  test("that was removed while its agent was away is given up by the agent", async (t) => {
    const server = await startServer(t);
    const relay = await startRelay(t, server);
    const { agent, game, id } = await startSession(t, server, { address: relay.address });
    await beginningIsReleased(agent);
    relay.refusing = true;
    relay.cut();
    await server.row(id, isInterrupted);
    await server.cli("rm", id);
    relay.refusing = false;
    await agent.printed(/was given up: .*was it removed/);
    await game.do("idle");
    assert.deepEqual(await server.json("ls"), []);
  });

  test("waits in the spool while the server's disk is full", async (t) => {
    if (!needs(t, "root")) return;
    const disk = tempDir(t);
    await runOk(["mount", "-t", "tmpfs", "-o", "size=32m", "none", disk]);
    cleanUp(t, () => runOk(["umount", disk]));
    const server = await startServer(t, { data: join(disk, "data") });
    const { agent, game, id } = await startSession(t, server);
    const ballast = join(disk, "ballast");
    assert.throws(() => writeFileSync(ballast, Buffer.alloc(32 << 20)), /ENOSPC/);
    await game.do("frames 1000", "flood 500000");
    const stuck = await server.row(id, (row) => row.problem);
    assert.match(stuck.problem, /No space left/);
    assert.equal((await server.api("GET", "/healthz")).status, 503);
    await agent.printed(/waits in the spool: .*No space left/);

    await server.kill();
    await server.start();
    await server.row(id, (row) => row.problem);
    assert.equal(server.process.stderr.match(/waits in its agent's spool/g).length, 1);
    rmSync(ballast);
    await server.cli("stop", id);
    await server.row(id, isFinished);
    assert.equal((await server.api("GET", "/healthz")).status, 200);
    const counts = await zoneCounts(id, ...server.flags);
    assert.deepEqual(counts, { Update: 1100, Step: 4400, Job: 8800, Flood: 500000 });
  });
});

test("a catalogue that is missing or damaged is rebuilt from the captures", async (t) => {
  const server = await startServer(t);
  const { agent, game, id } = await startSession(t, server);
  await server.cli("stop", id);
  await game.do("idle");
  const cut = await server.record(agent, game.pid, "--no-kernel");
  await game.do("active", "frames 30");
  await server.row(cut, hasFrames(30));
  await agent.stop("SIGKILL");
  await server.row(cut, isInterrupted);
  const rows = await server.json("ls");
  const catalogue = join(server.data, "catalogue.sqlite");
  const harms = [
    () => rmSync(catalogue),
    () => writeFileSync(catalogue, Buffer.alloc(statSync(catalogue).size, "damage")),
  ];
  for (const harm of harms) {
    await server.process.stop();
    harm();
    await server.start();
    assert.deepEqual(await server.json("ls"), rows);
  }

  await server.process.stop();
  copyFileSync(captureOf(server, id), captureOf(server, "00000000cafe"));
  rmSync(captureOf(server, id));
  writeFileSync(captureOf(server, "00000000dead"), "not a capture");
  await server.start();
  assert.match(server.process.stderr, /00000000dead\.fwc.*left out/);
  const ids = (await server.json("ls")).map((row) => row.id);
  assert.deepEqual(ids, ["00000000cafe", cut]);
});
