// What a zone costs, from the game to the server's disk.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { releaseBin, tempDir } from "../e2e/support/paths.js";
import { runOk, start } from "../e2e/support/processes.js";
import { cpuNs, MIB, MILLION, patient, report, scoped, usageOf } from "./support.js";

const framewake = releaseBin("framewake");
const workload = releaseBin("workload");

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

for (const benchmark of [zoneCost, throughput, size]) await benchmark();
