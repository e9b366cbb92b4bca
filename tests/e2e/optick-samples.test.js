import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { gzipSync } from "node:zlib";
import { events, framewake, query } from "./support/framewake.js";
import { tempDir } from "./support/paths.js";
import { samplesOf } from "./support/samples.js";

const samples = samplesOf("optick");
const options = { skip: samples.skip };
const STORAGE = 2n ** 64n - 1n;
const sum = (items, of) => items.reduce((total, item) => total + (of(item) ?? 0), 0);
const isGames = (event) =>
  ["zone", "gpu"].includes(event.kind) && !/^(System calls|Waits of )/.test(event.track);

function checkZones(captures, zones, at) {
  assert.equal(
    zones.length,
    sum(captures, (c) => c.zone_count),
  );
  for (const name of new Set(captures.flatMap((c) => Object.keys(c.zones_by_name)))) {
    const found = zones.filter((zone) => zone.name === name);
    const total = (key) => sum(captures, (c) => c.zones_by_name[name]?.[key]);
    assert.equal(found.length, total("count"), name);
    // Each end is rounded to a nanosecond by itself.
    const slack = 1e9 % captures[0].ticks_per_second ? found.length : 0;
    assert.ok(Math.abs(sum(found, (z) => z.duration_ns) - total("total_ns")) <= slack, name);
  }
  for (const capture of captures) {
    for (const { name, start, end, thread } of capture.spot_zones) {
      const zone = zones.find(
        (z) => z.name === name && z.start_ns === at(start) && z.duration_ns === at(end) - at(start),
      );
      assert.ok(zone, `${name} at ${start}`);
      const row = capture.threads[thread];
      if (row) assert.equal(zone.track, row.name);
      if (row && row.id !== STORAGE) assert.equal(BigInt(zone.tid), BigInt(row.id));
    }
  }
}

function checkTags(captures, zones, at) {
  for (const capture of captures) {
    for (const [key, { type, first }] of Object.entries(capture.tags_by_name ?? {})) {
      const tagged = zones.filter((zone) => zone.tags && key in zone.tags);
      const count = sum(captures, (c) => c.tags_by_name[key]?.count);
      // A repeated key is numbered: Key, Key#2.
      const valuesOf = (zone) =>
        Object.entries(zone.tags).flatMap(([k, value]) => (k.split("#")[0] === key ? [value] : []));
      assert.equal(tagged.flatMap(valuesOf).length, count, key);
      const zone = tagged.findLast(
        (z) =>
          z.track === capture.threads[first.thread].name &&
          z.start_ns <= at(first.time) &&
          at(first.time) <= z.start_ns + z.duration_ns,
      );
      assert.ok(zone, key);
      const plain = (value) =>
        ({ u64: String, f32: Math.fround, vec3: (v) => v.map(Math.fround) })[type]?.(value) ??
        value;
      assert.ok(
        valuesOf(zone).some((value) => isDeepStrictEqual(plain(value), plain(first.value))),
        key,
      );
    }
  }
}

function checkKernel(captures, all, at) {
  const switches = all.filter((event) => event.kind === "switch");
  const total = (key) => sum(captures, (c) => c[key]);
  assert.equal(switches.length, total("context_switches") + 2 * total("run_interval_count"));
  const first = captures[0].first_context_switch;
  if (first)
    assert.deepEqual(
      [switches[0].start_ns, switches[0].track],
      [at(first.time), `CPU ${first.cpu}`],
    );
  assert.equal(all.filter((event) => event.track === "System calls").length, total("syscalls"));
}

test("every sample gives its expected values", { ...options, concurrency: 2 }, async (t) => {
  const check = async (name) => {
    const { captures, handshakes } = samples.expected(name);
    const [info, all] = await Promise.all([
      query("info", samples.path(name)),
      events(samples.path(name)),
    ]);
    const rate = BigInt(captures[0].ticks_per_second);
    const at = (ticks) => Number((BigInt(ticks) * 10n ** 9n) / rate - BigInt(info.origin_ns));
    assert.deepEqual([info.format, info.complete, info.notices], ["optick", true, []]);
    assert.equal(
      info.counts.frames,
      sum(captures, (c) => c.frames_pack?.[0] ?? c.frame_count),
    );
    assert.equal(
      info.counts.samples,
      sum(captures, (c) => c.callstacks),
    );
    assert.equal(info.lost.gaps, captures.length - 1);
    assert.equal(info.host, handshakes?.[0].host ?? "");
    assert.deepEqual(
      info.meta,
      Object.fromEntries(captures.flatMap((c) => c.summary?.items ?? [])),
    );
    assert.deepEqual(
      info.attachments.filter((a) => a.name !== "samples.folded").map((a) => [a.name, a.bytes]),
      captures.flatMap((c) => c.summary?.attachments ?? []).map((a) => [a.name, a.size]),
    );
    checkZones(captures, all.filter(isGames), at);
    checkTags(captures, all.filter(isGames), at);
    checkKernel(captures, all, at);
  };
  await Promise.all(samples.names.map((name) => t.test(name, () => check(name))));
});

test("two captures share their threads, and the pause spoils no frame", options, async () => {
  const file = samples.path("v26-gui-two-captures.opt");
  const { captures } = samples.expected("v26-gui-two-captures.opt");
  const [threads, frames, [gap], stacks] = await Promise.all([
    query("threads", file),
    query("frames", file),
    events(file, "--kind", "gap"),
    events(file, "--kind", "sample"),
  ]);
  assert.deepEqual(
    threads.map((thread) => `${thread.process} ${thread.name} ${thread.tid}`).sort(),
    [
      "game.exe AudioMixer 9002",
      "game.exe Loader 3634",
      "game.exe Loader 3640",
      "game.exe MainThread 3603",
      "game.exe Render 3606",
      "game.exe Worker 3604",
      "game.exe Worker 3605",
      "other.exe OtherThread 9001",
    ],
  );
  assert.deepEqual([frames.sets, frames.incomplete], [["Main", "GPU", "Render"], 0]);
  const [[start, end], [next]] = captures.map((capture) => capture.time_slice);
  assert.deepEqual([gap.start_ns, gap.duration_ns], [end - start, next - end - 1]);
  const first = captures[0].first_callstack;
  const sample = stacks.find((event) => event.start_ns === first.time - start);
  assert.equal(sample.tid, first.thread_id);
  assert.deepEqual(sample.stack, first.functions.toReversed());
});

test("a cut or damaged file gives what is whole, and a compressed one all", options, async (t) => {
  const file = join(tempDir(t), "copy");
  const infoOf = (bytes) => {
    writeFileSync(file, bytes);
    return query("info", file);
  };
  for (const name of ["v26-sdk-zlib.opt", "v26-gui-gzip.opt", "v12-gui.prof"]) {
    const bytes = samples.bytes(name);
    const whole = await infoOf(gzipSync(bytes));
    const zones = whole.counts.zones + whole.counts.gpu_zones;
    assert.equal(zones, samples.expected(name).captures[0].zone_count);
    const middle = bytes.length >> 1;
    for (const copy of [
      bytes.subarray(0, middle),
      Buffer.from(bytes).fill(0xee, middle, middle + 900),
    ]) {
      const { complete, counts } = await infoOf(copy);
      assert.ok(!complete && counts.zones > 0 && counts.zones < whole.counts.zones, name);
    }
  }
  writeFileSync(file, samples.bytes("v26-sdk-plain-kernel.opt").subarray(0, 700));
  const { status, stderr } = await framewake(["info", file]);
  assert.notEqual(status, 0);
  assert.match(stderr, /cut short/);
});
