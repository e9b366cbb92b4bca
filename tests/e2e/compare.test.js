// compare and frames --budget, on imported traces with chosen times.
import assert from "node:assert/strict";
import { test } from "node:test";
import { saved, slice } from "./support/chrome.js";
import { framewake } from "./support/index.js";

const FRAMES = ["--frames-from", "Tick"];

/** Frames of 1 ms, and the microseconds that `workOf` gives in one zone. */
function trace(t, workOf, { frames = 400, name = "Physics" } = {}) {
  const events = [];
  for (let i = 0, us = 0; i <= frames; us += 1000 + workOf(i++)) {
    events.push(slice("Tick", us, 1000), slice(name, us + 1000, workOf(i)));
  }
  return saved(t, events);
}

const compare = (...words) => framewake(["compare", ...words, ...FRAMES]);

test("compare exits 3 for a slowdown past the threshold, and names the zone", async (t) => {
  const [quick, slow] = [9000, 10000].map((us) => trace(t, () => us));
  const { status, stdout, stderr } = await compare(quick, slow);
  assert.equal(status, 3);
  assert.match(stdout, /Frame time, p99 +10\.0 ms +11\.0 ms +\+10\.0% .* REGRESSION/);
  assert.match(stdout, /Physics +9\.00 ms +10\.0 ms +\+11\.1% .* REGRESSION/);
  assert.doesNotMatch(stdout, /^Tick/m);
  assert.match(stderr, /regression: .* is slower than/);
  assert.equal((await compare(quick, slow, "--threshold", "12%")).status, 0);
  const faster = await compare(slow, quick, "--json");
  assert.equal(faster.status, 0);
  const { regression, before, zones } = JSON.parse(faster.stdout);
  assert.deepEqual([regression, before.frames], [false, 400]);
  assert.deepEqual(
    zones.map((zone) => [zone.name, zone.change_ns, zone.verdict, zone.after_count]),
    [
      ["Physics", -1e6, "faster", 1],
      ["Tick", 0, "same", 1],
    ],
  );
});

test("noise is no regression, but many new hitches are", async (t) => {
  const hitching = (every) => trace(t, (i) => (i % every === every - 1 ? 60000 : 9000));
  const rare = hitching(130);
  const few = await compare(rare, hitching(60), "--json");
  const p99 = JSON.parse(few.stdout).figures.find((figure) => figure.name === "p99");
  assert.deepEqual([few.status, p99.change_ns, p99.verdict], [0, 51e6, "same"]);
  assert.equal((await compare(rare, hitching(12))).status, 3);
  const swelling = (us) => trace(t, (i) => us + Math.round(4000 * Math.sin(i / 30)));
  const { zones } = JSON.parse((await compare(swelling(9000), swelling(9700), "--json")).stdout);
  assert.deepEqual([zones[0].change_ns, zones[0].verdict], [700e3, "same"]);
});

test("Markdown keeps a name as text", async (t) => {
  const name = "a|b `c` <img> @you\n# d";
  const files = [9000, 10000].map((us) => trace(t, () => us, { name }));
  const { status, stdout } = await compare(...files, "--markdown");
  assert.equal(status, 3);
  assert.match(stdout, /^### framewake: Regression\n/);
  assert.match(stdout, /^\| `` a\\\|b `c` <img> @you\\x0a# d `` \| 9\.00 ms \| 10\.0 ms \|/m);
});

test("compare says what is wrong with its input", async (t) => {
  const [file, short] = [400, 5].map((frames) => trace(t, () => 9000, { frames }));
  for (const [words, status, message] of [
    [[file], 2, /give two captures/],
    [[file, file, "--threshold", "5ms"], 2, /not a percentage/],
    [[file, file], 1, /'Seconds' has 4: .*--frames-from/],
    [[file, short, ...FRAMES], 1, /needs 20 whole frames, and 'Tick' has 5/],
    [[file, file, "--from", "9s", ...FRAMES], 1, /has 0 in that range/],
    [[file, "missing.fwc", ...FRAMES], 1, /missing\.fwc: No such file/],
  ]) {
    const result = await framewake(["compare", ...words]);
    assert.match(result.stderr, message);
    assert.deepEqual([result.status, result.stdout], [status, ""]);
  }
});

test("frames --budget exits 3 when over", async (t) => {
  const file = trace(t, (i) => (i === 200 ? 49000 : 9000));
  const frames = (...words) => framewake(["frames", file, ...FRAMES, "--budget", ...words]);
  const met = await frames("p99=10ms,fps=99", "--budget", "hitches=1");
  assert.equal(met.status, 0);
  assert.match(met.stdout, /p99 +met: 10 ms \(at most 10 ms\)/);
  const over = await frames("p50=10ms,max=49.9ms,fps=100,hitches=0", "--json");
  assert.deepEqual([over.status, JSON.parse(over.stdout).count], [3, 400]);
  assert.match(over.stderr, /over budget: max is 50 ms .*; fps is 99\.01 .*; hitches is 1 /);
  assert.equal((await frames("max=20ms", "--from", "3s")).status, 0);
  assert.equal((await frames("max=20ms", "--from", "9s")).status, 1);
  for (const bad of ["p99=16.7", "p98=1ms", "p99", "fps=0", "hitches=1.5", "max=1s,max=2s"]) {
    assert.equal((await frames(bad)).status, 2, bad);
  }
});
