// One intention makes one action, however often its button is pressed.
import type { Acted, Action } from "../api.js";
import { call, Failure } from "./client.js";

let clicks = 0;
addEventListener(
  "click",
  ({ detail }) => {
    clicks = detail;
    setTimeout(() => (clicks = 0));
  },
  true,
);

/** Whether the second click of a double click is being handled. By then, another button may be under the pointer. */
export const isSecondClick = (): boolean => clicks > 1;

let unanswered: { request: string; key: string } | undefined;

/** A request whose reply was lost keeps its key. The server then knows it when it comes again, and does not repeat it. */
export async function sendOnce(url: string, action: Action): Promise<Acted> {
  const request = JSON.stringify([url, action]);
  const key = unanswered?.request === request ? unanswered.key : crypto.randomUUID();
  unanswered = undefined;
  try {
    return await call<Acted>(url, { method: "POST", body: JSON.stringify({ ...action, key }) });
  } catch (error) {
    if (!(error instanceof Failure)) unanswered = { request, key };
    throw error;
  }
}
