// The files of the page. They hold no project data, and no request chooses a path on disk.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../system/errors.js";

const PAGE = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>loopx</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/app.css">
<script type="module" src="/app.js"></script>
</head>
<body>
<div id="app"></div>
<noscript>The dashboard needs JavaScript. In a terminal, "loopx status" shows the same project.</noscript>
</body>
</html>
`;

const BUNDLES = [
  ["/app.js", "dashboard.js", "text/javascript"],
  ["/app.css", "dashboard.css", "text/css"],
  ["/viewer.js", "dashboard-viewer.js", "text/javascript"],
] as const;

export interface Content {
  type: string;
  body: string | Buffer;
}

/** Read once, so that an upgrade under a running server cannot pair it with a newer page. */
export function loadAssets(): Map<string, Content> {
  const assets = new Map<string, Content>([["/", { type: "text/html", body: PAGE }]]);
  for (const [path, file, type] of BUNDLES) {
    const body = unlessMissing(() => readFileSync(join(__dirname, file)));
    if (body) assets.set(path, { type, body });
  }
  return assets;
}
