// What the lock and allocation macros cost, beside a zone.
import assert from "node:assert/strict";
import { join } from "node:path";
import { releaseBin, tempDir } from "../e2e/support/paths.js";
import { runOk, start } from "../e2e/support/processes.js";
import { patient, report, scoped, usageOf } from "./support.js";

const framewake = releaseBin("framewake");
const game = releaseBin("resources");

await scoped(async (scope) => {
  console.log("Locks and allocations in a tight loop, CPU time");
  const idle = JSON.parse((await runOk([game])).stdout);
  const file = join(tempDir(scope), "capture.fwc");
  const flags = ["-o", file, "--lossless", "--no-kernel"];
  const recorder = start(scope, [framewake, "record", ...flags, "--", game], patient);
  const agent = await usageOf(recorder);
  const cost = JSON.parse(/^\{.*\}$/m.exec((await recorder.succeeded()).stdout)?.[0] ?? "");
  const [pool] = JSON.parse((await runOk([framewake, "stats", file, "--pools", "--json"])).stdout);
  assert.deepEqual([pool.allocations, pool.frees], [cost.each, cost.each]);

  report("ns, a lock's three macros, idle", idle.lock_ns);
  report("ns, an allocation and its free, idle", idle.allocation_ns);
  report("ns, a zone", cost.zone_ns);
  report("ns, a lock's three macros", cost.lock_ns);
  report("ns, an allocation and its free", cost.allocation_ns);
  report("a lock's macro against half a zone", cost.lock_ns / 1.5 / cost.zone_ns, ["at most", 1.5]);
  report("an allocation against half a zone", cost.allocation_ns / cost.zone_ns, ["at most", 1.5]);
  report("ns of the recorder for each macro", agent.cpuNs / (7 * cost.each));
});
