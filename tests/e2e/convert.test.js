// Any importable file works wherever a capture does: plain, compressed or piped. And `convert`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SWITCHES, saved, slice } from "./support/chrome.js";
import { bin, events, framewake, needs, query, runOk, tempDir } from "./support/index.js";
import { addTurns, TraceDat } from "./support/trace-dat.js";

const TEXT = Array.from(
  { length: 3000 },
  (_, i) => `game-50 [000] .... 7.${String(i * 37).padStart(6, "0")}: 0: I|50|描画 ${i % 97}\n`,
).join("");

function folder(t) {
  const directory = tempDir(t);
  const path = (name) => join(directory, name);
  const save = (name, bytes) => {
    writeFileSync(path(name), bytes);
    return path(name);
  };
  return { directory, path, save };
}

/** Larger than what an import holds in memory, so a packed one goes through a temporary file. */
function largeDat() {
  const dat = new TraceDat();
  addTurns(dat, 6000);
  return dat.bytes();
}

const packed = (tool, input) => execFileSync(tool, ["-1", "-c"], { input });
const shell = (script, ...args) =>
  runOk(["bash", "-o", "pipefail", "-c", script, bin("framewake"), ...args]);

test("convert writes a capture that answers as the file does, and replaces nothing", async (t) => {
  const { directory, path, save } = folder(t);
  const [trace, output] = [save("trace", TEXT), path("out.fwc")];
  assert.equal((await framewake(["convert", trace, "-o", output])).status, 0);
  assert.deepEqual(await events(output), await events(trace));
  const { format, complete, origin_ns, counts } = await query("info", output);
  assert.deepEqual(
    [format, complete, origin_ns, counts.instants],
    ["ftrace", true, "7000000000", 3000],
  );

  const first = readFileSync(output);
  const again = await framewake(["convert", trace, "-o", output]);
  assert.deepEqual([again.status, readFileSync(output)], [1, first]);
  assert.match(again.stderr, /--force/);
  assert.equal((await framewake(["convert", trace, "-o", output, "--force"])).status, 0);
  assert.equal((await framewake(["convert", trace, "-o", path("out.xyz")])).status, 2);
  assert.equal((await framewake(["convert", trace, "-o", path("named"), "--to", "fwc"])).status, 0);
  assert.deepEqual(readdirSync(directory).sort(), ["named", "out.fwc", "trace"]);
});

test("info does not credit a game or an agent with an import's notes", async (t) => {
  const { stdout } = await framewake(["info", folder(t).save("trace", `A title\n${TEXT}`)]);
  assert.match(stdout, /From the import\n1 line is not an event/);
});

test("compressed, a trace and a capture give what they do plain", async (t) => {
  if (!needs(t, "gzip", "zstd", "xz")) return;
  const { path, save } = folder(t);
  await framewake(["convert", save("text", TEXT), "-o", path("capture.fwc")]);
  for (const bytes of [Buffer.from(TEXT), largeDat(), readFileSync(path("capture.fwc"))]) {
    const wanted = await query("threads", save("plain", bytes));
    for (const tool of ["gzip", "zstd", "xz"]) {
      assert.deepEqual(await query("threads", save("packed", packed(tool, bytes))), wanted, tool);
    }
  }
  const wanted = await events(path("text"));
  const windows = Buffer.from(`\ufeff${TEXT.replaceAll("\n", "\r\n")}`, "utf16le");
  assert.deepEqual(await events(save("windows", packed("xz", packed("gzip", windows)))), wanted);
});

test("a file may come from a pipe, and a capture may go to one", async (t) => {
  const { save } = folder(t);
  for (const file of [save("text", TEXT), save("dat", largeDat())]) {
    const wanted = await query("threads", file);
    for (const script of [
      'cat "$1" | "$0" threads /dev/stdin --json',
      '"$0" threads <(gzip -1 <"$1") --json',
      '"$0" convert "$1" -o - --to fwc | "$0" threads /dev/stdin --json',
    ]) {
      assert.deepEqual(JSON.parse((await shell(script, file)).stdout), wanted, script);
    }
  }
});

