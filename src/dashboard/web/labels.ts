// An operation names its input by flags, and the reader of a form knows it by labels.
import { Failure } from "./client.js";

export type Labelled = { name: string; label: string };

const FLAG = /(?<![\w-])--[a-z][a-z-]*/g;
/** A quotation, a flag, or the name with which a message about an argument opens. */
const MENTION = new RegExp(
  `"(?:[^"\\\\]|\\\\.)*"|${FLAG.source}|^The (?:text|answer|question)(?= (?:is|has|needs) )`,
  "g",
);

/** The labels of the fields whose flags are in `text`, or an empty string. */
function labelsIn(text: string, fields: Labelled[]): string {
  const named = (text.match(FLAG) ?? []).map((flag) => flag.replaceAll("-", ""));
  return fields.flatMap(({ name, label }) => (named.includes(name.toLowerCase()) ? `“${label}”` : [])).join(" and ");
}

/** A command that sets a field gives way to that field. Any other quotation may be the reader's own text, and stays. */
export function byLabel({ code, message, hint }: Failure, fields: Labelled[]): Failure {
  const relabelled = message.replace(MENTION, (mention) => {
    const isQuotation = mention.startsWith('"') && !/^"(loopx|todo|goal|quota) /.test(mention);
    return (!isQuotation && labelsIn(mention.replace(/^The /, "--"), fields)) || mention;
  });
  const hinted = labelsIn(hint ?? "", fields);
  return hinted ? new Failure(code, `${relabelled} Change ${hinted}.`) : new Failure(code, relabelled, hint);
}
