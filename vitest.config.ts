import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Suites that need programs beyond Node and git. Each has its own npm script. */
const SUITES = ["hosts", "postgres", "browser", "office"];

/** Timeouts only catch a hang: most tests start many real processes, and machines differ. */
const TIMEOUTS = { testTimeout: 180_000, hookTimeout: 300_000, expect: { poll: { timeout: 30_000 } } };

export default defineConfig({
  test: {
    // The extra workers use the cores that tests leave idle while they wait for a timeout, a lock or the disk.
    // The projects do not inherit this, since a project's own value would override `--maxWorkers`.
    maxWorkers: availableParallelism() + 2,
    projects: [
      {
        test: {
          ...TIMEOUTS,
          name: "core",
          tags: [{ name: "slow" }],
          include: ["tests/**/*.test.ts"],
          exclude: SUITES.map((name) => `tests/${name}/**`),
          // Files share their worker, and with it the modules that it has loaded and its resident process.
          isolate: false,
        },
      },
      ...SUITES.map((name) => ({ test: { ...TIMEOUTS, name, include: [`tests/${name}/**/*.test.ts`] } })),
    ],
  },
});
