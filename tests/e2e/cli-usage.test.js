import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bin, framewake, root, runOk, tempDir } from "./support/index.js";

test("each command's help has an example, and the manuals have its options", async () => {
  const manual = ["cli.md", "json.md"].map((page) => readFileSync(join(root, "docs", page))).join();
  const { stdout } = await framewake(["--help"]);
  const commands = [...stdout.matchAll(/^ {2}(\w+) +[A-Z]/gm)].map((match) => match[1]);
  assert.ok(commands.length >= 17, stdout);
  for (const command of commands) {
    const help = await framewake([command, "--help"]);
    assert.equal(help.status, 0);
    assert.match(help.stdout, new RegExp(`^Examples?:\n  framewake ${command}`, "m"));
    for (const [, option] of help.stdout.matchAll(/^ {2}(?:-\w,| {3}) --([\w-]+)/gm)) {
      const name = option === "output" ? "-o" : option;
      assert.match(manual, new RegExp(`(--|\`)${name}\\b`), `${command} --${option}`);
    }
  }
});

test("both programs give their version, and the agent has no server in it", async () => {
  assert.match((await framewake(["--version"])).stdout, /^framewake \d+\.\d+\.\d+\n$/);
  const agent = bin("framewake-agent");
  assert.match((await runOk([agent, "--version"])).stdout, /^framewake-agent \d/);
  assert.ok(readFileSync(bin("framewake")).includes("sqlite3_open"));
  assert.ok(!readFileSync(agent).includes("sqlite3_open"));
});

test("wrong usage is status 2, and names the cure", async (t) => {
  const cwd = tempDir(t);
  const cases = [
    ["frmaes", /did you mean 'frames'/],
    ["record --duraton 1 -- true", /did you mean --duration/],
    ["record -pid", /--pid: 'id' is not a whole number/],
    ["record", /nothing to record/],
    ["record ./game", /-- \.\/game/],
    ["record --", /a command must follow/],
    ["record --pid 1 --name x", /one game at a time/],
    ["record --duration soon -- true", /--duration: 'soon' is not a time/],
    ["record --frames 0 -- true", /--frames/],
    ["record --buffer 64 -- true", /like 32M/],
    ["record --gpu=all -- true", /give --gpu or --gpu=draws/],
    ["record --gpu --system", /name one/],
    ["record --kill --name x", /--kill is for/],
    ["record --detach -- true", /which server/],
    ["record --server a --agent b -- true", /never runs a command/],
    ["record -o -- true", /needs a value/],
    ["stats", /CAPTURE is missing/],
    ["stats a b", /'b' is one argument too many/],
    ["stats a --json --csv", /not both/],
    ["stats a --json=1", /takes no value/],
    ["stats a --from never", /not a time/],
    ["dump a", /-o FILE/],
    ["ls", /FRAMEWAKE_SERVER/],
    ["ls framewake://secret@host", /^(?!.*secret).*after --server/s],
    ["serve --listen 7373", /not HOST:PORT/],
  ];
  for (const [line, message] of cases) {
    const { status, stdout, stderr } = await framewake(line.split(" "), { cwd });
    assert.deepEqual([status, stdout], [2, ""], line);
    assert.match(stderr, message);
  }
});
