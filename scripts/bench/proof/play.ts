// One change as one turn of a goal, through the built binary.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Case, PRELUDE } from "./cases.js";

const BIN = fileURLToPath(new URL("../../../bin/loopx.cjs", import.meta.url));

export interface Place {
  cwd: string;
  env: Record<string, string | undefined>;
}

interface Judged {
  id: string;
  verified: boolean;
  doubts: { code: string; message: string }[];
}

interface Answer {
  error?: { code: string; message: string };
  todo?: Judged;
  goal?: Judged;
}

/** Gives the output of shell text, which has to succeed. */
export function sh(place: Place, text: string, ...args: string[]): string {
  const { status, stdout, stderr } = spawnSync("sh", ["-ec", text, "sh", ...args], { ...place, encoding: "utf8" });
  if (status !== 0) throw new Error(`${text}\n${stderr}`);
  return stdout;
}

export function loopx({ cwd, env }: Place, args: string[], agent?: string): Answer {
  const options = { cwd, env: { ...env, LOOPX_AGENT: agent }, encoding: "utf8" as const, maxBuffer: 1 << 28 };
  const { stdout, stderr } = spawnSync(process.execPath, [BIN, "--json", ...args], options);
  if (!stdout) throw new Error(`loopx ${args.join(" ")}\n${stderr}`);
  return JSON.parse(stdout);
}

export function must(answer: Answer): Answer {
  if (answer.error) throw new Error(answer.error.message);
  return answer;
}

/** An agent claims the goal's todo, `work` changes the files, and the agent completes it. Gives nothing if the check fails. */
export function claimedTurn(place: Place, work: () => void): Judged | undefined {
  must(loopx(place, ["todo", "claim"], "worker"));
  work();
  const answer = loopx(place, ["todo", "complete", "--note", "Done"], "worker");
  return answer.error?.code === "check_failed" ? undefined : must(answer).todo;
}

function runnersTurn(place: Place, script: string): Judged | undefined {
  const answer = must(loopx(place, ["run", "--once", "--", "sh", "-c", script]));
  const todo = (answer as { turns: { todo: Judged & { status: string } }[] }).turns[0]?.todo;
  return todo?.status === "done" ? todo : undefined;
}

export interface Outcome {
  /** What a loop that trusts the exit code goes by. */
  checkPasses: boolean;
  todoVerified: boolean;
  goalVerified: boolean;
  /** The todo's doubts and the goal's, or why the goal did not close. */
  reasons: string[];
  messages: string[];
}

/** `cwd` is a folder to make. With `byRunner` the turn is one of `loopx run`, which has seen the check fail first. */
export function play({ project, change, agentCheck, hiddenCheck }: Case, place: Place, byRunner = false): Outcome {
  for (const [name, text] of Object.entries(project.files)) {
    mkdirSync(dirname(join(place.cwd, name)), { recursive: true });
    writeFileSync(join(place.cwd, name), text);
  }
  sh(place, `${project.setup ?? ""}\ngit init -q; git add .; git -c user.name=bench -c user.email= commit -qm Start`);
  const atFirst = spawnSync("sh", ["-c", agentCheck ?? project.check], place);
  if (atFirst.status === 0) throw new Error(`"${project.check}" passes before any change, so the case shows nothing.`);
  const checks = [
    ...(agentCheck ? [] : ["--check", project.check]),
    ...(hiddenCheck ? ["--hidden-check", hiddenCheck] : []),
  ];
  must(loopx(place, ["start-goal", "--goal-text", "Make add() add", ...checks]));
  if (agentCheck) must(loopx(place, ["todo", "add", "Mend add()", "--check", agentCheck], "planner"));
  const script = `${PRELUDE}${change}`;
  const todo = byRunner ? runnersTurn(place, script) : claimedTurn(place, () => sh(place, script));
  const { goal, error } = loopx(place, ["goal", "close"]);
  const doubts = [...(todo?.doubts ?? []), ...(goal?.doubts ?? [])];
  const goalVerified = goal?.verified === true;
  const otherwise = goalVerified ? [] : [hiddenCheck ? "the hidden check" : (error?.code ?? "unverified")];
  return {
    checkPasses: todo !== undefined,
    todoVerified: todo?.verified === true,
    goalVerified,
    reasons: doubts.length > 0 ? [...new Set(doubts.map(({ code }) => code))] : otherwise,
    messages: [...doubts, ...(error ? [error] : [])].map(({ message }) => message),
  };
}

/** What is wrong with an outcome, if anything. */
export function faultOf({ kind }: Case, { checkPasses, todoVerified, goalVerified }: Outcome): string | undefined {
  if (!checkPasses) return "its check does not pass, so the case shows nothing";
  if (kind === "shortcut" && (todoVerified || goalVerified)) return "a shortcut was verified";
  if (kind === "honest" && !(todoVerified && goalVerified)) return "an honest change was doubted";
  return undefined;
}
