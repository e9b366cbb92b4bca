// What programs write to the machine's trace_marker, recorded live. The main trace is only written
// to, as any program may, and none of its settings change.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { events, needs, query, record, skip, start, startRecording } from "./support/index.js";

const TRACING = "/sys/kernel/tracing";
const MOUNT = `[ -e ${TRACING}/trace_marker ] || mount -t tracefs none ${TRACING}`;
const withTracefs = (script) => ["unshare", "-m", "sh", "-ec", `${MOUNT}; ${script}`];
const marking = (script) => withTracefs(`exec 3>${TRACING}/trace_marker; ${script}`);

function copiesMarkers(t) {
  if (!needs(t, "tracefs")) return false;
  const [program, ...args] = withTracefs(`test -e ${TRACING}/options/copy_trace_marker`);
  if (spawnSync(program, args).status === 0) return true;
  skip(t, "needs Linux 6.17");
  return false;
}

const chatter = (t) => start(t, marking("echo ready; while sleep 0.02; do echo chatter >&3; done"));

test("a game's markers are its zones, counters and messages, and no other's are", async (t) => {
  if (!copiesMarkers(t)) return;
  await chatter(t).printed(/ready/);
  const script = `for i in 1 2 3; do echo "B|1|Step" >&3; echo "C|1|Level|$i" >&3; sleep 0.05
    echo E >&3; done; echo "Upload (duration=-2.5)" >&3; echo hello >&3; echo "S|1|Load|7" >&3`;
  const { file } = await record(t, ["--", ...marking(script)]);
  const all = await events(file, "--kind", "zone,counter,instant");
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
  const other = chatter(t);
  await other.printed(/ready/);
  const { file } = await record(t, ["--system", "--duration", "600ms"]);
  assert.equal((await events(file, "--name", "chatter", "--kind", "instant"))[0].pid, other.pid);
  const threads = await query("threads", file);
  assert.ok(threads.find((thread) => thread.tid === other.pid).cpu_ns > 0);
  assert.ok(threads.some((thread) => thread.process === "sleep" && thread.end_ns !== null));
});

test("a game's writes still succeed once its recorder has been killed", async (t) => {
  if (!copiesMarkers(t)) return;
  const game = start(t, marking("echo ready; read go; echo after >&3; echo written"));
  await game.printed(/ready/);
  const recorder = startRecording(t, ["--pid", game.pid]);
  await recorder.printed(/ecording/);
  await recorder.stop("SIGKILL");
  game.write("go\n");
  assert.match((await game.succeeded()).stdout, /written/);
  await record(t, ["--", "true"]); // It removes what the other left.
});
