// The benchmarks: prints each figure beside its target, and exits with 1 if one is missed.
// docs/performance.md has the method.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { releaseBin, tempDir } from "../e2e/support/paths.js";
import { runOk, start } from "../e2e/support/processes.js";
import { sleep } from "../e2e/support/wait.js";

const MIB = 2 ** 20;
const MILLION = 1e6;
const NS_A_CLOCK_TICK = 1e7;
const framewake = releaseBin("framewake");
const workload = releaseBin("workload");
const patient = { timeoutMs: 600_000 };

/** @typedef {{ after: (step: () => Promise<void>) => void }} Scope */
/** @typedef {import("../e2e/support/processes.js").Process} Process */

/**
 * Runs `body` with what the support modules take for a test's context.
 * @template T
 * @param {(scope: Scope) => Promise<T>} body
 */
async function scoped(body) {
  let cleanUp = async () => {};
  const after = (/** @type {() => Promise<void>} */ step) => {
    cleanUp = step;
  };
  try {
    return await body({ after });
  } finally {
    await cleanUp();
  }
}

/**
 * Its own CPU time, without its children's; 0 once it has gone.
 * @param {Process} program
 */
function cpuNs(program) {
  try {
    const fields = readFileSync(`/proc/${program.pid}/stat`, "utf8").split(") ")[1].split(" ");
    return (Number(fields[11]) + Number(fields[12])) * NS_A_CLOCK_TICK;
  } catch {
    return 0;
  }
}

/**
 * Follows a program to its end.
 * @param {Process} program
 */
async function usageOf(program) {
  const usage = { peakBytes: 0, cpuNs: 0 };
  while (!program.exit) {
    usage.peakBytes = Math.max(usage.peakBytes, program.memory());
    usage.cpuNs = Math.max(usage.cpuNs, cpuNs(program));
    await sleep(10);
  }
  return usage;
}

/**
 * Records the workload through an agent and a server, and checks that every zone is on disk.
 * @param {(string | number)[]} args
 */
function recordRemotely(...args) {
  return scoped(async (scope) => {
    const data = tempDir(scope);
    const [agentAddress, address] = ["agent", "client"].map((who) => join(data, `${who}.address`));
    const server = start(scope, [framewake, "serve", "--listen", "127.0.0.1:0", "--data", data]);
    await server.until("its addresses", () => existsSync(address) && existsSync(agentAddress));
    const ask = async (/** @type {string[]} */ ...command) =>
      JSON.parse((await runOk([framewake, ...command, "--json", "--server", address])).stdout);

    const flags = ["--server", agentAddress, "--lossless", "--no-kernel"];
    const beganMs = performance.now();
    const recorder = start(scope, [framewake, "record", ...flags, "--", workload, ...args], {
      ...patient,
      env: { XDG_STATE_HOME: tempDir(scope) },
    });
    const agent = await usageOf(recorder);
    const seconds = (performance.now() - beganMs) / 1000;
    const serverUsage = { peakBytes: server.memory(), cpuNs: cpuNs(server) };
    const game = JSON.parse(/^\{.*\}$/m.exec((await recorder.succeeded()).stdout)?.[0] ?? "");

    const [{ id, state }] = await ask("ls");
    const info = await ask("info", id);
    assert.deepEqual([state, info.counts.zones, info.lost.events], ["finished", game.zones, 0]);
    return { game, agent, server: serverUsage, seconds, bytesAZone: info.bytes / game.zones };
  });
}

let missed = 0;

/**
 * @param {string} name
 * @param {number} value
 * @param {["at most" | "at least" | "under", number]} [target]
 */
function report(name, value, target) {
  let verdict = "";
  if (target) {
    const [relation, limit] = target;
    const met = { "at most": value <= limit, "at least": value >= limit, under: value < limit };
    verdict = `${`${relation} ${limit}`.padEnd(14)}${met[relation] ? "met" : "MISSED"}`;
    missed += met[relation] ? 0 : 1;
  }
  console.log(`  ${name.padEnd(40)}${value.toFixed(2).padStart(8)}   ${verdict}`.trimEnd());
}

async function zoneCost() {
  console.log("A zone in a tight loop, CPU time");
  const idle = JSON.parse((await runOk([workload, "cost"])).stdout);
  const { game } = await recordRemotely("cost");
  report("ns, idle", idle.sdk_ns);
  report("ns, recording", game.sdk_ns);
  report("ns, the floor", game.floor_ns);
  report("times the floor", game.sdk_ns / game.floor_ns, ["at most", 1.15]);
}

async function throughput() {
  console.log("100 million zones with no work between them, through TLS to disk");
  const { game, agent, server, seconds, bytesAZone } = await recordRemotely("run", 1e8, 0);
  report("million zones a second, by the clock", game.zones / seconds / MILLION, ["at least", 15]);
  const cpuSeconds = (game.cpu_ns + agent.cpuNs + server.cpuNs) / 1e9;
  report("the same for two cores, by CPU time", (2 * game.zones) / cpuSeconds / MILLION);
  report("ns of CPU a zone, game", game.cpu_ns / game.zones);
  report("ns of CPU a zone, agent", agent.cpuNs / game.zones);
  report("ns of CPU a zone, server", server.cpuNs / game.zones);
  report("bytes a zone", bytesAZone, ["at most", 2.8]);
  report("MiB at peak, agent", agent.peakBytes / MIB, ["under", 64]);
  report("MiB at peak, server", server.peakBytes / MIB, ["under", 64]);
}

async function size() {
  console.log("20 million zones with the nominal work");
  const { bytesAZone } = await recordRemotely("run", 2e7, 100);
  report("bytes a zone", bytesAZone, ["at most", 2.8]);
}

console.log(`${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)} beforehand`);
for (const benchmark of [zoneCost, throughput, size]) await benchmark();
console.log(missed ? `${missed} missed; no zone was lost` : "Every target met; no zone was lost");
process.exitCode = missed ? 1 : 0;
