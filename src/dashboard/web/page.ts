// What every part of the page may know and do.
import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Acted, ActionName } from "../api.js";
import { address, asFailure, call, type Failure, type Scope } from "./client.js";
import type { Notice } from "./notice.js";
import type { Place } from "./place.js";

export interface Page {
  place: Place;
  scope: Scope;
  go(place: Place): void;
  readOnly: boolean;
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

interface Acting {
  busy: boolean;
  failure?: Failure;
  /** Resolves to whether it was accepted. `done` is then announced, with any warnings. */
  run(action: ActionName, input: object, done: string): Promise<boolean>;
}

export function useAction(goal: string): Acting {
  const { scope, refresh, announce } = usePage();
  const [state, setState] = useState<Omit<Acting, "run">>({ busy: false });
  async function run(action: ActionName, input: object, done: string): Promise<boolean> {
    setState({ busy: true });
    try {
      const request = { method: "POST", body: JSON.stringify({ action, input }) };
      const { warnings } = await call<Acted>(address("action", { ...scope, goal }), request);
      setState({ busy: false });
      announce({ done, warnings });
      return true;
    } catch (error) {
      setState({ busy: false, failure: asFailure(error) });
      return false;
    } finally {
      refresh();
    }
  }
  return { ...state, run };
}
