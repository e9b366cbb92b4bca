// Other tools' real files, in ../shared/samples. They are not part of the project, so a test that
// needs them skips where they are absent, even under CI.
//
//   const samples = samplesOf("ftrace");    {names, path(name), bytes(name), expected(name)}
//   test(name, { skip: samples.skip }, ...)
//   const capture = await imported(t, samples.path(name));
//
// Integers in expected.json that a double cannot hold are BigInts. A table there, {columns, rows},
// becomes an array of objects.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { events, framewake, query } from "./framewake.js";
import { root, tempDir } from "./paths.js";

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

function parseExactly(text) {
  const isLarge = (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    isLarge(token) ? `{"$big":"${token}"}` : token,
  );
  return JSON.parse(marked, (_key, value) => {
    if (value?.$big) return BigInt(value.$big);
    if (!value?.columns || !value.rows) return value;
    return value.rows.map((row) => Object.fromEntries(value.columns.map((c, i) => [c, row[i]])));
  });
}

export function samplesOf(format) {
  const directory = resolve(root, "../shared/samples", format);
  const list = join(directory, "expected.json");
  const all = existsSync(list) ? parseExactly(readFileSync(list, "utf8")) : {};
  const path = (name) => join(directory, name);
  return {
    skip: !existsSync(list) && `needs ${directory}`,
    names: Object.keys(all),
    path,
    /** Without the .xz that it is stored in. */
    bytes: (name) =>
      name.endsWith(".xz")
        ? execFileSync("xz", ["-dc", path(name)], { maxBuffer: 2 ** 30 })
        : readFileSync(path(name)),
    expected: (name) => all[all[name].same_as ?? name],
  };
}

/**
 * Converts a file once: {file, stderr, info, events, at(time)}. `at` turns a time on the file's own
 * clock, a number or a BigInt, into one of the capture.
 */
export async function imported(t, path) {
  const file = join(tempDir(t), "imported.fwc");
  const { status, stderr } = await framewake(["convert", path, "-o", file]);
  if (status !== 0) throw new Error(`${path} was not imported: ${stderr}`);
  const [info, all] = await Promise.all([query("info", file), events(file)]);
  const at = (time) => Number(BigInt(time) - BigInt(info.origin_ns));
  return { file, stderr, info, at, events: all };
}
