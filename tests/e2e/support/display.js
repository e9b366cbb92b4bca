// Real games on a display of their own. Both end with the test.
//
//   await startXvfb(t)   the value for DISPLAY
//   await startDoom(t)   Chocolate Doom's Process, once it is drawing its 35 frames a second
//
// startDoom's options are those of processes.js, and `display`.
import { chmodSync, readFileSync } from "node:fs";
import { DOOM, DOOM_DATA, NOBODY } from "./needs.js";
import { tempDir } from "./paths.js";
import { start } from "./processes.js";
import { sleep } from "./wait.js";

export async function startXvfb(t) {
  const flags = "-displayfd 1 -screen 0 800x600x24 -nolisten tcp -noreset";
  const xvfb = start(t, ["Xvfb", ...flags.split(" ")]);
  await xvfb.until("a display", () => xvfb.stdout.includes("\n"));
  return `:${xvfb.stdout.trim()}`;
}

export const doomCommand = [
  DOOM,
  ...`-iwad ${DOOM_DATA} -window -geometry 640x480 -nosound -nograbmouse -nogui`.split(" "),
];

export async function doomEnv(t, display) {
  const home = tempDir(t);
  chmodSync(home, 0o777);
  return {
    DISPLAY: display ?? (await startXvfb(t)),
    HOME: home,
    XDG_DATA_HOME: undefined,
    SDL_AUDIODRIVER: "dummy",
    SDL_RENDER_DRIVER: "software",
    SDL_FRAMEBUFFER_ACCELERATION: "0",
  };
}

function sleepsOf(pid) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Number(/^voluntary_ctxt_switches:\s*(\d+)/m.exec(status)[1]);
}

export async function startDoom(t, { display, env, ...options } = {}) {
  const doom = start(t, doomCommand, {
    ...options,
    env: { ...(await doomEnv(t, display)), ...env },
  });
  // Its window's pixels are shared with the X server. Then it waits a second, in one sleep, for the
  // window to settle; once it plays, it sleeps many times a frame.
  await doom.until("a window", () => /SYSV/.test(readFileSync(`/proc/${doom.pid}/maps`, "utf8")));
  let steadyChecks = 0;
  await doom.until("its main loop", async () => {
    const before = sleepsOf(doom.pid);
    await sleep(100);
    steadyChecks = sleepsOf(doom.pid) - before >= 10 ? steadyChecks + 1 : 0;
    return steadyChecks === 3;
  });
  return doom;
}

const GLMARK = ["-s", "160x120", "-b", "build:duration=600"];
const REAL_FLAGS = {
  vkcube: ["--width", 64, "--height", 64],
  glmark2: GLMARK,
  "glmark2-es2": GLMARK,
};
export const REAL_GAMES = [...Object.keys(REAL_FLAGS), "doom"];

export async function gameEnv(t) {
  return { ...(await doomEnv(t)), LP_NUM_THREADS: 1 };
}

/** One of REAL_GAMES, as an ordinary user, once it has its driver. */
export async function startRealGame(t, name) {
  if (name === "doom") return startDoom(t, NOBODY);
  const game = start(t, [name, ...REAL_FLAGS[name]], { ...NOBODY, env: await gameEnv(t) });
  const maps = () => readFileSync(`/proc/${game.pid}/maps`, "utf8");
  await game.until("its driver", () => /libvulkan_lvp|swrast|libgallium/.test(maps()));
  return game;
}
