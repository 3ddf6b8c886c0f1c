import { count, type InputOf, object, optional, parse, time } from "../core/input.js";
import type { Session } from "../core/session.js";
import { refuseIfFuture } from "../status/past.js";
import type { ReportData } from "./data.js";
import { type Extent, type Gathered, gather } from "./gather.js";
import { markdownOf, proseOf } from "./render.js";

/** A report has a dozen lists, so each is shorter than a command's one list. */
export const DEFAULT_LIMIT = 20;

const reviewInput = () => object({ limit: optional(count()) });
const reportInput = () => object({ limit: optional(count()), since: optional(time("ago")) });
export type ReviewPacketInput = InputOf<typeof reviewInput>;
export type ReportInput = InputOf<typeof reportInput>;

export interface Report extends ReportData {
  markdown: string;
}

type Written = Gathered & { data: Report; prose: string };

async function write(
  session: Session,
  title: string,
  { limit = DEFAULT_LIMIT, since }: Partial<Extent>,
): Promise<Written> {
  const { data, ...sources } = await gather(session, { since, limit });
  const prose = proseOf(data, title, limit);
  return { ...sources, prose, data: { ...data, markdown: markdownOf(prose) } };
}

export async function gatherReport(session: Session, input: ReportInput): Promise<Written> {
  const { limit, since = "latest_week" } = parse(reportInput(), input);
  if (since !== "latest_week") refuseIfFuture("--since", since);
  return write(session, "Report", { limit, since });
}

export async function report(session: Session, input: ReportInput = {}): Promise<Report> {
  return (await gatherReport(session, input)).data;
}

/** The report on the whole life of the current goals. */
export async function reviewPacket(session: Session, input: ReviewPacketInput = {}): Promise<Report> {
  return (await write(session, "Review packet", parse(reviewInput(), input))).data;
}
