// The system's Chromium and a running dashboard, for the browser tests, the screenshot and the benchmark.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { type Browser, chromium } from "playwright-core";

const BIN = fileURLToPath(new URL("../bin/loopx.cjs", import.meta.url));
const CHROMIUM = process.env.CHROMIUM ?? "/usr/bin/chromium";

/** Chromium reads one such list, so this one also has what Playwright would switch off. */
const FEATURES_OFF = [
  // Each window would load two pages for the address bar, which cost more than the dashboard.
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup",
  // These reach for the network.
  "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch",
  // These get in the way of driving a page.
  "AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,PaintHolding,SuppressFullscreenFromUnfocusedView",
  "TcpPortRandomizationWin,ThirdPartyStoragePartitioning",
];

/** Playwright makes a scratch profile; the scratch HOME keeps Chromium's caches and crash reports out of the user's. */
export async function launchChromium(): Promise<Browser> {
  if (!existsSync(CHROMIUM)) {
    throw new Error(
      `There is no ${CHROMIUM}. Install Chromium (apt-get install chromium), or set CHROMIUM to its path.`,
    );
  }
  const home = mkdtempSync(join(tmpdir(), "loopx-chromium-"));
  const browser = await chromium.launch({
    executablePath: CHROMIUM,
    // Chromium's sandbox refuses to start as root.
    chromiumSandbox: process.getuid?.() !== 0,
    env: { PATH: "/usr/bin:/bin", HOME: home, LANG: "C.UTF-8" },
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--no-pings",
      `--disable-features=${FEATURES_OFF.join()}`,
    ],
  });
  return browser.on("disconnected", () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
}

export interface Dashboard {
  url: string;
  stop(): Promise<void>;
}

export async function startDashboard(cwd: string, env: NodeJS.ProcessEnv, bin = BIN): Promise<Dashboard> {
  const child = spawn(process.execPath, [bin, "dashboard", "--no-open", "--json"], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const stop = async (): Promise<void> => {
    child.kill("SIGTERM");
    await closed;
  };
  for await (const line of createInterface(child.stdout)) {
    const { url } = JSON.parse(line);
    if (url) return { url, stop };
    throw new Error(`The dashboard did not start: ${line}`);
  }
  throw new Error("The dashboard ended without printing its address.");
}
