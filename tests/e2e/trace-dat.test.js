// trace.dat in each of its forms, made here, and checked against trace-cmd where that can read it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { events, framewake, imported, needs, query, runOk, tempDir } from "./support/index.js";
import { addTurns, TraceDat } from "./support/trace-dat.js";

function saved(t, bytes) {
  const path = join(tempDir(t), "trace.dat");
  writeFileSync(path, bytes);
  return path;
}

function turns(form, count = 300) {
  const dat = new TraceDat(form);
  addTurns(dat, count);
  return dat;
}

async function reported(t, path, ...flags) {
  return saved(t, (await runOk(["trace-cmd", "report", "-t", ...flags, path])).stdout);
}

test("every version, compression, word size and byte order gives the same events", async (t) => {
  const plain = await imported(t, saved(t, turns().bytes()));
  const { zones, switches, wakeups } = plain.info.counts;
  assert.deepEqual([zones, switches, wakeups, plain.info.complete], [300, 600, 300, true]);
  assert.deepEqual([plain.info.format, plain.info.origin_ns], ["trace-cmd", "5000000000"]);
  assert.equal(plain.events.filter((event) => event.tags?.interrupt).length, 100);
  for (const form of [
    { version: 6, bigEndian: true },
    { version: 6, longBytes: 4 },
    { version: 7 },
    { version: 7, packing: "zstd" },
    { version: 7, packing: "zlib", bigEndian: true, longBytes: 4 },
  ]) {
    const dat = turns(form);
    dat.option(999, "of a later release");
    assert.deepEqual(await events(saved(t, dat.bytes())), plain.events, JSON.stringify(form));
  }
});

test("trace-cmd's reports and conversions give what the file does", async (t) => {
  if (!needs(t, "trace-cmd")) return;
  for (const form of [{}, { bigEndian: true, longBytes: 4 }]) {
    const path = saved(t, turns(form, 60).bytes());
    const wanted = await events(path);
    assert.deepEqual(await events(await reported(t, path, "-l")), wanted);
    const notWakes = ["--kind", "zone,switch"];
    for (const flags of form.bigEndian ? [] : [[], ["-N"], ["-R"]]) {
      const text = await reported(t, path, ...flags);
      assert.deepEqual(
        await events(text, ...notWakes),
        await events(path, ...notWakes),
        `${flags}`,
      );
    }
  }
  const [path, packed] = [saved(t, turns().bytes()), join(tempDir(t), "v7.dat")];
  await runOk(["trace-cmd", "convert", "--compression", "zstd", "-i", path, "-o", packed]);
  assert.deepEqual(await events(packed), await events(path));
});

test("the time options move events as they do in trace-cmd", async (t) => {
  if (!needs(t, "trace-cmd")) return;
  const numbers = (dat, ...pairs) => Buffer.concat(pairs.map((pair) => dat.number(...pair)));
  const columns = [4e9, 5.0001e9, 6e9, 100, -300, 900, 1, 1, 1].map((value) => [value, 8]);
  const syncs = [[3, 4], ...columns];
  const cases = {
    date: (dat) => dat.option(1, "0x60a24181e4000"),
    offset: (dat) => dat.option(7, "-1234"),
    ticks: (dat) => dat.option(14, numbers(dat, [715827883, 4], [31, 4], [0, 8])),
    guest: (dat) => dat.option(12, numbers(dat, [1, 8], [0, 4], [2, 4], ...syncs, ...syncs)),
  };
  for (const [name, addOption] of Object.entries(cases)) {
    const dat = turns({ clock: name === "ticks" ? "x86-tsc" : "local" }, 20);
    addOption(dat);
    const path = saved(t, dat.bytes());
    const [ours, theirs] = [
      await imported(t, path),
      await imported(t, await reported(t, path, "-l")),
    ];
    assert.notEqual(ours.info.origin_ns, "5000000000", name);
    assert.equal(ours.info.origin_ns, theirs.info.origin_ns, name);
    assert.deepEqual(ours.events, theirs.events, name);
    assert.doesNotMatch(ours.stderr, /warning/);
    assert.equal(ours.info.started, name === "date" ? "2023-11-14T22:13:25Z" : null);
  }
  const { stderr } = await framewake(["info", saved(t, turns({ clock: "x86-tsc" }, 1).bytes())]);
  assert.match(stderr, /clock counts ticks/);
});

test("instances are merged, and what two of them saw is counted once", async (t) => {
  for (const version of [6, 7]) {
    const dat = new TraceDat({ version });
    const endNs = addTurns(dat, 10, { buffer: "game" });
    const both = { name: "sched_switch", prev_pid: 53, prev_state: 1, next_pid: 70, cpu: 1 };
    dat.add({ ...both, buffer: "game", ns: endNs });
    dat.add({ ...both, buffer: "other", ns: endNs + 300 });
    dat.add({ buffer: "other", ns: 5e9 + 1, tid: 70, name: "print", buf: "hello\n" });
    dat.comms = "70 helper one\n";
    dat.option(version === 6 ? 8 : 32, "70 69\n51 50\n");
    const { info, events: all } = await imported(t, saved(t, dat.bytes()));
    assert.deepEqual([info.counts.switches, info.counts.zones, info.complete], [21, 10, true]);
    assert.deepEqual([all[1].track, all[1].pid, all[1].name], ["helper one", 69, "hello"]);
  }
});

