// The built library, as a program imports it. It is also the quick way to fill a sandbox.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import type * as Library from "../../src/index.js";
import { REPO, type Sandbox } from "./sandbox.js";

export const library: typeof Library = await import(pathToFileURL(join(REPO, "dist/index.js")).href);

export function projectIn(box: Sandbox, options: Library.ProjectOptions = {}) {
  const project = library.openProject({ cwd: box.dir, env: box.env(), ...options });
  onTestFinished(() => project.close());
  return project;
}
