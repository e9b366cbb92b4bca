// What a test may lack. Without it the test skips visibly; under CI it fails.
//
//   if (!needs(t, "tracefs", "doom")) return;
//
// A need is one of those below, or else the name of a program.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, readlinkSync } from "node:fs";

export const DOOM = "/usr/games/chocolate-doom";
export const DOOM_DATA = "/usr/share/games/doom/freedoom1.wad";
/** Options for a process of an ordinary user. It needs "root", and files that all can read. */
export const NOBODY = { uid: 65534, gid: 65534 };

const INITIAL_PID_NAMESPACE = "pid:[4026531836]";

const works = (...command) => spawnSync(command[0], command.slice(1)).status === 0;
const hasProgram = (name) => works("sh", "-c", 'command -v "$0"', name);
const isRoot = () => process.getuid() === 0;
export const perfIsOpenToUsers = () =>
  Number(readFileSync("/proc/sys/kernel/perf_event_paranoid", "utf8")) <= 2;
const canMountTracefs = () =>
  works("unshare", "-m", "mount", "-t", "tracefs", "none", "/sys/kernel/tracing");

const checks = {
  root: isRoot,
  tracefs: () =>
    isRoot() &&
    readlinkSync("/proc/self/ns/pid") === INITIAL_PID_NAMESPACE &&
    (existsSync("/sys/kernel/tracing/instances") || canMountTracefs()),
  uprobes: () => isRoot() && existsSync("/sys/bus/event_source/devices/uprobe"),
  breakpoints: () =>
    existsSync("/sys/bus/event_source/devices/breakpoint") && (isRoot() || perfIsOpenToUsers()),
  "real-time priority": () => works("chrt", "--fifo", "3", "true"),
  "perf for users": perfIsOpenToUsers,
  "user namespaces": () => spawnSync("unshare", ["-Urm", "true"], NOBODY).status === 0,
  "network namespaces": () => works("unshare", "-n", "true"),
  "pid namespaces": () => works("unshare", "-pf", "--mount-proc", "true"),
  doom: () => existsSync(DOOM) && existsSync(DOOM_DATA) && hasProgram("Xvfb"),
  wine: () => hasProgram("wine") && hasProgram("flock"),
};

export const has = (need) => (checks[need] ?? hasProgram)(need);

export function skip(t, reason) {
  if (process.env.CI) throw new Error(`this test may not be skipped under CI: ${reason}`);
  t.skip(reason);
}

export function needs(t, ...wanted) {
  const missing = wanted.filter((need) => !has(need));
  if (missing.length) skip(t, `needs ${missing.join(", ")}`);
  return !missing.length;
}
