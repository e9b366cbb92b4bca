// `explain` on real recordings of a game whose hitches have known causes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { needs, query } from "./support/index.js";
import { mistakes, PLANTED, recordPlanted } from "./support/planted.js";

const OWN_THREADS = ["Main", "Worker", "Loader", "Decoder", "Saver", "hog"];

/** A busy machine adds true causes of its own: other programs take the game's CPU. */
const isPlanted = ({ kind, by }) => kind !== "preempted" || OWN_THREADS.includes(by?.thread);

async function explainEach(t, plan) {
  const { file, hitches } = await recordPlanted(t, { alone: 1, pairs: 0, ms: 60, ...plan });
  assert.equal(hitches.length, Object.keys(PLANTED).length);
  for (const hitch of hitches) {
    const said = await query("explain", file, "--frame", hitch.frame);
    const sum = said.causes.reduce((ns, cause) => ns + cause.excess_ns, 0);
    assert.equal(sum, said.duration_ns - said.typical_ns, said.text);
    Object.assign(hitch, { said, causes: said.causes.filter(isPlanted) });
  }
  return { file, hitches };
}

function assertAmongCauses({ said, causes }, name, zones) {
  const isFound = causes.some((cause) => !mistakes(cause, name, zones).length);
  assert.ok(isFound, `${name} is not in ${JSON.stringify(said)}`);
}

for (const zones of [true, false]) {
  test(`each cause comes first, ${zones ? "with" : "without"} zones`, async (t) => {
    if (!needs(t, "tracefs")) return;
    const { hitches } = await explainEach(t, { seed: zones ? 1 : 2, zones });
    for (const { planted, said, causes } of hitches) {
      // On a fast disk the kernel's work for a fault can outweigh the wait, and then comes first.
      if (planted[0] === "faults") {
        assertAmongCauses({ said, causes }, "faults", zones);
        continue;
      }
      const wrong = mistakes(causes[0], planted[0], zones);
      assert.deepEqual(wrong, [], `${planted}: ${wrong} in ${JSON.stringify(said)}`);
    }
  });
}

test("both causes of a frame are found", async (t) => {
  if (!needs(t, "tracefs")) return;
  const { hitches } = await explainEach(t, { seed: 3, alone: 0, pairs: 1, zones: true });
  for (const hitch of hitches)
    for (const name of hitch.planted) assertAmongCauses(hitch, name, true);
});
