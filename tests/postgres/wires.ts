// What can stand between a client and a scratch server: a proxy that loses data, and a pooler.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { PostgresServer } from "./server.js";

const viaPort = (server: PostgresServer, port: number) => server.url.replace(`:${server.port}/`, `:${port}/`);

/** Cuts the connection at the next commit, before the server has it or before the client has the answer. */
export async function lossyProxy(server: PostgresServer) {
  const plan = { lose: undefined as "request" | "answer" | undefined, staysDown: false, cuts: 0 };
  const proxy = createServer((client) => {
    if (plan.staysDown && plan.cuts > 0) return void client.destroy();
    const upstream = connect(server.port, server.host);
    let muted = false;
    const cut = () => {
      plan.cuts++;
      client.destroy();
    };
    client.on("data", (bytes) => {
      const lose = bytes.includes(" COMMIT\0") ? plan.lose : undefined;
      if (lose) plan.lose = undefined;
      muted ||= lose === "answer";
      if (lose === "request") cut();
      else upstream.write(bytes);
    });
    upstream.on("data", (bytes) => (muted ? cut() : client.write(bytes)));
    client.on("error", () => {}).on("close", () => upstream.destroy());
    upstream.on("error", () => {}).on("close", () => client.destroy());
  }).listen(0, server.host);
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  return { plan, url: `${viaPort(server, (proxy.address() as AddressInfo).port)}?sslmode=disable` };
}

/** PgBouncer in transaction mode, which hands out two server connections in turn. */
export async function startPooler(server: PostgresServer) {
  const probe = createServer().listen(0, server.host);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  const folder = mkdtempSync(join(tmpdir(), "loopx-pooler-"));
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, "users"), `"${server.user}" "${server.password}"\n`);
  const config = [
    "[databases]",
    `* = host=${server.host} port=${server.port}`,
    "[pgbouncer]",
    `listen_addr = ${server.host}`,
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    `auth_file = ${join(folder, "users")}`,
    "pool_mode = transaction",
    "default_pool_size = 2",
    "server_round_robin = 1",
    process.getuid?.() === 0 ? "user = nobody" : "",
  ];
  writeFileSync(join(folder, "pooler.ini"), config.join("\n"));
  const child = spawn("/usr/sbin/pgbouncer", [join(folder, "pooler.ini")], { env: {} });
  await new Promise((resolve, reject) => {
    let log = "";
    child.on("error", reject).on("exit", () => reject(new Error(`PgBouncer ended:\n${log}`)));
    child.stderr.on("data", (bytes) => {
      log += bytes;
      if (log.includes("process up")) resolve(undefined);
    });
  });
  const stop = () => {
    child.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  };
  return { url: viaPort(server, port), stop };
}
