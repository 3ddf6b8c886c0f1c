// The sandbox on macOS: Seatbelt refuses what a profile does not allow. Of two lines that match, the later one holds.
import { readFileSync, writeFileSync } from "node:fs";
import { type Access, type Confiner, type Policy, settled } from "./policy.js";

const BASE = `(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|stdout|stderr|dtracehelper|fd/[0-9]+)$"))
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(deny appleevent-send lsopen job-creation user-preference-write)
(deny signal process-info*)
(allow signal process-info* (target same-sandbox))
(allow process-info-listpids)`;

const NO_KEYCHAIN =
  '(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))';

/** A hidden folder keeps its metadata, since a program has to pass through it to reach what is allowed below. */
const LINES: Record<Access, (path: string) => string> = {
  write: (path) => `(allow file-read-data file-write* ${path})\n(allow network-outbound (remote unix-socket ${path}))`,
  read: (path) => `(allow file-read-data ${path})\n(deny file-write* ${path})`,
  none: (path) => `(deny file-read-data file-write* ${path})`,
};

/** Paths are passed as parameters, so that no path is ever read as part of the profile. */
function args({ rules: given, swap, keychain }: Policy): string[] {
  const rules = settled(swap ? [...given, [swap.path, "read"]] : given);
  const lines = rules.map(([, access], index) => LINES[access](`(subpath (param "P${index}"))`));
  return [
    ...rules.flatMap(([path], index) => ["-D", `P${index}=${path}`]),
    ...["-p", [BASE, ...(keychain ? [] : [NO_KEYCHAIN]), ...lines].join("\n"), "--"],
  ];
}

export const seatbelt: Confiner = {
  program: "sandbox-exec",
  remedy: () => "macOS has it in /usr/bin, and it cannot start inside another sandbox.",
  args,
  // Seatbelt cannot show one file in place of another, so the file itself is changed for the time.
  prepare({ swap }) {
    if (!swap) return () => {};
    const before = readFileSync(swap.path);
    writeFileSync(swap.path, readFileSync(swap.replacement));
    return () => writeFileSync(swap.path, before);
  },
};
