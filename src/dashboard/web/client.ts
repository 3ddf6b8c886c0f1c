// The page's only way to the server.
export interface Scope {
  project?: string;
  goal?: string;
}

export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly hint: string | null = null,
  ) {
    super(message);
  }
}

export function asFailure(error: unknown): Failure {
  return error instanceof Failure
    ? error
    : new Failure("unreachable", "The dashboard's server does not answer.", "loopx dashboard");
}

export function queryOf(fields: object): URLSearchParams {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== "");
  return new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
}

export function address(path: string, query: object): string {
  return `/api/${path}?${queryOf(query)}`;
}

export async function call<T>(url: string, init: RequestInit = {}): Promise<T> {
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}`, "Content-Type": "application/json" };
  const response = await fetch(url, { ...init, headers });
  const body = await response.json();
  if (!response.ok) throw new Failure(body.error.code, body.error.message, body.error.hint);
  return body as T;
}
