// Real .etl files through the CLI: what their headers say, their TraceLogging values, and cuts.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { framewake, imported, query, samplesOf, tempDir } from "./support/index.js";

const samples = samplesOf("etw");
const options = { skip: samples.skip };
const pathOf = (name) => samples.path(`${name}.zst`);

/** The fields that expected.json gives as they are stored, and framewake as people read them. */
const SHOWN = {
  char_type: "M",
  c: "A",
  file_time_type: "2021-09-09T14:59:35.7990000Z",
  system_time_type: "2021-09-09T14:59:35.799",
  dateTime: "2000-01-01T00:00:00.0000000Z",
  numbers: "[0, 2, 3, 4]",
};

function flatten(fields, prefix = "") {
  return Object.entries(fields).flatMap(([name, stored]) => {
    const value = SHOWN[prefix + name] ?? stored;
    return typeof value === "object" ? flatten(value, `${name}.`) : [[prefix + name, value]];
  });
}

for (const name of samples.names.filter((name) => name.startsWith("tracelogging"))) {
  test(`${name} gives its header and its TraceLogging events`, options, async (t) => {
    const { header, tracelogging, tracelogging_events, last_ns } = samples.expected(name);
    const { info, events } = await imported(t, pathOf(name));
    assert.equal(info.format, "etl");
    assert.equal(info.complete, true);
    assert.equal(info.duration_ns, last_ns);
    assert.equal(info.cpus, header.cpus);
    assert.equal(info.os, `Windows ${header.major}.${header.minor}.${header.build}`);

    const instants = events.filter((event) => event.kind === "instant");
    assert.equal(instants.length, tracelogging_events);
    for (const { ns, tid, event, fields } of tracelogging) {
      const found = instants.find((instant) => instant.start_ns === ns);
      assert.deepEqual([found?.name, found?.tid], [event, tid]);
      const wanted = flatten(fields);
      assert.equal(Object.keys(found.tags).length, wanted.length);
      for (const [key, value] of wanted) {
        const tag = found.tags[key];
        assert.equal(tag, typeof tag === "number" ? Number(value) : value, key);
      }
    }
  });
}

for (const name of ["kernel-thread-names.etl", "synthetic-sched.etl"]) {
  test(`${name}, cut short, gives what is whole and says so`, options, async (t) => {
    const whole = execFileSync("zstd", ["-dc", pathOf(name)], { maxBuffer: 2 ** 24 });
    const cut = join(tempDir(t), "cut.etl");
    writeFileSync(cut, whole.subarray(0, (whole.length * 0.9) | 1));
    const { status, stderr } = await framewake(["threads", cut]);
    assert.equal(status, 0);
    assert.match(stderr, /the file is cut short/);
    const info = await query("info", cut);
    assert.equal(info.complete, false);
    assert.ok(info.duration_ns > samples.expected(name).last_ns / 2);

    writeFileSync(cut, whole.subarray(0, 200));
    const refused = await framewake(["info", cut]);
    assert.notEqual(refused.status, 0);
    assert.match(refused.stderr, /its logfile header is cut short/);
  });
}
