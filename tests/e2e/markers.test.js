// Markers, recorded live. To leave the machine's main trace alone, these write them to the one
// instance of the recorder that has asked the kernel for copies of the main trace's.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import {
  events,
  needs,
  query,
  record,
  runOk,
  skip,
  start,
  startRecording,
} from "./support/index.js";

const TRACING = "/sys/kernel/tracing";
const MOUNT = `[ -e ${TRACING}/trace_marker ] || mount -t tracefs none ${TRACING}`;
const withTracefs = (script) => ["unshare", "-m", "sh", "-ec", `${MOUNT}; ${script}`];
/** Sets $instance, once it is tracing. */
const findInstance = (pid) => `until option=$(grep -ls 1 \
  ${TRACING}/instances/framewake-${pid}-*/options/copy_trace_marker); do sleep 0.02; done
  instance=\${option%/options/*}; until grep -q 1 $instance/tracing_on; do sleep 0.02; done`;
const marking = (pid, script) =>
  withTracefs(`${findInstance(pid)}; exec 3>$instance/trace_marker; ${script}`);

function copiesMarkers(t) {
  if (!needs(t, "tracefs")) return false;
  const [program, ...args] = withTracefs(`test -e ${TRACING}/options/copy_trace_marker`);
  if (spawnSync(program, args).status === 0) return true;
  skip(t, "needs Linux 6.17");
  return false;
}

test("a game's markers are its zones, counters and messages, and no other's are", async (t) => {
  if (!copiesMarkers(t)) return;
  const script = `echo ready; read go; for i in 1 2 3; do echo "B|1|Step" >&3; echo "C|1|Level|$i" >&3; sleep 0.05
    echo E >&3; done; echo "Upload (duration=-2.5)" >&3; echo hello >&3; echo "S|1|Load|7" >&3`;
  const recorder = startRecording(t, ["--", ...marking("$PPID", script)]);
  await recorder.printed(/ready/);
  await runOk(marking(recorder.pid, "echo chatter >&3"));
  recorder.write("go\n");
  await recorder.succeeded();
  const all = await events(recorder.file, "--kind", "zone,counter,instant");
  const named = (name) => all.filter((event) => event.name === name);
  assert.deepEqual(
    named("Step").map((zone) => zone.duration_ns >= 5e7),
    [true, true, true],
  );
  assert.deepEqual(
    named("Level").map((counter) => counter.value),
    [1, 2, 3],
  );
  assert.deepEqual([named("Upload")[0].duration_ns, named("Load")[0].unfinished], [25e5, true]);
  assert.equal(all.length, 9);
  /* Not the pid in the text, which a game in a container gets wrong. */
  assert.deepEqual([...new Set(all.map((event) => event.pid))], [named("hello")[0].tid]);
});

test("--system has every task's switches and markers", async (t) => {
  if (!copiesMarkers(t)) return;
  const recorder = startRecording(t, ["--system"]);
  await recorder.printed(/ecording/);
  const other = start(t, marking(recorder.pid, "sleep 0.02; echo chatter >&3"));
  await other.succeeded();
  const file = await recorder.finish();
  assert.equal((await events(file, "--name", "chatter", "--kind", "instant"))[0].pid, other.pid);
  const threads = await query("threads", file);
  assert.ok(threads.find((thread) => thread.tid === other.pid).cpu_ns > 0);
  assert.ok(threads.some((thread) => thread.process === "sleep" && thread.end_ns !== null));
});

test("a killed recorder does not leave the state in which writes of markers fail", async (t) => {
  if (!copiesMarkers(t)) return;
  const game = start(t, ["sleep", "60"]);
  const recorder = startRecording(t, ["--pid", game.pid]);
  await recorder.printed(/ecording/);
  const script = "echo found; read go; cat $instance/tracing_on";
  const watcher = start(t, withTracefs(`${findInstance(recorder.pid)}; ${script}`));
  await watcher.printed(/found/);
  await recorder.stop("SIGKILL");
  watcher.write("go\n");
  assert.equal((await watcher.succeeded()).stdout, "found\n1\n");
  await record(t, ["--", "true"]); // It removes what the other left.
});
