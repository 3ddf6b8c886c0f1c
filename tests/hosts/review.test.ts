// One real client writes, and the other reviews.
import { expect, it } from "vitest";
import { Rig } from "./rig.js";

const FINDING = "Say who is greeted";

it("has Codex send Claude Code's work back, and accept the mended version", async () => {
  const rig = await Rig.create(({ host, context, results }) => {
    if (host === "claude") {
      const text = context.includes(FINDING) ? "hello world" : "hello";
      return [`echo ${text} > greeting.txt`, "loopx todo complete --note Written"];
    }
    const verdict = results[0]?.includes("hello world")
      ? "loopx todo complete --note Accepted"
      : `loopx todo update --status changes-requested --note "${FINDING}"`;
    return ["cat greeting.txt", verdict];
  });
  const goal = rig.goal();
  const id = rig.add("Write the greeting", "--check", "grep -q hello greeting.txt");

  const { status, transcript } = await rig.drive(["--host", "claude", "--review-host", "codex", "--workers", "2"]);

  const turns = rig.requests.filter(({ replies }) => replies === 0).map(({ host }) => host);
  expect(turns, transcript).toEqual(["claude", "codex", "claude", "codex"]);
  expect([status, rig.decision()], transcript).toEqual([11, "ask/confirm_closure"]);
  expect(rig.todo(id)).toMatchObject({ status: "done", verified: true });
  expect(rig.git("show", `loopx/${goal}:greeting.txt`)).toBe("hello world");
  expect(rig.git("status", "--porcelain")).toBe("");
});
