// "-" in place of a text reads it from stdin. Nothing else ever does.
import { LIMITS } from "../kernel/limits.js";
import { limitError, usageError } from "../system/errors.js";

const TEXT_KEYS = ["text", "goalText", "question", "answer", "note", "evidence", "followUp", "guard"];

async function readText(): Promise<string> {
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    text += chunk;
    if (text.length > 2 * LIMITS.textChars)
      throw limitError(`The text on stdin is past the limit of ${LIMITS.textChars} characters.`);
  }
  return text.replaceAll("\r\n", "\n");
}

export async function withStdin(input: Record<string, unknown>): Promise<Record<string, unknown>> {
  const [key, ...others] = TEXT_KEYS.flatMap((name) =>
    [input[name]].flat().flatMap((value) => (value === "-" ? name : [])),
  );
  if (key === undefined) return input;
  if (others.length > 0) throw usageError('Only one text can be "-", since there is one stdin.');
  const text = await readText();
  const given = input[key];
  return { ...input, [key]: Array.isArray(given) ? given.map((value) => (value === "-" ? text : value)) : text };
}
