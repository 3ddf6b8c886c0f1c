import { expect } from "vitest";
import { type CallOptions, Sandbox } from "../support/sandbox.js";

/** A project with a grant. Its calls do not block, since some of the servers run in this process. */
export function office(extension: string, env: Record<string, string>) {
  const box = new Sandbox();
  box.ok(["extension", "grant", extension]);
  const call = async (args: string[], options: CallOptions = {}) => {
    const { stdout } = await box.start(["--json", ...args], { ...options, env: { ...env, ...options.env } }).done;
    return JSON.parse(stdout);
  };
  const ok = async (args: string[], options?: CallOptions) => {
    const body = await call(args, options);
    expect(body.error).toBeUndefined();
    return body;
  };
  const fails = async (code: string, args: string[], options?: CallOptions): Promise<string> => {
    const { error } = await call(args, options);
    expect(error?.code, error?.message).toBe(code);
    return error.message;
  };
  const approved = async (...args: string[]) => {
    const { draft } = await ok(["office", ...args]);
    await ok(["gate", "approve", draft.gate_id]);
    return draft;
  };
  return { box, ok, fails, approved };
}
