// For tests of exporters.
//
//   const { path, stderr } = await exported(t, capture, "ltr")
//   spansOf(events)              sorted lines of name, start and length, to compare two captures
//   await recordCube(t)          a short capture of vkcube with its draws, or null after a skip
import assert from "node:assert/strict";
import { join } from "node:path";
import { gameEnv } from "./display.js";
import { framewake, record } from "./framewake.js";
import { needs } from "./needs.js";
import { tempDir } from "./paths.js";

export async function exported(t, capture, extension) {
  const path = join(tempDir(t), `exported.${extension}`);
  const { status, stderr } = await framewake(["convert", capture, "-o", path]);
  assert.equal(status, 0, stderr);
  return { path, stderr };
}

export const isSpan = (event) => event.kind === "zone" || event.kind === "gpu";

/** `shift` is added to each start. */
export const spansOf = (events, shift = 0) =>
  events
    .filter(isSpan)
    .map((span) => `${span.name} at ${span.start_ns + shift} for ${span.duration_ns}`)
    .sort();

export async function recordCube(t) {
  if (!needs(t, "vkcube", "Xvfb")) return null;
  const game = ["vkcube", "--width", 64, "--height", 64, "--c", 20];
  const env = await gameEnv(t);
  return (await record(t, ["--no-kernel", "--gpu=draws", "--", ...game], { env })).file;
}
