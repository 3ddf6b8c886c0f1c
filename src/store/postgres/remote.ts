// The name of a project in a database, and how to show it.
import { usageError } from "../../system/errors.js";

export interface Remote {
  /** It may hold a password, so it is shown and kept only through `withoutPassword`. */
  url: string;
  project: string;
}

export const DEFAULT_PROJECT = "default";

/** The errors never repeat the URL: where it is malformed, nobody can tell which part is the password. */
export function checkRemote({ url, project }: Remote, source = "The store"): Remote {
  if (!/^postgres(ql)?:\/\//.test(url))
    throw usageError(`${source} must be a URL such as postgres://user@host/database.`);
  if (/[#\p{Cc}]|:\/\/[^/?]*[/?].*@/u.test(url.replace(/([?&](user|password)=)[^&#\p{Cc}]*/gu, "$1")))
    throw usageError(`${source} is not a valid URL. Percent-encode any of / ? # @ in its user name and password.`);
  if (!/^[^\p{Cc}\p{Cs}]{1,128}$/u.test(project) || project.trim() === "")
    throw usageError("A project's name in a database is one line of at most 128 characters.");
  return { url, project };
}

export function splitQuery(url: string): [base: string, query: string] {
  const at = url.indexOf("?");
  return at < 0 ? [url, ""] : [url.slice(0, at), url.slice(at + 1)];
}

export function withoutPassword(url: string): string {
  const [base, query] = splitQuery(url);
  const kept = query.split("&").filter((pair) => [...new URLSearchParams(pair).keys()].some(isPublic));
  return base.replace(/^(\w+:\/\/[^:/]*):[^/]*@/, "$1@") + (kept.length > 0 ? `?${kept.join("&")}` : "");
}

function isPublic(option: string): boolean {
  return !/password/i.test(option);
}
