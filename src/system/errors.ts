export const EXIT = { failure: 1, usage: 2, refused: 3, wait: 10, ask: 11, stop: 12 } as const;

export interface ErrorOptions {
  hint?: string;
  exitCode?: number;
  /** More fields for the JSON output, beside `error`. */
  details?: object;
  cause?: unknown;
}

/** Anything that stops an operation and is not a bug: bad input, a refusal, or a failure outside. */
export class LoopxError extends Error {
  override readonly name = "LoopxError";
  readonly code: string;
  /** A command to run next, when there is one. */
  readonly hint: string | null;
  readonly exitCode: number;
  readonly details: object;

  constructor(code: string, message: string, options: ErrorOptions = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.hint = options.hint ?? null;
    this.exitCode = options.exitCode ?? EXIT.failure;
    this.details = options.details ?? {};
  }
}

export function usageError(message: string, hint?: string): LoopxError {
  return new LoopxError("usage", message, { hint, exitCode: EXIT.usage });
}

export function limitError(message: string): LoopxError {
  return new LoopxError("limit_exceeded", message, { exitCode: EXIT.usage });
}

const USAGE_CODES = ["usage", "unknown_id", "limit_exceeded"];

/** The error for a refusal by a rule. Its exit code says whether the request itself was wrong. */
export function refused(code: string, message: string, hint?: string): LoopxError {
  return new LoopxError(code, message, { hint, exitCode: USAGE_CODES.includes(code) ? EXIT.usage : EXIT.refused });
}

/** The `code` of a system error, such as ENOENT. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && "syscall" in error ? (error as NodeJS.ErrnoException).code : undefined;
}

/** Runs a read, and gives nothing when the file is not there. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Runs a write that only saves time later, such as a cache's. An error of the file system is ignored. */
export async function bestEffort(write: () => unknown): Promise<void> {
  try {
    await write();
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
  }
}

const IO_CAUSES: Record<string, string> = {
  EACCES: "Permission was denied",
  EPERM: "Permission was denied",
  EROFS: "The file system is read-only",
  ENOSPC: "The disk is full",
  EDQUOT: "The disk quota is used up",
  EFBIG: "The file has reached the largest size allowed",
  ENOENT: "A file or folder is missing",
};

/** The error as a user should see it, or nothing if it is a bug. */
export function asLoopxError(error: unknown): LoopxError | undefined {
  if (error instanceof LoopxError) return error;
  const errno = errnoOf(error);
  if (errno === undefined) return undefined;
  const message = `${IO_CAUSES[errno] ?? "A system call failed"} (${(error as Error).message}). Mend that, then run the command again.`;
  return new LoopxError("io_error", message, { hint: "loopx doctor", cause: error });
}

/** Anything thrown, as a front end reports it. A bug's stack goes to `log`. */
export function reportable(thrown: unknown, log: (text: string) => void): LoopxError {
  const known = asLoopxError(thrown);
  if (!known) log(`This is a bug in loopx.\n${thrown instanceof Error ? thrown.stack : thrown}\n`);
  return known ?? new LoopxError("internal_error", String(thrown));
}

/** The exit code of a command that this signal has ended, as a shell gives it. */
export function exitOnSignal(signal: AbortSignal | undefined): number {
  return signal?.reason === "SIGTERM" ? 143 : 130;
}
