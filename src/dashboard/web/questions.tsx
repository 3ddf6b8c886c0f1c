import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { DOUBTS_SHOWN } from "../../kernel/goal/closing-question.js";
import { allDoubts, doubtLines, doubtsInBrief } from "../../kernel/proof/standing.js";
import { brief, count } from "../../kernel/words.js";
import type { Overview } from "../api.js";
import { spaced } from "../format.js";
import { GateReply } from "./gate-reply.js";
import { CloseGoal, EditQuota } from "./goal-actions.js";
import { useLasting } from "./lasting.js";
import { withoutCommands } from "./own-words.js";
import { type Page, PageContext, usePage } from "./page.js";
import { Badge, Empty, Output, Section, TodoLink, When } from "./parts.js";
import { FinishButton, ReviewButton } from "./review/entry.js";
import { QuestionChanges } from "./review/question-changes.js";
import { GoOn } from "./running.js";
import { Turns } from "./turns.js";

const PAGE = 10;
/** A question past this length is read as a paragraph, and is not bold. */
const LONG_CHARS = 240;

type Asked = Overview["questions"][number];
type Goal = Overview["goals"][number];

interface CardProps {
  asked: Asked;
  goal: Goal;
  /** Whether several goals are in view. */
  several: boolean;
  /** It was settled, and not from this card. */
  gone: boolean;
  onDismiss(): void;
}

/** A check that fails at closing takes the place of the question whether to close. */
const isAboutClosing = ({ reason }: Asked): boolean => reason === "confirm_closure" || reason === "check_failed";

function keyOf(asked: Asked): string {
  return JSON.stringify(asked.gate?.id ?? [asked.goal_id, isAboutClosing(asked) || asked.reason, asked.todo_id]);
}

function Context({ asked, several, gone, onDismiss }: CardProps): JSX.Element {
  const { gate } = asked;
  return (
    <div class="stack">
      <p class="row muted small">
        {gone ? <Badge>settled</Badge> : <Badge tone="warn">{spaced(gate?.kind ?? asked.reason)}</Badge>}
        {gate && (
          <span>
            <span class="id">{gate.id}</span> asked by {gate.asked_by} <When time={gate.asked_at} />
          </span>
        )}
        {several && <span class="id">{asked.goal_id}</span>}
        {gone && (
          <button type="button" class="link end" onClick={onDismiss}>
            Dismiss
          </button>
        )}
      </p>
      {gone && !gate ? <Lapsed asked={asked} /> : <Subject asked={asked} />}
    </div>
  );
}

/** A question without a gate tells how things stand, so its words go once they no longer hold. */
function Lapsed({ asked }: { asked: Asked }): JSX.Element {
  const what = isAboutClosing(asked) ? "The question about closing the goal" : `The notice “${spaced(asked.reason)}”`;
  return (
    <h3 class="prose long">
      {what} {asked.todo_id && `for ${asked.todo_id} `}no longer applies.
    </h3>
  );
}

function Subject({ asked }: { asked: Asked }): JSX.Element {
  const { gate, todos, turns, failure_output } = asked;
  return (
    <>
      <h3 class={asked.question.length > LONG_CHARS ? "prose long" : "prose"}>
        {gate ? asked.question : withoutCommands(asked.question)}
      </h3>
      {gate?.lapsed && <p class="muted">An earlier approval lapsed: {gate.lapsed}</p>}
      {todos.length > 0 && (
        <ul aria-label="Todos that wait for this">
          {todos.map((todo) => (
            <li key={todo.id}>
              <TodoLink id={todo.id}>{brief(todo.text, 160)}</TodoLink>
              {todo.handoff && todo.handoff !== asked.question && (
                <p class="muted">Last note: {brief(todo.handoff, 300)}</p>
              )}
            </li>
          ))}
        </ul>
      )}
      {failure_output && <Output text={failure_output} />}
      <QuestionChanges asked={asked} />
      {turns.length > 0 && (
        <details>
          <summary>What was tried ({turns.length})</summary>
          <Turns turns={turns} />
        </details>
      )}
    </>
  );
}

function Reply({ asked, goal, several, gone }: CardProps): JSX.Element | null {
  const { readOnly, scope, go, openTodo } = usePage();
  const { gate, replies, reason, todo_id: todoId } = asked;
  if (gate && replies) return <GateReply gate={gate} replies={replies} gone={gone} />;
  if (readOnly) return null;
  if (isAboutClosing(asked))
    return (
      <div class="reply stack">
        <p hidden={gone}>
          {reason === "check_failed"
            ? "The next turn takes this on. If you have mended it yourself, close the goal, which runs the checks again."
            : "Closing runs the checks again, and is refused if one fails. If something is missing, add a todo instead."}
        </p>
        <ReviewButton goal={goal} />
        {/* A goal that has ended is shown, with its next step, only when it is picked or the last. */}
        {allDoubts(goal).length > 0 ? (
          <FinishButton goal={goal} disabled={gone} />
        ) : (
          <CloseGoal goal={goal} disabled={gone} onClosed={() => several && go({ ...scope, goal: goal.id })} />
        )}
      </div>
    );
  if (gone) return null;
  if (reason === "cap_reached" || reason === "quota_exhausted")
    return (
      <div class="reply stack">
        <p>No turn starts until {reason === "quota_exhausted" && "there is room again, or "}you raise the limit.</p>
        <div>
          <EditQuota goal={goal} />
        </div>
      </div>
    );
  if (todoId === undefined) return null;
  return (
    <div class="reply">
      <button type="button" aria-haspopup="dialog" onClick={() => openTodo(todoId)}>
        Decide about {todoId}
      </button>
    </div>
  );
}

