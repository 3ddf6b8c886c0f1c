// Servers that are not set up as initdb leaves them, and writers that wait behind other work.
import { expect, onTestFinished, test } from "vitest";
import { createProject } from "../../src/store/postgres/create.js";
import { postgresDestination } from "../../src/store/postgres/destination.js";
import { PostgresStore } from "../../src/store/postgres/store.js";
import { AUTHOR, commitsOf, count, increment } from "../store/records.js";
import { scratchServer } from "./server.js";

const server = await scratchServer({
  settings: {
    default_transaction_isolation: "serializable",
    search_path: "nowhere",
    standard_conforming_strings: "off",
    backslash_quote: "off",
    bytea_output: "escape",
    client_encoding: "LATIN1",
    DateStyle: "German",
    TimeZone: "Asia/Kathmandu",
  },
});
const ODD = "it's \\ \0 é 日本 😀 \ud800";

function open(project: string, url = server.url) {
  const store = new PostgresStore({ url, project }, {});
  onTestFinished(() => store.close());
  return store;
}

async function fresh(project: string, url?: string) {
  const store = open(project, url);
  await createProject(store.database, project, AUTHOR);
  return store;
}

/** Starts each piece of work while a writer holds the project, so that they go on in this order. */
async function queued(project: string, ...works: (() => Promise<unknown>)[]) {
  const waiting = async () => (await server.query("SELECT FROM pg_locks WHERE NOT granted")).length;
  const started: Promise<unknown>[] = [];
  await open(project).database.transaction(
    async (query) => {
      await query("SELECT FROM loopx.projects WHERE name = $1 FOR UPDATE", [project]);
      await query("UPDATE loopx.projects SET seq = seq WHERE name = $1", [project]);
      for (const work of works) {
        started.push(work());
        await expect.poll(waiting, { timeout: 15_000 }).toBe(started.length);
      }
    },
    { idleSeconds: 60 },
  );
  return Promise.all(started);
}

test("writers that waited behind a restore take turns with one that came after it", async () => {
  const store = await fresh("restored");
  await increment(store);
  const backup = await commitsOf(store);
  await increment(store);
  async function* pieces() {
    for (const commit of backup) yield { commit };
  }
  const restore = () =>
    postgresDestination({ url: server.url, project: "restored" }, {}).install(pieces(), { replace: true });
  // Slow commits overlap, unless a lock keeps them apart.
  await server.query(`CREATE FUNCTION loopx.slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.2); RETURN NEW; END';
    CREATE TRIGGER slow BEFORE INSERT ON loopx.commits FOR EACH STATEMENT EXECUTE FUNCTION loopx.slow()`);
  onTestFinished(async () => void (await server.query("DROP FUNCTION loopx.slow CASCADE")));
  const writer = () => increment(open("restored"));
  const values = await queued("restored", () => restore().then(writer), writer, writer);
  expect(values.sort()).toEqual([2, 3, 4]);
  expect(await count(store)).toBe(4);
});

test("a blob that waits behind a writer is stored", async () => {
  const store = await fresh("blobs");
  const [hash] = await queued("blobs", ...[store, open("blobs")].map((each) => () => each.putBlob("é\0")));
  expect(await store.getBlob(hash as string)).toBe("é\0");
});

test.each(["UTF8", "SQL_ASCII"])("a %s database keeps any text", async (encoding) => {
  await server.query(`CREATE DATABASE "${encoding}" ENCODING "${encoding}" TEMPLATE template0`);
  const store = await fresh("é'\\日", server.url.replace(/postgres$/, encoding));
  await increment(store, ODD);
  expect((await commitsOf(store)).at(-1)?.events[0]?.text).toBe(ODD);
});

test("a database that could not keep some text is refused before the first write", async () => {
  await server.query("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0");
  await expect(fresh("p", server.url.replace(/postgres$/, "latin"))).rejects.toMatchObject({
    code: "store_error",
    message: expect.stringContaining("ENCODING 'UTF8'"),
  });
});

test("a read-only server answers reads, and refuses a write as not recorded", async () => {
  await increment(await fresh("read-only"));
  const store = open("read-only", `${server.url}?options=-c%20default_transaction_read_only%3Don`);
  await expect(increment(store)).rejects.toMatchObject({
    code: "store_error",
    message: expect.stringContaining("read-only transaction"),
  });
  expect(await count(store)).toBe(1);
});

test("a hosting service's URL is taken, and target_session_attrs is held to", async () => {
  const withOptions = (options: string) => `${server.url}${server.url.includes("?") ? "&" : "?"}${options}`;
  const store = await fresh("hosted", withOptions("pgbouncer=true&connection_limit=1&target_session_attrs=read-write"));
  await increment(store);
  expect(await count(open("hosted", withOptions("target_session_attrs=primary")))).toBe(1);
  await expect(count(open("hosted", withOptions("target_session_attrs=standby")))).rejects.toThrow("is not standby");
  await expect(count(open("hosted", withOptions("target_session_attrs=best")))).rejects.toThrow("is one of");
});
