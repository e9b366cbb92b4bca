// One server under many agents, which fleet.c stands in for, while one client keeps asking about
// their recordings. FRAMEWAKE_BENCH_AGENTS and FRAMEWAKE_BENCH_SECONDS change the size, and
// FRAMEWAKE_BENCH_SYNC_MS adds that long to each of the server's syncs.
import assert from "node:assert/strict";
import { releaseBin } from "../e2e/support/paths.js";
import { start } from "../e2e/support/processes.js";
import { startServer } from "../e2e/support/server.js";
import { sleep } from "../e2e/support/wait.js";
import { cpuNs, MIB, patient, percentile, printedJson, report, scoped, sizeOf } from "./support.js";

const AGENTS = sizeOf("AGENTS", 200);
const SECONDS = sizeOf("SECONDS", 30);
const QUERIES = ["sessions", "info", "frames?summary", "stats", "strip?width=1920"];
const PAUSE_MS = 20;

/**
 * Each query goes to another recording.
 * @param {any} server
 * @param {import("./support.js").Process} load
 */
async function askUntilTheEnd(server, load) {
  let sessions;
  await load.until("every recording to have zones", async () => {
    sessions = (await server.api("GET", "sessions")).json;
    return sessions.filter(({ zones }) => zones > 0).length === AGENTS;
  });
  /** @type {number[][]} */
  const times = QUERIES.map(() => []);
  for (let i = 0; !load.exit; i++) {
    const query = QUERIES[i % QUERIES.length];
    const path = query === "sessions" ? query : `sessions/${sessions[i % AGENTS].id}/${query}`;
    const beganMs = performance.now();
    const { status, body } = await server.api("GET", path);
    times[i % QUERIES.length].push(performance.now() - beganMs);
    assert.equal(status, 200, `${path}: ${body.subarray(0, 200)}`);
    await sleep(PAUSE_MS);
  }
  return times;
}

await scoped(async (scope) => {
  console.log(
    `${AGENTS} simulated agents at 60 frames and 100,000 zones a second, for ${SECONDS} s`,
  );
  const env = sizeOf("SYNC_MS", 0) ? { LD_PRELOAD: releaseBin("libslow-sync.so") } : {};
  const server = await startServer(scope, { release: true, env });
  const load = start(scope, [releaseBin("fleet"), server.agentAddress, AGENTS, SECONDS], patient);
  await load.printed(/^sending$/m);
  const startUpNs = cpuNs(server.process);
  const times = await askUntilTheEnd(server, load);
  const serverNs = cpuNs(server.process) - startUpNs;
  assert.equal(load.exit.status, 0, `${load}\n${server.process}`);
  const sent = printedJson(await load.ended());

  const { json: sessions } = await server.api("GET", "sessions");
  assert.equal(sessions.length, AGENTS);
  for (const { id } of sessions) {
    const row = await server.row(id, ({ state }) => state === "finished");
    assert.deepEqual([row.zones, row.lost_events], [sent.zones_each, 0]);
  }
  const all = times.flat();
  // A server that falls behind loses nothing either, so the lag is what shows that it keeps up.
  report("s until acknowledged, at worst", sent.worst_lag_ns / 1e9, ["under", 3]);
  report(`ms, median of ${all.length} queries`, percentile(all, 0.5));
  report("ms, their 99th percentile", percentile(all, 0.99), ["at most", 100]);
  for (const [i, query] of QUERIES.entries()) report(`  ${query}`, percentile(times[i], 0.99));
  report("cores, server", serverNs / 1e9 / SECONDS);
  report("cores, load program", sent.cpu_ns / 1e9 / SECONDS);
  report("MiB at peak, server", server.process.memory() / MIB);
  report("bytes a zone", sessions[0].bytes / sent.zones_each);
});
