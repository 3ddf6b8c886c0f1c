import { defineConfig } from "vitest/config";

/** Suites that need programs beyond Node and git. Each has its own npm script. */
const SUITES = ["hosts", "postgres", "browser", "office"];

export default defineConfig({
  test: {
    // Timeouts only catch a hang: most tests start many real processes, and machines differ.
    testTimeout: 180_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 30_000 } },
    maxWorkers: "100%",
    projects: [
      {
        extends: true,
        test: { name: "core", include: ["tests/**/*.test.ts"], exclude: SUITES.map((name) => `tests/${name}/**`) },
      },
      ...SUITES.map((name) => ({ extends: true as const, test: { name, include: [`tests/${name}/**/*.test.ts`] } })),
    ],
  },
});
