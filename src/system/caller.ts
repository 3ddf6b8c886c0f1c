// The caller's environment, and what it says about a CI job or a user. Agents are detected in hosts/identity.ts.
import { userInfo } from "node:os";

export type Environment = Record<string, string | undefined>;

/** A folder and the environment that programs run with there. */
export interface Place {
  root: string;
  env: Environment;
}

/** An id for the CI job that this process runs in, or undefined outside CI. */
export function ciJob(env: Environment, machine: string): string | undefined {
  if (env.GITHUB_ACTIONS || env.GITHUB_RUN_ID) {
    // Legs of a matrix share the job's name, but never a runner.
    const parts = [
      env.GITHUB_RUN_ID,
      env.GITHUB_RUN_ATTEMPT,
      env.GITHUB_JOB?.slice(0, 16),
      env.RUNNER_NAME?.slice(-20),
    ];
    return ["github", ...parts]
      .filter(Boolean)
      .join("-")
      .replace(/[^\w.-]+/g, "-");
  }
  if (env.GITLAB_CI || env.CI_JOB_ID) return ["gitlab", env.CI_JOB_ID].filter(Boolean).join("-");
  return env.CI && !/^(false|0)$/i.test(env.CI) ? `ci@${machine}` : undefined;
}

export function userName(env: Environment): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under an id that has no entry in the user database.
    return env.USER ?? "user";
  }
}

/** The environment for a check: a project's own tests that run loopx must not reach the team's store. */
export function withoutStore({ LOOPX_STORE, LOOPX_STORE_PROJECT, ...rest }: Environment): Environment {
  return rest;
}
