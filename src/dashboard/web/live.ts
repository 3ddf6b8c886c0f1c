// Keeps what the page shows in step with the project.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Changes } from "../api.js";
import { address, asFailure, call, type Failure, type Scope } from "./client.js";

const RETRY_MS = 2000;
const PULSE = { everyMs: 3000, patienceMs: 5000 };

interface Loaded<T> {
  data?: T;
  failure?: Failure;
}

/** Reads `url` again at each new `tick`. One read runs at a time, so a busy project cannot starve a slow one. */
export function useLoaded<T>(url: string | undefined, tick: number): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const wanted = useRef({ url, tick, reading: false }).current;
  // A read starts before the page is painted, so the server works while the browser does.
  useLayoutEffect(() => {
    Object.assign(wanted, { url, tick });
    async function read(): Promise<void> {
      const asked = { ...wanted };
      if (asked.url === undefined || asked.reading) return;
      wanted.reading = true;
      try {
        const data = await call<T>(asked.url);
        if (asked.url === wanted.url) setLoaded({ data });
      } catch (error) {
        // The last good data stays, and with it whatever the reader was typing.
        if (asked.url === wanted.url) setLoaded(({ data }) => ({ data, failure: asFailure(error) }));
      }
      wanted.reading = false;
      if (asked.url !== wanted.url || asked.tick !== wanted.tick) await read();
    }
    void read();
  }, [url, tick]);
  return loaded;
}

/** Whether the server answers. One that is suspended keeps its connections open, so a long poll alone cannot tell. */
function usePulse(): boolean {
  const [answers, setAnswers] = useState(true);
  useEffect(() => {
    const timer = setInterval(() => {
      fetch("/", { method: "HEAD", signal: AbortSignal.timeout(PULSE.patienceMs) }).then(
        () => setAnswers(true),
        () => setAnswers(false),
      );
    }, PULSE.everyMs);
    return () => clearInterval(timer);
  }, []);
  return answers;
}

/**
 * Calls `refresh` whenever the long poll returns, changed or not, which also keeps "5m ago" true. It gives whether the
 * page is in step with the project.
 */
export function useChanges(scope: Scope, first: string | undefined, refresh: () => void): boolean {
  const [connected, setConnected] = useState(true);
  const answers = usePulse();
  useEffect(() => {
    if (first === undefined) return;
    const stop = new AbortController();
    async function follow(): Promise<void> {
      let since = first;
      while (!stop.signal.aborted) {
        try {
          const url = address("changes", { ...scope, since });
          since = (await call<Changes>(url, { signal: stop.signal })).version;
          setConnected(true);
        } catch {
          if (stop.signal.aborted) return;
          setConnected(false);
          since = undefined;
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
        refresh();
      }
    }
    void follow();
    return () => stop.abort();
  }, [scope, first === undefined]);
  return connected && answers;
}

/** Rises at each interval while the page can be seen. */
export function useBeat(intervalMs: number): number {
  const [beat, setBeat] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setBeat((old) => old + 1), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return beat;
}

/** Turns true a while after `condition` has, and stays so. */
export function useDelayed(condition: boolean, delayMs: number): boolean {
  const [passed, setPassed] = useState(false);
  useEffect(() => {
    if (!condition) return;
    const timer = setTimeout(() => setPassed(true), delayMs);
    return () => clearTimeout(timer);
  }, [condition, delayMs]);
  return passed;
}
