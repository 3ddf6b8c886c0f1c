// The diff viewer and its highlighter. This is a bundle of its own, which the page loads when it first shows a diff.
import { Diff2HtmlUI } from "diff2html/lib-esm/ui/js/diff2html-ui-base.js";
import hljs from "highlight.js/lib/common";

/** Highlighting a minified file would hold the page up, and help nobody. */
const HIGHLIGHTED_CHARS = 100_000;

/** Draws one file's patch. The library escapes all of its text. */
export function draw(target: HTMLElement, patch: string): void {
  const settings = {
    drawFileList: false,
    fileContentToggle: false,
    stickyFileHeaders: false,
    highlight: patch.length <= HIGHLIGHTED_CHARS,
  };
  new Diff2HtmlUI(target, patch, settings, hljs).draw();
}
