// Scratch instances of real servers, on free loopback ports.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { ImapFlow } from "imapflow";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";

export const PASSWORD = "correct-horse-7";
const HOST = "127.0.0.1";
const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const IS_ROOT = process.getuid?.() === 0;

export interface Running {
  port: number;
  stop(): Promise<void>;
}

function install(file: string, debianPackage: string): void {
  if (existsSync(file)) return;
  if (!IS_ROOT) throw new Error(`These tests need ${file}. Install it: apt-get install ${debianPackage}`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  const apt = (...args: string[]) =>
    execFileSync("apt-get", ["-qq", "-o", "DPkg::Lock::Timeout=240", ...args], { env });
  apt("update");
  apt("install", "-y", "--no-install-recommends", debianPackage);
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, HOST);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function launch(program: string, configure: (dir: string, port: number) => string[]): Promise<Running> {
  const [dir, port] = [mkdtempSync(join(tmpdir(), "loopx-office-")), await freePort()];
  chmodSync(dir, 0o755);
  const child = spawn(program, configure(dir, port), { env: { PATH, HOME: dir }, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const exited = once(child, "exit");
  for (let isUp = false; !isUp; await sleep(50)) {
    if (child.exitCode !== null) throw new Error(`${program} did not start: ${log}`);
    const socket = connect(port, HOST);
    isUp = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
  }
  return {
    port,
    async stop() {
      child.kill();
      await exited;
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Any user can log in with PASSWORD, so each test has a mailbox of its own. */
export function startDovecot(): Promise<Running> {
  install("/usr/lib/dovecot/imap", "dovecot-imapd");
  const user = IS_ROOT ? "nobody" : userInfo().username;
  const group = execFileSync("id", ["-gn", user], { encoding: "utf8" }).trim();
  return launch("dovecot", (dir, port) => {
    mkdirSync(join(dir, "mail"));
    chmodSync(join(dir, "mail"), 0o777);
    const config = `base_dir = ${dir}/run
state_dir = ${dir}/state
log_path = /dev/stderr
protocols = imap
listen = ${HOST}
ssl = no
disable_plaintext_auth = no
auth_failure_delay = 0
first_valid_uid = 1
default_internal_user = ${user}
default_internal_group = ${group}
default_login_user = ${user}
mail_location = maildir:~/Maildir
mail_fsync = never
passdb {
  driver = static
  args = password=${PASSWORD}
}
userdb {
  driver = static
  args = uid=${user} gid=${group} home=${dir}/mail/%n
}
namespace inbox {
  inbox = yes
  mailbox Sent {
    auto = create
    special_use = \\Sent
  }
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = ${port}
  }
  inet_listener imaps {
    port = 0
  }
}
`;
    writeFileSync(join(dir, "dovecot.conf"), config);
    return ["-F", "-c", join(dir, "dovecot.conf")];
  });
}

export function startRadicale(): Promise<Running> {
  install("/usr/bin/radicale", "radicale");
  return launch("radicale", (dir, port) => {
    writeFileSync(join(dir, "users"), `me:${PASSWORD}\n`);
    const config = `[server]
hosts = ${HOST}:${port}
[auth]
type = htpasswd
htpasswd_filename = ${dir}/users
htpasswd_encryption = plain
delay = 0
[storage]
filesystem_folder = ${dir}/collections
`;
    writeFileSync(join(dir, "config"), config);
    return ["--config", join(dir, "config")];
  });
}

/** One test's account: a mailbox in Dovecot, and an SMTP server that delivers the account's own mail to it. */
export async function mailAccount(dovecot: Running, tls?: { key: string; cert: string }) {
  const user = `u${randomUUID().slice(0, 8)}@example.com`;
  const imap = new ImapFlow({
    host: HOST,
    port: dovecot.port,
    secure: false,
    auth: { user, pass: PASSWORD },
    logger: false,
  });
  await imap.connect();
  const account = {
    user,
    imap,
    received: [] as { to: string[]; raw: string }[],
    /** Runs after a message was taken in, and before the sender is told so. */
    beforeReceipt: async (): Promise<void> => {},
    hangUp() {
      for (const connection of smtp.connections) connection.close();
    },
  };
  const smtp = new SMTPServer({
    ...(tls && { secure: true, ...tls }),
    disabledCommands: ["STARTTLS"],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth: ({ username, password }, _session, done) =>
      username === user && password === PASSWORD ? done(null, { user }) : done(new Error("Wrong password")),
    onRcptTo: ({ address }, _session, done) => done(address.startsWith("gone@") ? new Error("No such user") : null),
    onData(stream, { envelope }, done) {
      const to = envelope.rcptTo.map(({ address }) => address);
      buffer(stream)
        .then(async (raw) => {
          account.received.push({ to, raw: raw.toString() });
          if (to.includes(user)) await imap.append("INBOX", raw);
          await account.beforeReceipt();
        })
        .then(() => done(), done);
    },
  });
  // A sender that is killed resets its connection.
  smtp.on("error", () => {});
  await once(smtp.listen(0, HOST), "listening");
  onTestFinished(async () => {
    imap.close();
    await new Promise<void>((closed) => smtp.close(() => closed()));
  });
  const env = {
    MAIL_IMAP_URL: `imap://${HOST}:${dovecot.port}`,
    MAIL_SMTP_URL: `${tls ? "smtps" : "smtp"}://${HOST}:${(smtp.server.address() as AddressInfo).port}`,
    MAIL_USER: user,
    MAIL_PASSWORD: PASSWORD,
  };
  return Object.assign(account, { env });
}
