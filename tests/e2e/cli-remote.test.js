import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertCounted,
  bin,
  drive,
  framewake,
  query,
  runOk,
  start,
  startCounted,
  tempDir,
  until,
} from "./support/index.js";

async function serve(t, dir = tempDir(t)) {
  const server = start(t, [bin("framewake"), "serve", "--listen", "127.0.0.1:0", "--data", dir]);
  const [client, agent] = ["client", "agent"].map((who) => join(dir, `${who}.address`));
  await server.until("its addresses", () => existsSync(client) && existsSync(agent));
  const options = { cwd: tempDir(t), env: { FRAMEWAKE_SERVER: client, XDG_STATE_HOME: dir } };
  const ask = async (...args) => (await runOk([bin("framewake"), ...args], options)).stdout;
  const launch = (...args) => start(t, [bin("framewake"), ...args], options);
  return Object.assign(server, { dir, client, agent, options, ask, launch });
}

async function connectAgent(server) {
  const agent = server.launch("agent", "--server", server.agent, "--name", "dev kit");
  await agent.printed(/connected/);
  return agent;
}

test("a session from start to removal", async (t) => {
  const server = await serve(t);
  const { ask, options } = server;
  assert.match((await framewake(["ls"], options)).stderr, /no sessions yet/);
  const agent = await connectAgent(server);
  const game = await startCounted(t);
  assert.match(await ask("agents"), /^dev kit +\S/m);
  assert.match(await ask("agents", "--csv"), /^name,host,os,sources\r?\ndev kit,/);
  assert.match(await ask("ps", "dev kit"), new RegExp(`^ *${game.pid} +counted +\\S+ +yes$`, "m"));

  const order = ["record", "--agent", "dev kit", "--pid", game.pid, "--no-kernel"];
  const printed = await ask(...order, "--detach");
  assert.match(printed, /^[0-9a-f]{12}\n$/);
  const id = printed.trim();
  await game.do("active", "frames 30");
  assert.equal((await framewake(["rm", id], options)).status, 1);
  await ask("stop", id);
  assert.match(await ask("ls"), new RegExp(`^${id} +dev kit +counted +finished `, "m"));

  await ask("dump", id, "-o", "copy.fwc");
  await assertCounted(join(options.cwd, "copy.fwc"), { frames: 30 });
  assert.match((await framewake(["dump", id, "-o", "copy.fwc"], options)).stderr, /--force/);
  for (const words of ["stats", "frames", "frames --list", "events --csv", "threads --json"]) {
    const args = words.split(" ");
    assert.equal(await ask(...args, id), await ask(...args, "copy.fwc"), words);
  }

  await ask("rm", id);
  assert.equal((await framewake(["dump", id, "-o", "gone.fwc"], options)).status, 1);
  assert.deepEqual(readdirSync(options.cwd), ["copy.fwc"]);
  assert.equal((await agent.stop()).status, 0);
  assert.equal((await server.stop()).status, 0);
});

test("record --agent waits through a restart of the server, and Ctrl-C saves", async (t) => {
  const server = await serve(t);
  await connectAgent(server);
  const game = await startCounted(t);
  const order = ["record", "--agent", "dev kit", "--pid", game.pid, "--no-kernel"];
  const recorder = server.launch(...order, "-o", "run.fwc");
  await recorder.printed(/as session/);
  await game.do("active", "frames 10");
  await server.stop("SIGKILL");
  await recorder.printed(/waiting for it to return/);
  await game.do("frames 10");
  recorder.kill("SIGINT");
  await serve(t, server.dir);
  await recorder.succeeded();
  await assertCounted(join(server.options.cwd, "run.fwc"), { frames: 20 });
});

test("record --server fails before the game starts if it could not finish", async (t) => {
  const server = await serve(t);
  const attempt = async (...flags) => {
    const { status, stdout, stderr } = await framewake(
      ["record", ...flags, "--", "touch", "ran"],
      server.options,
    );
    assert.deepEqual([status, stdout, readdirSync(server.options.cwd)], [1, "", []], stderr);
    return stderr;
  };
  assert.match(await attempt("--server", server.agent, "-o", "a.fwc"), /client's address/);
  await server.stop();
  assert.match(await attempt(), /cannot reach/);
  assert.match(await attempt("--detach"), /cannot reach/);
});

test("a second Ctrl-C leaves the spool, which an agent sends later", async (t) => {
  const server = await serve(t);
  const recorder = await drive(server.launch("record", "--no-kernel", "--", bin("counted")));
  const [, id] = await recorder.printed(/as session (\w+)/);
  await server.stop();
  await recorder.do("frames 10");
  recorder.kill("SIGINT");
  await recorder.printed(/Ctrl-C again/);
  recorder.kill("SIGINT");
  const { status, stderr } = await recorder.ended();
  assert.equal(status, 1);
  assert.match(stderr, /stays in the spool.*framewake agent/);
  const agent = await connectAgent(await serve(t, server.dir));
  await agent.printed(/is safe on the server/);
  await assertCounted(id, { frames: 10 }, "--server", server.client);
});

test("--detach without an agent records in the background", async (t) => {
  const server = await serve(t);
  const game = [bin("framewake-demo"), "--frames", "20"];
  const id = (await server.ask("record", "--detach", "--no-kernel", "--", ...game)).trim();
  const state = async () => JSON.parse(await server.ask("ls", "--json"))[0].state;
  await until("the session to finish", async () => (await state()) === "finished");
  assert.equal((await query("frames", id, "--server", server.client)).count, 20);
});
