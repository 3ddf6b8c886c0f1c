// Leaves out of a bundle each part of a host or a workflow that no code in that bundle asks for.
// A descriptor offers a part on one line, as `loadName: () => import(…)`. A bundler cannot drop a property by itself.
import { readFileSync } from "node:fs";
import { type BuildOptions, type BuildResult, build, type Plugin } from "esbuild";

const DESCRIPTOR = /[\\/]src[\\/](hosts|workflows)[\\/][^\\/]+[\\/](host|workflow)\.ts$/;
const PART = /^ {2}(load[A-Z]\w*): .*\bimport\(.*,\r?$/gm;

function onlyParts(kept: Set<string>, dropped: Set<string>): Plugin {
  return {
    name: "only-parts",
    setup(plugin) {
      plugin.onLoad({ filter: DESCRIPTOR }, ({ path }) => ({
        loader: "ts",
        contents: readFileSync(path, "utf8").replace(PART, (line, name: string) => {
          if (kept.has(name)) return line;
          dropped.add(name);
          return "";
        }),
      }));
    },
  };
}

/** Builds with no parts at first, and builds again with each part whose name the output still mentions. */
export async function buildWithUsedParts(options: BuildOptions, kept = new Set<string>()): Promise<BuildResult> {
  const dropped = new Set<string>();
  const result = await build({ ...options, plugins: [onlyParts(kept, dropped), ...(options.plugins ?? [])] });
  const wanted = [...dropped].filter((name) => result.outputFiles?.some(({ text }) => text.includes(name)));
  return wanted.length > 0 ? buildWithUsedParts(options, new Set([...kept, ...wanted])) : result;
}
