// Where things are.
//
//   bin("framewake")         from $FRAMEWAKE_BUILD/bin: the sanitized build under `./run test`
//   releaseBin("framewake")  from $FRAMEWAKE_RELEASE_BUILD/bin: optimised, for memory and volume
//   tempDir(t)               a directory that is removed when the test ends
//   copyForAll(t, file)      a copy in such a directory, which any user may reach and write to
//
// Both builds default to build/. `t` is node:test's context, here and in the other modules.
import { chmodSync, copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { cleanUp } from "./cleanup.js";

export const root = fileURLToPath(new URL("../../..", import.meta.url));
export const buildDir = resolve(root, process.env.FRAMEWAKE_BUILD || "build");
export const releaseBuildDir = resolve(root, process.env.FRAMEWAKE_RELEASE_BUILD || "build");

export const bin = (name) => join(buildDir, "bin", name);
export const releaseBin = (name) => join(releaseBuildDir, "bin", name);

export function tempDir(t) {
  const dir = mkdtempSync(join(tmpdir(), "framewake-test-"));
  cleanUp(t, () => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

export function copyForAll(t, file) {
  const dir = tempDir(t);
  chmodSync(dir, 0o777);
  const copy = join(dir, basename(file));
  copyFileSync(file, copy);
  return copy;
}
