// Chrome JSON for tests: small traces as text, and one that has something of every kind.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "./paths.js";

/** An event of thread 2 in process 1, unless `more` says otherwise. */
export const event = (ph, name, ts, more) => ({ ph, name, ts, pid: 1, tid: 2, ...more });
export const slice = (name, ts, dur, more) => event("X", name, ts, { dur, ...more });
export const lines = (list) => list.map((each) => JSON.stringify(each)).join(",\n");

export function saved(t, text, name = "trace.json") {
  const path = join(tempDir(t), name);
  writeFileSync(path, Array.isArray(text) ? `[\n${lines(text)}\n]\n` : text);
  return path;
}

/** ftrace's text: tid 2 leaves its CPU at 20 us, and is back at 30 us. */
export const SWITCHES = `# tracer: nop
game-2 [000] d... 0.000020: sched_switch: prev_comm=game prev_pid=2 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
<idle>-0 [000] d... 0.000030: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=game next_pid=2 next_prio=120
`;
