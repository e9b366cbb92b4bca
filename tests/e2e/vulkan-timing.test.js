// The layer's GPU spans, on lavapipe, under the Khronos validation layer.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  events,
  query,
  record,
  releaseBin,
  runOk,
  start,
  startRecording,
  until,
} from "./support/index.js";
import { HARDWARE, layersEnv, VALIDATION } from "./support/vulkan.js";

const GAME = releaseBin("vulkan-scenes");
const LAYERS = [VALIDATION, HARDWARE];
const FRAME = "Submit(Frame(World(Terrain, Actors(Hero)), Interface))";
const times = (count, value) => Array(count).fill(value);
const twice = (values) => values.flatMap((value) => [value, value]);
const end = (event) => event.start_ns + event.duration_ns;

/** The outermost spans, each with its `children`. Checks what must hold of every GPU span. */
function nest(spans) {
  const roots = [];
  const open = {};
  for (const span of spans) {
    const about = JSON.stringify(span);
    open[span.track] ??= [];
    const stack = open[span.track];
    assert.ok(span.depth <= stack.length, `has no parent: ${about}`);
    const [parent, before] = [stack[span.depth - 1], stack[span.depth]];
    assert.ok(span.start_ns >= span.submit_ns, `starts before its submit: ${about}`);
    assert.ok(!parent || end(span) <= end(parent), `outlasts its parent: ${about}`);
    assert.ok(!parent || !before || span.start_ns >= end(before), `overlaps: ${about}`);
    span.children = [];
    (parent?.children ?? roots).push(span);
    stack.splice(span.depth, Infinity, span);
  }
  return roots;
}

const show = ({ name, children }) =>
  children.length ? `${name}(${children.map(show).join(", ")})` : name;

async function read(file) {
  const all = await events(file);
  const [spans, zones, gaps] = ["gpu", "zone", "gap"].map((kind) =>
    all.filter((event) => event.kind === kind),
  );
  const callers = new Map(zones.flatMap((zone) => (zone.links ?? []).map((link) => [link, zone])));
  for (const span of spans) span.caller = callers.get(span.link);
  const submits = nest(spans);
  for (const { caller, submit_ns, tid } of submits) {
    assert.match(caller.name, /^vkQueueSubmit/);
    assert.ok(caller.start_ns <= submit_ns && submit_ns <= end(caller));
    assert.equal(caller.tid, tid);
  }
  const lost = gaps.reduce((sum, gap) => sum + gap.value, 0);
  return { file, spans, zones, gaps, lost, submits, trees: submits.map(show) };
}

async function play(t, scenes, { env, layers = LAYERS, flag = "--gpu", loses = false } = {}) {
  const command = [GAME, ...layers, ...scenes.split(" ")];
  const options = { env: { ...layersEnv(), ...env } };
  const { file, stdout, stderr } = await record(
    t,
    ["--no-kernel", flag, "--", ...command],
    options,
  );
  assert.doesNotMatch(stdout + stderr, /validation| gave |signal/i);
  const capture = await read(file);
  if (!loses) assert.deepEqual(capture.gaps, []);
  return { ...capture, stdout };
}

const NESTING = {
  labels: [FRAME],
  across: [
    "Submit(Opens(Long(Early)), Closes(Long(Late), After))",
    "Submit(Opens(Long(Early)))",
    "Submit(Closes(Long(Late), After))",
  ],
  reused: [
    ...times(5, "Submit(Reused(Work))"),
    ...["Begun again", "Reset", "Pool reset"].map((label) => `Submit(Reused(${label}))`),
  ],
  secondary: times(2, "Submit(Primary(Delegated(Helper(Help), Helper(Help))))"),
  passes: ["Shadows", "Both eyes", "Render pass", "Render pass"].map(
    (pass) => `Submit(Scene(${pass}(Opaque)))`,
  ),
  secondary_passes: twice(["Shadows", "Both eyes", "Render pass", "Render pass"]).map(
    (pass) => `Submit(Scene(${pass}(Inside(Opaque))))`,
  ),
  suspended: ["Submit(Suspends(Render pass))"],
  submit2: ["Submit(First(Work))", "Submit(Second(Work))"],
};

