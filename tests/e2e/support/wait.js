// await until("the file to exist", () => existsSync(file)) gives the first truthy result of the
// check, which may be async. Timeouts are long: they are there for hangs, not to test speed.
import { setTimeout as sleep } from "node:timers/promises";

export { sleep };
export const TIMEOUT_MS = 60_000;

/** `what` may be a function, called on failure. */
export async function until(what, check, timeoutMs = TIMEOUT_MS) {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 2; ; pauseMs = Math.min(pauseMs * 2, 50)) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) {
      throw new Error(`timed out waiting for ${typeof what === "function" ? what() : what}`);
    }
    await sleep(pauseMs);
  }
}
