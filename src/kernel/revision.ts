/**
 * Whether a revision that was stored names the files that have the revision `current`.
 * The first release stored only the start of today's revision, which leaves out the executable bit.
 */
export function isRevision(stored: string | undefined, current: string | undefined): boolean {
  return stored && current ? current.startsWith(stored) : stored === current;
}
