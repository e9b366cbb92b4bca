// Windows programs, under Wine. A test needs "wine".
//
//   windowsBin("framewake")           build/windows/bin/framewake.exe
//   windowsPath("/tmp/a")             Z:\tmp\a, as a Windows program names it
//   underWine(["framewake", ...])     a command for processes.js; the program is a name or a path
//   await runWine(command, options)   run() of that; likewise runWineOk() and startWine(t, ...)
//
// SIGINT reaches a Windows program as Ctrl-C. A Process's `pid` is Linux's, which Windows programs
// do not know. All tests share one prefix, kept in ~/.cache/framewake, and so one list of processes.
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { releaseBuildDir } from "./paths.js";
import { run, runOk, start } from "./processes.js";

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "framewake");
const wine = [
  "env",
  `WINEPREFIX=${join(cache, "wine")}`,
  "WINEARCH=win64",
  "WINEDEBUG=-all",
  "WINEDLLOVERRIDES=mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d",
  "LC_ALL=C.UTF-8", // How Wine reads file names and arguments.
  "DISPLAY=",
];

// Also waits until Wine's own services are up, so that they inherit no test's pipes.
const BOOT = `if [ -e "$WINEPREFIX/made" ]; then wine cmd /c exit
  else wine wineboot --init && wine winecfg -v win10 && touch "$WINEPREFIX/made"; fi`;

let holder;

// The wineserver ends with its last program. This one waits on our pipe, so the server stays for
// as long as any test file runs, and nobody has to end it under the others.
function holdWine() {
  if (holder) return;
  mkdirSync(cache, { recursive: true });
  const locked = [...wine, "flock", "--close", join(cache, "wine.lock"), "sh", "-c"];
  const boot = () => execFileSync(locked[0], [...locked.slice(1), BOOT], { stdio: "ignore" });
  if (!existsSync(join(cache, "wine", "made"))) boot();
  holder = spawn(wine[0], [...wine.slice(1), "wine", "cmd"], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  holder.unref();
  holder.stdin.unref();
  boot();
}

export const windowsBin = (name) =>
  join(releaseBuildDir, "windows", "bin", name.includes(".") ? name : `${name}.exe`);

export const windowsPath = (path) => `Z:${resolve(path).replaceAll("/", "\\")}`;

export function underWine([program, ...args]) {
  holdWine();
  return [...wine, "wine", program.includes("/") ? program : windowsBin(program), ...args];
}

export const runWine = (command, options) => run(underWine(command), options);
export const runWineOk = (command, options) => runOk(underWine(command), options);
export const startWine = (t, command, options) => start(t, underWine(command), options);
