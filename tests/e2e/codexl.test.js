// CodeXL and PerfStudio traces, in and out.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exported, isSpan, recordCube, spansOf } from "./support/exported.js";
import { events, imported, samplesOf, tempDir } from "./support/index.js";

const samples = samplesOf("codexl");
const CALLS = `//==API Trace==
//API=Vulkan
//ThreadID=7
//ThreadAPICount=3
2 1 0x0 Vulkan_vkCmdDraw(0xa, name (1) = x) = void 0.0999999999999999 0.2 1
2 1 0x0 NonTrackedObject_vkCmdDispatch() = void 2.000000 2.100000 2
128 2 0x0 Vulkan_vkQueueSubmit(0xb) = VK_SUCCESS 1.0 1.5 0
`;
const WORK = `//==GPU Trace==
//CommandBufEventCount=4
0 1 0xa 2 1 Vulkan_vkCmdDraw(0xa) = void 900000001.1 900000001.25 900000001.5 1
0 1 0xa 0 3 Vulkan_WholeCmdBuf() = void 900000001.0 900000001.0 900000003.0 1
0 1 0xa 2 1 Vulkan_vkCmdDraw(0xa) = void 900000002.0 900000002.0 900000002.25 1
0 1 0xa 2 1 Vulkan_vkCmdDispatch() = void 900000001.5 900000001.5 900000001.75 2
`;

function importText(t, text) {
  const path = join(tempDir(t), "trace.txt");
  writeFileSync(path, text);
  return imported(t, path);
}

const ofKind = (all, kind) => all.filter((event) => event.kind === kind);
const callOf = (all, span) => ofKind(all, "zone").find((call) => call.links?.includes(span.link));
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
const linksOf = (all) =>
  sorted(ofKind(all, "gpu").map((span) => [span.start_ns, callOf(all, span)?.start_ns]));

test("raw GPU time is placed after its calls, nested and linked", async (t) => {
  const { events: all, info } = await importText(t, CALLS + WORK);
  assert.deepEqual([info.format, info.complete, info.counts.frames], ["codexl", true, 1]);
  assert.deepEqual([all[0].start_ns, all[0].tags.arguments], [100_000, "0xa, name (1) = x"]);
  const work = ofKind(all, "gpu");
  assert.deepEqual(
    work.map((span) => [span.start_ns, span.depth, callOf(all, span)?.start_ns, span.estimated]),
    [
      [1_500_000, 0, undefined, true],
      [1_750_000, 1, 100_000, true],
      [2_000_000, 1, 2_000_000, true],
      [2_500_000, 1, 100_000, true],
    ],
  );
  assert.deepEqual([work[1].queued_ns, work[1].tid, work[1].track], [1_600_000, 7, "Queue 0.1"]);
});

test("CRLF, a BOM, blank lines and a title change nothing", async (t) => {
  const text = CALLS + WORK;
  const clean = await importText(t, text);
  for (const variant of [
    `\ufeff${text.replaceAll("\n", "\r\n")}`,
    `\nMy trace\n${text.replaceAll("\n", " \n\n")}`,
    text.trimEnd(),
  ]) {
    const { events: all, info } = await importText(t, variant);
    assert.deepEqual([all, info.complete], [clean.events, true]);
  }
});

test("NODATA stands for either part, even without a line end", async (t) => {
  for (const [text, zones, work] of [
    [`${CALLS}NODATA`, 3, 0],
    [`NODATA${WORK}`, 0, 4],
    ["\ufeff\r\nNODATANODATA", 0, 0],
  ]) {
    const { counts, complete } = (await importText(t, text)).info;
    assert.deepEqual([counts.zones, counts.gpu_zones, complete], [zones, work, true]);
  }
});

