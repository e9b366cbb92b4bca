// The HTTP API, as a script sees it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertCounted,
  bin,
  cleanUp,
  readAddress,
  runOk,
  startAgent,
  startCounted,
  startServer,
  tempDir,
} from "./support/index.js";

/** All that the server says to these bytes before it closes. */
async function sendRaw(server, text) {
  const socket = connect(server.port, "127.0.0.1");
  socket.write(text);
  return Buffer.concat(await socket.toArray()).toString();
}

async function assertError(pending, status, message) {
  const response = await pending;
  assert.equal(response.status, status, String(response.body));
  assert.match(response.json.error, message);
  return response;
}

async function startSession(t, server, agentOptions) {
  const agent = await startAgent(t, server, agentOptions);
  const game = await startCounted(t);
  const body = { agent: agent.name, pid: game.pid, no_kernel: true, lossless: true };
  const { status, json } = await server.api("POST", "sessions", { body });
  assert.deepEqual([status, json.state, json.agent], [201, "recording", agent.name]);
  await game.do("active");
  return { agent, game, path: `sessions/${json.id}`, id: json.id };
}

test("a script records, queries, downloads and removes a session", async (t) => {
  const server = await startServer(t);
  const { agent, game, path } = await startSession(t, server, { name: "描画 kit/1?" });
  const processes = await server.api("GET", `agents/${encodeURIComponent(agent.name)}/processes`);
  assert.equal(processes.json.find((row) => row.pid === game.pid).name, "counted");
  assert.equal((await server.api("GET", `${path}/info`)).json.complete, false);
  await game.do("frames 40");
  await assertError(server.api("DELETE", path), 409, /stop it first/);
  for (const _ of ["first", "again"]) {
    const { status, json } = await server.api("POST", `${path}/stop`);
    assert.deepEqual([status, json.state, json.frames], [200, "finished", 40]);
  }

  const capture = await server.api("GET", `${path}/capture`);
  assert.equal(Number(capture.headers["framewake-size"]), capture.body.length);
  const file = join(tempDir(t), "capture.fwc");
  writeFileSync(file, capture.body);
  await assertCounted(file, { frames: 40 });
  const questions = [
    ["stats?thread=Worker+1", "stats", "--json", "--thread", "Worker 1"],
    ["frames?format=csv", "frames", "--csv"],
    ["events?kind=zone%2Ccounter&limit=9", "events", "--json", "--kind=zone,counter", "--limit=9"],
  ];
  for (const [url, command, ...flags] of questions) {
    const local = await runOk([bin("framewake"), command, file, ...flags]);
    assert.equal(String((await server.api("GET", `${path}/${url}`)).body), local.stdout);
  }

  await assertError(server.api("GET", `${path}/stats?thread=Nobody`), 400, /Nobody/);
  await assertError(server.api("GET", `${path}/stats?colour=red`), 400, /colour/);
  await assertError(server.api("GET", `${path}/stats?format=xml`), 400, /json or csv/);
  await assertError(server.api("GET", `${path}/capture?last=0`), 400, /more than 0/);
  await assertError(server.api("GET", `${path}/horoscope`), 404, /no query 'horoscope'/);
  assert.equal((await server.api("DELETE", path)).json.frames, 40);
  await assertError(server.api("GET", path), 404, /no session/);
});

