// One job, in each scheduler's own syntax.
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../../kernel/limits.js";
import { EXIT, limitError, usageError } from "../../../system/errors.js";
import { shellWord } from "../../../system/text.js";

export interface Job {
  name: string;
  /** The command's words, of which the first is an absolute path. */
  argv: string[];
  cwd: string;
  path: string;
  log: string;
  everyMs: number;
}

export interface ScheduleFile {
  name: string;
  content: string;
}

/** Debian's cron refuses a longer command. */
const CRON_COMMAND_BYTES = 998;

function cronTimes(everyMs: number): string {
  const divides = (unitMs: number, wholeMs: number): boolean => everyMs % unitMs === 0 && wholeMs % everyMs === 0;
  if (everyMs === DAY_MS) return "0 0 * * *";
  if (divides(HOUR_MS, DAY_MS)) return `0 */${everyMs / HOUR_MS} * * *`;
  if (divides(MINUTE_MS, HOUR_MS)) return `*/${everyMs / MINUTE_MS} * * * *`;
  throw usageError(
    "For cron, --every needs minutes that divide an hour or hours that divide a day, such as 15m or 6h.",
  );
}

/** Cron ends the command at a bare %, and crons differ on two backslashes in a row, so those are kept apart. */
function cronWord(word: string): string {
  return word
    .split("%")
    .map((part) =>
      part
        .split(/(?<=\\)/)
        .map(shellWord)
        .join(""),
    )
    .join("\\%");
}

export function cron({ name, argv, cwd, path, log, everyMs }: Job): ScheduleFile[] {
  const command = `cd ${cronWord(cwd)} && PATH=${cronWord(path)} ${argv.map(cronWord).join(" ")} >> ${cronWord(log)} 2>&1`;
  const bytes = Buffer.byteLength(command);
  if (bytes > CRON_COMMAND_BYTES)
    throw limitError(
      `The entry has ${bytes} bytes; cron's limit is ${CRON_COMMAND_BYTES}. Shorten PATH, or put the command in a script.`,
    );
  return [{ name: `${name}.cron`, content: `${cronTimes(everyMs)} ${command}\n` }];
}

const noSpecifiers = (text: string): string => text.replaceAll("%", "%%");
const unitWord = (word: string): string => `"${noSpecifiers(word).replace(/["\\]/g, "\\$&")}"`;

export function systemd({ name, argv, cwd, path, everyMs }: Job): ScheduleFile[] {
  // Variables are expanded in the arguments, but not in the program's path.
  const words = argv.map((word, index) => unitWord(index === 0 ? word : word.split("$").join("$$")));
  const service = `[Unit]
Description=One loopx turn, if one is due

[Service]
Type=oneshot
# The process that sends a notification outlives the turn. loopx ends its own workers.
KillMode=process
WorkingDirectory=${noSpecifiers(cwd)}/
Environment=${unitWord(`PATH=${path}`)}
ExecStart=${words.join(" ")}
SuccessExitStatus=${EXIT.wait} ${EXIT.ask} ${EXIT.stop}
`;
  const timer = `[Unit]
Description=Looks for a loopx turn that is due

[Timer]
OnActiveSec=1s
OnUnitInactiveSec=${Math.ceil(everyMs / SECOND_MS)}s

[Install]
WantedBy=timers.target
`;
  return [
    { name: `${name}.service`, content: service },
    { name: `${name}.timer`, content: timer },
  ];
}

export function launchd({ name, argv, cwd, path, log, everyMs }: Job): ScheduleFile[] {
  const string = (text: string): string =>
    `<string>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`;
  const content = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>
    ${argv.map(string).join("\n    ")}
  </array>
  <key>WorkingDirectory</key>${string(cwd)}
  <key>EnvironmentVariables</key>
  <dict><key>PATH</key>${string(path)}</dict>
  <key>StartInterval</key><integer>${Math.ceil(everyMs / SECOND_MS)}</integer>
  <key>RunAtLoad</key><true/>
  <key>StandardOutPath</key>${string(log)}
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;
  return [{ name: `${name}.plist`, content }];
}
