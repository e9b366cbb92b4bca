// record --optick, against a stand-in game that notes each rule of the protocol that is broken.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import {
  events,
  framewake,
  imported,
  needs,
  query,
  record,
  runWineOk,
  samplesOf,
  startAgent,
  startRecording,
  startServer,
  tempDir,
  until,
  windowsBin,
  windowsPath,
  zoneCounts,
} from "./support/index.js";
import { capturesOf, madeCapture, startOptickGame } from "./support/optick-game.js";

const samples = samplesOf("optick");
const QUICKLY = ["--optick-every", "10ms"];
const endless = (index) => madeCapture(index);
/** Ten frames a capture, or as many as its limit leaves. */
const counting = (index, limit) => ({
  ...madeCapture(index, Math.min(limit, 10)),
  endsByItself: true,
});
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

async function assertEqualsImport(t, file, game) {
  const stream = join(tempDir(t), "stream.bin");
  writeFileSync(stream, Buffer.concat(game.sent));
  const [live, whole] = await Promise.all([events(file), imported(t, stream)]);
  assert.ok(live.length > 10);
  assert.deepEqual(sorted(live), sorted(whole.events));
}

describe("record --optick", { concurrency: 3 }, () => {
  const versions = ["v12", "v22-late", "v23", "v24-early", "v24-late", "v25", "v26"];
  const conversations = versions.map((version) => `${version}-live.from-game.bin`);
  for (const name of [...conversations, "v26-live-two-captures.from-game.bin", "v9-stream.prof"]) {
    test(`${name} is recorded as it is imported`, { skip: samples.skip }, async (t) => {
      const captures = capturesOf(samples.bytes(name));
      const { version } = captures[0];
      const game = await startOptickGame(t, captures);
      const flags = [...(version < 24 ? ["--brofiler"] : []), ...QUICKLY];
      if (version === 23) flags.push("--duration", "100ms");
      const { file, stderr } = await record(t, ["--optick", game.address, ...flags]);
      await game.assertUnharmed();
      await assertEqualsImport(t, file, game);
      assert.equal(/starts its own kernel tracer/.test(stderr), version === 23);
      if (version === 23) assert.equal(game.starts, 1);
    });
  }

  test("--frames takes that many, and the pauses are gaps", async (t) => {
    const game = await startOptickGame(t, counting);
    const { file } = await record(t, ["--optick", game.address, "--frames", "25"]);
    await game.assertUnharmed();
    await assertEqualsImport(t, file, game);
    assert.equal((await zoneCounts(file)).Update, 25);
    // A gap ends just before the next frame, which is whole.
    const gaps = await events(file, "--kind", "gap");
    assert.deepEqual(
      gaps.map((gap) => [gap.start_ns, gap.duration_ns]),
      [
        [1e7, 9e7 - 1],
        [11e7, 9e7 - 1],
      ],
    );
    const info = await query("info", file);
    assert.equal(info.ended, "it reached its number of frames");
    assert.equal(info.host, "standin");
    const { stderr } = await framewake(["stats", file]);
    assert.match(stderr, /nothing was recorded in 2 pauses between Optick's captures/);
    assert.doesNotMatch(stderr, /lost/);
  });

  test("--duration ends a capture early, and keeps it", async (t) => {
    const game = await startOptickGame(t, endless);
    const flags = ["--duration", "50ms", "--optick-every", "10m"];
    const { file } = await record(t, ["--optick", game.address, ...flags]);
    await game.assertUnharmed();
    assert.equal((await zoneCounts(file)).Update, 10);
  });

  test("Ctrl-C waits for a paused game, however often it is pressed", async (t) => {
    const game = await startOptickGame(t, endless);
    const recorder = startRecording(t, ["--optick", game.address, ...QUICKLY]);
    await until("three captures", () => game.starts >= 3);
    game.paused = true;
    recorder.kill("SIGINT");
    recorder.kill("SIGTERM");
    await recorder.printed(/the game is silent/);
    game.paused = false;
    await recorder.succeeded();
    await game.assertUnharmed();
    assert.equal((await zoneCounts(recorder.file)).Update, 10 * game.starts);
  });

  test("a game that never answers is left idle, and no file is made", async (t) => {
    const game = await startOptickGame(t, endless);
    game.paused = true;
    const recorder = startRecording(t, ["--optick", game.address, "--optick-timeout", "300ms"]);
    const { status, stderr } = await recorder.ended();
    assert.equal(status, 1);
    assert.match(stderr, /no answer in 300 ms. A game that is paused or loading/);
    await game.assertUnharmed();
    assert.equal(game.starts, 0);
    assert.ok(!existsSync(recorder.file));
  });

  test("a version 23 game is not started without --brofiler", async (t) => {
    const game = await startOptickGame(t, [{ ...madeCapture(0), version: 23 }]);
    const recorder = startRecording(t, ["--optick", game.address, "--optick-timeout", "300ms"]);
    assert.match((await recorder.ended()).stderr, /needs --brofiler/);
    await game.assertUnharmed();
    assert.equal(game.starts, 0);
  });

  test("a game that stays paused has its capture cancelled; earlier ones are kept", async (t) => {
    const game = await startOptickGame(t, (index, limit) => {
      game.paused = index === 1;
      return index ? madeCapture(index) : counting(index, limit);
    });
    const flags = ["--frames", "99", "--optick-timeout", "2s"];
    const recorder = startRecording(t, ["--optick", game.address, ...flags]);
    await until("the pause", () => game.paused);
    recorder.kill("SIGINT");
    const { status, stderr } = await recorder.ended();
    assert.equal(status, 1);
    assert.match(stderr, /cut short: the game did not send its capture in/);
    await game.assertUnharmed();
    assert.equal(game.cancels, 1);
    assert.equal((await zoneCounts(recorder.file)).Update, 10);
  });

  test("a game that exits during a capture leaves the earlier ones", async (t) => {
    const game = await startOptickGame(t, (index, limit) => {
      if (index) setImmediate(() => game.exit());
      return counting(index, limit);
    });
    const { file, stderr } = await record(t, ["--optick", game.address, "--frames", "99"]);
    assert.match(stderr, /never sent all of its last capture.*closed the connection/s);
    assert.equal((await zoneCounts(file)).Update, 10);
  });

  test("noise ends the recording with an error, and the game is still stopped", async (t) => {
    const noise = Buffer.from("this is no record at all");
    const game = await startOptickGame(t, (index) => {
      const capture = madeCapture(index);
      return index ? { ...capture, greeting: Buffer.concat([capture.greeting, noise]) } : capture;
    });
    const recorder = startRecording(t, ["--optick", game.address, ...QUICKLY]);
    const { status, stderr } = await recorder.ended();
    assert.equal(status, 1);
    assert.match(stderr, /not Optick's protocol/);
    await game.assertUnharmed();
    assert.equal((await zoneCounts(recorder.file)).Update, 10);
  });

  test("wrong usage is refused before the game hears of it", async (t) => {
    const game = await startOptickGame(t, endless);
    for (const [flags, message] of [
      [["--optick", "nowhere"], /not HOST:PORT/],
      [["--optick", game.address, "--system"], /--optick.*--system/],
      [["--optick", game.address, "--", "true"], /one game at a time/],
      [["--brofiler"], /--brofiler is for --optick/],
    ]) {
      const { status, stderr } = await framewake(["record", ...flags], { cwd: tempDir(t) });
      assert.equal(status, 2);
      assert.match(stderr, message);
    }
    assert.equal(game.connections, 0);
  });

  test("it records to a server, and through an agent only what that allows", async (t) => {
    const server = await startServer(t);
    const agent = await startAgent(t, server);
    for (const way of [[], ["--agent", agent.name]]) {
      const game = await startOptickGame(t, counting);
      const flags = ["--optick", `localhost:${game.port}`, "--frames", "25"];
      const { file } = await record(t, [...server.flags, ...way, ...flags]);
      await game.assertUnharmed();
      await assertEqualsImport(t, file, game);
    }

    // The same stand-in, under a spelling that the agent does not take for its loopback.
    const game = await startOptickGame(t, endless);
    const post = (body) => server.api("POST", "sessions", { body: { agent: agent.name, ...body } });
    const optick = `127.1:${game.port}`;
    for (const [body, status, message] of [
      [{ optick }, 409, /only on its own machine.*--optick-hosts 127\.1/],
      [{ optick: game.address, brofiler: true }, 409, /only if it is run with --brofiler/],
      [{ optick: "nowhere" }, 400, /not HOST:PORT/],
      [{ optick: game.address, process: "game" }, 400, /give either/],
    ]) {
      const response = await post(body);
      assert.equal(response.status, status);
      assert.match(response.json.error, message);
    }
    assert.equal(game.connections, 0);

    await startAgent(t, server, { name: "open", flags: ["--optick-hosts", "127.2,127.1"] });
    const { status, json } = await post({ agent: "open", optick });
    assert.equal(status, 201);
    const stopped = await server.api("POST", `sessions/${json.id}/stop`);
    await game.assertUnharmed();
    assert.equal(stopped.json.frames, 10 * game.starts);
  });
});

// Apart from the others: starting Wine blocks this process, and with it their stand-in games.
test("record --optick works on Windows", async (t) => {
  if (!needs(t, "wine")) return;
  const game = await startOptickGame(t, counting);
  const file = join(tempDir(t), "windows.fwc");
  const flags = ["--optick", game.address, "--frames", "25", "-o", windowsPath(file)];
  await runWineOk([windowsBin("framewake"), "record", ...flags]);
  await game.assertUnharmed();
  await assertEqualsImport(t, file, game);
});
