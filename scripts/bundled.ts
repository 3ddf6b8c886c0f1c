// The packages whose code is in the bundles: their licences for people, and a list for audit tools.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface Package {
  name: string;
  version: string;
  license: string;
  folder: string;
}

function packageIn(folder: string): Package {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return { name, version, license, folder };
}

/** The package URL, by which databases of advisories know a package. */
const purlOf = ({ name, version }: Package): string => `pkg:npm/${name.replace("@", "%40")}@${version}`;

/** The packages that these source files belong to, each version once. */
export function packagesOf(root: string, inputs: Iterable<string>): Package[] {
  const folders = new Set([...inputs].flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const packages = [...folders].sort().map((folder) => packageIn(join(root, folder)));
  return [...new Map(packages.map((one) => [purlOf(one), one])).values()];
}

export function noticesFor(packages: Package[]): string {
  const notices = packages.map(({ name, version, license, folder }) => {
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : ""}`;
  });
  return `The bundles in this folder contain these packages.\n\n${notices.join("\n\n-----\n\n")}\n`;
}

/** A CycloneDX bill of materials. It has no date or serial number, so that the same sources give the same file. */
export function sbomFor(root: string, packages: Package[]): string {
  const component = (type: string, one: Package): object => ({
    type,
    name: one.name,
    version: one.version,
    licenses: [{ expression: one.license }],
  });
  const sbom = {
    bomFormat: "CycloneDX",
    specVersion: "1.5",
    version: 1,
    // loopx itself has no package URL, since the registry's package of that name is another one.
    metadata: { component: component("application", packageIn(root)) },
    components: packages.map((one) => ({ ...component("library", one), purl: purlOf(one) })),
  };
  return `${JSON.stringify(sbom, null, 2)}\n`;
}
