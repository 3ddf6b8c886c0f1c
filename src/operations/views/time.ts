export function iso(at: number): string;
export function iso(at: number | undefined): string | null;
export function iso(at: number | undefined): string | null {
  return at === undefined ? null : new Date(at).toISOString();
}

export function seconds(ms: number | undefined): number | null {
  return ms === undefined ? null : ms / 1000;
}
