// Preloaded into each process under stress. Its wall clock is off by the number in a file, so it can jump while the process runs.
const { readFileSync } = require("node:fs");

const realNow = Date.now;
let [shiftMs, readAt] = [0, 0];
Date.now = () => {
  const now = realNow();
  if (Math.abs(now - readAt) > 10) [shiftMs, readAt] = [Number(readFileSync(process.env.STRESS_CLOCK, "utf8")), now];
  return now + shiftMs;
};
