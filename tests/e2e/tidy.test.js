// The lint's memory of clean files must never hide a finding.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, tempDir } from "./support/paths.js";
import { run } from "./support/processes.js";

const CLEAN = "#ifdef LOOSE\n#define TWICE(x) x * 2\n#endif\nenum { LARGE = 1l };\n";
const checksOf = (names) =>
  `{ Checks: "-*,${names}", WarningsAsErrors: "*", HeaderFilterRegex: . }`;
const commandsOf = (directory, flags) =>
  JSON.stringify([
    { directory, command: `clang ${flags} -o a.o -c a.c`, file: join(directory, "a.c") },
  ]);

test("a clean file is checked again when its header, its flags or the checks change", async (t) => {
  const cwd = tempDir(t);
  const clean = {
    "a.c": '#include "a b.h"\nlong large = LARGE;\n',
    "a b.h": CLEAN,
    ".clang-tidy": checksOf("bugprone-macro-parentheses"),
    "compile_commands.json": commandsOf(cwd, ""),
  };
  const tidy = (changed) => {
    for (const [name, text] of Object.entries({ ...clean, ...changed })) {
      writeFileSync(join(cwd, name), text);
    }
    const command = [process.execPath, join(root, "tests/lint/tidy.js"), "memory", "."];
    return run(command, { cwd, input: "a.c\0" });
  };

  assert.equal((await tidy({})).status, 0);
  for (const [changed, finding] of [
    [{ "a b.h": `#define LOOSE\n${CLEAN}` }, /macro-parentheses/],
    [{ "compile_commands.json": commandsOf(cwd, "-DLOOSE") }, /macro-parentheses/],
    [{ ".clang-tidy": checksOf("readability-uppercase-literal-suffix") }, /literal-suffix/],
    [{ "a.c": '#include "missing.h"\n' }, /file not found/],
  ]) {
    const { status, stdout } = await tidy(changed);
    assert.equal(status, 1);
    assert.match(stdout, finding);
  }
  assert.equal(readdirSync(join(cwd, "memory")).length, 1);
});

function projectInFolder(t) {
  const cwd = tempDir(t);
  mkdirSync(join(cwd, "part"));
  writeFileSync(join(cwd, "part/a.c"), CLEAN);
  writeFileSync(join(cwd, "compile_commands.json"), commandsOf(join(cwd, "part"), ""));
  const command = [process.execPath, join(root, "tests/lint/tidy.js"), "memory", "."];
  return { cwd, tidy: (env) => run(command, { cwd, input: "part/a.c\0", env }) };
}

test("a clean file is checked again when its folder gets checks of its own", async (t) => {
  const { cwd, tidy } = projectInFolder(t);
  writeFileSync(join(cwd, ".clang-tidy"), checksOf("bugprone-macro-parentheses"));
  assert.equal((await tidy()).status, 0);
  writeFileSync(join(cwd, "part/.clang-tidy"), checksOf("readability-uppercase-literal-suffix"));
  assert.match((await tidy()).stdout, /literal-suffix/);
});

test("a file that is edited during the lint is not remembered as it was before", async (t) => {
  const { cwd, tidy } = projectInFolder(t);
  writeFileSync(join(cwd, ".clang-tidy"), checksOf("readability-uppercase-literal-suffix"));
  const editing = `#!/bin/sh
[ "$1" = --version ] || echo 'int mended;' >part/a.c
PATH=\${PATH#*:} exec clang-tidy "$@"
`;
  writeFileSync(join(cwd, "clang-tidy"), editing, { mode: 0o755 });
  assert.equal((await tidy({ PATH: `${cwd}:${process.env.PATH}` })).status, 0);
  writeFileSync(join(cwd, "part/a.c"), CLEAN);
  assert.match((await tidy()).stdout, /literal-suffix/);
});