test("the scenes are valid by themselves, and under an idle layer", async () => {
  const scenes = [...Object.keys(NESTING), "blocked", "secondary_twice", "compute", "devices"];
  for (const FRAMEWAKE_GPU of [undefined, "1"]) {
    const env = { ...layersEnv(), FRAMEWAKE_GPU };
    const { stdout, stderr } = await runOk([GAME, ...LAYERS, ...scenes], { env });
    assert.doesNotMatch(stdout + stderr, /validation/i);
  }
});

test("validation sees the layer's own calls, and there are none while it idles", async (t) => {
  const command = [GAME, HARDWARE, VALIDATION, "labels"];
  const env = { ...layersEnv(), GPU_DROPS_RESETS: "1", FRAMEWAKE_GPU: "1" };
  assert.doesNotMatch((await runOk(command, { env })).stderr, /validation/);
  const { stderr } = await record(t, ["--no-kernel", "--gpu", "--", ...command], { env });
  assert.match(stderr, /validation: .*query not reset/i);
});

for (const [scene, trees] of Object.entries(NESTING)) {
  test(`the scene "${scene}" nests as it was recorded`, async (t) => {
    const capture = await play(t, scene);
    assert.deepEqual(capture.trees, trees);
    for (const span of capture.spans) assert.match(span.track, /Graphics/);
    assert.ok(!capture.spans.some((span) => span.estimated));
  });
}

test("the layer never waits for a blocked queue, and each pending run has its own times", async (t) => {
  const { trees, submits, spans } = await play(t, "blocked");
  assert.deepEqual(trees, [
    "Submit(Blocked(Work))",
    ...times(5, "Submit(Pending(Work))"),
    "Submit(Pending(Work), Pending(Work))",
  ]);
  assert.ok(submits[0].start_ns >= end(submits.at(-1).caller) + 19e6);
  const runs = spans.filter((span) => span.name === "Work");
  assert.ok(runs.every((run) => run.duration_ns > 0));
  assert.equal(new Set(runs.map((run) => run.start_ns)).size, 8);
});

test("a secondary command buffer that runs twice is shown or counted", async (t) => {
  const { trees, lost } = await play(t, "secondary_twice", { loses: true });
  assert.deepEqual(trees, ["Submit(Primary(Helper, Helper(Help)))"]);
  assert.equal(lost, 1);
});

test("draws and dispatches have their arguments, pre-start times and recording calls", async (t) => {
  const scenes = "passes secondary_passes suspended compute";
  const { spans, zones, submits } = await play(t, scenes, { flag: "--gpu=draws" });
  const draws = spans.filter((span) => /^vkCmdD/.test(span.caller.name));
  const work = draws.map(({ tags }) => tags.instances ?? tags.groups_x);
  assert.deepEqual(work, [...times(4, [1, 7]).flat(), ...times(10, 1), 11, 13]);
  for (const draw of draws) {
    assert.ok(end(draw.caller) <= draw.submit_ns);
    assert.ok(draw.submit_ns <= draw.queued_ns && draw.queued_ns <= draw.start_ns);
  }
  assert.equal(new Set(draws.map((draw) => draw.caller)).size, draws.length - 4);
  assert.equal(show(submits[1]), "Submit(Scene(Both eyes(Opaque(vkCmdDraw), vkCmdDraw)))");
  const compiles = zones.filter((zone) => /^vkCreate.*Pipelines$/.test(zone.name));
  assert.equal(compiles.length, 5);
});

test("each device's queue has its own track", async (t) => {
  const { submits } = await play(t, "devices");
  const on = (track) => submits.filter((submit) => track.test(submit.track)).map(show);
  assert.deepEqual(on(/Graphics/), times(6, "Submit(Here(Work))"));
  assert.deepEqual(on(/Other/), times(5, "Submit(There(Work))"));
});

test("threads that share a queue each get their own submits", async (t) => {
  const { trees, submits } = await play(t, "threads");
  assert.deepEqual(trees, times(100, "Submit(Job(Work))"));
  const counts = {};
  for (const { tid } of submits) counts[tid] = (counts[tid] ?? 0) + 1;
  assert.deepEqual(Object.values(counts), times(4, 25));
});

test("running out of queries is a counted gap, and timing comes back", async (t) => {
  const { spans, gaps, lost, trees } = await play(t, "flood labels", { layers: [], loses: true });
  assert.ok(lost > 0);
  for (const gap of gaps) assert.match(gap.name, /out of timestamp queries/);
  assert.equal(spans.length + lost, 3 * 5000 + 7);
  assert.equal(trees.at(-1), FRAME);
});

