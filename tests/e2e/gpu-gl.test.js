// framewake_gl.h on Mesa's software driver, whose lengths mean little: so counts, order and links.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bin, events, query, record, runOk } from "./support/index.js";

// Mesa keeps memory to the end.
const env = { LIBGL_ALWAYS_SOFTWARE: "1", ASAN_OPTIONS: "detect_leaks=0" };
const overrides = {
  gl2: { MESA_GL_VERSION_OVERRIDE: "2.1" },
  es2: { MESA_GLES_VERSION_OVERRIDE: "2.0" },
};

async function scene(t, api, name) {
  const command = ["--no-kernel", "--", bin("gl-zones"), api, name];
  const { file, stdout, stderr } = await record(t, command, { env: { ...env, ...overrides[api] } });
  assert.doesNotMatch(stderr, /gl-zones: /);
  const all = await events(file);
  const ofKind = (kind) => all.filter((event) => event.kind === kind);
  const lost = {};
  for (const gap of ofKind("gap")) lost[gap.name] = (lost[gap.name] ?? 0) + gap.value;
  return { file, stdout, spans: ofKind("gpu"), zones: ofKind("zone"), lost };
}

const end = (event) => event.start_ns + event.duration_ns;
const named = (list, name) => list.filter((event) => event.name === name);

for (const [api, name] of [
  ["gl", "frames"],
  ["es", "frames"],
  ["gl2", "frames"],
  ["gl", "offset"],
]) {
  test(`${api} ${name}: zones nest, and follow the CPU zones that asked for them`, async (t) => {
    const { spans, zones, lost } = await scene(t, api, name);
    assert.deepEqual([spans.length, lost], [150, {}]);
    const scenes = named(spans, "Scene");
    const renders = named(zones, "Render");
    assert.ok(scenes.some((outer) => outer.start_ns > outer.submit_ns));
    // A wrong offset would put the work days away; the margin is for an estimate under load.
    assert.ok(Math.abs(end(scenes.at(-1)) - end(named(zones, "Finish")[0])) < 10e9);
    assert.equal(scenes.length, 50);
    for (const [i, outer] of scenes.entries()) {
      assert.equal(outer.depth, 0);
      assert.deepEqual(renders[i].links, [outer.link]);
      assert.equal(outer.tid, renders[i].tid);
      assert.ok(outer.submit_ns >= renders[i].start_ns && outer.submit_ns <= end(renders[i]));
      assert.ok(outer.start_ns >= outer.submit_ns);
      for (const pass of ["Shadows", "Lighting"]) {
        const inner = named(spans, pass)[i];
        assert.equal(inner.depth, 1);
        assert.deepEqual(named(zones, pass)[i].links, [inner.link]);
        assert.ok(inner.start_ns >= outer.start_ns && end(inner) <= end(outer));
      }
    }
  });
}

test("while nothing records, no result is asked for", async () => {
  assert.equal((await runOk([bin("gl-zones"), "gl", "frames"], { env })).stdout, "idle\n");
});

test("a GPU that falls behind is not waited for, and what does not fit is counted", async (t) => {
  const { spans, lost } = await scene(t, "gl", "starve");
  assert.equal(spans.length, 10 + 20 * 3);
  assert.deepEqual(lost, {
    "out of OpenGL queries: raise max_zones": 5,
    "OpenGL zones unfinished at fw_gl_destroy()": 3,
  });
});

test("spare ends, deep nesting and a long name do no harm", async (t) => {
  const { spans, lost } = await scene(t, "gl", "misuse");
  assert.equal(new Set(named(spans, "Deep").map((span) => span.depth)).size, 64);
  assert.deepEqual(lost, { "OpenGL zones nested too deeply": 6 });
  assert.equal(named(spans, "é".repeat(63))[0].depth, 0);
});

test("the game's query buffer is left as it was", async (t) => {
  const { spans, stdout } = await scene(t, "gl", "query-buffer");
  assert.deepEqual([spans.length, stdout], [9, "timed\n"]);
});

test("zones in flight when an ES counter is disturbed are counted as lost", async (t) => {
  const { spans, lost } = await scene(t, "es", "disturb");
  assert.deepEqual([spans.length, lost], [12, { "the GPU's counter was disturbed": 3 }]);
});

for (const [api, name, reason] of [
  ["gl", "no-counter", "its counter has no bits"],
  ["es2", "frames", "it is older than OpenGL ES 3"],
]) {
  test(`the capture names a context of no use: ${reason}`, async (t) => {
    const { file, spans, stdout } = await scene(t, api, name);
    assert.deepEqual([spans.length, stdout], [0, "idle\n"]);
    const info = JSON.stringify(await query("info", file));
    assert.match(info, new RegExp(`Context.* has no GPU zones: ${reason}`));
  });
}
