// What a game and an agent cost while nothing is recorded. FRAMEWAKE_BENCH_SECONDS is how long the
// agent is watched.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { releaseBin } from "../e2e/support/paths.js";
import { runOk, start } from "../e2e/support/processes.js";
import { startAgent, startServer } from "../e2e/support/server.js";
import { sleep } from "../e2e/support/wait.js";
import { MIB, printedJson, report, reportSpread, scoped, sizeOf } from "./support.js";

const GAMES = {
  "C, static": "workload",
  "C, shared": "workload-shared",
  "C++, static": "workload-cpp",
  "C++, shared": "workload-cpp-shared",
  LTTng: "workload-lttng",
};

async function zones() {
  console.log("A zone in a tight loop while idle, ns of CPU time");
  const games = Object.entries(GAMES)
    .map(([name, program]) => ({ name, path: releaseBin(program), times: [] }))
    .filter(({ name, path }) => existsSync(path) || console.log(`  SKIPPED: ${name} is not built`));
  const loops = [];
  for (let round = 0; round < sizeOf("ROUNDS", 5); round++) {
    for (const { path, times } of games) {
      const game = printedJson(await runOk([path, "cost", 4e6]));
      times.push(game.zone_ns);
      loops.push(game.loop_ns);
    }
  }
  for (const { name, times } of games) {
    reportSpread(name, times, name === "LTTng" ? undefined : ["at most", 1]);
  }
  reportSpread("of each, the loop alone", loops);
}

/**
 * @param {import("./support.js").Scope} scope
 * @param {string} program
 */
async function residentBytes(scope, program) {
  const game = start(scope, [releaseBin(program), 30, "wait"]);
  await game.printed(/^\{/m);
  const pages = readFileSync(`/proc/${game.pid}/smaps_rollup`, "utf8");
  return 1024 * Number(/^Rss:\s*(\d+)/m.exec(pages)[1]);
}

/** @param {import("./support.js").Scope} scope */
async function memory(scope) {
  console.log("A game of 32 threads and 5,000 descriptions that was never attached");
  const added =
    (await residentBytes(scope, "sparse")) - (await residentBytes(scope, "sparse-bare"));
  report("MiB resident that the SDK adds", added / MIB, ["under", 1]);
}

/**
 * Finer than cpuNs(), for a process whose threads all live on.
 * @param {number} pid
 */
function runningNs(pid) {
  const ofThread = (/** @type {string} */ tid) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${tid}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, tid) => sum + ofThread(tid), 0);
}

/** @param {import("./support.js").Scope} scope */
async function agent(scope) {
  const seconds = sizeOf("SECONDS", 20);
  console.log(`A connected agent with nothing to record, for ${seconds} s`);
  const server = await startServer(scope, { release: true });
  const { pid } = await startAgent(scope, server, { release: true });
  await sleep(1000);
  const beforeNs = runningNs(pid);
  await sleep(seconds * 1000);
  report("% of a core", (runningNs(pid) - beforeNs) / seconds / 1e7, ["under", 0.1]);
}

for (const benchmark of [zones, memory, agent]) await scoped(benchmark);
