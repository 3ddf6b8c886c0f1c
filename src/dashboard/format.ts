import { duration } from "../kernel/words.js";

/** A fraction of a cent is still a cost, and does not read as none. */
export const dollars = (usd: number): string =>
  usd > 0 && usd < 0.01
    ? `$${usd.toPrecision(1)}`
    : usd.toLocaleString("en-US", { style: "currency", currency: "USD" });
export const compact = (amount: number): string =>
  amount.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 });
export const whole = (amount: number): string => Math.round(amount).toLocaleString("en-US");
export const spaced = (code: string): string => code.replaceAll("_", " ");
export const span = (seconds: number): string => duration(seconds * 1000, 2);

export function relative(time: string): string {
  const ahead = Date.parse(time) - Date.now();
  if (Math.abs(ahead) < 60_000) return ahead > 1000 ? "in under a minute" : "just now";
  const length = duration(Math.abs(ahead), 1);
  return ahead > 0 ? `in ${length}` : `${length} ago`;
}

/** Usage that nobody reported is unknown, not zero. */
export function reported(amounts: (number | null)[]): number | null {
  const known = amounts.filter((amount) => amount !== null);
  return known.length === 0 ? null : known.reduce((sum, amount) => sum + amount, 0);
}

/** A sum is only a floor while some turns did not report their part. */
export const atLeast = (sum: string, unreported: number): string => (unreported > 0 ? `at least ${sum}` : sum);

export function capitalised(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase());
}
