// Runs each NAME.bench.js here, or those that are named. They print each figure beside its target,
// and the status is 1 if one is missed. docs/performance.md has the method.
import { readdirSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { missed } from "./support.js";

const SUFFIX = ".bench.js";
const known = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : known;
if (!wanted.every((name) => known.includes(name))) {
  console.error(`the benchmarks are: ${known.join(", ")}`);
  process.exit(2);
}

console.log(`${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)} beforehand`);
for (const name of wanted) await import(`./${name}${SUFFIX}`);
console.log(missed ? `${missed} missed` : "Every target met");
process.exitCode = missed ? 1 : 0;
