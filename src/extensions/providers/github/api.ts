// GitHub's REST API for one repository, with paging, ETags and rate limits that outlast this process.
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Octokit } from "@octokit/core";
import writeFileAtomic from "write-file-atomic";
import { sha256 } from "../../../system/digest.js";

const PAGES = 50;
const FIRST_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;

type Headers = Record<string, string | number | undefined>;
type Page = { data: unknown; etag?: string; next?: string };
type Limit = { since?: number; until: number; strikes: number };

/** GitHub did not act on the request: it said so, or was never asked. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export class Limited extends Refused {
  readonly retryAt: string;
  constructor(until: number) {
    const retryAt = new Date(until).toISOString();
    super(`GitHub's rate limit holds until ${retryAt}.`);
    this.retryAt = retryAt;
  }
}

/** Resolves to undefined if GitHub answers with one of these statuses. A rate limit is still thrown. */
export function unlessRefused<T>(request: Promise<T>, statuses: number[]): Promise<T | undefined> {
  return request.catch((error) => {
    if (error instanceof Refused && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  });
}

/** When to ask again, or undefined for a refusal that is not a rate limit. */
function limitedUntil(status: number, headers: Headers, message: string, strikes: number): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const after = Number(headers["retry-after"]);
  if (after >= 0) return Date.now() + after * 1000;
  const reset = Number(headers["x-ratelimit-reset"]) * 1000;
  const spent = headers["x-ratelimit-remaining"] === "0";
  if (spent && reset > Date.now()) return reset;
  if (status === 403 && !spent && !/rate limit/i.test(message)) return undefined;
  return Date.now() + Math.min(FIRST_WAIT_MS * 2 ** strikes, LONGEST_WAIT_MS);
}

export class Api {
  private readonly base = (process.env.GITHUB_API_URL || "https://api.github.com").replace(/\/+$/, "");
  private readonly token = process.env.GITHUB_TOKEN || process.env.GH_TOKEN;
  private readonly octokit = new Octokit({ auth: this.token, userAgent: "loopx" });

  constructor(
    readonly repo: string,
    private readonly cacheDir: string,
  ) {}

  async get<T>(path: string): Promise<T> {
    return (await this.page(this.url(path))).data as T;
  }

  /** Every item of a list. `field` names the list, where a page is an object. */
  async list<T>(path: string, query: Record<string, string> = {}, field?: string): Promise<T[]> {
    const items: T[] = [];
    let url: string | undefined = `${this.url(path)}?${new URLSearchParams({ ...query, per_page: "100" })}`;
    for (let count = 0; url; count++) {
      if (count === PAGES) throw new Error(`${path} has more than ${PAGES} pages.`);
      // The token goes with each request, so a link may not lead elsewhere.
      if (new URL(url).origin !== new URL(this.base).origin) throw new Error(`${path} links to another server.`);
      const { data, next }: Page = await this.page(url);
      items.push(...((field ? (data as Record<string, unknown>)[field] : data) as T[]));
      url = next;
    }
    return items;
  }

  /** Not cached, since a log is large. */
  async text(path: string): Promise<string> {
    const { data } = await this.send("GET", this.url(path), { request: { parseSuccessResponseBody: false } });
    return new Response(data as ReadableStream).text();
  }

  async write<T>(method: "POST" | "PUT" | "PATCH", path: string, data: object): Promise<T> {
    return (await this.send(method, this.url(path), { data })).data as T;
  }

  private url(path: string): string {
    return `${this.base}/repos/${this.repo}${path}`;
  }

  private async page(url: string): Promise<Page> {
    const kept = this.recall<Page>(url);
    const { status, headers, data } = await this.send("GET", url, {
      headers: kept?.etag ? { "if-none-match": kept.etag } : {},
    });
    const linked = /<([^<>]+)>;\s*rel="next"/.exec(String(headers.link))?.[1];
    if (status === 304 && kept) {
      // An ETag covers the body alone: a full last page stays the same when another page appears after it.
      const full = [kept.data, ...Object.values(kept.data as object)].some((v) => Array.isArray(v) && v.length >= 100);
      if (linked || kept.next || !full) return { ...kept, next: linked ?? kept.next };
      rmSync(this.file(url), { force: true });
      return this.page(url);
    }
    const page = { data, etag: headers.etag as string | undefined, next: linked };
    if (page.etag) this.keep(url, page);
    return page;
  }

  private async send(
    method: string,
    url: string,
    options: object,
  ): Promise<{ status: number; headers: Headers; data: unknown }> {
    const limit = this.recall<Limit>("limit");
    // A limit that was noted by a clock that has since been set back is over.
    if (limit && limit.until > Date.now() && (limit.since ?? 0) <= Date.now()) throw new Limited(limit.until);
    try {
      const response = await this.octokit.request({ method, url, ...options }).catch((error) => {
        if (error.status === 304) return error.response;
        throw error;
      });
      if (limit) rmSync(this.file("limit"), { force: true });
      return response;
    } catch (error) {
      const { message, response } = error as Error & { response?: { status: number; headers: Headers } };
      if (!response || response.status >= 500) throw new Error(`GitHub gave no usable answer: ${message}`);
      const strikes = limit?.strikes ?? 0;
      const until = limitedUntil(response.status, response.headers, message, strikes);
      if (until !== undefined) {
        this.keep("limit", { since: Date.now(), until, strikes: strikes + 1 });
        throw new Limited(until);
      }
      const hint = this.token ? "" : " Neither GITHUB_TOKEN nor GH_TOKEN is set.";
      throw new Refused(`GitHub answered ${response.status} for ${this.repo}: ${message}.${hint}`, response.status);
    }
  }

  /** The cache is separate for each token, since tokens differ in what they may see and in their rate limits. */
  private file(name: string): string {
    return join(this.cacheDir, `${sha256(JSON.stringify([this.base, this.token, name]))}.json`);
  }

  private recall<T>(name: string): T | undefined {
    try {
      return JSON.parse(readFileSync(this.file(name), "utf8"));
    } catch {
      return undefined;
    }
  }

  private keep(name: string, value: Page | Limit): void {
    mkdirSync(this.cacheDir, { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(this.file(name), JSON.stringify(value), { mode: 0o600, fsync: false });
  }
}
