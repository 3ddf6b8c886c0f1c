import { join } from "node:path";
import * as z from "zod/mini";
import { LIMITS } from "../kernel/limits.js";
import { brief } from "../kernel/words.js";
import { refused, usageError } from "../system/errors.js";
import type { Place } from "../system/git.js";
import { runProcess } from "../system/process.js";
import { mask } from "../system/secrets.js";
import { plain } from "../system/text.js";
import { requireUserPath } from "../system/user-state.js";
import { type Manifest, readManifest } from "./manifest.js";
import { PROXY_VARIABLES, type Reply, type Request } from "./protocol.js";
import { entryOf, folderOf, LIST_HINT } from "./registry.js";

const REPLY_CHARS = 4 * 1024 * 1024;
const SECTIONS = { probe: "probes", effect: "effects", readback: "effects", command: "commands" } as const;

/** One thing that a granted extension offers. */
export interface Provider {
  kind: Request["kind"];
  name: string;
  folder: string;
  manifest: Manifest;
  permissions: string[];
  /** The names of the only environment variables that it gets. */
  variables: string[];
}

/** Finds "extension.name". It throws unless a person granted this very manifest. */
export function findProvider(home: Place, kind: Request["kind"], fullName: string): Provider {
  const [, extension = "", name = ""] = /^([^.]*)\.?(.*)$/s.exec(fullName) ?? [];
  const entry = entryOf(home, extension);
  const folder = folderOf(extension, entry);
  const { manifest, digest } = readManifest(folder);
  const offered = manifest[SECTIONS[kind]];
  if (!Object.hasOwn(offered, name))
    throw usageError(
      `${extension} has no ${kind} "${name}". It has: ${Object.keys(offered).join(", ") || "none"}.`,
      LIST_HINT,
    );
  if (entry.grant?.digest !== digest) {
    const why = entry.grant ? "has changed its manifest since it was granted" : "has not been granted";
    throw refused(
      "not_granted",
      `The extension ${extension} ${why}. A person runs "loopx extension grant ${extension}".`,
      LIST_HINT,
    );
  }
  const needed = kind === "command" ? manifest.commands[name]?.permission : undefined;
  if (needed && !entry.grant.permissions.includes(needed)) {
    throw refused(
      "not_granted",
      `${fullName} needs a permission. A person runs "loopx extension grant ${extension} --permission ${needed}".`,
      LIST_HINT,
    );
  }
  const variables = ["PATH", "SystemRoot", ...manifest.env, ...(entry.folder === undefined ? PROXY_VARIABLES : [])];
  return { kind, name, folder, manifest, permissions: entry.grant.permissions, variables };
}

function replyIn(stdout: string): Reply | undefined {
  const text = z.string().check(z.minLength(1), z.maxLength(LIMITS.textChars));
  const schema = z.object({
    output: z.optional(z.string()),
    data: z.optional(z.unknown()),
    todos: z.optional(
      z.array(z.object({ key: text, text, note: z.optional(text) })).check(z.maxLength(LIMITS.listItems)),
    ),
    happened: z.optional(z.boolean()),
    error: z.optional(z.string()),
  });
  try {
    return schema.safeParse(JSON.parse(stdout)).data;
  } catch {
    return undefined;
  }
}

export interface Call extends Partial<Pick<Request, "key" | "head">> {
  input: Request["input"];
  cwd: string;
  timeoutMs?: number;
  signal?: AbortSignal;
  onStart?: (pid: number) => void;
}

/** A crash, a hang or nonsense gives `fault` instead of a reply. A reply is not masked yet. */
export async function callProvider(
  home: Place,
  provider: Provider,
  call: Call,
): Promise<{ reply: Reply } | { fault: string }> {
  const { kind, name, manifest, permissions } = provider;
  const request: Request = {
    protocol: 1,
    kind,
    name,
    input: call.input,
    key: call.key ?? null,
    head: call.head ?? null,
    permissions,
    cache_dir: join(requireUserPath("extensions", home), "cache", manifest.name),
  };
  let stdout = "";
  const ran = await runProcess([process.execPath, join(provider.folder, manifest.main)], {
    root: call.cwd,
    env: Object.fromEntries(provider.variables.map((variable) => [variable, home.env[variable]])),
    input: JSON.stringify(request),
    timeoutMs: call.timeoutMs ?? manifest.timeout_seconds * 1000,
    signal: call.signal,
    onStart: call.onStart,
    outlivesUs: kind === "effect",
    onStdout: (text) => {
      if (stdout.length <= REPLY_CHARS) stdout += text;
    },
  });
  const reply = ran.exitCode === 0 && stdout.length <= REPLY_CHARS ? replyIn(stdout) : undefined;
  if (reply) return { reply };
  // Masked before it is cut, so that no secret is cut in half.
  const said = await mask(plain(ran.output), home.env);
  const how =
    ran.exitCode === 0
      ? "gave a reply that is too long or not the protocol's JSON"
      : ran.exitCode === undefined
        ? `was ${ran.ending.replace("timed_out", "ended at its timeout")}`
        : `exited ${ran.exitCode}`;
  return { fault: `${manifest.name}.${name} ${how}${ran.output.trim() && `: ${brief(said, 300)}`}` };
}