for (const [what, env] of Object.entries({
  "36 bits": { GPU_PERIOD: "52.083333", GPU_BITS: "36" },
  "64 bits and ticks under a nanosecond": { GPU_PERIOD: "0.25" },
  "36 bits and no calibration": { GPU_PERIOD: "40", GPU_BITS: "36", GPU_UNCALIBRATED: "1" },
})) {
  test(`a counter that wraps, with ${what}, puts work between its submit and its fence`, async (t) => {
    const { trees, submits, zones } = await play(t, "paced", { env });
    assert.deepEqual(trees, times(25, "Submit(Paced(Work))"));
    const waits = zones.filter((zone) => zone.name === "vkWaitForFences");
    // Until the second calibration, the counter's drift is not known.
    const slackNs = 100e3;
    submits.forEach((submit, i) => {
      assert.ok(submit.duration_ns > 0 && end(submit) <= end(waits[i]) + slackNs, `submit ${i}`);
      assert.equal(Boolean(submit.estimated), "GPU_UNCALIBRATED" in env);
    });
    // Spans that were placed too early would all have been moved up to their submits.
    assert.ok(submits.filter((submit) => submit.start_ns > submit.submit_ns).length > 10);
  });
}

test("a queue without timestamps has its calls, and a notice", async (t) => {
  const { file, spans, zones } = await play(t, "labels passes", { env: { GPU_BITS: "0" } });
  assert.deepEqual(spans, []);
  assert.equal(zones.filter((zone) => zone.name === "vkQueueSubmit").length, 5);
  const { notices } = await query("info", file);
  assert.equal(notices.filter(({ text }) => /no timestamps/.test(text)).length, 1);
});

test("a transfer queue, which cannot reset or copy queries, has its submits timed", async (t) => {
  const { trees, submits } = await play(t, "empty", { env: { GPU_TRANSFER: "1" } });
  assert.deepEqual(trees, times(40, "Submit(Empty)"));
  assert.ok(submits.every((submit) => submit.duration_ns > 0));
});

test("a late recording also hears that a queue has no timestamps", async (t) => {
  const env = { ...layersEnv(), FRAMEWAKE_GPU: "1", GPU_BITS: "0" };
  const game = start(t, [GAME, HARDWARE, "driven"], { env });
  await game.printed(/ready/);
  const recorder = startRecording(t, ["--no-kernel", "--pid", game.pid]);
  await until("its calls", async () => {
    game.write("1\n");
    return (await query("info", recorder.file).catch(() => null))?.counts.zones > 16;
  });
  const { notices } = await query("info", await recorder.finish());
  assert.equal(notices.filter(({ text }) => /no timestamps/.test(text)).length, 1);
});

test("a lost device keeps its earlier spans, counts the rest, and the game hears of it", async (t) => {
  const options = { env: { GPU_LOST_AFTER: "3" }, layers: [HARDWARE], loses: true };
  const { trees, gaps, lost, stdout } = await play(t, "until_lost", options);
  assert.match(stdout, /stopped by -4, then -4/);
  assert.deepEqual(trees, times(3, "Submit(Doomed(Work))"));
  assert.match(gaps[0].name, /device/);
  assert.equal(lost, 6, "the submit that never ran, and the one that was refused");
});

test("command buffers that were recorded while idle are timed whole, at each attach", async (t) => {
  const game = start(t, [GAME, ...LAYERS, "driven"], {
    env: { ...layersEnv(), FRAMEWAKE_GPU: "1" },
  });
  await game.printed(/ready/);
  for (let attach = 0; attach < 2; attach++) {
    const recorder = startRecording(t, ["--no-kernel", "--pid", game.pid]);
    await until("GPU spans", async () => {
      game.write("1\n");
      const info = await query("info", recorder.file).catch(() => null);
      return info?.counts.gpu_zones >= 32;
    });
    const { trees } = await read(await recorder.finish());
    assert.deepEqual(new Set(trees), new Set(["Submit(Driven)"]));
  }
  game.child.stdin.end();
  assert.doesNotMatch((await game.succeeded()).stderr, /validation/);
});
