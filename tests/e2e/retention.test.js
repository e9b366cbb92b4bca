// What a server removes by itself, and pins.
import assert from "node:assert/strict";
import {
  appendFileSync,
  readdirSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import {
  bin,
  cleanUp,
  framewake,
  needs,
  runOk,
  startAgent,
  startCounted,
  startServer,
  tempDir,
  until,
} from "./support/index.js";

const TRACE = [{ ph: "X", name: "Update", pid: 1, tid: 1, ts: 0, dur: 5 }];
const idsOf = async (server) =>
  (await server.api("GET", "sessions")).json.map((row) => row.id).sort();

const fileOf = (server, id) => join(server.data, "captures", `${id}.fwc`);
const filesOf = (server) => readdirSync(join(server.data, "captures")).sort();

function age(server, id, days) {
  const seconds = Date.now() / 1000 - days * 86400;
  utimesSync(fileOf(server, id), seconds, seconds);
}

const upload = async (server) =>
  (await server.api("POST", "imports?name=t.json", { body: TRACE })).json;

const removal = (server, id, flag) =>
  server.process.printed(new RegExp(`recording ${id} was removed .*${flag}\n`));

describe("retention", { concurrency: 3 }, () => {
  test("by age spares what is pinned, even after the catalogue is rebuilt", async (t) => {
    const server = await startServer(t, { flags: ["--keep-for", "30d"] });
    const [pinned, old, young] = (await Promise.all([server, server, server].map(upload))).map(
      (row) => row.id,
    );
    await server.cli("pin", pinned);
    await server.kill();
    for (const name of readdirSync(server.data))
      if (name.startsWith("catalogue")) rmSync(join(server.data, name));
    for (const [id, days] of [
      [pinned, 40],
      [old, 30.1],
      [young, 29.9],
    ])
      age(server, id, days);
    await server.start();
    await removal(server, old, "--keep-for");
    assert.deepEqual(await idsOf(server), [pinned, young].sort());
    assert.match(
      (await server.cli("ls")).stdout,
      new RegExp(`Pinned\n[^]*^${pinned} .* yes$`, "m"),
    );
    const refused = await framewake(["rm", pinned, ...server.flags]);
    assert.equal(refused.status, 1);
    assert.match(refused.stderr, /is pinned: unpin it first/);

    await server.cli("unpin", pinned);
    await removal(server, pinned, "--keep-for");
    assert.deepEqual(filesOf(server), [`${young}.fwc`, `${young}.name`]);
    assert.match(
      `${(await server.api("GET", "/metrics")).body}`,
      /^framewake_retention_removed_total 2$/m,
    );
  });

  test("by size removes the oldest, and no more than it must", async (t) => {
    const first = await startServer(t);
    const rows = await Promise.all(Array(5).fill(first).map(upload));
    for (const [i, { id }] of rows.entries()) age(first, id, 5 - i);
    await first.cli("pin", rows[0].id);
    await first.process.stop();
    const kept = [rows[0], rows[3], rows[4]];
    const flags = ["--keep-size", `${kept.reduce((sum, row) => sum + row.bytes, 0)}B`];
    const server = await startServer(t, { data: first.data, flags });
    await removal(server, rows[2].id, "--keep-size");
    assert.deepEqual(await idsOf(server), kept.map((row) => row.id).sort());
  });

  test("spares a live recording, one whose agent is away, and the newest", async (t) => {
    const server = await startServer(t, { flags: ["--keep-size", "1K", "--keep-for", "1h"] });
    const [here, away] = await Promise.all(
      ["here", "away"].map(async (name) => {
        const [agent, game] = [await startAgent(t, server, { name }), await startCounted(t)];
        const id = await server.record(agent, game.pid, "--no-kernel");
        await game.do("active", "frames 5");
        await server.row(id, (row) => row.frames === 5);
        return { agent, id };
      }),
    );
    await away.agent.stop("SIGKILL");
    await server.row(away.id, (row) => row.resumable);
    age(server, away.id, 6);
    const older = await upload(server);
    age(server, older.id, 0.01);
    const newest = await upload(server);
    await removal(server, older.id, "--keep-size");
    assert.deepEqual(await idsOf(server), [here.id, away.id, newest.id].sort());
    await server.process.printed(/over --keep-size, but/);
    assert.equal(server.process.stderr.match(/over --keep-size, but all that are left/g).length, 1);
    age(server, away.id, 8);
    await removal(server, away.id, "--keep-for");
  });

  test("and rm stall nobody while a large file goes, and a crash leaves nothing", async (t) => {
    const gate = join(tempDir(t), "gate");
    const env = { LD_PRELOAD: bin("libslow-unlink.so"), UNLINK_GATE: gate };
    const server = await startServer(t, { env, flags: ["--keep-for", "30d"] });
    cleanUp(t, () => rmSync(gate, { force: true }));
    const large = async () => {
      const { id } = await upload(server);
      truncateSync(fileOf(server, id), 64 << 20);
      return id;
    };
    const [agent, game] = await Promise.all([startAgent(t, server), startCounted(t)]);
    const [old, unwanted] = [await large(), await large()];
    writeFileSync(gate, "");
    age(server, old, 31);
    await server.process.printed(new RegExp(`unlinking .*${old}`));
    await server.cli("rm", unwanted);
    const live = await server.record(agent, game.pid, "--no-kernel");
    await game.do("active", "frames 5");
    await server.cli("stop", live);
    await server.row(live, (row) => row.frames === 5);
    assert.deepEqual(await idsOf(server), [live]);
    assert.equal(filesOf(server).length, 3);
    rmSync(gate);
    await until("the files to go", () => filesOf(server).length === 1);

    const last = await large();
    writeFileSync(gate, "");
    await server.cli("rm", last);
    await server.process.printed(new RegExp(`unlinking .*${last}`));
    await server.kill();
    rmSync(gate);
    // As if the crash had come a moment sooner.
    writeFileSync(join(server.data, "captures", `${last}.name`), "t.json");
    await server.start();
    assert.deepEqual(await idsOf(server), [live]);
    assert.deepEqual(filesOf(server), [`${live}.fwc`]);
  });

  test("leaves rm able to free a disk that one large capture has filled", async (t) => {
    if (!needs(t, "root")) return;
    const disk = tempDir(t);
    await runOk(["mount", "-t", "tmpfs", "-o", "size=8m", "none", disk]);
    cleanUp(t, () => runOk(["umount", disk]));
    const server = await startServer(t, { data: join(disk, "data") });
    const { id } = await upload(server);
    await until(
      "its summary",
      async () => !(await server.api("GET", "trend/choices")).json.pending,
    );
    assert.throws(() => appendFileSync(fileOf(server, id), Buffer.alloc(8 << 20)), /ENOSPC/);
    await server.cli("rm", id);
    assert.deepEqual(await idsOf(server), []);
    await until("the file to go", () => filesOf(server).length === 0);
  });

  test("refuses a limit that would remove everything by mistake", async (t) => {
    for (const flag of ["--keep-size=500", "--keep-for=30", "--keep-for=6m", "--keep-for=1y"]) {
      const { status, stderr } = await framewake([
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--data",
        tempDir(t),
        flag,
      ]);
      assert.equal(status, 2);
      assert.match(stderr, /as in (500G|12h)/);
    }
  });
});
