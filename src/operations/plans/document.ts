// A plan file's YAML: its data, with every scalar as text, and the line of each part.
import type { Node } from "yaml";
import { faultAt, type Location, readText } from "../../importers/source.js";

export type Path = readonly PropertyKey[];

export interface PlanDocument {
  data: unknown;
  /** Where a part is, or the nearest part that holds it. */
  at(path: Path): Location;
}

const MAX_ALIAS_USES = 1000;
const MAX_BLANKS_NAMED = 20;
const BLANK = /<fill in [^>]*>/g;
const QUOTE = 'Put a value in quotes if it holds ": " or starts with a sign such as ! * & [ or {.';

/** Keys are spelled as flags are; underscores are accepted too. */
export function kebab(key: PropertyKey): string {
  return String(key).replaceAll("_", "-");
}

interface Blank {
  text: string;
  at: Location;
}

/** Names them all, so that one pass through the file is enough. */
function refuseBlanks([first, ...others]: Blank[]): void {
  if (!first) return;
  const rest = others.slice(0, MAX_BLANKS_NAMED).map(({ text, at }) => `\n  line ${at.line}: ${text}`);
  const also = others.length === 0 ? "" : `\nSo ${others.length === 1 ? "is 1" : `are ${others.length}`} more:`;
  throw faultAt(first.at, `this blank is still to be replaced: ${first.text}${also}${rest.join("")}`);
}

export async function readDocument(file: string): Promise<PlanDocument> {
  const source = readText(file);
  const { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } = await import("yaml");
  const lineCounter = new LineCounter();
  // The failsafe schema has no numbers or booleans, so `check: true` and `id: 1.10` stay as they were typed.
  const options = { schema: "failsafe", merge: true, lineCounter, prettyErrors: false, logLevel: "error" } as const;
  const document = parseDocument(source, options);
  const atOffset = (offset = 0): Location => ({ file, line: lineCounter.linePos(offset).line });
  const atNode = (node: unknown): Location => atOffset(isNode(node) ? node.range?.[0] : 0);
  const [error] = document.errors;
  if (error) {
    const cause = error.code === "MULTIPLE_DOCS" ? "a plan is one YAML document" : error.message;
    throw faultAt(atOffset(error.pos[0]), `${cause}.${/IMPLICIT|SCALAR|TOKEN/.test(error.code) ? ` ${QUOTE}` : ""}`);
  }

  const anchors = new Set<string | undefined>();
  const blanks: Blank[] = [];
  let lastAlias: Node | undefined;
  visit(document, {
    Alias(_, alias) {
      if (!anchors.has(alias.source)) throw faultAt(atNode(alias), `there is no anchor "${alias.source}". ${QUOTE}`);
      lastAlias = alias;
    },
    Value(_, node) {
      anchors.add(node.anchor);
      // YAML reads `! grep x` as a tag and "grep x", which would turn a check into its opposite.
      if (node.tag?.startsWith("!")) throw faultAt(atNode(node), `YAML would drop the "${node.tag}" here. ${QUOTE}`);
      if (!isScalar(node) || typeof node.value !== "string") return;
      if (node.type === "PLAIN" && node.value === "~") node.value = "";
      // "Fix #7" would become "Fix". Few comments start with a digit, and many issues' numbers do.
      const cutAt = node.type === "PLAIN" && /^[ \t]+(#\d+)/.exec(source.slice(node.range?.[1], node.range?.[2]))?.[1];
      if (cutAt)
        throw faultAt(atNode(node), `YAML would drop "${cutAt}" and the rest as a comment. Put the value in quotes.`);
      for (const [text] of (node.value as string).matchAll(BLANK)) blanks.push({ text, at: atNode(node) });
    },
  });
  refuseBlanks(blanks);

  const at = (path: Path): Location => {
    let node: unknown = document.contents;
    let nearest = node;
    for (const part of path) {
      const pair = isMap(node)
        ? node.items.findLast(({ key }) => isScalar(key) && kebab(key.value as string) === kebab(part))
        : undefined;
      node = isSeq(node) ? node.items[part as number] : pair?.value;
      nearest = pair?.key ?? node ?? nearest;
    }
    return atNode(nearest);
  };
  try {
    return { data: document.toJS({ maxAliasCount: MAX_ALIAS_USES }), at };
  } catch (thrown) {
    const tooMany = `aliases repeat a value more than ${MAX_ALIAS_USES} times`;
    throw faultAt(atNode(lastAlias), `${thrown instanceof ReferenceError ? tooMany : (thrown as Error).message}.`);
  }
}
