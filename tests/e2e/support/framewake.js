// The CLI. `flags` are further arguments, such as "--server", address.
//
//   await framewake(["info", file], options)   like run(), whatever the status
//   await query("stats", capture, ...flags)    the parsed --json
//   await events(capture, ...flags)            an array of the parsed lines
//   await record(t, flags, options)            `record -o FILE flags` to its end, which must be
//                                              status 0: {file, stdout, stderr}
//   startRecording(t, flags, options)          the same as a Process with a `file`; its
//                                              finish() is Ctrl-C, and gives the file
//   nobodyRecords(t)                           options for one recording by an ordinary user
//
// Options are those of processes.js, and: `release: true` for the optimised build; `under`, a
// command such as ["unshare", "-n"] to run it under; `program`, another copy of the CLI; `directory`,
// for the recording.
import { dirname, join } from "node:path";
import { NOBODY } from "./needs.js";
import { bin, copyForAll, releaseBin, tempDir } from "./paths.js";
import { run, runOk, start } from "./processes.js";

function program({
  under = [],
  release,
  program = (release ? releaseBin : bin)("framewake"),
} = {}) {
  return [...under, program];
}

export const framewake = (args, options) => run([...program(options), ...args], options);

async function json(command, capture, flags) {
  return (await runOk([...program(), command, capture, "--json", ...flags])).stdout;
}

export async function query(command, capture, ...flags) {
  return JSON.parse(await json(command, capture, flags));
}

export async function events(capture, ...flags) {
  const lines = (await json("events", capture, flags)).split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** {name: count} of a capture's zones. */
export async function zoneCounts(capture, ...flags) {
  const counts = {};
  for (const row of await query("stats", capture, ...flags)) {
    counts[row.name] = (counts[row.name] ?? 0) + row.count;
  }
  return counts;
}

export function nobodyRecords(t) {
  const program = copyForAll(t, bin("framewake"));
  return { ...NOBODY, program, directory: dirname(program) };
}

export function startRecording(t, flags, options) {
  const file = join(options?.directory ?? tempDir(t), "capture.fwc");
  const recorder = start(t, [...program(options), "record", "-o", file, ...flags], options);
  const finish = async () => {
    recorder.kill("SIGINT");
    await recorder.succeeded();
    return file;
  };
  return Object.assign(recorder, { file, finish });
}

export async function record(t, flags, options) {
  const recorder = startRecording(t, flags, { input: "", ...options });
  return { file: recorder.file, ...(await recorder.succeeded()) };
}
