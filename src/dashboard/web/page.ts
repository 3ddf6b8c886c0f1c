// What every part of the page may know and do.
import { createContext } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import type { ActionName } from "../api.js";
import { address, asFailure, type Failure, type Scope } from "./client.js";
import type { Notice } from "./notice.js";
import { isSecondClick, sendOnce } from "./once.js";
import type { Place } from "./place.js";

export interface Page {
  place: Place;
  scope: Scope;
  go(place: Place): void;
  /** The root of the project that is shown. */
  project: string;
  readOnly: boolean;
  /** The goals whose run can go on. */
  stopped: string[];
  /** Rises whenever the project may have changed. */
  tick: number;
  refresh(): void;
  announce(notice: Notice): void;
  openTodo(id: string): void;
}

export const PageContext = createContext<Page>(undefined as never);

export function usePage(): Page {
  return useContext(PageContext);
}

interface Acting<Result> {
  busy: boolean;
  /** What the operation gave, once it has been accepted. */
  result?: Result;
  failure?: Failure;
  /** Resolves to whether it was accepted. `done` is then announced, with any warnings. */
  run(action: ActionName, input: object, done: string): Promise<boolean>;
}

export function useAction<Result = object>(goal: string): Acting<Result> {
  const { scope, refresh, announce } = usePage();
  const [state, setState] = useState<Omit<Acting<Result>, "run">>({ busy: false });
  const running = useRef(false);
  async function run(action: ActionName, input: object, done: string): Promise<boolean> {
    if (running.current || isSecondClick()) return false;
    running.current = true;
    setState({ busy: true });
    try {
      const { warnings, ...result } = await sendOnce(address("action", { ...scope, goal }), { action, input });
      setState({ busy: false, result: result as Result });
      announce({ done, warnings });
      return true;
    } catch (error) {
      setState({ busy: false, failure: asFailure(error) });
      return false;
    } finally {
      running.current = false;
      refresh();
    }
  }
  return { ...state, run };
}
