// Keeping the machine awake with the system's own tool. Each tool holds on until its stdin closes, so it ends with loopx.
import { type ChildProcess, spawn } from "node:child_process";
import type { Environment } from "./caller.js";
import { platform, type SystemName } from "./platform/platform.js";

const WINDOWS = `$k = Add-Type -PassThru -Name Power -MemberDefinition '[DllImport("kernel32.dll")] public static extern uint SetThreadExecutionState(uint f);'; [void]$k::SetThreadExecutionState(2147483649); [void][Console]::In.ReadToEnd()`;

const TOOLS: Partial<Record<SystemName, [string, ...string[]]>> = {
  macos: ["caffeinate", "-i", "cat"],
  linux: ["systemd-inhibit", "--what=idle:sleep", "--who=loopx", "--why=An agent is working", "cat"],
  windows: ["powershell.exe", "-NoProfile", "-EncodedCommand", Buffer.from(WINDOWS, "utf16le").toString("base64")],
};

/** Gives a switch. Where the tool is missing or refuses, the machine sleeps as it would have. */
export function wakeLock(env: Environment): (isHeld: boolean) => void {
  let tool: ChildProcess | undefined;
  return (isHeld) => {
    const [program, ...args] = TOOLS[platform().name] ?? [];
    if (isHeld && !tool && program) {
      tool = spawn(program, args, { env, stdio: ["pipe", "ignore", "ignore"], windowsHide: true }).on(
        "error",
        () => {},
      );
      tool.stdin?.on("error", () => {});
      tool.unref();
    } else if (!isHeld) {
      tool?.stdin?.end();
      tool = undefined;
    }
  };
}
