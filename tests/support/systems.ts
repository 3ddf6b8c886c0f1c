// Tests that need a certain system, and tests that fake one.
import { fileURLToPath } from "node:url";
import { onTestFinished, test } from "vitest";
import { isOn, type SystemName } from "../../src/system/platform/platform.js";

const REAL = process.platform;

/** `test`, for one that needs a tool of these systems. It is skipped on the others. */
export const testOn = (...systems: SystemName[]) => test.runIf(systems.some(isOn));

/** Has this process name another system until the test ends. */
export function pretend(platform: NodeJS.Platform) {
  Object.defineProperty(process, "platform", { value: platform });
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: REAL }));
}

/** The variables under which the binary sees another system or hostname. */
export function pretending({ platform, hostname }: { platform?: NodeJS.Platform; hostname?: string }) {
  const preload = fileURLToPath(new URL("pretend.cjs", import.meta.url));
  return { NODE_OPTIONS: `--require ${JSON.stringify(preload)}`, TEST_PLATFORM: platform, TEST_HOSTNAME: hostname };
}
