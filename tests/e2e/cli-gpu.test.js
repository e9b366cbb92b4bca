// The gpu command, for people.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { framewake, tempDir } from "./support/index.js";

const job = (seqno) =>
  `dev=card0, fence=7:${seqno}, ring=gfx, job count:0, hw job count:0, client_id:1`;
const line = (task, flags, ms, event) =>
  `${task} [000] ${flags} ${(10 + ms / 1000).toFixed(6)}: ${event}\n`;
const game = (ms, event) => line("game-50 (   50)", "....", ms, event);
const driver = (ms, event) => line("gfx-9 (    9)", "....", ms, event);
const interrupt = (ms, event) => line("<idle>-0 (-------)", "d.h.", ms, event);

function traceOf(t, lines) {
  const file = join(tempDir(t), "trace.txt");
  writeFileSync(file, `# tracer: nop\n${lines.join("")}`);
  return file;
}

test("gpu shows each queue by process, and each display", async (t) => {
  const file = traceOf(t, [
    interrupt(0, "drm_vblank_event: crtc=0, seq=1"),
    game(1, `drm_sched_job_queue: ${job(1)}`),
    driver(2, `drm_sched_job_run: ${job(1)}`),
    interrupt(10, "drm_vblank_event: crtc=0, seq=2"),
    interrupt(21, "drm_sched_job_done: fence=7:1 signaled"),
    interrupt(40, "drm_vblank_event: crtc=0, seq=5"),
  ]);
  const { stdout } = await framewake(["gpu", file]);
  assert.match(stdout, /^Load +50\.0%: busy for 19\.0 ms of 38\.0 ms$/m);
  assert.match(stdout, /^In driver +median 1\.00 ms.*\nIn ring +median 0 ns/m);
  assert.match(stdout, /^game +50 +1 +50\.0% .* 19\.0 ms +1\.00 ms +20\.0 ms/m);
  assert.match(stdout, /^Refresh +100\.00 Hz.*\nVblanks +3 seen, 2 missed$/m);
  assert.match((await framewake(["gpu", file, "--name", "dma"])).stderr, /drop --name/);
});

test("frames shows GPU time, and a dash where it is not known", async (t) => {
  const vblank = (seq) => interrupt(seq * 10, `drm_vblank_event: crtc=0, seq=${seq}`);
  const file = traceOf(t, [
    vblank(0),
    game(1, `drm_sched_job_queue: ${job(1)}`),
    driver(2, `drm_sched_job_run: ${job(1)}`),
    interrupt(6, "drm_sched_job_done: fence=7:1 signaled"),
    vblank(1),
    vblank(2),
  ]);
  const { stdout } = await framewake(["frames", file]);
  assert.match(stdout, /^GPU time +median 4\.00 ms.*all processes/m);
  const rows = /GPU time +Bound\n.* 10\.0 ms +4\.00 ms +-\n.* 10\.0 ms +- +-\n/;
  assert.match(stdout, rows);
  assert.match((await framewake(["frames", file, "--list"])).stdout, rows);
});

test("gpu says where its events come from when there are none", async (t) => {
  const { stdout, stderr } = await framewake([
    "gpu",
    traceOf(t, [game(1, "tracing_mark_write: a")]),
  ]);
  assert.equal(stdout, "");
  assert.match(stderr, /no GPU jobs or vblanks.*record --gpu.*doctor/);
});
