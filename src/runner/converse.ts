// One run of a host's client: it is started, read as it goes, and judged.
import type { Client, Dialogue, Launch, Line, Reading, Verdict } from "../hosts/client.js";
import type { Host } from "../hosts/host.js";
import { questionOf, verdictOfMessage } from "../hosts/wordings.js";
import { brief } from "../kernel/words.js";
import { MAX_TIMER_MS, type ProcessResult } from "../system/process.js";
import { mask, maskingWriter } from "../system/secrets.js";
import { plain, tail } from "../system/text.js";
import type { Job, WorkerResult } from "./worker.js";

const MESSAGE_CHARS = 400;

/** How long a client may stay after its result. An MCP server or a background job can keep it alive for ever. */
const LINGER_MS = 10_000;

/** How long an agent that was asked to stop has for its last figures. */
const CANCEL_MS = 3000;

/** A line of output that grows past this is dropped. */
const LINE_CHARS = 64 * 1024 * 1024;

/** The dialogue with a client that only prints. */
function listenTo(client: Client, launch: Launch, reading: Reading, line: Line): Dialogue {
  const read = client.reader(launch);
  return {
    start: client.start(launch),
    hear: (event) => {
      for (const said of read(event, reading)) line.show(`${said}\n`);
    },
    cancel: () => false,
    end: async () => undefined,
  };
}

/** The verdict on a host that exited without printing a final result. */
function verdictOfExit({ exitCode, ending, output }: ProcessResult): Verdict {
  const said = tail(plain(output).trim(), MESSAGE_CHARS);
  const how = exitCode === undefined ? ending.replace("_", " ") : `exit ${exitCode}`;
  return verdictOfMessage(`${how} with no result${said && `: ${said}`}`);
}

export async function converse(host: Host, path: string, launch: Launch, job: Job): Promise<WorkerResult> {
  const reading: Reading = { denials: [] };
  const client = await host.loadClient();
  launch.env = job.env;
  const shown = maskingWriter(job.env, (text) => job.log(plain(text)));
  const complaints = maskingWriter(job.env, (text) => job.log(plain(text)));
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  let lingering: NodeJS.Timeout | undefined;
  let verdict: Verdict | undefined;
  const show = (text: string): void => {
    // A client that only prints may go on working after a result. A dialogue has one result.
    if ("reader" in client) clearTimeout(lingering);
    shown.write(text);
  };
  const changed = (): void => {
    job.spent?.(reading);
    if (reading.verdict !== verdict) {
      verdict = reading.verdict;
      clearTimeout(lingering);
      lingering = setTimeout(abort, LINGER_MS);
    }
    // The client would retry for minutes, or for ever.
    if (reading.verdict?.outcome === "unavailable" || reading.verdict?.outcome === "outage") abort();
  };
  const line = { show, changed };
  const dialogue =
    "talk" in client ? await client.talk(launch, reading, line) : listenTo(client, launch, reading, line);
  const take = (text: string): void => {
    try {
      dialogue.hear(JSON.parse(text) as never);
    } catch {
      // Hosts change often. A line that is no event of a known shape is only output.
      if (text.trim()) shown.write(`${text}\n`);
    }
    changed();
  };
  let partial = "";
  const onStdout = (text: string): void => {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() as string;
    if (partial.length > LINE_CHARS) partial = "";
    for (const whole of lines) take(whole);
  };
  const { args, input, env } = dialogue.start;
  if (job.signal.aborted) abort();
  job.signal.addEventListener("abort", () => (dialogue.cancel() ? setTimeout(abort, CANCEL_MS).unref() : abort()));
  const options = {
    root: job.cwd,
    input,
    signal: stop.signal,
    timeoutMs: MAX_TIMER_MS,
    stopSignal: host.stopSignal,
    onStart: (group: number, env: Launch["env"]): void => {
      launch.env = env;
      job.started?.(group);
    },
    onStdout,
    onOutput: complaints.write,
  };
  const ran = await job.launch([path, ...args], { ...options, env: { ...job.env, ...env } }, host).finally(async () => {
    take(partial);
    await dialogue.end();
    clearTimeout(lingering);
  });
  await complaints.end();
  for (const denial of reading.denials) job.denied?.(denial);
  for (const path of reading.refusedWrites ?? []) job.refusedWrite?.(path);

  const { outcome: found, message: reason, lacks, unfinished } = reading.verdict ?? verdictOfExit(ran);
  // An error that nobody knows says nothing about the todo, unless the agent had begun on it.
  const outcome = found === "unknown" ? (reading.acted ? "failed" : "outage") : found;
  const said = reason && brief(await mask(reason, job.env), MESSAGE_CHARS);
  const message = outcome === "unavailable" ? questionOf(host, lacks, said) : said;
  if ((outcome === "failed" || found === "unknown") && !job.signal.aborted)
    shown.write(`${host.title} failed: ${message}\n`);
  await shown.end();
  return { outcome, message, unfinished, resetAt: reading.resetAt, tokens: reading.tokens, costUsd: reading.costUsd };
}
