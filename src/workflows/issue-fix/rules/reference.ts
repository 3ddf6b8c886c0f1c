// The ways in which people name an issue and a repository.
const REPO = String.raw`[\w-]+/(?!\.\.?(?:[/#]|$))[\w.-]+`;
const NUMBER = String.raw`[1-9]\d{0,9}`;

/** `hosts` are those that count as GitHub. Without `repo`, it is that of the git remote. */
export function readReference(given: string, hosts: string[]): { repo?: string; number: number } | undefined {
  const url = /^https?:/.test(given) && URL.canParse(given) ? new URL(given) : undefined;
  if (url && !hosts.includes(url.hostname)) return undefined;
  const match = url
    ? new RegExp(`^/(${REPO})/issues/(${NUMBER})/?$`).exec(url.pathname)
    : new RegExp(`^(?:(${REPO})#|#)?(${NUMBER})$`).exec(given);
  return match ? { repo: match[1], number: Number(match[2]) } : undefined;
}

/** From a URL, or from git's short form for SSH. A path on this machine names none. */
export function repoOfRemote(address: string): string | undefined {
  const form = new RegExp(String.raw`^(?:(?:https?|ssh|git)://[^/]+/|[^/:]+:)(${REPO}?)(?:\.git)?/?$`);
  return form.exec(address)?.[1];
}
