import { request } from "node:http";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { needsYou, serve, visit } from "./visit.js";

const QUESTION = "May the old table go?";

function asking() {
  const box = new Sandbox();
  box.goal();
  box.ok(["gate", "ask", QUESTION, "--blocks", box.add("Drop the old table")]);
  return box;
}

const gateStatus = (box: Sandbox) => box.ok(["gate", "list", "--all"]).gates[0].status;

/** Through node:http, since neither a browser nor fetch lets its caller set Host. Gives "403 foreign_host". */
function approve(url: string, headers: Record<string, string>) {
  return new Promise<string>((resolve, reject) => {
    request(new URL("/api/action", url), { method: "POST", headers }, async (response) => {
      const { error } = (await json(response)) as { error?: { code: string } };
      resolve(`${response.statusCode} ${error?.code ?? "ok"}`);
    })
      .on("error", reject)
      .end(JSON.stringify({ action: "approveGate", input: { gateId: "g1" } }));
  });
}

const bearer = (url: string) => ({ authorization: `Bearer ${new URL(url).hash.slice(1)}` });

test("a foreign Host or Origin and a missing secret are refused, where the owner's request is taken", async () => {
  const box = asking();
  const url = await serve(box);
  const { origin, port } = new URL(url);
  expect(await approve(url, { ...bearer(url), host: `foreign.example:${port}` })).toBe("403 foreign_host");
  expect(await approve(url, { ...bearer(url), origin: "https://foreign.example" })).toBe("403 foreign_origin");
  expect(await approve(url, { ...bearer(url), origin: "null" })).toBe("403 foreign_origin");
  expect(await approve(url, { origin })).toBe("401 unauthorized");
  expect(await approve(url, { origin, authorization: "Bearer wrong" })).toBe("401 unauthorized");
  expect(gateStatus(box)).toBe("pending");
  expect(await approve(url, { ...bearer(url), origin })).toBe("200 ok");
  expect(gateStatus(box)).toBe("approved");
});

test("without its secret the page says what to do, and shows nothing of the project", async () => {
  const page = await visit(new URL(await serve(asking())).origin);
  await page.getByText("loopx dashboard").first().waitFor();
  expect(await page.getByRole("alert").textContent()).toMatch(/secret|address/i);
  expect(await page.content()).not.toContain(QUESTION);
});

test("a dashboard that an agent started shows the question and takes no answer", async () => {
  const box = asking();
  const url = await serve(box, { agent: "eager" });
  const page = await visit(url);
  await needsYou(page).getByText(QUESTION).waitFor();
  await page
    .getByText(/read.only/i)
    .first()
    .waitFor();
  const writers = page.getByRole("button", { name: /^(Approve|Reject|Answer|Add|Pause)/, disabled: false });
  expect(await writers.allTextContents()).toEqual([]);
  expect(await approve(url, bearer(url))).toBe("403 read_only");
  expect(gateStatus(box)).toBe("pending");
});
