import { HOST_NAMES } from "../../../hosts/hosts.js";
import { count } from "../../../kernel/words.js";
import { type InputOf, object, oneOf, optional, parse, text } from "../../../operations/core/input.js";
import type { Session } from "../../../operations/core/session.js";
import { LoopxError } from "../../../system/errors.js";
import { shellWord } from "../../../system/text.js";
import { Stage } from "../../../terminal/demo-stage.js";
import { lines, next } from "../../../terminal/layout.js";
import type { StudyView } from "../view.js";
import { CANDIDATES, KNN_PROJECT } from "./project.js";

const HOSTED_EXPERIMENTS = 3;
/** An experiment takes three turns at most; one more lets a real agent stumble. */
const TURNS_PER_EXPERIMENT = 4;

const knnInput = () => object({ dir: optional(text()), host: optional(oneOf(HOST_NAMES)) });

export interface KnnStudy {
  /** Where the repository was kept, if it was. */
  dir: string | null;
  /** The host whose agent proposed, or null for the prepared candidates. */
  host: string | null;
  /** The product of the promotions' held-out ratios; 1 when nothing was promoted. */
  speedup: number;
  rejected: number;
  promoted: number;
  turns: number;
  study: StudyView;
}

function roleFor({ hypotheses }: StudyView): "proposer" | "executor" | "evaluator" {
  const status = hypotheses.at(-1)?.status;
  return status === "proposed" ? "executor" : status === "passed" ? "evaluator" : "proposer";
}

function startCommand(experiments: number): string[] {
  return [
    ...["research", "start", "--goal-id", "knn", "--goal-text", "Speed up the exact search in knn.js"],
    ...["--evaluator", "node bench/evaluate.js dev", "--holdout", "node bench/evaluate.js holdout"],
    ...["--metric", "ms:min", "--guard-metric", "exact:max", "--protect", "bench", "--protect", "agent.js"],
    ...["--max-experiments", String(experiments)],
  ];
}

/** A study from its start to its budget, through real turns of the installed binary. */
export async function knnStudy(session: Session, input: InputOf<typeof knnInput>): Promise<KnnStudy> {
  const { dir, host } = parse(knnInput(), input);
  const stage = new Stage(session, { ...KNN_PROJECT, ...(!host && CANDIDATES) }, dir);
  const board = async (): Promise<StudyView> => (await stage.read<{ study: StudyView }>(["research", "board"])).study;
  try {
    const experiments = host ? HOSTED_EXPERIMENTS : Object.keys(CANDIDATES).length;
    stage.say("1. An exact k-nearest-neighbour search is slow. You name the evaluator, and what must not get worse.");
    await stage.type(startCommand(experiments));
    stage.say(
      host
        ? `2. ${host} proposes and makes each change, on your account. A script asks for each promotion.`
        : `2. Offline the agents are scripts, and the proposer picks from ${experiments} candidates that come with the demo. Every timing and verdict is measured now.`,
    );
    let study = await board();
    let turns = 0;
    for (; !study.stopped; turns++) {
      if (turns === experiments * TURNS_PER_EXPERIMENT)
        throw new LoopxError("demo_failed", `The agents did not finish ${experiments} experiments in ${turns} turns.`);
      const role = roleFor(study);
      const run = ["run", "--once", "--agent-id", role];
      if (host && role !== "evaluator") await stage.typeAsCaller([...run, "--host", host, "--timeout", "10m"]);
      else await stage.type([...run, "--", "node", "agent.js"]);
      study = await board();
    }
    stage.say("3. The budget is used. The board keeps what failed as well as what worked.");
    await stage.type(["research", "board"]);
    const promotions = study.hypotheses.flatMap(({ status, experiments: [, held] }) =>
      status === "promoted" && held ? [Number(held.baseline) / Number(held.candidate)] : [],
    );
    return {
      dir: dir === undefined ? null : stage.root,
      host: host ?? null,
      speedup: promotions.reduce((product, ratio) => product * ratio, 1),
      rejected: study.hypotheses.filter(({ status }) => status === "rejected").length,
      promoted: promotions.length,
      turns,
      study,
    };
  } finally {
    stage.clear();
  }
}

export function renderFindings({ speedup, promoted, rejected, turns, dir }: KnnStudy): string {
  const result =
    promoted > 0
      ? `The search is ${speedup.toFixed(1)} times as fast on held-out data, and still exact`
      : "The search is unchanged";
  return lines(
    `${result}: ${promoted} promoted and ${rejected} rejected, in ${count(turns, "turn")}.`,
    next(dir ? `loopx dashboard --project ${shellWord(dir)}` : "loopx research start --help"),
  );
}
