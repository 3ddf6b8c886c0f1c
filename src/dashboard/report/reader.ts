// The one script of an HTML report, which runs in the reader's browser.
import { render } from "preact";
import { drawn } from "./local.js";

for (const holder of document.querySelectorAll<HTMLElement>("[data-local]")) {
  const [name, props] = JSON.parse(holder.dataset.local ?? "");
  holder.replaceChildren();
  render(drawn(name, props), holder);
}
