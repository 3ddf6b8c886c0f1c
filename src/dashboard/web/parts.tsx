// The small pieces that every section is made of.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { FAILING_LINE } from "../../system/failure/reading.js";
import type { Tone } from "../charts/labels.js";
import { relative } from "../format.js";
import type { Failure } from "./client.js";
import { byLabel, type Labelled } from "./labels.js";
import { isForAgents } from "./own-words.js";
import { usePage } from "./page.js";
import { linkTo } from "./place.js";

type Children = { children?: ComponentChildren };

export function Badge({ tone = "plain", children }: Children & { tone?: Tone }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Section({
  id,
  title,
  aside,
  children,
}: Children & { id: string; title: string; aside?: string }): JSX.Element {
  return (
    <section id={id} aria-labelledby={`${id}-title`} tabIndex={-1}>
      <div class="section-head">
        <h2 id={`${id}-title`}>{title}</h2>
        {aside && <span class="muted">{aside}</span>}
      </div>
      {children}
    </section>
  );
}

export function Empty({ children }: Children): JSX.Element {
  return <p class="empty">{children}</p>;
}

/** Given the `fields` of a form, it speaks of them in place of their flags. */
export function Problem({ failure, fields = [] }: { failure?: Failure; fields?: Labelled[] }): JSX.Element | null {
  if (!failure) return null;
  const { message, hint } = byLabel(failure, fields);
  return (
    <div class="problem" role="alert">
      <p>{message}</p>
      {hint && !isForAgents(hint) && (
        <p>
          Try <code>{hint}</code>
        </p>
      )}
    </div>
  );
}

export function When({ time }: { time: string }): JSX.Element {
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {relative(time)}
    </time>
  );
}

const ABOVE_FAILURE_PX = 28;

/** The text before, in and after the first line with words on it from `at` on. */
function splitAtLine(text: string, at: number): string[] {
  const start = text.lastIndexOf("\n", at + text.slice(at).search(/\S/)) + 1;
  const end = `${text}\n`.indexOf("\n", start);
  return [text.slice(0, start), text.slice(start, end), text.slice(end)];
}

/** A program's output. It opens at its first failing line if it `failed` and has one, and otherwise at its end. */
export function Output({ text, failed = true }: { text: string; failed?: boolean }): JSX.Element {
  const frame = useRef<HTMLPreElement>(null);
  const at = useMemo(() => (failed ? text.search(FAILING_LINE) : -1), [text, failed]);
  const [before, line, after] = at < 0 ? [text] : splitAtLine(text, at);
  useLayoutEffect(() => {
    const [pre, mark] = [frame.current, frame.current?.querySelector("mark")];
    if (!pre || !mark) return;
    // In a dialog or a fold that has yet to open, nothing has a size to scroll by.
    const watcher = new ResizeObserver(() => {
      if (pre.clientHeight === 0) return;
      watcher.disconnect();
      pre.scrollTop += mark.getBoundingClientRect().top - pre.getBoundingClientRect().top - ABOVE_FAILURE_PX;
    });
    watcher.observe(pre);
    return () => watcher.disconnect();
  }, [text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <pre ref={frame} tabIndex={0}>
      <span>
        {before}
        {line && <mark>{line}</mark>}
        {after}
      </span>
    </pre>
  );
}

/** A button that opens a todo's dialog. It is an anchor, so that its address can be copied or opened in another tab. */
export function TodoOpener({ id, look, children }: Children & { id: string; look: string }): JSX.Element {
  const { place, openTodo } = usePage();
  const open = (event: MouseEvent | KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    openTodo(id);
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: a button element has no address
    <a
      role="button"
      class={look}
      href={linkTo({ ...place, todo: id })}
      data-todo={id}
      aria-haspopup="dialog"
      onClick={open}
      onKeyDown={(event) => event.key === " " && open(event)}
    >
      {children}
    </a>
  );
}

export function TodoLink({ id, children }: Children & { id: string }): JSX.Element {
  return (
    <TodoOpener id={id} look="link">
      <span class="id">{id}</span> <bdi>{children}</bdi>
    </TodoOpener>
  );
}

/** One row of a `dl`, left out when there is nothing to say. */
export function Fact({ name, children }: Children & { name: string }): JSX.Element | null {
  if (!children) return null;
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}