test("a latency tracer's text is read from inside the file", async (t) => {
  for (const form of [{}, { version: 7 }, { version: 7, packing: "zlib" }]) {
    const dat = new TraceDat(form);
    const lines = Array.from({ length: 2000 }, (_, us) => `  game-50  1d.h1 ${us}us+: f <-g\n`);
    dat.latency = `# tracer: irqsoff\n${lines.join("")}`;
    const { complete, counts, duration_ns } = await query("info", saved(t, dat.bytes()));
    assert.deepEqual([complete, counts.instants, duration_ns], [true, 2000, 1999000]);
  }
});

test("GPU jobs, vblanks, losses and other events are read by their binary fields", async (t) => {
  const dat = new TraceDat({ clock: "mono" });
  const job = { queue: "comp", dev: "0000:03:00.0", fence_context: 401, fence_seqno: 17 };
  const old = { queue: "gfx", fence: 0xffff800012345678n };
  const script = [
    ["drm_sched_job", old],
    ["drm_run_job", old],
    ["drm_sched_process_job", old],
    ["drm_sched_job_queue", job],
    ["drm_sched_job_run", job],
    ["drm_sched_job_done", job],
    ["i915_request_add", { ctx: 12, class: 2, instance: 1, seqno: 40 }],
    ["dma_fence_signaled", { driver: "i915", timeline: "x", context: 12, seqno: 40 }],
    ["msm_gpu_submit_flush", { id: 7, ringid: 1 }],
    ["msm_gpu_submit_retired", { id: 7, ringid: 1, elapsed: 5 }],
    ["drm_vblank_event", { crtc: 1, seq: 9, time: 1095, high_prec: 1 }],
    ["drm_vblank_event", { crtc: 1, seq: 10, time: 1101 }],
    ["thermal_trip", { zone: "soc", degrees: -5, owner: old.fence, lost: 42 }],
  ];
  for (const [i, [name, fields]] of script.entries()) {
    dat.add({ name, ns: 1000 + 10 * i, tid: 50, ...fields });
  }
  const all = await events(saved(t, dat.bytes()));
  assert.deepEqual(
    all
      .map((e) => [e.kind, e.track, e.start_ns, e.duration_ns ?? e.value, e.submit_ns])
      .sort((a, b) => a[2] - b[2] || a[0].localeCompare(b[0])),
    [
      ["gpu", "gfx", 10, 10, 0],
      ["gpu", "comp", 40, 10, 30],
      ["gpu", "i915 2:1", 60, 10, undefined],
      ["gpu", "msm ring1", 80, 10, undefined],
      ["instant", "Display 1", 95, 9, undefined],
      ["gap", "CPU 0", 110, 10, undefined],
      ["instant", "Display 1", 110, 10, undefined],
      ["instant", "CPU 0", 120, undefined, undefined],
    ],
  );
  assert.equal(all.find((event) => event.kind === "gap").value, 42);
  assert.deepEqual(all.at(-1).tags, { zone: "soc", degrees: -5, owner: "0xffff800012345678" });
});

test("a damaged page or chunk costs only itself", async (t) => {
  const whole = turns({}, 1000).bytes();
  const page = 5 * 4096;
  const packed = turns({ version: 7, packing: "zlib" }, 1000).bytes();
  const spoil = (bytes, offset, size, value) =>
    Buffer.from(bytes).fill(value, offset, offset + size);
  const endOf = (info) => Number(info.origin_ns) + info.duration_ns;
  const endNs = endOf(await query("info", saved(t, whole)));
  for (const [bytes, mostLost] of [
    [spoil(whole, page, 4096, 0), 40],
    [spoil(whole, page, 6, 0x7f), 40],
    [spoil(whole, page + 8, 3, 0xff), 40],
    [spoil(packed, 4096 + 200, 50, 0xff), 400],
  ]) {
    const { info, stderr } = await imported(t, saved(t, bytes));
    assert.match(stderr, /warning: .*trace\.dat is damaged in the events of CPU 0/);
    assert.deepEqual([info.complete, info.lost.gaps, endOf(info)], [false, 1, endNs]);
    assert.ok(info.counts.switches < 2000 && info.counts.switches >= 2000 - mostLost);
  }
});

test("a file that cannot be read says why", async (t) => {
  const v7 = turns({ version: 7, packing: "zlib" }, 10).bytes();
  const replaced = (from, to) => Buffer.from(v7.toString("latin1").replace(from, to), "latin1");
  for (const [bytes, cause] of [
    [v7.subarray(0, 15), /cut short or damaged in its header/],
    [v7.subarray(0, -300), /cut short or damaged in its list of CPUs/],
    [turns().bytes().subarray(0, 1500), /cut short or damaged in its event formats/],
    [replaced("tracing7", "tracing8"), /version '8', and only 6 and 7/],
    [replaced("zlib", "lzma"), /compressed with 'lzma'/],
    [new TraceDat().bytes(), /has no events/],
  ]) {
    const { status, stderr } = await framewake(["info", saved(t, bytes)]);
    assert.equal(status, 1);
    assert.match(stderr, cause);
  }
});