test("a cut, a bad line and a hang are told, and the rest is kept", async (t) => {
  const text = CALLS + WORK;
  for (const [changed, spans, complete, message] of [
    [text.slice(0, text.lastIndexOf("0 1 0xa")), 6, false, /lacks 1 of the lines/],
    [`${CALLS}//==GPU Trace==\n`, 3, false, /cut short/],
    [text.replace("1.0 1.5 0", "1.0 soon 0"), 6, false, /left out: 1, the first being line 7/],
    [text.replace("1.0 1.5 0", "1.0 9000000000.0 0"), 7, true, /vkQueueSubmit .* probably hung/],
  ]) {
    const { events: all, info, stderr } = await importText(t, changed);
    assert.deepEqual([all.filter(isSpan).length, info.complete], [spans, complete]);
    assert.match(stderr, message);
  }
});

for (const name of samples.skip ? ["samples"] : samples.names) {
  test(`${name} gives its values, and keeps them when exported`, {
    skip: samples.skip,
  }, async (t) => {
    const expected = samples.expected(name);
    const { events: all, info, file } = await imported(t, samples.path(name));
    const end = (span) => span.start_ns + span.duration_ns;
    const shift = Number(info.meta["codexl.gpu_shift_ns"] ?? 0);
    assert.equal(shift !== 0, /old|prestart/.test(name));
    assert.equal(info.meta["codexl.api"] ?? null, expected.api);
    assert.equal(info.complete, !name.includes("draft"));
    assert.deepEqual(
      sorted(
        ofKind(all, "zone").map((z) => [
          [z.tid, z.name, z.tags.arguments ?? "", z.tags.result],
          [z.start_ns, end(z), Number(z.links?.[0] ?? 0)],
        ]),
      ),
      sorted(
        expected.api_calls.map((c) => [
          [c.tid, c.name, c.args, c.result],
          [c.start, c.end, c.sample_id],
        ]),
      ),
    );
    assert.deepEqual(
      sorted(
        ofKind(all, "gpu").map((g) => [
          [g.tags.queue, g.tags.command_buffer, g.name, g.start_ns - shift, end(g) - shift],
          [callOf(all, g)?.tid, callOf(all, g)?.start_ns],
        ]),
      ),
      sorted(
        expected.gpu_spans.map((g) => [
          [
            g.queue.includes(" ") ? g.queue : `${g.queue} 0`,
            g.command_buffer,
            g.name,
            g.start,
            g.end,
          ],
          [g.linked_tid, g.linked_call_start],
        ]),
      ),
    );
    const { path } = await exported(t, file, "ltr");
    const again = await events(path);
    assert.deepEqual([spansOf(again), linksOf(again)], [spansOf(all), linksOf(all)]);
    if (name.endsWith(".ltr")) {
      // A double's 16 decimals are not ours, and a whole command buffer's id means nothing.
      const lines = (text) =>
        text
          .replace(/\d+\.\d{16}/g, (ms) => Number(ms).toFixed(6))
          .replace(/(WholeCmdBuf.*) \d+/, "$1")
          .split(/\r?\n/)
          .filter((line) => line && !line.startsWith("//QueueName"));
      assert.deepEqual(lines(readFileSync(path, "utf8")), lines(`${samples.bytes(name)}`));
    }
  });
}

test("our Vulkan layer's capture keeps its spans, queues and links", async (t) => {
  const file = await recordCube(t);
  if (!file) return;
  const { path, stderr } = await exported(t, file, "ltr");
  assert.match(stderr, /cannot hold.*frames/);
  const text = readFileSync(path, "utf8");
  assert.match(text, /^128 0 0x0{16} Vulkan_vkQueueSubmit\(.*\) = VK_SUCCESS \S+ \S+ [1-9]/m);
  assert.match(text, /^\/\/API=Vulkan\n\/\/CommandBufEventCount=/m);
  const [before, after] = await Promise.all([events(file), events(path)]);
  assert.ok(ofKind(before, "gpu").length >= 80);
  assert.deepEqual([spansOf(after), linksOf(after)], [spansOf(before), linksOf(before)]);
  const places = (all) => sorted(all.filter(isSpan).map((span) => [span.track, span.depth]));
  assert.deepEqual(places(after), places(before));
});
