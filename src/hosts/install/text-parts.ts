import { lineEndOf, type Part, type Text, unusable } from "./part.js";

const OWNED = "<!-- Written by loopx install. Edits to this file are overwritten. -->";

/** A Markdown file that is ours alone. */
export function ownFile(path: string, frontMatter: string[], body: string): Part {
  const content = ["---", ...frontMatter, "---", OWNED, "", body, ""].join("\n");
  return {
    path,
    kind: "view",
    signs: [OWNED],
    async add(text) {
      if (text?.trim() && !text.includes(OWNED)) throw unusable(path, "was not written by loopx, and is in the way");
      return content.replaceAll("\n", lineEndOf(text));
    },
    remove: async (text, original) => (text.includes(OWNED) ? original : text),
  };
}

/** Lines between two markers, in a file that is the user's. */
function block(path: string, [begin, end]: [string, string], body: string): Part {
  const find = (text: string): [number, number] | undefined => {
    const lines = (marker: string): number[] =>
      [...text.matchAll(new RegExp(`(?<=^\uFEFF?)${marker}(?=[ \t]*$)`, "gm"))].map(({ index }) => index);
    const [[from, ...moreBegins], [to, ...moreEnds]] = [lines(begin), lines(end)];
    if (from === undefined && to === undefined) return undefined;
    if (from === undefined || to === undefined || to < from || moreBegins.length + moreEnds.length > 0)
      throw unusable(path, `needs one line "${begin}" and, after it, one line "${end}"`);
    return [from, to + end.length];
  };
  return {
    path,
    kind: "view",
    signs: [begin, end],
    async add(text = "") {
      const eol = lineEndOf(text);
      const ours = [begin, body, end].join("\n").replaceAll("\n", eol);
      const span = find(text);
      if (span) return text.slice(0, span[0]) + ours + text.slice(span[1]);
      const gap = text === "" ? "" : text.endsWith("\n") ? eol : eol + eol;
      return text + gap + ours + eol;
    },
    async remove(text, original) {
      const span = find(text);
      if (!span) return text;
      const above = text.slice(0, span[0]).replace(/(?<=\n)\r?\n$/, "");
      const below = text.slice(span[1]).replace(/^[ \t]*\r?\n/, "");
      const hadNoLastLineEnd = below === "" && original && !original.endsWith("\n");
      const rest = hadNoLastLineEnd ? above.replace(/\r?\n$/, "") : above + below;
      return rest === "" && original === undefined ? undefined : rest;
    },
  };
}

export function markdownBlock(path: string, body: string): Part {
  return block(path, ["<!-- loopx:begin -->", "<!-- loopx:end -->"], body);
}

async function readToml(text: Text, fail: (why: string) => Error): Promise<{ mcp_servers?: { loopx?: unknown } }> {
  const { parse, TomlError } = await import("smol-toml");
  try {
    return parse((text ?? "").replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" });
  } catch (error) {
    throw error instanceof TomlError ? fail(`line ${error.line}: ${error.message.split("\n")[0]}`) : error;
  }
}

/**
 * The MCP server's table. It has no markers, since Codex rewrites this file and puts its own tables
 * wherever it likes, between two comments too.
 */
export function tomlServer(path: string): Part {
  const table = ["[mcp_servers.loopx]", 'command = "loopx"', 'args = ["mcp"]'];
  const read = (text: Text): ReturnType<typeof readToml> =>
    readToml(text, (why) => unusable(path, `is not valid TOML (${why})`));
  return {
    path,
    kind: "settings",
    signs: ["mcp_servers", "loopx"],
    async add(text = "") {
      if ((await read(text)).mcp_servers?.loopx) return text;
      const eol = lineEndOf(text);
      const merged = text + (text === "" ? "" : text.endsWith("\n") ? eol : eol + eol) + table.join(eol) + eol;
      await readToml(merged, () => unusable(path, "has an inline mcp_servers, which [mcp_servers.loopx] cannot join"));
      return merged;
    },
    async remove(text, original) {
      await read(text);
      if ((await read(original)).mcp_servers?.loopx) return text;
      // Keys and subtables that were added to the server go with it: without a command Codex would not start.
      const ours =
        /(?:(?<=\n)\r?\n)?^\[mcp_servers\.loopx(?:\..+)?\].*(?:\r?\n|$)(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s[#].*(?:\r?\n|$))*/gm;
      const others = text.replace(ours, "");
      const hadNoLastLineEnd = original && !original.endsWith("\n");
      const rest =
        hadNoLastLineEnd && text.startsWith(others) && others !== text ? others.replace(/\r?\n$/, "") : others;
      await readToml(rest, () => unusable(path, "has an [mcp_servers.loopx] that has to be removed by hand"));
      return rest === "" && original === undefined ? undefined : rest;
    },
  };
}
