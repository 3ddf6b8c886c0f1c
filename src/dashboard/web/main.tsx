import { render } from "preact";
import { App } from "./app.js";
import "./style.css";

// A new launch's link differs only in its fragment, which by itself loads nothing.
addEventListener("hashchange", () => location.reload());
render(<App />, document.getElementById("app") as HTMLElement);
