// cleanUp(t, step) runs a step when the test ends, passed or not. Later steps run first, so a
// process has ended before its directory is removed.
const stepsByTest = new WeakMap();

export function cleanUp(t, step) {
  if (!stepsByTest.has(t)) {
    const steps = [];
    stepsByTest.set(t, steps);
    t.after(async () => {
      const failures = [];
      for (const each of steps.reverse()) {
        try {
          await each();
        } catch (error) {
          failures.push(error);
        }
      }
      if (failures.length) throw failures[0];
    });
  }
  stepsByTest.get(t).push(step);
}
