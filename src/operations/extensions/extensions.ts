// Adding, granting and calling extensions. Being added grants nothing.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Manifest, readManifest } from "../../extensions/manifest.js";
import {
  builtInNames,
  type Entry,
  entryOf,
  folderOf,
  LIST_HINT,
  readRegistry,
  writeRegistry,
} from "../../extensions/registry.js";
import { personOnly } from "../../kernel/refusal.js";
import { asLoopxError, LoopxError, refused, usageError } from "../../system/errors.js";
import { type InputOf, jsonObject, list, object, optional, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { accepted } from "../core/transact.js";
import { type Finding, finding } from "../doctor/finding.js";
import type { Preset } from "../plans/patterns.js";
import { askCommand, cleaned, homeOf } from "./providers.js";

export interface ExtensionView extends Record<"env" | "probes" | "effects" | "commands" | "presets", string[]> {
  name: string;
  summary: string;
  folder: string;
  built_in: boolean;
  /** `changed`: its manifest is no longer the one that was granted. */
  status: "granted" | "not_granted" | "changed" | "broken";
  permissions: { name: string; summary: string; granted: boolean }[];
}

function inspect(name: string, entry: Entry): { view: ExtensionView; manifest?: Manifest } {
  const folder = folderOf(name, entry);
  const described = (status: ExtensionView["status"], summary: string, manifest?: Manifest) => {
    const granted = (status === "granted" && entry.grant?.permissions) || [];
    const permissions = Object.entries(manifest?.permissions ?? {}).map(([permission, words]) => ({
      name: permission,
      summary: words,
      granted: granted.includes(permission),
    }));
    const named = (section: object = {}): string[] => Object.keys(section).map((item) => `${name}.${item}`);
    const { env = [], probes, effects, commands, presets } = manifest ?? {};
    const offers = {
      probes: named(probes),
      effects: named(effects),
      commands: named(commands),
      presets: named(presets),
    };
    return { manifest, view: { name, folder, built_in: !entry.folder, summary, status, env, permissions, ...offers } };
  };
  try {
    const { manifest, digest } = readManifest(folder);
    const status = !entry.grant ? "not_granted" : entry.grant.digest === digest ? "granted" : "changed";
    return described(status, manifest.summary, manifest);
  } catch (error) {
    const known = asLoopxError(error);
    if (!known) throw error;
    return described("broken", known.message);
  }
}

function inspectAll(session: Session): ReturnType<typeof inspect>[] {
  return [...readRegistry(homeOf(session))].map(([name, entry]) => inspect(name, entry));
}

export async function listExtensions(session: Session): Promise<{ extensions: ExtensionView[] }> {
  return { extensions: inspectAll(session).map(({ view }) => view) };
}

async function save(session: Session, name: string, entry: Entry): Promise<void> {
  if (!session.dryRun) await writeRegistry(homeOf(session), readRegistry(homeOf(session)).set(name, entry));
}

const addInput = () => object({ source: text() });

/** `source` is a folder, or an npm package that is installed in the workspace. */
export async function addExtension(
  session: Session,
  input: InputOf<typeof addInput>,
): Promise<{ extension: ExtensionView }> {
  const { source } = parse(addInput(), input);
  if (builtInNames().includes(source)) return { extension: inspect(source, entryOf(homeOf(session), source)).view };
  const folder = [resolve(session.cwd, source), join(session.project.workspace, "node_modules", source)].find(
    existsSync,
  );
  if (!folder)
    throw usageError(`"${source}" is neither a folder nor an installed package. Install a package with npm first.`);
  const { name } = readManifest(folder).manifest;
  const held = readRegistry(homeOf(session)).get(name);
  if (held && held.folder !== folder) throw refused("id_conflict", `Another extension is called "${name}".`, LIST_HINT);
  await save(session, name, held ?? { folder });
  return { extension: inspect(name, held ?? { folder }).view };
}

const grantInput = () => object({ name: text(), permission: optional(list(text())) });

export async function grantExtension(
  session: Session,
  input: InputOf<typeof grantInput>,
): Promise<{ extension: ExtensionView }> {
  const { name, permission = [] } = parse(grantInput(), input);
  const held = entryOf(homeOf(session), name);
  accepted(personOnly(session.actor, "grant an extension anything"));
  const { manifest, digest } = readManifest(folderOf(name, held));
  const unknown = permission.find((asked) => !Object.hasOwn(manifest.permissions, asked));
  if (unknown) throw usageError(`${name} has no permission "${unknown}".`, LIST_HINT);
  const kept = held.grant?.digest === digest ? held.grant.permissions : [];
  const entry = { ...held, grant: { digest, permissions: [...new Set([...kept, ...permission])] } };
  await save(session, name, entry);
  return { extension: inspect(name, entry).view };
}

const nameInput = () => object({ name: text() });

/** One that ships with loopx loses its grant, and stays listed. */
export async function removeExtension(
  session: Session,
  input: InputOf<typeof nameInput>,
): Promise<{ removed: string }> {
  const { name } = parse(nameInput(), input);
  if (entryOf(homeOf(session), name).grant) accepted(personOnly(session.actor, "remove an extension that was granted"));
  await save(session, name, {});
  return { removed: name };
}

export async function checkExtensions(session: Session): Promise<{ checks: Finding[] }> {
  const checks = inspectAll(session).map(({ view: { name, status, summary, folder, env, built_in }, manifest }) => {
    if (!manifest) return finding(name, "fail", summary);
    if (!existsSync(join(folder, manifest.main)))
      return finding(name, "fail", `Its program ${manifest.main} is missing.`);
    if (status === "changed")
      return finding(name, "warn", "Its manifest changed, so a person has to grant it again.", LIST_HINT);
    if (status === "not_granted") return finding(name, built_in ? "ok" : "warn", "Not granted, so it does not run.");
    const unset = env.filter((variable) => !session.env[variable]);
    return finding(name, "ok", `Granted.${unset.length > 0 ? ` Not set: ${unset.join(", ")}.` : ""}`);
  });
  const broken = checks.find(({ status }) => status === "fail");
  if (broken) throw new LoopxError("doctor_failed", broken.message, { hint: LIST_HINT, details: { checks } });
  return { checks };
}

const callInput = () => object({ name: text(), input: optional(jsonObject()) });

export async function callExtension(
  session: Session,
  given: InputOf<typeof callInput>,
): Promise<{ output: string; data: unknown }> {
  const { name, input = {} } = parse(callInput(), given);
  return cleaned(session, await askCommand(session, { provider: name, input }));
}

export function extensionPresets(session: Session): Preset[] {
  return inspectAll(session).flatMap(({ view, manifest }) =>
    Object.entries(view.status === "granted" ? (manifest?.presets ?? {}) : {}).map(([name, { summary, file }]) => ({
      name: `${view.name}.${name}`,
      summary,
      get plan() {
        return readFileSync(join(view.folder, file), "utf8");
      },
    })),
  );
}
