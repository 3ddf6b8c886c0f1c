// The manifest in which an extension describes itself. A person's grant covers one exact manifest.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { sha256 } from "../system/digest.js";
import { unlessMissing, usageError } from "../system/errors.js";
import { shaped } from "../system/shape.js";

const MANIFEST = "loopx-extension.json";

const schema = () => {
  const name = z.string().check(z.regex(/^[a-z][a-z0-9-]{0,39}$/, "needs lower-case letters, digits and dashes"));
  const text = z
    .string("needs text")
    .check(z.minLength(1, "is empty"), z.maxLength(500, "is longer than 500 characters"));
  const inside = text.check(
    z.regex(/^(?![\\/]|\w:)(?!(.*[\\/])?\.\.([\\/]|$))/, "has to be a path inside the extension"),
  );
  const named = <T extends z.ZodMiniType>(entry: T) => z._default(z.record(name, entry), {});
  return z.strictObject({
    name,
    summary: text,
    /** A Node program. */
    main: inside,
    /** The only variables that it gets, beside PATH. */
    env: z._default(z.array(z.string().check(z.regex(/^[A-Za-z_]\w*$/, "needs a variable's name"))), []),
    timeout_seconds: z._default(z.number().check(z.gt(0), z.lte(600)), 60),
    /** Granted one by one, on top of the extension itself. */
    permissions: named(text),
    probes: named(z.strictObject({ summary: text })),
    /** `approval` is an authority that the caller's turn has to hold, or "input" for one that covers this exact input. */
    effects: named(z.strictObject({ summary: text, approval: z.optional(name) })),
    commands: named(z.strictObject({ summary: text, permission: z.optional(name) })),
    presets: named(z.strictObject({ summary: text, file: inside })),
  });
};

export type Manifest = z.output<ReturnType<typeof schema>>;

export function readManifest(folder: string): { manifest: Manifest; digest: string } {
  const file = join(folder, MANIFEST);
  const bytes = unlessMissing(() => readFileSync(file));
  if (!bytes) throw usageError(`${folder} has no ${MANIFEST}.`);
  let given: unknown;
  try {
    given = JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw usageError(`${file} is not JSON: ${(error as Error).message}`);
  }
  const manifest = shaped(schema(), given, (problem) => usageError(`${file}: ${problem}`));
  return { manifest, digest: sha256(JSON.stringify(manifest)) };
}