test("what is left of a cut archive is read, and the capture remembers the cut", async (t) => {
  const { path, save } = folder(t);
  const whole = packed("gzip", TEXT);
  const cut = save("cut.gz", whole.subarray(0, whole.length >> 1));
  assert.equal((await framewake(["convert", cut, "-o", path("cut.fwc")])).status, 0);
  const { stdout, stderr } = await framewake(["events", path("cut.fwc"), "--json"]);
  assert.match(stderr, /warning: .*gzip data is cut short/);
  const kept = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.ok(kept.length > 1000);
  assert.deepEqual(kept, (await events(save("whole", TEXT))).slice(0, kept.length));
  assert.equal((await query("info", path("cut.fwc"))).complete, false);
});

test("a file of no known format is refused with the cause, and leaves no output", async (t) => {
  const { path, save } = folder(t);
  for (const [bytes, cause] of [
    ["", /empty/],
    ["name,value\n", /nor of any other known format.*framewake \(\.fwc\).*trace\.dat.*Chrome JSON/],
    [`{"name":"a package"}`, /nor of any other known format/],
    ["PK\x03\x04", /zip archive: unpack it first/],
    [packed("gzip", TEXT).subarray(0, 12), /gzip data is cut short/],
  ]) {
    const { status, stderr } = await framewake([
      "convert",
      save("in", bytes),
      "-o",
      path("out.fwc"),
    ]);
    assert.match(stderr, cause);
    assert.deepEqual([status, existsSync(path("out.fwc"))], [1, false]);
  }
});

const STEPS = ["a", "b", "c", "d"].map((name, i) => slice(name, 1000 + i * 1000, 500));
const timesOf = async (file) => (await events(file)).map((e) => `${e.name} ${e.duration_ns}`);

test("--from and --to cut, and --to also names the format", async (t) => {
  const { path } = folder(t);
  const convert = (...args) => framewake(["convert", saved(t, STEPS), "-o", path("out"), ...args]);
  assert.equal((await convert("--from", "0.9ms", "--to", "chrome", "--to", "2.2ms")).status, 0);
  assert.ok(JSON.parse(readFileSync(path("out"), "utf8")).traceEvents);
  assert.deepEqual(await timesOf(path("out")), ["b 500000", "c 200000"]);
  for (const [args, cause] of [
    [["--to", "fwc", "--from", "2ms", "--to", "1ms"], /--from must be before --to/],
    [["--to", "gif"], /cannot write the format 'gif'.*chrome \(\.json\)/],
    [["--to", "2ms"], /which format/],
  ]) {
    const { status, stderr } = await convert(...args);
    assert.match(stderr, cause);
    assert.equal(status, 2);
  }
});

test("several inputs are merged on their clock, or from their starts", async (t) => {
  const { path } = folder(t);
  const inputs = [saved(t, STEPS), saved(t, [slice("other", 2700, 100, { pid: 8, tid: 9 })])];
  for (const [name, options, start] of [
    ["both.fwc", [], 1_700_000],
    ["both.json", ["--align"], 0],
  ]) {
    assert.equal((await framewake(["convert", ...inputs, "-o", path(name), ...options])).status, 0);
    const all = await events(path(name));
    assert.deepEqual([all.length, all.find((e) => e.pid === 8).start_ns], [5, start]);
  }
});

test("convert says what the format cannot hold", async (t) => {
  const { path } = folder(t);
  const trace = saved(t, JSON.stringify({ traceEvents: STEPS, systemTraceEvents: SWITCHES }));
  const { status, stderr } = await framewake(["convert", trace, "-o", path("out.json")]);
  assert.match(stderr, /Chrome JSON cannot hold these, which are left out: .*switches \(2\)/);
  assert.deepEqual([status, (await events(path("out.json"))).length], [0, 4]);
  assert.doesNotMatch((await framewake(["convert", trace, "-o", path("out.fwc")])).stderr, /hold/);
});
