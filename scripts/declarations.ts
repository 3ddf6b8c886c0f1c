// The library's type declarations. They are built on zod's, whose package is over half of the size
// allowed for an install, so the few of its files that they need are copied in instead.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const IMPORT = /(from |import\()"((?:\.|zod\b)[^"]*)"/g;

export function writeDeclarations(root: string, dist: string): void {
  const [emitted, target, zod] = [join(dist, "all-types"), join(dist, "types"), join(root, "node_modules/zod")];
  const tsc = [join(root, "node_modules/typescript/bin/tsc"), "-p", "scripts/tsconfig.types.json", "--outDir", emitted];
  execFileSync(process.execPath, tsc, { cwd: root, stdio: ["ignore", 2, 2] });
  rmSync(target, { recursive: true, force: true });
  const placeOf = (file: string): string =>
    file.startsWith(zod) ? join(target, "zod", relative(zod, file)) : join(target, relative(emitted, file));
  // Only what the entry point reaches is kept. The set grows while it is walked.
  const files = new Set([join(emitted, "index.d.ts")]);
  for (const file of files) {
    const text = readFileSync(file, "utf8").replace(IMPORT, (whole, keyword: string, id: string) => {
      const stem = (id.startsWith(".") ? join(dirname(file), id) : join(zod, id.slice("zod".length))).replace(
        /\.js$/,
        "",
      );
      const imported = [`${stem}.d.ts`, join(stem, "index.d.ts")].find(existsSync);
      if (!imported) return whole;
      files.add(imported);
      const path = relative(dirname(placeOf(file)), placeOf(imported))
        .split(sep)
        .join("/");
      return `${keyword}"./${path.replace(/\.d\.ts$/, ".js")}"`;
    });
    mkdirSync(dirname(placeOf(file)), { recursive: true });
    writeFileSync(placeOf(file), text);
  }
  rmSync(emitted, { recursive: true });
}