/** One that is settled elsewhere keeps its height, so that no other slides under the pointer. One settled here leaves. */
function Card(props: CardProps): JSX.Element {
  const page = usePage();
  const article = useRef<HTMLElement>(null);
  const height = useRef<number | undefined>(undefined);
  // Behind a dialog, no card is under the pointer.
  const measured = (): number | undefined =>
    document.querySelector("dialog[open]") ? 0 : article.current?.getBoundingClientRect().height;
  height.current = props.gone ? (height.current ?? measured()) : undefined;
  const announce: Page["announce"] = (notice) => {
    page.announce(notice);
    props.onDismiss();
  };
  return (
    <article
      ref={article}
      class={props.gone ? "panel question gone" : "panel question"}
      style={{ height: height.current ? `${height.current}px` : "" }}
    >
      <Context {...props} />
      <PageContext.Provider value={{ ...page, announce }}>
        <Reply {...props} />
      </PageContext.Provider>
    </article>
  );
}

function Elsewhere({ elsewhere }: Pick<Overview, "elsewhere">): JSX.Element {
  const { scope, go } = usePage();
  return (
    <p class="row empty">
      Other goals need you:
      {[...new Set(elsewhere.map(({ goal_id }) => goal_id))].map((goal) => (
        <button key={goal} type="button" class="link" onClick={() => go({ ...scope, goal })}>
          {goal}
        </button>
      ))}
    </p>
  );
}

function Doubted({ goal, named }: { goal: Goal; named: boolean }): JSX.Element {
  const doubts = allDoubts(goal);
  return (
    <div class="panel stack">
      <p class="row">
        <Badge tone="warn">in doubt</Badge>
        {named && <span class="id">{goal.id}</span>}
        <span>Some work is not proved: {doubtsInBrief(doubts)}.</span>
      </p>
      <p class="prose muted">
        {withoutCommands(doubtLines(goal.id, doubts, goal.test_reasons, DOUBTS_SHOWN).join("\n"))}
      </p>
      <ReviewButton goal={goal} />
    </div>
  );
}

function Stopped({ goal, named }: { goal: string; named: boolean }): JSX.Element {
  return (
    <div class="panel row">
      <Badge tone="warn">no run</Badge>
      <span>Work is left, and its run has ended.</span>
      <GoOn goal={goal} named={named} />
    </div>
  );
}

export function Questions({ overview }: { overview: Overview }): JSX.Element {
  const { questions, holdups, elsewhere, goals, decision, stopped } = overview;
  // The question whether to close a goal names its doubts itself.
  const doubted = goals.filter(
    ({ id }) =>
      overview.doubted.includes(id) && !questions.some((asked) => asked.goal_id === id && isAboutClosing(asked)),
  );
  const [shown, setShown] = useState(PAGE);
  const goalOf = ({ goal_id }: Asked): Goal | undefined => goals.find(({ id }) => id === goal_id);
  const waiting = [...questions, ...holdups];
  const { entries, dismiss } = useLasting(waiting, keyOf, (asked) => goalOf(asked) !== undefined);
  const paused = goals.filter(({ status }) => status === "paused").length;
  const calm =
    paused > 0
      ? `${count(paused, "goal")} ${paused > 1 ? "wait for you to resume them" : "waits for you to resume it"}.`
      : "Nothing needs you.";
  return (
    <Section id="questions" title="Needs you">
      <div class="stack">
        {entries.slice(0, shown).map(({ key, item, gone }) => (
          <Card
            key={key}
            asked={item}
            goal={goalOf(item) as Goal}
            several={goals.length > 1}
            gone={gone}
            onDismiss={() => dismiss(key)}
          />
        ))}
        {entries.length > shown && (
          <button type="button" onClick={() => setShown(shown + PAGE)}>
            Show more ({entries.length - shown} left)
          </button>
        )}
        {doubted.map((goal) => (
          <Doubted key={goal.id} goal={goal} named={goals.length > 1} />
        ))}
        {stopped.map((goal) => (
          <Stopped key={goal} goal={goal} named={goals.length > 1} />
        ))}
        {elsewhere.length > 0 && <Elsewhere elsewhere={elsewhere} />}
        {waiting.length + elsewhere.length + doubted.length + stopped.length === 0 && (
          <Empty>
            <strong>{calm}</strong> {decision.message}
          </Empty>
        )}
      </div>
    </Section>
  );
}
