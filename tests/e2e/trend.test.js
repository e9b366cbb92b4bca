// Summaries, and `trend` over them, from real recordings.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { formatRate } from "../../server/viewer/trends/question.js";
import { bin, needs, run, runOk, startServer } from "./support/index.js";
import { codeIn } from "./support/manual/pages.js";
import { DUCKDB, recordBuild, summariesOf, summarised } from "./support/trends.js";

const ODD = '1.10 "rc"\x1b[2J&=é';
const sum = (values) => values.reduce((a, b) => a + b, 0);

test("trends", async (t) => {
  const server = await startServer(t);
  const refusal = async (...args) => {
    const { status, stderr } = await run([bin("framewake"), "trend", ...args, ...server.flags]);
    return `${status} ${stderr}`;
  };
  assert.match(await refusal(), /^0 .*no finished recordings yet/);
  const ids = [
    await recordBuild(server, { build: "9", map: "harbour" }),
    await recordBuild(server, { build: ODD, map: "harbour" }, { workUs: 4000, hitchEvery: 13 }),
    await recordBuild(server, { build: "9", map: "desert", os: "mine" }, { workUs: 2000 }),
    await recordBuild(server, {}, { frames: 0 }),
  ];
  await summarised(server, ids.length);
  const ask = (query, id, ...flags) => server.json(query, id, ...flags);
  const frames = await Promise.all(ids.slice(0, 3).map((id) => ask("frames", id)));

  await t.test("a summary agrees with the queries of its capture", async () => {
    const file = summariesOf(server)[ids[1]];
    const summary = JSON.parse(readFileSync(file, "utf8"));
    const row = await server.row(ids[1]);
    assert.ok(file.endsWith(`/summaries/date=${row.started.slice(0, 10)}/${row.id}.jsonl`));
    for (const key of ["id", "agent", "process", "state", "started", "bytes", "zones", "sparkline"])
      assert.deepEqual(summary[key], row[key], key);
    for (const key of ["count", "min_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns"])
      assert.equal(summary.frame_times[key], frames[1][key], key);
    assert.equal(sum(summary.frame_times.histogram.map((bucket) => bucket.count)), 40);
    assert.deepEqual(summary.meta[0], { key: "build", value: ODD });
    assert.equal(summary.hardware.cpu, cpus()[0].model);
    assert.equal(summary.hardware.memory_bytes, totalmem());
    const gist = ({ kind, text, count, excess_ns }) => [kind, text, count, excess_ns];
    const { groups } = await ask("explain", ids[1], "--all");
    assert.deepEqual(summary.causes.map(gist), groups.map(gist));
    const figures = ({ name, count, total_ns, p99_ns }) => [name, count, total_ns, p99_ns];
    assert.deepEqual(summary.zone_stats.map(figures), (await ask("stats", ids[1])).map(figures));
  });

  await t.test("a group's figures are those of all its frames together", async () => {
    const { groups, causes } = await server.json("trend", "--by", "build", "--zone", "Physics");
    assert.deepEqual(
      groups.map((group) => [group.value, group.recordings, group.frames]),
      [
        [null, 1, 0],
        ["9", 2, 80],
        [ODD, 1, 40],
      ],
    );
    assert.deepEqual([groups[0].p50_ns, groups[0].worst, groups[0].zone], [null, null, null]);
    const all = [0, 2]
      .flatMap((i) => frames[i].frames.map((frame) => ({ ...frame, session: ids[i] })))
      .sort((a, b) => a.duration_ns - b.duration_ns);
    for (const percent of [50, 90, 99]) {
      const exact = all[Math.ceil((all.length * percent) / 100) - 1].duration_ns;
      assert.ok(Math.abs(groups[1][`p${percent}_ns`] / exact - 1) < 0.01, `p${percent}`);
    }
    const { session, index, start_ns, duration_ns } = all.at(-1);
    assert.deepEqual(groups[1].worst, { session, frame: index, start_ns, duration_ns });
    const minutes = sum(frames[1].frames.map((frame) => frame.duration_ns)) / 60e9;
    assert.ok(Math.abs(groups[2].hitches_per_minute - frames[1].hitches / minutes) < 0.001);
    assert.ok(causes.some((cause) => cause.text.includes("Load level")));
    const stats = await Promise.all([0, 2].map((i) => ask("stats", ids[i], "--name", "Physics")));
    const totalNs = sum(stats.map(([zone]) => zone.total_ns));
    assert.equal(groups[1].zone.per_frame_ns, Math.floor(totalNs / 80));
  });

  await t.test("filters choose recordings, and any key groups them", async () => {
    const counts = async (...flags) =>
      (await server.json("trend", ...flags)).groups.map((g) => `${g.value}:${g.recordings}`).join();
    const where = (...filters) => filters.flatMap((filter) => ["--where", filter]);
    assert.equal(await counts(...where("map=harbour")), `9:1,${ODD}:1`);
    assert.equal(await counts(...where("map=harbour", "build=9", "map=desert")), "9:2");
    assert.equal(await counts("--by", "map", ...where(`build=${ODD}`)), "harbour:1");
    assert.equal(await counts("--by", "process", ...where("map=")), "builds:1");
    assert.equal(await counts("--by", "meta.os", "--last", "1"), "mine:1");
    assert.equal(await counts("--by", "cpu"), `${cpus()[0].model}:4`);
  });

  await t.test("the tables name the worst session, and keep users' text harmless", async () => {
    const { stdout } = await server.cli("trend", "--zone", "Physics");
    assert.match(stdout, new RegExp(`^1\\.10 "rc"\\\\x1b\\[2J&=é +1 +40 .* ${ids[1]} +\\d+$`, "m"));
    assert.match(stdout, /The zone Physics[\s\S]*Top cause[\s\S]*in Compile shader/);
    assert.ok(!stdout.includes("\x1b"));
  });

  await t.test("a name that no recording has is answered with those that there are", async () => {
    assert.match(await refusal("--by", "bild"), /^1 .*the key 'bild'.*'day'.*'build'/);
    assert.match(await refusal("--where", "level=3"), /^1 .*the key 'level'.*'map'/);
    assert.match(await refusal("--where", "map=moon"), /^1 .*'moon'.* 'desert', 'harbour'/);
    assert.match(await refusal("--zone", "shader"), /^1 .*'shader'.* have 'Compile shader', /);
    assert.match(await refusal("--where", "map"), /^2 .*KEY=VALUE/);
    const neither = ["--where", "map=desert", "--where", `build=${ODD}`];
    assert.match(await refusal(...neither), /^0 .*no recording meets every --where/);
    assert.equal((await server.api("GET", "trend?form=1")).status, 400);
  });

  await t.test("DuckDB runs the manual's query", async (part) => {
    if (!needs(part, DUCKDB)) return;
    const offline = "SET autoinstall_known_extensions = false;";
    const duckdb = async (sql) => {
      const options = { cwd: join(server.data, ".."), input: `${offline}\n${sql}` };
      return JSON.parse((await runOk([DUCKDB, "-json", "-bail", "-no-init"], options)).stdout);
    };
    const rows = await duckdb(codeIn("docs/trends.md", "sql").replace("framewake-data", "data"));
    const { groups } = await server.json("trend", "--where", "map=harbour");
    assert.deepEqual(
      rows.map((row) => [row.build, row.recordings, row.worst_session]),
      groups.map((group) => [group.value, group.recordings, group.worst.session]),
    );
    for (const [i, row] of rows.entries())
      assert.ok(Math.abs(row.hitches_per_minute - groups[i].hitches_per_minute) < 0.06);
    const inferred = "SELECT id, len(meta) AS keys FROM read_json('data/summaries/*/*.jsonl')";
    assert.deepEqual(
      await duckdb(`${inferred} ORDER BY started_unix_ns`),
      ids.map((id, i) => ({ id, keys: [2, 2, 3, 0][i] })),
    );
  });

  await t.test("summaries and their index are mended at the start", async () => {
    const before = await server.json("trend", "--zone", "Physics");
    const files = summariesOf(server);
    const untouched = statSync(files[ids[2]]).mtimeMs;
    await server.process.stop();
    rmSync(files[ids[0]]);
    writeFileSync(files[ids[1]], '{"version":1,');
    writeFileSync(join(server.data, "trends.sqlite"), "not a database, though as long as a header");
    await server.start();
    await summarised(server, ids.length);
    assert.deepEqual(await server.json("trend", "--zone", "Physics"), before);
    assert.equal(statSync(files[ids[2]]).mtimeMs, untouched);
  });

  await t.test("a hitch in four hours does not read as none", async () => {
    const file = summariesOf(server)[ids[0]];
    const summary = JSON.parse(readFileSync(file));
    summary.hitches = 1;
    summary.frame_times.total_ns = 4 * 3600e9;
    summary.meta = [{ key: "build", value: "soak" }];
    await server.process.stop();
    writeFileSync(file, `${JSON.stringify(summary)}\n`);
    await server.start();
    await summarised(server, ids.length);
    assert.match((await server.cli("trend")).stdout, /^soak .* 0\.0042 /m);
    assert.deepEqual([null, 0, 0.0042, 0.015, 0.5, 12.34, 182].map(formatRate), [
      "–",
      "0",
      "0.0042",
      "0.015",
      "0.50",
      "12.3",
      "182",
    ]);
  });

  await t.test("an import is summarised, and a removed session is not", async () => {
    const body = readFileSync(await server.dump(ids[1]));
    const { id } = (await server.api("POST", "imports?name=again.fwc", { body })).json;
    await summarised(server, ids.length + 1);
    const file = summariesOf(server)[ids[1]];
    await server.cli("rm", ids[1]);
    assert.ok(!existsSync(file));
    const { groups } = await server.json("trend", "--by", "origin", "--where", `build=${ODD}`);
    assert.deepEqual(
      groups.map((group) => [group.value, group.worst.session]),
      [["import", id]],
    );
  });
});
