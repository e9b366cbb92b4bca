// tidy.js MEMORY BUILD_DIRECTORY [OPTION...]: runs clang-tidy on the files of standard input, each
// ended by a NUL. It passes over one that was clean before with the same sources, flags and checks:
// each clean result is an empty file in the folder MEMORY, named by a hash of those.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";

/** @typedef {{ directory: string, command: string, file: string }} Compilation */

const startMs = Date.now();
const [memory, buildDirectory, ...options] = process.argv.slice(2);
/** @type {(program: string, args: string[], cwd?: string) => Promise<{ stdout: string }>} */
const run = (program, args, cwd) => promisify(execFile)(program, args, { cwd, maxBuffer: 1 << 28 });
/** @type {(...parts: (string | Buffer)[]) => string} */
const hash = (...parts) =>
  parts.reduce((sum, part) => sum.update(part).update("\0"), createHash("sha256")).digest("hex");

/** @type {Compilation[]} */
const compilations = JSON.parse(
  readFileSync(join(buildDirectory, "compile_commands.json"), "utf8"),
);
const { stdout: version } = await run("clang-tidy", ["--version"]);
const checks = hash(version, readFileSync(".clang-tidy"), ...options);
/** @type {Map<string, string>} */
const contents = new Map();

/** @param {string} path */
function contentOf(path) {
  if (!contents.has(path)) contents.set(path, hash(readFileSync(path)));
  return contents.get(path);
}

/**
 * All that it includes.
 * @param {Compilation} compilation
 */
async function sourcesOf({ directory, command }) {
  const listing = `${command.replace(/ -o \S+ -c /, " ")} -M`;
  const { stdout: rule } = await run("sh", ["-c", listing], directory);
  const paths = rule.match(/(\\ |[^\s\\])+/g).slice(1);
  return paths.map((path) => resolve(directory, path.replaceAll("\\ ", " ")));
}

/**
 * Those between it and the top folder, which clang-tidy prefers.
 * @param {string} file
 */
function nearerChecksOf(file) {
  const folders = [];
  for (let at = dirname(resolve(file)); at.length > process.cwd().length; at = dirname(at)) {
    folders.push(at);
  }
  return folders.map((folder) => join(folder, ".clang-tidy")).filter(existsSync);
}

/**
 * The same wherever the checkout is. It fails if the file's includes cannot be listed.
 * @param {string} file
 */
async function markOf(file) {
  const own = compilations.filter((compilation) => compilation.file === resolve(file));
  if (!own.length) return undefined;
  const sources = await Promise.all(own.map(sourcesOf));
  const nearer = nearerChecksOf(file);
  const inputs = own.map(({ command }, i) =>
    hash(command.replaceAll(process.cwd(), ""), ...sources[i].map(contentOf)),
  );
  const path = join(memory, hash(checks, ...inputs, ...nearer.map(contentOf)));
  return { path, read: [...sources.flat(), ...nearer, ".clang-tidy"] };
}

/**
 * If not, clang-tidy may have seen something other than what was hashed.
 * @param {string} path
 */
const isUnchanged = (path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs <= startMs;

/** @param {string} file */
async function check(file) {
  const mark = await markOf(file).catch(() => undefined);
  if (mark && existsSync(mark.path)) return;
  try {
    await run("clang-tidy", [...options, "-p", buildDirectory, file]);
  } catch (failure) {
    console.log(`${failure.stdout ?? ""}${failure.message}`);
    process.exitCode = 1;
    return;
  }
  if (mark?.read.every(isUnchanged)) writeFileSync(mark.path, "");
}

mkdirSync(memory, { recursive: true });
const files = new Set(readFileSync(0, "utf8").split("\0").filter(Boolean)).values();
const takeFiles = async () => {
  for (const file of files) await check(file);
};
await Promise.all(Array.from({ length: availableParallelism() }, takeFiles));
