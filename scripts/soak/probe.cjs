// Preloaded into each real process and its threads: it follows the simulated clock, and reports memory when asked.
const { readFileSync } = require("node:fs");
const { BroadcastChannel, isMainThread } = require("node:worker_threads");

Date.now = () => Number(readFileSync(process.env.SOAK_CLOCK, "utf8"));

function liveBytes() {
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

const channel = new BroadcastChannel("soak");
if (isMainThread) {
  process.on("message", async ({ hasThread }) => {
    let thread = 0;
    if (hasThread) {
      thread = await new Promise((resolve) => {
        channel.onmessage = ({ data }) => resolve(data);
        channel.postMessage("measure");
      });
    }
    process.send({ live: liveBytes() + thread, resident: process.memoryUsage.rss() });
  });
  process.on("disconnect", () => process.exit(1));
} else channel.onmessage = () => channel.postMessage(liveBytes());
channel.unref();
