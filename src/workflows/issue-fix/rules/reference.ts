// The ways in which people name an issue.
const REPO = String.raw`[\w-]+/(?!\.\.?(?:[/#]|$))[\w.-]+`;
const NUMBER = String.raw`[1-9]\d{0,9}`;

/**
 * Reads a reference to an issue. `hosts` are the hosts that count as GitHub. If the result has no `repo`, the git
 * remote's repository is meant.
 */
export function readReference(given: string, hosts: string[]): { repo?: string; number: number } | undefined {
  const url = /^https?:/.test(given) && URL.canParse(given) ? new URL(given) : undefined;
  if (url && !hosts.includes(url.hostname)) return undefined;
  const match = url
    ? new RegExp(`^/(${REPO})/issues/(${NUMBER})/?$`).exec(url.pathname)
    : new RegExp(`^(?:(${REPO})#|#)?(${NUMBER})$`).exec(given);
  return match ? { repo: match[1], number: Number(match[2]) } : undefined;
}
