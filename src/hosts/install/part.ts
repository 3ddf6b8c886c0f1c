// A part is what an installation adds to one file, as pure changes to its text. Undefined text means a missing file.
import { LoopxError } from "../../system/errors.js";

export type Text = string | undefined;

export interface Part {
  /** From the workspace's root, with forward slashes. */
  path: string;
  /** A view is instructions for the agent, which `refresh-state` rewrites. */
  kind: "view" | "settings";
  /** Strings that all occur in a file that has this part. They let `doctor` check the file without loading a parser. */
  signs: string[];
  add(text: Text): Promise<string>;
  /** `original` is the file before the first install, which tells the user's own content from ours. */
  remove(text: string, original: Text): Promise<Text>;
}

export class UnusableSettings extends LoopxError {
  /** `fault` is the sentence on what is wrong, without the advice. */
  constructor(readonly fault: string) {
    super("bad_settings", `${fault} Nothing was changed. Mend it, then run the command again.`);
  }
}

export function unusable(path: string, why: string): LoopxError {
  return new UnusableSettings(`${path} ${why}.`);
}

export const lineEndOf = (text: Text): string => (text?.includes("\r\n") ? "\r\n" : "\n");