test("a bad request gets its status and its cause", async (t) => {
  const server = await startServer(t);
  const list = (options) => server.api("GET", "sessions", options);
  const { headers } = await assertError(list({ token: "" }), 401, /no token/);
  assert.equal(headers["www-authenticate"], "Bearer");
  await assertError(list({ token: `${server.token}0` }), 401, /token is wrong/);
  await assertError(list({ token: readAddress(server.agentAddress).token }), 403, /only upload/);
  for (const host of ["site.example", "127.0.0.1.site.example", "localhost.site.example:80"]) {
    await assertError(list({ headers: { host } }), 403, /Host/);
  }
  for (const origin of ["http://site.example", "null", "http://127.0.0.1:1"]) {
    await assertError(list({ headers: { origin } }), 403, /Origin/);
  }
  for (const host of ["localhost:9000", "[::1]:7373", "127.0.0.1"]) {
    assert.equal((await list({ headers: { host, origin: `http://${host}` } })).status, 200);
  }

  await assertError(server.api("GET", "nothing"), 404, /no such route/);
  await assertError(server.api("GET", "sessions/..%2Fidentity.pem/capture"), 404, /no session/);
  await assertError(server.api("GET", "sessions/%00"), 400, /bad escape/);
  const put = await assertError(server.api("PUT", "sessions"), 405, /method/);
  assert.equal(put.headers.allow, "GET, POST");
  const orders = [
    ["{", 400, /not valid JSON/],
    ["[".repeat(5000), 400, /nested/],
    [{ pid: 1 }, 400, /`agent`/],
    [{ agent: "a" }, 400, /either `pid` or `process`/],
    [{ agent: "a", pid: -1 }, 400, /`pid` must be/],
    [{ agent: "a", pid: 1, duration_ns: "5s" }, 400, /`duration_ns` must be/],
    [{ agent: "a", command: ["game"] }, 400, /no option `command`/],
    [{ agent: "a", pid: 1 }, 404, /no agent named 'a'/],
    [" ".repeat(70_000), 413, /64 KiB/],
  ];
  for (const [body, status, message] of orders) {
    await assertError(server.api("POST", "sessions", { body }), status, message);
  }
});

test("malformed HTTP is refused, and requests may follow each other", async (t) => {
  const server = await startServer(t);
  const head = `GET /api/v1/agents HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${server.token}\r\n`;
  const refusals = [
    [`${head}Note: a\r\n b\r\n\r\n`, /^HTTP\/1.1 400 .*folded/s],
    [`${head}Host: localhost\r\n\r\n`, /^HTTP\/1.1 400 .*only once/s],
    [`${head}Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n`, /^HTTP\/1.1 400 /],
    [`${head}Note: ${"a".repeat(20_000)}`, /^HTTP\/1.1 431 /],
    ["GET / HTTP/1.1\r\n\r\n", /^HTTP\/1.1 400 .*no Host/s],
    ["GET / HTTP/1.0\r\n\r\n", /^HTTP\/1.1 505 /],
    ["hello there\r\n", /^HTTP\/1.1 400 /],
  ];
  for (const [text, answer] of refusals) assert.match(await sendRaw(server, text), answer);
  const three = await sendRaw(server, `${head}\r\n${head}\r\n${head}Connection: close\r\n\r\n`);
  assert.equal(three.match(/HTTP\/1.1 200 OK.*?\r\n\r\n\[\]\n/gs).length, 3);
});

test("clients that stop reading hold up neither the recording nor the server's exit", async (t) => {
  const server = await startServer(t, { release: true });
  const { game, path, id } = await startSession(t, server, { release: true });
  await game.do("flood 300000");
  await server.row(id, (row) => row.zones === 300_000);
  const readers = [];
  for (let i = 0; i < 4; i++) readers.push(await server.open("GET", `${path}/events`));
  cleanUp(t, () => readers.map((reader) => reader.destroy()));

  await game.do("flood 300000");
  assert.equal((await server.api("POST", `${path}/stop`)).json.zones, 600_000);
  readers.pop().destroy();
  let lines = 0;
  for await (const bytes of readers.pop()) {
    lines += bytes.toString("latin1").split("\n").length - 1;
  }
  assert.equal(lines, 300_000);
  assert.ok(server.process.memory() < 64 << 20, `${server.process.memory()} bytes`);

  const cutShort = once(readers[0], "error");
  assert.equal((await server.process.stop()).status, 0);
  readers[0].resume();
  assert.match((await cutShort)[0].message, /aborted/);
});
